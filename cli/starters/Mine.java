// A broadphase for cbench: sweep and prune along x. Replace findPairs with your own.
// Standard output is for replies. Print anything else to System.err.
import java.io.*;
import java.util.*;

class Mine {
    record Box(int row, long id, double xmin, double ymin, double xmax, double ymax) {}

    // Return pairs of rows. Touching counts.
    static List<int[]> findPairs(Box[] boxes) {
        Box[] sorted = boxes.clone();
        Arrays.sort(sorted, Comparator.comparingDouble(Box::xmin));
        List<int[]> pairs = new ArrayList<>();
        for (int i = 0; i < sorted.length; i++) {
            Box a = sorted[i];
            for (int j = i + 1; j < sorted.length && sorted[j].xmin <= a.xmax; j++) {
                Box b = sorted[j];
                if (a.ymin <= b.ymax && b.ymin <= a.ymax) pairs.add(new int[] {a.row, b.row});
            }
        }
        return pairs;
    }

    public static void main(String[] args) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        PrintWriter out = new PrintWriter(System.out);
        Box[] boxes = {};
        for (String line; (line = in.readLine()) != null; out.flush()) {
            String[] words = line.split(" ");
            if (words[0].equals("cbench")) {
                out.println("ready 1 dims=2");
            } else if (words[0].equals("update")) {
                in.readLine(); // the world's box
                boxes = new Box[Integer.parseInt(words[1])];
                for (int row = 0; row < boxes.length; row++) {
                    String[] w = in.readLine().split(" ");
                    boxes[row] = new Box(row, Long.parseLong(w[0]),
                        Double.parseDouble(w[1]), Double.parseDouble(w[2]),
                        Double.parseDouble(w[3]), Double.parseDouble(w[4]));
                }
                out.println("updated 0"); // if you build an index here, give its nanoseconds
            } else if (words[0].equals("pairs")) {
                long start = System.nanoTime();
                List<int[]> pairs = findPairs(boxes);
                long took = System.nanoTime() - start;
                out.println("found " + pairs.size() + " " + took);
                for (int[] pair : pairs) out.println(pair[0] + " " + pair[1]);
            } // "reset" needs no reply: forget here whatever you keep between frames
        }
    }
}
