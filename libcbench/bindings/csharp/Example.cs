// A ship flies through two rocks.
using System;
using System.Collections.Generic;
using Cbench;

static class Example {
    const byte Ship = 0, Rock = 1;

    static void Main() {
        long[] ids = { 100, 200, 300 };
        byte[] layers = { Ship, Rock, Rock };
        float[] boxes = { 0, 0, 4, 4,   10, 0, 20, 10,   18, 0, 30, 10 };

        // Make the lists once, and use them in every frame.
        var pairs = new List<Pair>();
        var began = new List<Contact>();
        var ended = new List<Contact>();
        var rows = new List<int>();
        var neighbours = new List<Neighbour>();

        using (var broadphase = new Broadphase(2)) {
            broadphase.SetColliding(Rock, Rock, false);
            for (int frame = 0; frame < 3; frame++) {
                boxes[0] = 11 * frame;
                boxes[2] = boxes[0] + 4;
                broadphase.Update(boxes, 3, ids, layers);
                broadphase.Pairs(pairs);
                foreach (Pair pair in pairs) Console.WriteLine($"frame {frame}: rows {pair.A} and {pair.B}");
                broadphase.Contacts(began, ended);
                foreach (Contact contact in began) Console.WriteLine($"  {contact.A} meets {contact.B}");
                foreach (Contact contact in ended) Console.WriteLine($"  {contact.A} leaves {contact.B}");
            }

            broadphase.Query(new Point(0, 0), new Point(19, 1), rows);
            Console.WriteLine($"in the box: {rows.Count}");
            broadphase.Within(new Point(0, 0), 10, rows);
            Console.WriteLine($"in the circle: {rows.Count}");
            RayHit hit;
            if (broadphase.Raycast(new Point(0, 5), new Point(40, 5), out hit)) {
                Console.WriteLine($"the ray hits row {hit.Row} at {hit.Time}");
            }
            broadphase.Nearest(new Point(33, 2), 2, neighbours);
            foreach (Neighbour each in neighbours) Console.WriteLine($"row {each.Row} is {each.Distance} away");

            // Objects can also be inserted, moved and removed one at a time.
            var hits = new List<RayHit>();
            int ball = broadphase.InsertCircle(new Point(15, -6), 2, Ship);
            Point position = broadphase.Slide(ball, new Point(-3, 10), hits);
            Console.WriteLine($"the ball slides to {position.X}, {position.Y}");
            broadphase.Within(position, 99, rows, Filter.On(Rock).Excluding(hits[0].Row));
            Console.WriteLine($"other rocks in reach: {rows.Count}");
            broadphase.Remove(ball);
        }
    }
}
