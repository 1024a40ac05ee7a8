// Plays four frames, of which the first and the third are empty, under a decimal comma.
using System;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Text;
using UnityEngine;
using UnityEngine.Tilemaps;

static class UnityGame {
    static readonly CbenchRecorder recorder = new CbenchRecorder();

    static void Send(string message) {
        var flags = BindingFlags.Instance | BindingFlags.NonPublic;
        typeof(CbenchRecorder).GetMethod(message, flags).Invoke(recorder, null);
    }

    static Bounds Cube(float at) {
        return new Bounds { min = new Vector3(at, 0, 0), max = new Vector3(at + 2, 2, 2) };
    }

    static T Flat<T>(int layer, float at) where T : Collider2D, new() {
        return new T { gameObject = { layer = layer }, bounds = Cube(at) };
    }

    static Collider Solid(int layer, float at) {
        return new Collider { gameObject = { layer = layer }, bounds = Cube(at) };
    }

    static PhysicsShape2D Shape(PhysicsShapeType2D type, float radius, params float[] numbers) {
        var pairs = Enumerable.Range(0, numbers.Length / 2);
        var vertices = pairs.Select(k => new Vector2(numbers[2 * k], numbers[2 * k + 1]));
        return new PhysicsShape2D { shapeType = type, radius = radius, Vertices = vertices.ToArray() };
    }

    static void Build() {
        Flat<Collider2D>(8, -0.5f);
        Flat<Collider2D>(8, 0.5f).Merge(); // With no composite to join, it stands alone.
        Flat<CompositeCollider2D>(9, 1.25f).attachedRigidbody = new Rigidbody2D();
        Solid(8, -0.5f);
        Solid(8, 0.5f).attachedRigidbody = new Rigidbody();
        Solid(9, 1.25f);

        Flat<TilemapCollider2D>(9, 50).Shapes = new[] {
            Shape(PhysicsShapeType2D.Polygon, 0, 3, 0, 4, 0, 4, 1, 3, 1),
            Shape(PhysicsShapeType2D.Polygon, 0, 4, 0, 5, 0, 5, 1),
        };
        var outline = Flat<CompositeCollider2D>(31, 50);
        outline.attachedRigidbody = new Rigidbody2D { bodyType = RigidbodyType2D.Static };
        outline.Pose = new Matrix4x4 { m03 = -10, m13 = 1 };
        outline.Shapes = new[] { Shape(PhysicsShapeType2D.Edges, 0.25f, 1, 5, 1, 0, 10, 0) };
        var merged = Flat<TilemapCollider2D>(31, 50);
        merged.composite = outline;
        merged.Merge();

        Flat<Collider2D>(1, 0).enabled = false;
        Flat<Collider2D>(1, 0).attachedRigidbody = new Rigidbody2D { simulated = false };
        Solid(1, 0).enabled = false;
        Solid(1, 0).attachedRigidbody = new Rigidbody { detectCollisions = false };
        new Collider2D { name = "Sliver", shapeCount = 0 };
        new Collider { name = "Wheel" };
        Solid(1, float.NaN).name = "Lost";
    }

    static void Main(string[] words) {
        Console.OutputEncoding = new UTF8Encoding(false);
        CultureInfo.CurrentCulture = new CultureInfo("de-DE");
        if (words.Length > 0) recorder.folder = words[0];
        if (words.Length > 1) {
            recorder.wrapX = recorder.wrapZ = true;
            recorder.world = Cube(-0.5f);
        }
        Send("OnEnable");
        Send("FixedUpdate");
        Build();
        Send("FixedUpdate");
        var active = UnityEngine.Object.All.ToArray();
        UnityEngine.Object.All.Clear();
        Send("FixedUpdate");
        UnityEngine.Object.All.AddRange(active.Reverse());
        Send("FixedUpdate");
        Send("OnDisable");
    }
}
