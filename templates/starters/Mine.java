// A broadphase for cbench: a spatial hash. Make its methods call your own index instead.
// CbenchProtocol.java lists the other methods that it may have, and what it may declare.
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

class Mine extends CbenchProtocol.Strategy {
    record Entry(int id, Box box) {}

    static final int SIDE = 64; // Cells that lie this far apart share a bucket.
    final int cell = setting("cell", 32, 8, 256);
    // A box is stored in its min corner's cell, and extends at most this many cells beyond it.
    int reach;
    final List<ArrayList<Entry>> buckets = Stream.generate(ArrayList<Entry>::new).limit(SIDE * SIDE).toList();

    int cellOf(double coordinate) {
        return (int) Math.min(Math.max(Math.floor(coordinate / cell), -1e8), 1e8);
    }

    List<Entry> bucket(int x, int y) {
        return buckets.get((y & (SIDE - 1)) * SIDE + (x & (SIDE - 1)));
    }

    @Override
    public void insert(int id, Box box) {
        int x = cellOf(box.minX()), y = cellOf(box.minY());
        reach = Math.max(reach, Math.max(cellOf(box.maxX()) - x, cellOf(box.maxY()) - y));
        bucket(x, y).add(new Entry(id, box));
    }

    @Override
    public void remove(int id, Box box) {
        bucket(cellOf(box.minX()), cellOf(box.minY())).removeIf(entry -> entry.id == id);
    }

    @Override
    public void query(Box box, Ids found) {
        int left = cellOf(box.minX()) - reach, right = Math.min(cellOf(box.maxX()), left + SIDE - 1);
        int top = cellOf(box.minY()) - reach, bottom = Math.min(cellOf(box.maxY()), top + SIDE - 1);
        for (int y = top; y <= bottom; y++) {
            for (int x = left; x <= right; x++) {
                for (Entry entry : bucket(x, y)) {
                    if (box.overlaps(entry.box) && collides(box.layer(), entry.box.layer())) found.add(entry.id);
                }
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        serve(Mine::new, "dims=2 layers");
    }
}
