// Lets `cbench check` and `cbench run` drive this copy of the library.
import { Broadphase } from "../cbench.mjs";
import { serve } from "./cbench_protocol.mjs";

const layerOrAny = (layer) => (layer < 0 ? undefined : layer);

class Adapter {
  constructor({ collides }) {
    this.collides = collides;
  }

  // A game makes its broadphase and names its layers before its loop, so this is not timed.
  prepare({ dims, layerCount }) {
    this.dims = dims;
    this.broadphase ??= new Broadphase(dims);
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

  query({ minX, minY, minZ, maxX, maxY, maxZ, layer }) {
    const box = this.dims === 2 ? [minX, minY, maxX, maxY] : [minX, minY, minZ, maxX, maxY, maxZ];
    return this.broadphase.query(box, layerOrAny(layer));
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

serve(Adapter, "dims=2,3 layers");
