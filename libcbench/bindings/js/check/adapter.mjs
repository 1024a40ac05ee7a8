// Lets `cbench check` and `cbench run` drive this copy of the library.
import { Broadphase } from "../cbench.mjs";
import { serve } from "./cbench_protocol.mjs";

const layerOrAny = (layer) => (layer < 0 ? undefined : layer);

class Adapter {
  constructor({ collides, wraps }) {
    this.collides = collides;
    this.wraps = wraps;
  }

  // A game sets up its broadphase, layers and world before its loop, so this is not timed.
  prepare({ dims, layerCount, world }) {
    this.dims = dims;
    this.broadphase ??= new Broadphase(dims);
    this.broadphase.setWorld(this.corners(world), [0, 1, 2].slice(0, dims).map(this.wraps));
    for (let a = 0; a < layerCount; a++) {
      for (let b = 0; b <= a; b++) this.broadphase.setColliding(a, b, this.collides(a, b));
    }
  }

  update({ boxes, layers }) {
    this.broadphase.update(boxes, { layers });
  }

  pairs() {
    return this.broadphase.pairs();
  }

  circlePairs() {
    return this.broadphase.circlePairs();
  }

  corners({ minX, minY, minZ, maxX, maxY, maxZ }) {
    return this.dims === 2 ? [minX, minY, maxX, maxY] : [minX, minY, minZ, maxX, maxY, maxZ];
  }

  query(box) {
    return this.broadphase.query(this.corners(box), layerOrAny(box.layer));
  }

  within(point, radius, layer) {
    return this.broadphase.within(point, radius, layerOrAny(layer));
  }

  raycast(start, end, layer) {
    const hit = this.broadphase.raycast(start, end, layerOrAny(layer));
    return hit && [hit.row, hit.time];
  }

  nearest(point, k, layer) {
    return this.broadphase.nearest(point, k, layerOrAny(layer)).map((each) => [each.row, each.distance]);
  }
}

serve(Adapter, "dims=2,3 layers wrap");
