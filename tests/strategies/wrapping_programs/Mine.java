// Brute force that declares `wrap`, and tests circles itself. It learns the periods in setWorld().
import java.util.HashMap;
import java.util.Map;

class Mine extends CbenchProtocol.Strategy {
    final Map<Integer, Box> held = new HashMap<>();
    double width, height;

    public void setWorld(Box world) {
        if (!held.isEmpty()) throw new IllegalStateException("It still holds objects.");
        width = wraps(0) ? world.maxX() - world.minX() : 0;
        height = wraps(1) ? world.maxY() - world.minY() : 0;
    }

    public void insert(int id, Box box) { held.put(id, box); }
    public void remove(int id, Box box) { held.remove(id); }

    static double shortest(double way, double period) {
        return Math.abs(period > 0 ? way - Math.rint(way / period) * period : way);
    }

    static double diameter(Box a) { return Math.min(a.maxX() - a.minX(), a.maxY() - a.minY()); }

    // These are twice the true lengths.
    double across(Box a, Box b) { return shortest(a.minX() + a.maxX() - b.minX() - b.maxX(), 2 * width); }
    double down(Box a, Box b) { return shortest(a.minY() + a.maxY() - b.minY() - b.maxY(), 2 * height); }

    public void query(Box a, Ids found) {
        held.forEach((id, b) -> {
            boolean inX = across(a, b) <= a.maxX() - a.minX() + b.maxX() - b.minX();
            if (inX && down(a, b) <= a.maxY() - a.minY() + b.maxY() - b.minY()) found.add(id);
        });
    }

    public void circlePairs(Ids found) {
        held.forEach((i, a) -> held.forEach((j, b) -> {
            double x = across(a, b), y = down(a, b), reach = diameter(a) + diameter(b);
            if (i < j && x * x + y * y <= reach * reach) {
                found.add(i);
                found.add(j);
            }
        }));
    }

    public static void main(String[] arguments) throws Exception {
        serve(Mine::new, "dims=2 wrap");
    }
}
