// The package rbush as a strategy. `cbench new strategy --lang js` writes cbench_protocol.mjs.
import RBush from "rbush";
import { serve } from "./cbench_protocol.mjs";

class Mine {
  constructor({ setting, collides }) {
    this.tree = new RBush(setting("entries", 9, 4, 64));
    this.collides = collides;
  }
  insert(id, box) { this.tree.insert(box); }
  remove(id, box) { this.tree.remove(box); }
  query(box) {
    const found = this.tree.search(box).filter((other) => this.collides(box.layer, other.layer));
    return found.map((other) => other.id);
  }
}

serve(Mine, "dims=2 layers");
