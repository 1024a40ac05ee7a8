// A small platform game, a change at a time. Each form has the same one, and prints the same.
using System;
using System.Collections.Generic;
using System.Linq;
using Cbench;

static class Platforms {
    const int Actor = 0, Wall = 1, Pickup = 2;
    static readonly string[] names = { "gone", "floor", "ledge", "coin", "player" };
    static readonly string[] responses = { "slide", "stop", "bounce", "pass", "one-way" };

    static Point At(double x, double y) { return new Point(x, y); }

    static void PrintHits(string title, List<RayHit> hits) {
        Console.WriteLine($"{title}: {string.Join(" ", hits.Select(hit => names[hit.Row]))}");
    }

    static void Main() {
        var broadphase = new Broadphase();
        broadphase.SetColliding(Wall, Wall, false);
        broadphase.SetColliding(Wall, Pickup, false);

        int gone = broadphase.Insert(At(0, 0), At(1, 1));
        broadphase.Insert(At(0, 100), At(200, 110), Wall);
        int ledge = broadphase.Insert(At(40, 50), At(80, 54), Wall);
        int coin = broadphase.InsertCircle(At(54, 36), 2, Pickup);
        int player = broadphase.Insert(At(10, 80), At(18, 88), Actor);
        var hits = new List<RayHit>();
        var rows = new List<int>();

        Action<string, Point, Point, Func<int, Response>> go = (title, start, move, respond) => {
            broadphase.Move(player, start, At(start.X + 8, start.Y + 8));
            Point end = title == "slide" ? broadphase.Slide(player, move, hits) : broadphase.Slide(player, move, hits, respond);
            var met = hits.Select(each => $" {names[each.Row]} {responses[(int)each.Response]} {each.Normal.X} {each.Normal.Y}");
            Console.WriteLine($"{title} {end.X} {end.Y}:{string.Concat(met)}");
        };
        Func<int, Response> byKind = other => {
            broadphase.Query(At(0, 0), At(200, 200), rows);
            if (rows.Count == 5 && other == ledge) return Response.OneWay;
            return other == coin ? Response.Pass : Response.Slide;
        };

        go("slide", At(10, 84), At(20, 20), byKind);
        go("stop", At(10, 84), At(20, 20), other => Response.Stop);
        go("bounce", At(10, 84), At(20, 28), other => Response.Bounce);
        go("up through", At(50, 60), At(0, -40), byKind);
        go("down onto", At(50, 20), At(0, 40), byKind);
        Filter others = new Filter().Excluding(player);
        broadphase.RaycastAll(At(54, 44), At(54, 200), hits, Filter.On(Wall));
        PrintHits("walls", hits);
        broadphase.RaycastAll(At(54, 44), At(54, 200), hits);
        PrintHits("all", hits);
        broadphase.RaycastAll(At(54, 44), At(54, 0), hits, others);
        PrintHits("above", hits);
        RayHit hit;
        broadphase.Raycast(At(54, 10), At(54, 200), out hit, new Filter().Excluding(gone));
        Console.WriteLine($"ray: {names[hit.Row]} {hit.Normal.X} {hit.Normal.Y}");
        broadphase.Boxcast(At(70, 30), At(74, 40), At(0, 40), out hit, Filter.On(Wall, Pickup));
        Console.WriteLine($"boxcast: {names[hit.Row]} {hit.Time}");
        broadphase.Circlecast(At(150, 85), 5, At(0, 20), out hit);
        Console.WriteLine($"circlecast: {names[hit.Row]} {hit.Time}");
        var neighbours = new List<Neighbour>();
        broadphase.Nearest(At(54, 43), 1, neighbours, others);
        Console.WriteLine($"nearest: {names[neighbours[0].Row]}");

        List<Contact> began = new List<Contact>(), ended = new List<Contact>();
        broadphase.Contacts(began, ended);
        Console.Write($"began {began.Count(each => each.B == broadphase.Id(player))}");
        broadphase.Contacts(began, ended);
        Console.Write($", then {began.Count}");
        broadphase.Remove(ledge);
        broadphase.Contacts(began, ended);
        Console.WriteLine($", ended {ended.Count}");

        // The newest object takes the row of the oldest, and still comes last.
        broadphase.Remove(gone);
        names[broadphase.Insert(At(0, 90), At(4, 94), Pickup)] = "late";
        broadphase.Move(player, At(0, 92), At(8, 100));
        var pairs = new List<Pair>();
        broadphase.Pairs(pairs);
        Console.WriteLine($"pairs: {string.Join(", ", pairs.Select(pair => $"{names[pair.A]} {names[pair.B]}"))}");
    }
}
