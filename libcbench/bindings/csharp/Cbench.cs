// libcbench for C#: finds which of many moving boxes overlap. Example.cs shows it in use.
// The native library must lie beside your program, or in Unity under Assets/Plugins.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Cbench {

/// <summary>In 2D, Z is ignored.</summary>
public struct Point {
    public double X, Y, Z;

    public Point(double x, double y, double z = 0) {
        X = x;
        Y = y;
        Z = z;
    }
}

/// <summary>Two rows, the lesser first. A row is a box's index in the latest update.</summary>
public struct Pair {
    public int A, B;
}

/// <summary>Two ids, the lesser first.</summary>
public struct Contact {
    public long A, B;
}

/// <summary>The time runs from 0 at a ray's start to 1 at its end.</summary>
public struct RayHit {
    public int Row;
    public double Time;
}

public struct Neighbour {
    public int Row;
    public double Distance;
}

/// <summary>
/// Each question clears and fills a list of yours, so a steady frame allocates nothing. A question
/// that names a layer considers only the boxes whose layers collide with that layer. Boxes that
/// only touch count as overlapping. An instance serves one thread at a time.
/// </summary>
public sealed class Broadphase : IDisposable {
    public const int AnyLayer = -1;
    const int LayerCount = 64;

    readonly int dims;
    readonly Native.IndexHandle index;
    readonly Native.ContactsHandle tracker;
    readonly ulong[] masks = new ulong[LayerCount];
    readonly double[] first = new double[6], second = new double[3];
    readonly byte[] layerArgument = new byte[1];
    bool masksChanged, hasContacts, hasCircles;
    int boxCount;
    Native.ContactStep step;
    int[] rows = new int[1];
    double[] values = new double[1];
    long[] idBuffer = new long[1];

    public Broadphase(int dims = 2) {
        if (dims != 2 && dims != 3) throw new ArgumentOutOfRangeException("dims", "Give 2 or 3.");
        this.dims = dims;
        index = Native.cb_create(dims);
        tracker = Native.cb_contacts_create(IntPtr.Zero);
        if (index.IsInvalid || tracker.IsInvalid) throw new OutOfMemoryException();
        for (int layer = 0; layer < LayerCount; layer++) masks[layer] = ulong.MaxValue;
    }

    public void Dispose() {
        index.Dispose();
        tracker.Dispose();
    }

    /// <summary>Takes effect at the next update. At first, layers 0 to 63 all collide.</summary>
    public void SetColliding(int a, int b, bool colliding) {
        ulong bitA = 1UL << CheckedLayer(a), bitB = 1UL << CheckedLayer(b);
        if (((masks[a] & bitB) != 0) == colliding) return;
        masks[a] ^= bitB;
        if (a != b) masks[b] ^= bitA;
        masksChanged = true;
    }

    /// <summary>
    /// From the next update on, the opposite sides of this box join, along each axis that wraps.
    /// </summary>
    public void SetWorld(Point min, Point max, bool wrapX = true, bool wrapY = true, bool wrapZ = true) {
        Put(min, first, 0);
        Put(max, first, dims);
        int axes = (wrapX ? 1 : 0) | (wrapY ? 2 : 0) | (wrapZ && dims == 3 ? 4 : 0);
        Check(Native.cb_set_world(index, first, axes));
    }

    /// <summary>
    /// Copy in a frame of boxes. Each box is its min corner and then its max corner. The
    /// arrays may be longer than they need to be. Without ids, an object's id is its row.
    /// </summary>
    public void Update(float[] boxes, int count, long[] ids = null, byte[] layers = null) {
        CheckRequired(boxes, 2L * dims * count, "boxes");
        BeginUpdate(count, ids, layers);
        EndUpdate(Native.cb_update_f32(index, boxes, count, ids, layers), count, false);
    }

    public void Update(double[] boxes, int count, long[] ids = null, byte[] layers = null) {
        CheckRequired(boxes, 2L * dims * count, "boxes");
        BeginUpdate(count, ids, layers);
        EndUpdate(Native.cb_update_f64(index, boxes, count, ids, layers), count, false);
    }

    /// <summary>
    /// Copy in a frame of circles or spheres, with a number for each axis of each centre. Pairs and
    /// Contacts then test the circles, and the other questions test the box around each.
    /// </summary>
    public void UpdateCircles(double[] centres, double[] radii, int count, long[] ids = null, byte[] layers = null) {
        CheckRequired(centres, (long)dims * count, "centres");
        CheckRequired(radii, count, "radii");
        BeginUpdate(count, ids, layers);
        EndUpdate(Native.cb_update_circles(index, centres, radii, count, ids, layers), count, true);
    }

