// Three JavaScript libraries, each used in its fastest way. The argument names the one to serve.
// What a game would already hold, such as an object for each box, is made in prepare(), untimed.
import boxIntersect from "box-intersect";
import Flatbush from "flatbush";
import RBush from "rbush";
import { serve } from "./check/cbench_protocol.mjs";

// Pairs go into a reused typed array, so that no contestant creates garbage for them.
class Contestant {
  found = new Int32Array(1024);
  length = 0;

  add(a, b) {
    if (this.length === this.found.length) {
      const longer = new Int32Array(2 * this.length);
      longer.set(this.found);
      this.found = longer;
    }
    this.found[this.length++] = a;
    this.found[this.length++] = b;
  }

  pairs() {
    this.length = 0;
    this.search();
    return this.found.subarray(0, this.length);
  }
}

class FlatbushPairs extends Contestant {
  constructor({ setting }) {
    super();
    this.nodeSize = setting("size", 16, 4, 64);
  }

  update({ boxes }) {
    this.boxes = boxes;
    this.tree = new Flatbush(boxes.length / 4, this.nodeSize, boxes.constructor);
    for (let at = 0; at < boxes.length; at += 4) {
      this.tree.add(boxes[at], boxes[at + 1], boxes[at + 2], boxes[at + 3]);
    }
    this.tree.finish();
  }

  // Querying in the order of the tree's own leaves keeps its nodes in the cache.
  search() {
    const { _boxes: boxes, _indices: rows, numItems } = this.tree;
    let row;
    const onOverlap = (other) => {
      if (other > row) this.add(row, other);
      return false;
    };
    for (let place = 0, at = 0; place < numItems; place++, at += 4) {
      row = rows[place];
      this.tree.search(boxes[at], boxes[at + 1], boxes[at + 2], boxes[at + 3], onOverlap);
    }
  }
}

class RBushPairs extends Contestant {
  items = [];

  constructor({ setting }) {
    super();
    this.tree = new RBush(setting("size", 9, 4, 64));
  }

  prepare({ boxes }) {
    this.items.length = boxes.length / 4;
    for (let row = 0; row < this.items.length; row++) {
      const item = (this.items[row] ??= { minX: 0.5, minY: 0.5, maxX: 0.5, maxY: 0.5, row });
      [item.minX, item.minY, item.maxX, item.maxY] = boxes.subarray(4 * row, 4 * row + 4);
    }
  }

  // When everything moves, a bulk load is faster than removing and inserting.
  update() {
    this.tree.clear().load(this.items);
  }

  search() {
    for (const item of this.tree.all()) {
      for (const other of this.tree.search(item)) {
        if (other.row > item.row) this.add(item.row, other.row);
      }
    }
  }
}

class BoxIntersectPairs extends Contestant {
  items = [];

  prepare({ boxes }) {
    this.items.length = boxes.length / 4;
    for (let row = 0; row < this.items.length; row++) {
      const item = (this.items[row] ??= [0.5, 0.5, 0.5, 0.5]);
      for (let side = 0; side < 4; side++) item[side] = boxes[4 * row + side];
    }
  }

  update() {}

  onOverlap = (a, b) => this.add(a, b);

  search() {
    boxIntersect(this.items, this.onOverlap);
  }
}

const contestants = { flatbush: FlatbushPairs, rbush: RBushPairs, "box-intersect": BoxIntersectPairs };
serve(contestants[process.argv[2]], "dims=2");
