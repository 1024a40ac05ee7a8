// Records the colliders of a running Unity game for cbench. It is for Unity 2021.2 and later.
// Add it to any object of your scene, play, and stop. The console then shows the command to run
// next. It records for as long as its object is active, and never overwrites a recording.
//
// It is untried in the Unity editor. Its calls were checked against Unity's reference, and it has
// run only under Mono, against a stand-in for those calls.
//
// Each collider is one box. A tilemap or composite collider is a box for each of its shapes or
// edges, unless its body is dynamic. Pairs follow the layer matrix alone, as it is at the end, so
// layer overrides and IgnoreCollision have no effect on them.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Text;
using UnityEngine;
using UnityEngine.Tilemaps;

public class CbenchRecorder : MonoBehaviour {
    [Tooltip("Where recordings go. If this is empty, they go to Application.persistentDataPath.")]
    public string folder = "";

    [Tooltip("Whether the world's opposite sides join along this axis.")]
    public bool wrapX, wrapY, wrapZ;

    [Tooltip("The box whose sides join. It matters only if an axis wraps.")]
    public Bounds world;

    readonly Dictionary<Component, string> ids = new Dictionary<Component, string>();
    readonly HashSet<string> warned = new HashSet<string>();
    readonly PhysicsShapeGroup2D shapes = new PhysicsShapeGroup2D();
    readonly List<Vector2> vertices = new List<Vector2>();
    // Unity's 2D and 3D physics never meet, so each has its own file.
    Recording recording2D, recording3D;

    void OnEnable() {
        string directory = string.IsNullOrEmpty(folder) ? Application.persistentDataPath : folder;
        recording2D = new Recording(directory, 2, Physics2D.GetIgnoreLayerCollision);
        recording3D = new Recording(directory, 3, Physics.GetIgnoreLayerCollision);
    }

    // This runs before each step of the physics, so it records the result of the step before.
    void FixedUpdate() {
        foreach (Collider2D each in FindAll<Collider2D>()) Record(each);
        foreach (Collider each in FindAll<Collider>()) Record(each);
        recording2D.EndFrame();
        recording3D.EndFrame();
    }

    void OnDisable() {
        recording2D.Close(WrapOption(2));
        recording3D.Close(WrapOption(3));
        if (recording2D.IsEmpty && recording3D.IsEmpty) {
            Debug.LogWarning("cbench: nothing was recorded, as no collider was active.");
        }
    }

    string WrapOption(int dims) {
        string axes = (wrapX ? "x" : "") + (wrapY ? "y" : "") + (wrapZ && dims == 3 ? "z" : "");
        if (axes == "") return "";
        string corners = TextOf(world.min, dims) + "," + TextOf(world.max, dims);
        return " --wrap " + axes + " --world=" + corners;
    }

    static string TextOf(Vector3 corner, int dims) {
        string text = TextOf(corner.x) + "," + TextOf(corner.y);
        return dims == 2 ? text : text + "," + TextOf(corner.z);
    }

    // The player's own culture may have a decimal comma.
    static string TextOf(float number) {
        return number.ToString("G9", CultureInfo.InvariantCulture);
    }

    // This finds the components of active objects, whether they are enabled or not.
    static T[] FindAll<T>() where T : Component {
#if UNITY_6000_4_OR_NEWER
        return FindObjectsByType<T>();
#elif UNITY_2022_3_OR_NEWER
        return FindObjectsByType<T>(FindObjectsSortMode.None);
#else
        return FindObjectsOfType<T>();
#endif
    }

    static bool IsPartOfComposite(Collider2D part) {
#if UNITY_2023_1_OR_NEWER
        bool joinsComposite = part.compositeOperation != Collider2D.CompositeOperation.None;
#else
        bool joinsComposite = part.usedByComposite;
#endif
        return joinsComposite && part.composite != null;
    }

    void Record(Collider source) {
        Rigidbody body = source.attachedRigidbody;
        if (!source.enabled || (body != null && !body.detectCollisions)) return;
        Bounds box = source.bounds;
        Add(recording3D, source, IdOf(source), false, box.min, box.max);
    }

    void Record(Collider2D source) {
        Rigidbody2D body = source.attachedRigidbody;
        if (!source.enabled || (body != null && !body.simulated)) return;
        if (IsPartOfComposite(source)) return; // The composite collider has this one's shapes.
        bool isDynamic = body != null && body.bodyType == RigidbodyType2D.Dynamic;
        if (source.shapeCount == 0) {
            LeaveOut("colliders that have no shape", source);
        } else if (!isDynamic && (source is TilemapCollider2D || source is CompositeCollider2D)) {
            RecordPieces(source);
        } else {
            Bounds box = source.bounds;
            Add(recording2D, source, IdOf(source), false, box.min, box.max);
        }
    }

    // One box around a whole level would pair with everything in it.
    void RecordPieces(Collider2D source) {
        int count = source.GetShapes(shapes);
        int piece = 0;
        for (int index = 0; index < count; index++) {
            PhysicsShape2D shape = shapes.GetShape(index);
            shapes.GetShapeVertices(index, vertices);
            if (shape.shapeType == PhysicsShapeType2D.Edges) {
                for (int first = 0; first + 1 < vertices.Count; first++) {
                    AddPiece(source, piece++, first, first + 1, shape.radius);
                }
            } else {
                AddPiece(source, piece++, 0, vertices.Count - 1, shape.radius);
            }
        }
    }

