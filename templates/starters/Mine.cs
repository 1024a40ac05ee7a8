// A broadphase for cbench: a spatial hash. Make its methods call your own index instead.
// CbenchProtocol.cs lists the other methods that it may have, and what it may declare.
using System;
using System.Collections.Generic;

class Mine : CbenchProtocol.Strategy {
    const int Side = 64; // Cells that lie this far apart share a bucket.
    readonly int cell = Setting("cell", 32, 8, 256);
    // A box is stored in its min corner's cell, and extends at most this many cells beyond it.
    int reach;
    readonly List<int>[] buckets = Array.ConvertAll(new int[Side * Side], _ => new List<int>());
    readonly List<Box> boxes = new List<Box>();

    int CellOf(double coordinate) { return (int)Math.Min(Math.Max(Math.Floor(coordinate / cell), -1e8), 1e8); }
    List<int> Bucket(int x, int y) { return buckets[(y & (Side - 1)) * Side + (x & (Side - 1))]; }

    public override void Insert(int id, Box box) {
        int x = CellOf(box.MinX), y = CellOf(box.MinY);
        reach = Math.Max(reach, Math.Max(CellOf(box.MaxX) - x, CellOf(box.MaxY) - y));
        Bucket(x, y).Add(id);
        while (boxes.Count <= id) boxes.Add(box);
        boxes[id] = box;
    }

    public override void Remove(int id, Box box) {
        Bucket(CellOf(box.MinX), CellOf(box.MinY)).Remove(id);
    }

    public override void Query(Box box, List<int> found) {
        int left = CellOf(box.MinX) - reach, right = Math.Min(CellOf(box.MaxX), left + Side - 1);
        int top = CellOf(box.MinY) - reach, bottom = Math.Min(CellOf(box.MaxY), top + Side - 1);
        for (int y = top; y <= bottom; y++) {
            for (int x = left; x <= right; x++) {
                foreach (int id in Bucket(x, y)) {
                    if (box.Overlaps(boxes[id]) && Collides(box.Layer, boxes[id].Layer)) found.Add(id);
                }
            }
        }
    }

    static void Main() { Serve<Mine>("dims=2 layers"); }
}