    public void Pairs(List<Pair> found) { ListPairs(hasCircles, found); }

    /// <summary>List the pairs, treating each box as its inscribed circle or sphere.</summary>
    public void CirclePairs(List<Pair> found) { ListPairs(true, found); }

    /// <summary>List the rows of the boxes that overlap the box between two corners.</summary>
    public void Query(Point min, Point max, List<int> found, int layer = AnyLayer) {
        Put(min, first, 0);
        Put(max, first, dims);
        IntPtr hits;
        long count;
        Check(Native.cb_query(index, first, 1, LayerArgument(layer), out hits, out count));
        ListRows(hits, count, found);
    }

    public void Within(Point point, double radius, List<int> found, int layer = AnyLayer) {
        Put(point, first, 0);
        IntPtr hits;
        long count;
        Check(Native.cb_within(index, first, ref radius, 1, LayerArgument(layer), out hits, out count));
        ListRows(hits, count, found);
    }

    /// <summary>Find the first box that a segment hits. Return false if there is none.</summary>
    public bool Raycast(Point start, Point end, out RayHit hit, int layer = AnyLayer) {
        Put(start, first, 0);
        Put(end, second, 0);
        Check(Native.cb_raycast(index, first, second, 1, LayerArgument(layer), out hit.Row, out hit.Time));
        return hit.Row >= 0;
    }

    /// <summary>List up to k boxes, the nearest first.</summary>
    public void Nearest(Point point, int k, List<Neighbour> found, int layer = AnyLayer) {
        k = Math.Min(k, Math.Max(boxCount, 1));
        Put(point, first, 0);
        Reserve(ref rows, k);
        Reserve(ref values, k);
        Check(Native.cb_nearest(index, first, 1, k, LayerArgument(layer), rows, values));
        found.Clear();
        for (int i = 0; i < k && rows[i] >= 0; i++) {
            found.Add(new Neighbour { Row = rows[i], Distance = values[i] });
        }
    }

    /// <summary>
    /// List the contacts that began and ended since the last frame in which this was called.
    /// </summary>
    public void Contacts(List<Contact> began, List<Contact> ended) {
        if (tracker.IsClosed) throw new ObjectDisposedException("Broadphase");
        if (!hasContacts) {
            IntPtr pairs;
            long count;
            Reserve(ref idBuffer, boxCount);
            Check(Native.cb_get_frame(index, 0, out boxCount, IntPtr.Zero, idBuffer, IntPtr.Zero));
            FindPairs(hasCircles, out pairs, out count);
            int status = Native.cb_contacts_advance(tracker, pairs, count, idBuffer, boxCount, out step);
            if (status != Native.Ok) throw new OutOfMemoryException();
            hasContacts = true;
        }
        ListContacts(step.Began, step.BeganCount, began);
        ListContacts(step.Ended, step.EndedCount, ended);
        GC.KeepAlive(this); // Otherwise the collector might free the answer while it is read.
    }

    void FindPairs(bool ofCircles, out IntPtr pairs, out long count) {
        if (ofCircles) {
            Check(Native.cb_circle_pairs(index, out pairs, out count));
        } else {
            Check(Native.cb_pairs(index, out pairs, out count));
        }
    }

    void ListPairs(bool ofCircles, List<Pair> found) {
        IntPtr pairs;
        long count;
        FindPairs(ofCircles, out pairs, out count);
        CopyRows(pairs, count);
        found.Clear();
        for (int k = 0; k < count; k++) found.Add(new Pair { A = rows[2 * k], B = rows[2 * k + 1] });
    }

    void BeginUpdate(int count, Array ids, Array layers) {
        CheckLength(ids, count, "ids");
        CheckLength(layers, count, "layers");
        if (masksChanged) Check(Native.cb_set_collisions(index, masks, LayerCount));
        masksChanged = false;
    }

    void EndUpdate(int status, int count, bool areCircles) {
        Check(status);
        boxCount = count;
        hasContacts = false;
        hasCircles = areCircles;
    }

    static void CheckRequired(Array array, long needed, string name) {
        if (array == null) throw new ArgumentNullException(name);
        CheckLength(array, needed, name);
    }

    static void CheckLength(Array array, long needed, string name) {
        if (array != null && array.Length < needed) {
            throw new ArgumentException("It has " + array.Length + " numbers. Give " + needed + ".", name);
        }
    }

    void Check(int status) {
        if (status == Native.Ok) return;
        string message = Marshal.PtrToStringAnsi(Native.cb_error(index));
        if (status == Native.BadArgument) throw new ArgumentException(message);
        if (status == Native.NoMemory) throw new OutOfMemoryException(message);
        throw new InvalidOperationException(message);
    }

