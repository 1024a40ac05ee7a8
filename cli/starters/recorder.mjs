// Records the boxes of a running JavaScript game for cbench, in a browser or in Node.js.
//
//   import { Recorder } from "./recorder.mjs";
//   const recorder = new Recorder();
//   recorder.add({ enemies, bullets }); // in each frame, after moving
//   await recorder.save("recording.csv"); // a browser downloads it
//
// An object has `bounds` as in Matter.js, or `getBounds()` as in Phaser and PixiJS, or else x, y,
// width and height (or w and h), where x, y is its top left corner. For any other, give the
// constructor a function from an object to [left, top, right, bottom].

function usualBox(object) {
  if (object.bounds?.min) {
    const { min, max } = object.bounds;
    return [min.x, min.y, max.x, max.y];
  }
  const rect = object.getBounds?.() ?? object;
  const [x, y] = [rect.x + (rect.width ?? rect.w), rect.y + (rect.height ?? rect.h)];
  return [Math.min(rect.x, x), Math.min(rect.y, y), Math.max(rect.x, x), Math.max(rect.y, y)];
}

export class Recorder {
  #frames = ["frame,id,layer,left,top,right,bottom\n"];
  #ids = new WeakMap();
  #count = 0;

  constructor(boxOf = usualBox) {
    this.boxOf = boxOf;
  }

  // `layers` maps each layer's name to its objects. A plain array is one layer.
  add(layers) {
    const frame = this.#frames.length - 1;
    let rows = "";
    for (const [layer, objects] of Object.entries(Array.isArray(layers) ? { all: layers } : layers)) {
      for (const object of objects) {
        if (!this.#ids.has(object)) this.#ids.set(object, this.#count++);
        const name = layer.replaceAll('"', '""');
        rows += `${frame},${this.#ids.get(object)},"${name}",${this.boxOf(object).join(",")}\n`;
      }
    }
    this.#frames.push(rows || `${frame},,,,,,\n`);
  }

  async save(name = "recording.csv") {
    if (typeof document === "undefined") {
      const files = await import("node:fs/promises");
      await files.writeFile(name, this.#frames);
    } else {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob(this.#frames, { type: "text/csv" }));
      link.download = name;
      link.click();
    }
    console.log(`cbench recommend --scenario "${name}"`);
  }
}
