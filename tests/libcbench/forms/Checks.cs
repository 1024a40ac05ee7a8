// What the C# class promises beyond right answers. It prints each error that it provokes.
using System;
using System.Collections.Generic;
using System.Linq;
using Cbench;

static class Checks {
    static readonly List<Pair> pairs = new List<Pair>();
    static readonly List<int> rows = new List<int>();
    static readonly List<Neighbour> neighbours = new List<Neighbour>();
    static readonly List<Contact> began = new List<Contact>(), ended = new List<Contact>();

    static void Provoke<Error>(Action call) where Error : Exception {
        try {
            call();
            Console.WriteLine("no error");
        } catch (Error error) {
            Console.WriteLine(error.Message.Replace("\n", " "));
        }
    }

    static void Play(Broadphase broadphase, float[] boxes, long[] ids, int frames) {
        for (int frame = 0; frame < frames; frame++) {
            boxes[0] = boxes[2] = frame % 2 * 9;
            broadphase.Update(boxes, 3, ids);
            broadphase.Pairs(pairs);
            broadphase.Contacts(began, ended);
            broadphase.Query(new Point(0, 0), new Point(1, 1), rows, 0);
            broadphase.Within(new Point(0, 0), 5, rows);
            broadphase.Nearest(new Point(0, 0), 2, neighbours);
            RayHit hit;
            broadphase.Raycast(new Point(-1, 1), new Point(5, 1), out hit);
        }
    }

    static void Require(bool holds) {
        if (!holds) throw new Exception("A circle or a seam was missed.");
    }

    static bool Throws<Error>(Action call) where Error : Exception {
        try {
            call();
        } catch (Error) {
            return true;
        }
        return false;
    }

    // The first two touch across the seam. Of the last two, only the boxes overlap.
    static void CheckCirclesInAWorld() {
        var space = new Broadphase();
        double[] centres = { 1, 5, 98, 9, 50, 50, 53, 53 }, radii = { 2, 3, 2, 2 };
        long[] ids = { 7, 8, 9, 10 };
        space.SetWorld(new Point(0, 0), new Point(100, 100));
        space.UpdateCircles(centres, radii, 4, ids);
        space.Pairs(pairs);
        space.Contacts(began, ended);
        Require(pairs.Count == 1 && began.Single().B == 8);
        RayHit hit;
        Require(space.Raycast(new Point(60, 5), new Point(160, 5), out hit) && hit.Row == 0);
        Require(Throws<InvalidOperationException>(() => space.Raycast(new Point(0, 30), new Point(1e9, 30), out hit)));
        Require(Throws<ArgumentException>(() => space.UpdateCircles(centres, new double[3], 4)));
        Require(Throws<ArgumentException>(() => space.UpdateCircles(centres, new double[] { -1 }, 1)));
        Require(Throws<ArgumentException>(() => space.SetWorld(new Point(0, 0), new Point(0, 9))));
        space.SetWorld(new Point(0, 0), new Point(100, 100), wrapX: false);
        space.UpdateCircles(centres, radii, 4, ids);
        space.Contacts(began, ended);
        Require(began.Count == 0 && ended.Count == 1);
        space.Update(new double[] { 48, 48, 52, 52, 51, 51, 55, 55 }, 2);
        space.Pairs(pairs);
        Require(pairs.Count == 1);
        space.CirclePairs(pairs);
        Require(pairs.Count == 0);
    }

    static void Main() {
        CheckCirclesInAWorld();
        var broadphase = new Broadphase();
        Provoke<ArgumentException>(() => broadphase.Remove(0));
        float[] boxes = { 0, 0, 2, 2, 0, 0, 2, 2, 0, 0, 2, 2 };
        long[] ids = { -5, 1L << 40, 7 };
        broadphase.Update(boxes, 3, ids);
        Provoke<ArgumentException>(() => broadphase.Update(new double[] { 3, 0, 2, 2 }, 1));
        Provoke<ArgumentException>(() => broadphase.Update(boxes, 3, new long[] { 1, 1, 2 }));
        Provoke<ArgumentException>(() => broadphase.Update(boxes, 3, new long[] { 1 }));
        Provoke<ArgumentException>(() => broadphase.SetColliding(0, 64, false));
        Provoke<ArgumentException>(() => broadphase.Nearest(new Point(0, 0), 0, neighbours));
        broadphase.Pairs(pairs);
        int found = 0;
        foreach (Pair pair in pairs) {
            broadphase.Query(new Point(0, 0), new Point(1, 1), rows);
            found += pair.B + rows.Count;
        }
        broadphase.Nearest(new Point(9, 9), int.MaxValue, neighbours);
        broadphase.Contacts(began, ended);
        Console.Write($"{found} {neighbours.Count} {began.Count} ");
        broadphase.Update(boxes, 2, new long[] { 7, -5 });
        broadphase.Contacts(began, ended);
        Console.WriteLine(ended.Sum(contact => contact.A + contact.B));

        Play(broadphase, boxes, ids, 10);
        long before = GC.GetAllocatedBytesForCurrentThread();
        Play(broadphase, boxes, ids, 1000);
        long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
        if (allocated != 0) throw new Exception("Steady frames allocated " + allocated + " bytes.");
        broadphase.Dispose();
        try {
            broadphase.Contacts(began, ended);
            throw new Exception("It answered from memory that it has freed.");
        } catch (ObjectDisposedException) {
        }
    }
}