    static byte CheckedLayer(int layer) {
        if (layer < 0 || layer >= LayerCount) {
            throw new ArgumentOutOfRangeException("layer", "Give a layer from 0 to 63.");
        }
        return (byte)layer;
    }

    byte[] LayerArgument(int layer) {
        if (layer == AnyLayer) return null;
        layerArgument[0] = CheckedLayer(layer);
        return layerArgument;
    }

    void Put(Point point, double[] numbers, int at) {
        numbers[at] = point.X;
        numbers[at + 1] = point.Y;
        if (dims == 3) numbers[at + 2] = point.Z;
    }

    static void Reserve<T>(ref T[] array, long length) {
        if (array.Length < length) array = new T[2 * length];
    }

    void CopyRows(IntPtr pairs, long count) {
        Reserve(ref rows, 2 * count);
        if (count > 0) Marshal.Copy(pairs, rows, 0, (int)(2 * count));
        GC.KeepAlive(this);
    }

    // Each hit is a question's number and a row.
    void ListRows(IntPtr hits, long count, List<int> found) {
        CopyRows(hits, count);
        found.Clear();
        for (int k = 0; k < count; k++) found.Add(rows[2 * k + 1]);
    }

    void ListContacts(IntPtr pairs, long count, List<Contact> found) {
        Reserve(ref idBuffer, 2 * count);
        if (count > 0) Marshal.Copy(pairs, idBuffer, 0, (int)(2 * count));
        found.Clear();
        for (int k = 0; k < count; k++) {
            found.Add(new Contact { A = idBuffer[2 * k], B = idBuffer[2 * k + 1] });
        }
    }
}

// cbench.h documents these calls.
static class Native {
    public const int Ok = 0, BadArgument = 1, NoMemory = 3;
    const CallingConvention C = CallingConvention.Cdecl;
#if (UNITY_IOS || UNITY_WEBGL) && !UNITY_EDITOR
    const string Library = "__Internal";
#else
    const string Library = "cbench";
#endif

    public sealed class IndexHandle : SafeHandle {
        public IndexHandle() : base(IntPtr.Zero, true) {}
        public override bool IsInvalid { get { return handle == IntPtr.Zero; } }
        protected override bool ReleaseHandle() {
            cb_destroy(handle);
            return true;
        }
    }

    public sealed class ContactsHandle : SafeHandle {
        public ContactsHandle() : base(IntPtr.Zero, true) {}
        public override bool IsInvalid { get { return handle == IntPtr.Zero; } }
        protected override bool ReleaseHandle() {
            cb_contacts_destroy(handle);
            return true;
        }
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct ContactStep {
        public IntPtr Pairs, Began, Ended;
        public long PairCount, BeganCount, EndedCount;
    }

    [DllImport(Library, CallingConvention = C)]
    public static extern IndexHandle cb_create(int dims);

    [DllImport(Library, CallingConvention = C)]
    public static extern void cb_destroy(IntPtr index);

    [DllImport(Library, CallingConvention = C)]
    public static extern IntPtr cb_error(IndexHandle index);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_set_collisions(IndexHandle index, ulong[] masks, int count);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_update_f32(IndexHandle index, float[] boxes, int n, long[] ids, byte[] layers);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_update_f64(IndexHandle index, double[] boxes, int n, long[] ids, byte[] layers);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_set_world(IndexHandle index, double[] world, int wrap);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_update_circles(
        IndexHandle index, double[] centres, double[] radii, int n, long[] ids, byte[] layers);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_pairs(IndexHandle index, out IntPtr rows, out long count);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_circle_pairs(IndexHandle index, out IntPtr rows, out long count);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_query(
        IndexHandle index, double[] probes, int n, byte[] layers, out IntPtr hits, out long count);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_within(
        IndexHandle index, double[] points, ref double radii, int n, byte[] layers, out IntPtr hits, out long count);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_raycast(
        IndexHandle index, double[] starts, double[] ends, int n, byte[] layers, out int rows, out double times);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_nearest(
        IndexHandle index, double[] points, int n, int k, byte[] layers, [Out] int[] rows, [Out] double[] distances);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_get_frame(
        IndexHandle index, int age, out int n, IntPtr boxes, [Out] long[] ids, IntPtr layers);

    [DllImport(Library, CallingConvention = C)]
    public static extern ContactsHandle cb_contacts_create(IntPtr allocator);

    [DllImport(Library, CallingConvention = C)]
    public static extern void cb_contacts_destroy(IntPtr contacts);

    [DllImport(Library, CallingConvention = C)]
    public static extern int cb_contacts_advance(
        ContactsHandle contacts, IntPtr rows, long count, long[] ids, int n, out ContactStep step);
}

}
