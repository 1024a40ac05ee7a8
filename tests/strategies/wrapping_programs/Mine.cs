// Brute force that declares `wrap`, and tests circles itself. It learns the periods in SetWorld().
using System;
using System.Collections.Generic;

class Mine : CbenchProtocol.Strategy {
    readonly Dictionary<int, Box> held = new Dictionary<int, Box>();
    double width, height;

    public override void SetWorld(Box world) {
        if (held.Count > 0) throw new InvalidOperationException("It still holds objects.");
        width = Wraps(0) ? world.MaxX - world.MinX : 0;
        height = Wraps(1) ? world.MaxY - world.MinY : 0;
    }

    public override void Insert(int id, Box box) { held[id] = box; }
    public override void Remove(int id, Box box) { held.Remove(id); }

    static double Shortest(double way, double period) {
        return Math.Abs(period > 0 ? way - Math.Round(way / period) * period : way);
    }

    static double Diameter(Box a) { return Math.Min(a.MaxX - a.MinX, a.MaxY - a.MinY); }

    // These are twice the true lengths.
    double Across(Box a, Box b) { return Shortest(a.MinX + a.MaxX - b.MinX - b.MaxX, 2 * width); }
    double Down(Box a, Box b) { return Shortest(a.MinY + a.MaxY - b.MinY - b.MaxY, 2 * height); }

    public override void Query(Box a, List<int> found) {
        foreach (var each in held) {
            Box b = each.Value;
            bool inX = Across(a, b) <= a.MaxX - a.MinX + b.MaxX - b.MinX;
            if (inX && Down(a, b) <= a.MaxY - a.MinY + b.MaxY - b.MinY) found.Add(each.Key);
        }
    }

    public override void CirclePairs(List<int> found) {
        foreach (var a in held) {
            foreach (var b in held) {
                double x = Across(a.Value, b.Value), y = Down(a.Value, b.Value);
                double reach = Diameter(a.Value) + Diameter(b.Value);
                if (a.Key < b.Key && x * x + y * y <= reach * reach) found.AddRange(new[] { a.Key, b.Key });
            }
        }
    }

    static void Main() { Serve<Mine>("dims=2 wrap"); }
}
