// A broadphase for cbench: a spatial hash. Make its methods call your own index instead.
// cbench_protocol.mjs lists the other methods that it may have, and what it may declare.
// To use `import` statements here, let this file's name end in .mjs.

const SIDE = 64; // Cells that lie this far apart share a bucket.

class Mine {
  constructor({ setting, collides }) {
    this.cell = setting("cell", 32, 8, 256);
    this.collides = collides;
    // A box is stored in its min corner's cell, and extends at most this many cells beyond it.
    this.reach = 0;
    this.buckets = Array.from({ length: SIDE * SIDE }, () => []);
  }

  cellOf(coordinate) {
    return Math.min(Math.max(Math.floor(coordinate / this.cell), -1e8), 1e8);
  }

  bucket(x, y) {
    return this.buckets[(y & (SIDE - 1)) * SIDE + (x & (SIDE - 1))];
  }

  // A box has minX, minY, maxX, maxY, id and layer.
  insert(id, box) {
    const x = this.cellOf(box.minX);
    const y = this.cellOf(box.minY);
    this.reach = Math.max(this.reach, this.cellOf(box.maxX) - x, this.cellOf(box.maxY) - y);
    this.bucket(x, y).push(box);
  }

  remove(id, box) {
    const boxes = this.bucket(this.cellOf(box.minX), this.cellOf(box.minY));
    boxes[boxes.indexOf(box)] = boxes[boxes.length - 1];
    boxes.pop();
  }

  query(box) {
    const left = this.cellOf(box.minX) - this.reach;
    const top = this.cellOf(box.minY) - this.reach;
    const right = Math.min(this.cellOf(box.maxX), left + SIDE - 1);
    const bottom = Math.min(this.cellOf(box.maxY), top + SIDE - 1);
    const found = [];
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        for (const other of this.bucket(x, y)) {
          if (box.overlaps(other) && this.collides(box.layer, other.layer)) found.push(other.id);
        }
      }
    }
    return found;
  }
}

import("./cbench_protocol.mjs").then(({ serve }) => serve(Mine, "dims=2 layers"));
