// A broadphase for cbench: sweep and prune along x. Replace FindPairs with your own.
// Standard output is for replies. Print anything else to Console.Error.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;

struct Box { public int Row; public long Id; public double XMin, YMin, XMax, YMax; }

static class Mine {
    // Return pairs of rows. Touching counts.
    static List<int[]> FindPairs(Box[] boxes) {
        var sorted = (Box[])boxes.Clone();
        Array.Sort(Array.ConvertAll(sorted, box => box.XMin), sorted);
        var pairs = new List<int[]>();
        for (int i = 0; i < sorted.Length; i++) {
            Box a = sorted[i];
            for (int j = i + 1; j < sorted.Length && sorted[j].XMin <= a.XMax; j++) {
                if (a.YMin <= sorted[j].YMax && sorted[j].YMin <= a.YMax)
                    pairs.Add(new[] { a.Row, sorted[j].Row });
            }
        }
        return pairs;
    }

    static double Number(string text) { return double.Parse(text, CultureInfo.InvariantCulture); }

    static void Main() {
        var input = new StreamReader(Console.OpenStandardInput());
        var output = new StreamWriter(Console.OpenStandardOutput());
        var boxes = new Box[0];
        for (string line; (line = input.ReadLine()) != null; output.Flush()) {
            string[] words = line.Split(' ');
            if (words[0] == "cbench") {
                output.WriteLine("ready 1 dims=2");
            } else if (words[0] == "update") {
                input.ReadLine(); // the world's box
                boxes = new Box[int.Parse(words[1])];
                for (int row = 0; row < boxes.Length; row++) {
                    string[] w = input.ReadLine().Split(' ');
                    boxes[row] = new Box {
                        Row = row, Id = long.Parse(w[0], CultureInfo.InvariantCulture),
                        XMin = Number(w[1]), YMin = Number(w[2]),
                        XMax = Number(w[3]), YMax = Number(w[4]),
                    };
                }
                output.WriteLine("updated 0"); // if you build an index here, give its nanoseconds
            } else if (words[0] == "pairs") {
                long start = Stopwatch.GetTimestamp();
                List<int[]> pairs = FindPairs(boxes);
                long took = (long)((Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency);
                output.WriteLine("found " + pairs.Count + " " + took);
                foreach (int[] pair in pairs) output.WriteLine(pair[0] + " " + pair[1]);
            } // "reset" needs no reply: forget here whatever you keep between frames
        }
    }
}
