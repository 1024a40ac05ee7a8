// The parts of Unity that the recorder calls, with the names and types of Unity's reference.
// They hold what a test gives them, and simulate nothing. What is internal here is not Unity's.
using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine {
    public class Object {
        internal static readonly List<Object> All = new List<Object>();
        public string name = "";
        public Object() { All.Add(this); }

        // Each version of Unity has one of these that it does not call obsolete.
#if UNITY_6000_4_OR_NEWER
        public static T[] FindObjectsByType<T>() where T : Object {
#elif UNITY_2022_3_OR_NEWER
        public static T[] FindObjectsByType<T>(FindObjectsSortMode sortMode) where T : Object {
#else
        public static T[] FindObjectsOfType<T>() where T : Object {
#endif
            All.Reverse(); // The order may differ from one call to the next.
            return All.OfType<T>().ToArray();
        }
    }

    public enum FindObjectsSortMode { None, InstanceID }
    public enum RigidbodyType2D { Dynamic, Kinematic, Static }
    public enum PhysicsShapeType2D { Circle, Capsule, Polygon, Edges }

    public class GameObject : Object { public int layer; }
    public class Component : Object { public GameObject gameObject = new GameObject(); }
    public class Behaviour : Component { public bool enabled = true; }
    public class MonoBehaviour : Behaviour {}
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) {} }
    public class Rigidbody : Component { public bool detectCollisions = true; }

    public class Rigidbody2D : Component {
        public bool simulated = true;
        public RigidbodyType2D bodyType;
    }

    public struct Vector2 {
        public float x, y;
        public Vector2(float x, float y) { this.x = x; this.y = y; }
        public static implicit operator Vector3(Vector2 v) { return new Vector3(v.x, v.y, 0); }
    }

    public struct Vector3 {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
    }

    public struct Bounds { public Vector3 min, max; }

    public struct Matrix4x4 {
        public float m03, m13;
        public Vector3 MultiplyPoint3x4(Vector3 point) {
            return new Vector3(point.x + m03, point.y + m13, point.z);
        }
    }

    public class Collider : Component {
        public bool enabled = true;
        public Bounds bounds;
        public Rigidbody attachedRigidbody;
    }

    public class Collider2D : Behaviour {
        public Bounds bounds;
        public Rigidbody2D attachedRigidbody;
        public CompositeCollider2D composite;
        public int shapeCount = 1;
#if UNITY_2023_1_OR_NEWER
        public enum CompositeOperation { None, Merge }
        public CompositeOperation compositeOperation;
        internal void Merge() { compositeOperation = CompositeOperation.Merge; }
#else
        public bool usedByComposite;
        internal void Merge() { usedByComposite = true; }
#endif
        internal PhysicsShape2D[] Shapes = {};
        internal Matrix4x4 Pose;

        public int GetShapes(PhysicsShapeGroup2D group) {
            group.Shapes = Shapes;
            group.localToWorldMatrix = Pose;
            return Shapes.Length;
        }
    }

    public class CompositeCollider2D : Collider2D {}
    namespace Tilemaps { public class TilemapCollider2D : Collider2D {} }

    public struct PhysicsShape2D {
        public PhysicsShapeType2D shapeType;
        public float radius;
        internal Vector2[] Vertices;
    }

    public class PhysicsShapeGroup2D {
        internal PhysicsShape2D[] Shapes;
        public Matrix4x4 localToWorldMatrix;
        public PhysicsShape2D GetShape(int shapeIndex) { return Shapes[shapeIndex]; }

        public void GetShapeVertices(int shapeIndex, List<Vector2> vertices) {
            vertices.Clear();
            vertices.AddRange(Shapes[shapeIndex].Vertices);
        }
    }

    // In 2D, layer 8 ignores itself. In 3D, it ignores layer 9.
    public class Physics2D {
        public static bool GetIgnoreLayerCollision(int a, int b) { return a == 8 && b == 8; }
    }

    public class Physics {
        public static bool GetIgnoreLayerCollision(int a, int b) { return a + b == 8 + 9; }
    }

    public struct LayerMask {
        public static string LayerToName(int layer) { return layer == 8 ? "Bär, \"a\":$b" : ""; }
    }

    public class Application { public static string persistentDataPath = "My Game"; }

    public class Debug {
        public static void Log(object message) { Console.WriteLine(message); }
        public static void LogWarning(object message) { Console.WriteLine(message); }
    }
}
