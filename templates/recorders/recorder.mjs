// Records the boxes of a running JavaScript game for cbench, in a browser or in Node.js.
//
//   import { Recorder } from "./recorder.mjs";
//   const recorder = new Recorder();
//   recorder.add({ player, enemies, bullets }); // in each frame, after moving
//   await recorder.save("recording.csv"); // a browser downloads it
//
// All layers collide, unless you name the pairs that do: recorder.collide("player", "enemies").
// If the world's opposite sides join, name those axes and give the world's box:
// recorder.wrap("xy", left, top, right, bottom).
//
// A layer is one object, a list or a set of them, or a group or a tilemap layer of Phaser.
// An object has `bounds` as in Matter.js, or `getBounds()` as in Phaser and PixiJS, or else x, y,
// width and height (or w and h), where x, y is its top left corner. A sprite of Phaser that has a
// body is that body's box, while the body is enabled. For any other object, give the constructor a
// function from an object to [left, top, right, bottom], or to null to leave it out.

function isArcadeBody(object) {
  return object.checkCollision !== undefined && "gameObject" in object;
}

function defaultBox(object) {
  const isPhaserObject = object.renderFlags !== undefined && object.active !== undefined;
  if (isPhaserObject && object.body) return defaultBox(object.body);
  if (isPhaserObject && !object.active) return null; // It is destroyed, or waits in a pool.
  if (isArcadeBody(object)) {
    if (!object.enable || object.checkCollision.none) return null;
    return [object.left, object.top, object.right, object.bottom];
  }
  if (object.bounds?.min) {
    const { min, max } = object.bounds;
    return [min.x, min.y, max.x, max.y];
  }
  const rect = object.getBounds?.() ?? object;
  const [x, y] = [rect.x + (rect.width ?? rect.w), rect.y + (rect.height ?? rect.h)];
  return [Math.min(rect.x, x), Math.min(rect.y, y), Math.max(rect.x, x), Math.max(rect.y, y)];
}

// Returns the members of a group or a tilemap layer of Phaser, or null for anything else.
function membersOf(thing) {
  if (thing.isParent && thing.getChildren) return thing.children ? thing.getChildren() : [];
  if (thing.filterTiles) return thing.layer ? thing.filterTiles((tile) => tile.collides) : [];
  if (thing.getArray && thing.iterateLocal) return thing.getArray(); // Phaser 3 has its own sets.
  return null;
}

function objectsOf(layer) {
  if (!layer) return [];
  const things = layer[Symbol.iterator] ? Array.from(layer) : [layer];
  return things.flatMap((thing) => membersOf(thing) ?? [thing]);
}

function isBox(box) {
  return box?.length === 4 && box.every(Number.isFinite);
}

export class Recorder {
  #frames = ["frame,id,layer,left,top,right,bottom\n"];
  #ids = new WeakMap();
  #count = 0;
  #layers = new Set();
  #colliding = [];
  #wrapOption = "";
  #warned = new Set();

  constructor(boxOf = defaultBox) {
    this.boxOf = boxOf;
  }

  // `layers` maps each layer's name to its objects. A list, a set or a group alone is one layer.
  add(layers) {
    const frame = this.#frames.length - 1;
    const isOneLayer = layers[Symbol.iterator] || membersOf(layers);
    const seen = new Set();
    let rows = "";
    for (const [layer, objects] of Object.entries(isOneLayer ? { all: layers } : layers)) {
      const name = layer.replaceAll('"', '""');
      for (const object of objectsOf(objects)) {
        const box = this.boxOf(object);
        if (box === null) continue;
        if (!isBox(box)) {
          this.#leaveOut(`objects of "${layer}" that have no valid box`);
        } else if (seen.has(object)) {
          this.#leaveOut(`objects of "${layer}" that are already in their frame`);
        } else {
          seen.add(object);
          this.#layers.add(layer);
          if (!this.#ids.has(object)) this.#ids.set(object, this.#count++);
          rows += `${frame},${this.#ids.get(object)},"${name}",${box.join(",")}\n`;
        }
      }
    }
    this.#frames.push(rows || `${frame},,,,,,\n`);
  }

  collide(layer, other) {
    for (const name of [layer, other]) {
      if (!/^[\p{L}\p{N}_-]+$/u.test(name)) {
        throw new Error(`cbench: rename the layer "${name}" with only letters, digits, _ and -.`);
      }
    }
    this.#colliding.push([layer, other]);
  }

  wrap(axes, ...world) {
    if (!["x", "y", "xy"].includes(axes) || !isBox(world)) {
      throw new Error('cbench: give wrap() "x", "y" or "xy", then left, top, right and bottom.');
    }
    this.#wrapOption = ` --wrap ${axes} --world=${world.join(",")}`;
  }

  async save(name = "recording.csv") {
    if (typeof document === "undefined") {
      // The variable and the two comments stop bundlers from looking for this module.
      const specifier = "node:fs/promises";
      const files = await import(/* webpackIgnore: true */ /* @vite-ignore */ specifier);
      await files.writeFile(name, this.#frames);
    } else {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob(this.#frames, { type: "text/csv" }));
      link.download = name;
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    }
    console.log(`cbench recommend --scenario "${name}"${this.#collideOption()}${this.#wrapOption}`);
  }

  // cbench refuses a layer that is not in the file, so pairs with such a layer are dropped.
  #collideOption() {
    if (this.#colliding.length === 0) return "";
    const pairs = new Set();
    for (const [layer, other] of this.#colliding) {
      if (this.#layers.has(layer) && this.#layers.has(other)) {
        pairs.add(`${layer}:${other}`);
      } else {
        this.#leaveOut(`the pair ${layer}:${other}, as one of those layers had no box`);
      }
    }
    return ` --collide ${[...pairs].join(",") || "none"}`;
  }

  #leaveOut(what) {
    if (this.#warned.has(what)) return;
    this.#warned.add(what);
    console.warn(`cbench: the recording leaves out ${what}.`);
  }
}
