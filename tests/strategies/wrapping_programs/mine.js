// Brute force that declares `wrap`, and tests circles itself. It learns the periods in setWorld().
const shortest = (way, period) => Math.abs(period ? way - Math.round(way / period) * period : way);
const diameter = (a) => Math.min(a.maxX - a.minX, a.maxY - a.minY);

class Mine {
  held = new Map();

  constructor({ wraps }) {
    this.wraps = wraps;
  }

  setWorld(world) {
    if (this.held.size) throw new Error("It still holds objects.");
    this.width = this.wraps(0) ? world.maxX - world.minX : 0;
    this.height = this.wraps(1) ? world.maxY - world.minY : 0;
  }

  insert = (id, box) => this.held.set(id, box);
  remove = (id) => this.held.delete(id);
  // These are twice the true lengths.
  across = (a, b) => shortest(a.minX + a.maxX - b.minX - b.maxX, 2 * this.width);
  down = (a, b) => shortest(a.minY + a.maxY - b.minY - b.maxY, 2 * this.height);

  *query(a) {
    for (const [id, b] of this.held) {
      const inX = this.across(a, b) <= a.maxX - a.minX + b.maxX - b.minX;
      if (inX && this.down(a, b) <= a.maxY - a.minY + b.maxY - b.minY) yield id;
    }
  }

  *circlePairs() {
    for (const [i, a] of this.held) {
      for (const [j, b] of this.held) {
        const squares = this.across(a, b) ** 2 + this.down(a, b) ** 2;
        if (i < j && squares <= (diameter(a) + diameter(b)) ** 2) yield [i, j];
      }
    }
  }
}

import("./cbench_protocol.mjs").then(({ serve }) => serve(Mine, "dims=2 wrap"));
