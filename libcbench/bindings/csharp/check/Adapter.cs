// Lets `cbench check` and `cbench run` drive this copy of the library.
using System;
using System.Collections.Generic;

class Adapter : CbenchProtocol.Strategy {
    readonly List<Cbench.Pair> pairs = new List<Cbench.Pair>();
    readonly List<Cbench.Neighbour> neighbours = new List<Cbench.Neighbour>();
    readonly List<int> rows = new List<int>();
    Cbench.Broadphase broadphase;
    double[] doubles = new double[0];
    float[] singles = new float[0];
    byte[] layers = new byte[0];

    static Cbench.Point At(Point point) { return new Cbench.Point(point.X, point.Y, point.Z); }

    static Cbench.Point MinOf(Box box) { return new Cbench.Point(box.MinX, box.MinY, box.MinZ); }

    static Cbench.Point MaxOf(Box box) { return new Cbench.Point(box.MaxX, box.MaxY, box.MaxZ); }

    public override void Update(Frame frame) {
        int count = frame.Boxes.Length, dims = frame.Dims;
        broadphase = broadphase ?? new Cbench.Broadphase(dims);
        for (int a = 0; a < frame.LayerCount; a++) {
            for (int b = 0; b <= a; b++) broadphase.SetColliding(a, b, Collides(a, b));
        }
        broadphase.SetWorld(MinOf(frame.World), MaxOf(frame.World), Wraps(0), Wraps(1), Wraps(2));
        Array.Resize(ref doubles, 2 * dims * count);
        Array.Resize(ref layers, count);
        for (int row = 0, at = 0; row < count; row++) {
            Box box = frame.Boxes[row];
            doubles[at++] = box.MinX;
            doubles[at++] = box.MinY;
            if (dims == 3) doubles[at++] = box.MinZ;
            doubles[at++] = box.MaxX;
            doubles[at++] = box.MaxY;
            if (dims == 3) doubles[at++] = box.MaxZ;
            layers[row] = (byte)box.Layer;
        }
        if (frame.IsFloat32) {
            Array.Resize(ref singles, doubles.Length);
            for (int at = 0; at < doubles.Length; at++) singles[at] = (float)doubles[at];
            broadphase.Update(singles, count, frame.Ids, layers);
        } else {
            broadphase.Update(doubles, count, frame.Ids, layers);
        }
    }

    public override void Pairs(List<int> found) {
        broadphase.Pairs(pairs);
        ListPairs(found);
    }

    public override void CirclePairs(List<int> found) {
        broadphase.CirclePairs(pairs);
        ListPairs(found);
    }

    void ListPairs(List<int> found) {
        foreach (Cbench.Pair pair in pairs) {
            found.Add(pair.A);
            found.Add(pair.B);
        }
    }

    public override void Query(Box box, List<int> found) {
        broadphase.Query(MinOf(box), MaxOf(box), rows, box.Layer);
        found.AddRange(rows);
    }

    public override void Within(Point point, double radius, int layer, List<int> found) {
        broadphase.Within(At(point), radius, rows, layer);
        found.AddRange(rows);
    }

    public override Hit? Raycast(Point start, Point end, int layer) {
        Cbench.RayHit hit;
        if (!broadphase.Raycast(At(start), At(end), out hit, layer)) return null;
        return new Hit { Id = hit.Row, Value = hit.Time };
    }

    public override void Nearest(Point point, int k, int layer, List<Hit> found) {
        broadphase.Nearest(At(point), k, neighbours, layer);
        foreach (var each in neighbours) found.Add(new Hit { Id = each.Row, Value = each.Distance });
    }

    static void Main() { Serve<Adapter>("dims=2,3 layers wrap"); }
}