    // A piece is the box around the vertices from the first to the last, grown by a radius.
    void AddPiece(Collider2D source, int piece, int first, int last, float radius) {
        var min = new Vector3(float.MaxValue, float.MaxValue, 0);
        var max = new Vector3(float.MinValue, float.MinValue, 0);
        for (int index = first; index <= last; index++) {
            Vector3 point = shapes.localToWorldMatrix.MultiplyPoint3x4(vertices[index]);
            min.x = Math.Min(min.x, point.x - radius);
            min.y = Math.Min(min.y, point.y - radius);
            max.x = Math.Max(max.x, point.x + radius);
            max.y = Math.Max(max.y, point.y + radius);
        }
        Add(recording2D, source, IdOf(source) + "/" + piece, true, min, max);
    }

    void Add(Recording to, Component source, string id, bool isPiece, Vector3 min, Vector3 max) {
        float span = (max.x - min.x) + (max.y - min.y) + (max.z - min.z);
        if (float.IsNaN(span) || float.IsInfinity(span)) {
            LeaveOut("boxes that are not finite", source);
        } else if (span == 0) {
            // Unity gives empty bounds for a collider that its physics does not hold.
            LeaveOut("colliders whose bounds are empty", source);
        } else {
            to.Add(id, source.gameObject.layer, isPiece, min, max);
        }
    }

    string IdOf(Component source) {
        string id;
        if (!ids.TryGetValue(source, out id)) {
            id = ids.Count.ToString();
            ids[source] = id;
        }
        return id;
    }

    void LeaveOut(string what, Component source) {
        if (warned.Add(what)) {
            Debug.LogWarning($"cbench: the recording leaves out {what}, as on {source.name}.");
        }
    }

    // This is one CSV file, which is created when the first box arrives.
    class Recording {
        // Each of Unity's 32 layers has a second layer for its pieces, at this offset. Pieces never
        // pair with each other.
        const int PieceOffset = 32;
        // A layer that had no box has no name.
        readonly string[] names = new string[2 * PieceOffset];
        readonly StringBuilder rows = new StringBuilder();
        readonly string folder;
        readonly int dims;
        readonly Func<int, int, bool> ignores;
        StreamWriter file;
        string path;
        int frame;

        public Recording(string folder, int dims, Func<int, int, bool> ignores) {
            this.folder = folder;
            this.dims = dims;
            this.ignores = ignores;
        }

        public bool IsEmpty { get { return path == null; } }

        public void Add(string id, int layer, bool isPiece, Vector3 min, Vector3 max) {
            int slot = isPiece ? PieceOffset + layer : layer;
            if (names[slot] == null) names[slot] = NameOf(layer) + (isPiece ? "-tiles" : "");
            rows.Append(frame).Append(',').Append(id).Append(',').Append(names[slot]);
            rows.Append(',').Append(TextOf(min, dims)).Append(',').Append(TextOf(max, dims));
            rows.Append('\n');
        }

        public void EndFrame() {
            if (IsEmpty && rows.Length > 0) Open();
            if (file != null) {
                file.Write(rows.Length > 0 ? rows.ToString() : EmptyRow(frame));
                file.Flush();
            }
            rows.Length = 0;
            frame++;
        }

        public void Close(string wrapOption) {
            if (file == null) return;
            file.Close();
            file = null;
            string options = " --collide " + CollidingPairs() + wrapOption;
            Debug.Log("cbench recommend --scenario \"" + path + "\"" + options);
        }

        void Open() {
            string stem = Path.Combine(folder, dims == 2 ? "recording" : "recording-3d");
            path = Path.GetFullPath(stem + ".csv");
            for (int number = 1; File.Exists(path); number++) {
                path = Path.GetFullPath(stem + "-" + number + ".csv");
            }
            try {
                Directory.CreateDirectory(folder);
                file = new StreamWriter(path);
            } catch (SystemException error) {
                Debug.LogWarning("cbench: cannot write " + path + ". " + error.Message);
                return;
            }
            // A top that is above its bottom tells cbench that y points up.
            file.Write("frame,id,layer,");
            file.Write(dims == 2 ? "left,bottom,right,top\n" : "xmin,ymin,zmin,xmax,ymax,zmax\n");
            for (int earlier = 0; earlier < frame; earlier++) file.Write(EmptyRow(earlier));
        }

        string EmptyRow(int number) { return number + new string(',', 2 + 2 * dims) + "\n"; }

        // Only letters and digits are kept, so that a name is safe in the file and in the command.
        // The layer's number keeps it apart from others.
        static string NameOf(int layer) {
            var name = new StringBuilder("layer" + layer);
            string unityName = LayerMask.LayerToName(layer);
            if (!string.IsNullOrEmpty(unityName)) {
                name.Append('-');
                foreach (char character in unityName) {
                    name.Append(char.IsLetterOrDigit(character) ? character : '_');
                }
            }
            return name.ToString();
        }

        string CollidingPairs() {
            var pairs = new List<string>();
            for (int a = 0; a < PieceOffset; a++) {
                for (int b = a; b < names.Length; b++) {
                    if (names[a] == null || names[b] == null || ignores(a, b % PieceOffset)) continue;
                    pairs.Add(names[a] + ":" + names[b]);
                }
            }
            return pairs.Count == 0 ? "none" : string.Join(",", pairs);
        }
    }
}
