// libcbench for JavaScript: finds which of many moving boxes overlap. example.mjs shows it in use,
// and cbench.d.mts documents each call. It needs WebAssembly with SIMD.
import wasm from "./cbench.wasm.mjs";

const LAYER_COUNT = 64;
const MAX_BOXES = 20_000_000;
const NO_FRAME = 2;
// These are the byte offsets in the scratch memory of a call's small arguments and results.
const FIRST = 0;
const SECOND = 48;
const ANSWER = 72;
const COUNT = 80;
const STEP = 88;
const LAYER = 128;
const MASKS = 136;
const SCRATCH_BYTES = MASKS + 8 * LAYER_COUNT;
// These are the byte offsets of the members of cb_contact_step.
const [BEGAN, ENDED, BEGAN_COUNT, ENDED_COUNT] = [4, 8, 24, 32];

function compile() {
  const text = atob(wasm);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  return new WebAssembly.Module(bytes);
}

let compiled;

function checkedLayer(layer) {
  if (!(Number.isInteger(layer) && layer >= 0 && layer < LAYER_COUNT)) {
    throw new RangeError(`there is no layer ${layer}. Give a whole number from 0 to 63.`);
  }
  return layer;
}

// Copying into a typed array would silently convert any other value to a number.
function holdsNumbers(values) {
  if (ArrayBuffer.isView(values)) return true;
  for (let i = 0; i < values.length; i++) {
    if (typeof values[i] !== "number") return false;
  }
  return true;
}

function checkLength(values, length, name) {
  if (values?.length !== length || !holdsNumbers(values)) {
    throw new TypeError(`${name} is no array of ${length} numbers. Give one.`);
  }
}

function countOf(values, width, name, itemName) {
  const count = values?.length / width;
  if (!Number.isInteger(count) || !holdsNumbers(values)) {
    throw new TypeError(`${name} must be one flat array, with ${width} numbers for each ${itemName}.`);
  }
  if (count > MAX_BOXES) throw new RangeError(`there are over 20,000,000 ${name}. Use fewer.`);
  return count;
}

export class Broadphase {
  #dims;
  #c; // Each broadphase has its own instance, so the garbage collector frees its memory.
  #index;
  #tracker;
  #scratch;
  #buffer = { at: 0, bytes: 0 }; // This holds the arrays of one call.
  #i32;
  #f64;
  #masks = new BigUint64Array(LAYER_COUNT).fill(-1n);
  #masksChanged = false;
  #count = 0;
  #hasCircles = false;
  #contacts = null;

  constructor(dims = 2) {
    if (dims !== 2 && dims !== 3) throw new RangeError("dims must be 2 or 3.");
    compiled ??= compile();
    this.#dims = dims;
    this.#c = new WebAssembly.Instance(compiled).exports;
    this.#c._initialize();
    this.#index = this.#allocated(this.#c.cb_create(dims));
    this.#tracker = this.#allocated(this.#c.cb_contacts_create(0));
    this.#scratch = this.#allocated(this.#c.malloc(SCRATCH_BYTES));
  }

  setColliding(a, b, colliding) {
    const bitA = 1n << BigInt(checkedLayer(a));
    const bitB = 1n << BigInt(checkedLayer(b));
    if (Boolean(this.#masks[a] & bitB) === Boolean(colliding)) return;
    this.#masks[a] ^= bitB;
    if (a !== b) this.#masks[b] ^= bitA;
    this.#masksChanged = true;
  }

  setWorld(box, wrap = true) {
    const axes = typeof wrap === "boolean" ? Array(this.#dims).fill(wrap) : wrap;
    if (!Array.isArray(axes) || axes.length !== this.#dims || axes.some((each) => typeof each !== "boolean")) {
      throw new TypeError(`wrap is ${wrap}. Give true or false, or one of those for each of ${this.#dims} axes.`);
    }
    const bits = axes.reduce((sum, wraps, axis) => sum | (Number(wraps) << axis), 0);
    this.#check(this.#c.cb_set_world(this.#index, this.#put(box, 2 * this.#dims, FIRST, "box"), bits));
  }

  update(boxes, options = {}) {
    const count = countOf(boxes, 2 * this.#dims, "boxes", "box");
    const Type = boxes instanceof Float32Array ? Float32Array : Float64Array;
    const [boxesAt, idsAt, layersAt] = this.#beginUpdate(Type.BYTES_PER_ELEMENT * boxes.length, count, options);
    new Type(this.#c.memory.buffer, boxesAt).set(boxes);
    const update = Type === Float32Array ? this.#c.cb_update_f32 : this.#c.cb_update_f64;
    this.#endUpdate(update(this.#index, boxesAt, count, idsAt, layersAt), count, false);
  }

  updateCircles(centres, radii, options = {}) {
    const count = countOf(centres, this.#dims, "centres", "circle");
    if (typeof radii !== "number") checkLength(radii, count, "radii");
    const [centresAt, idsAt, layersAt] = this.#beginUpdate(8 * (centres.length + count), count, options);
    const radiiAt = centresAt + 8 * centres.length;
    new Float64Array(this.#c.memory.buffer, centresAt).set(centres);
    const radiiView = new Float64Array(this.#c.memory.buffer, radiiAt, count);
    if (typeof radii === "number") radiiView.fill(radii);
    else radiiView.set(radii);
    this.#endUpdate(this.#c.cb_update_circles(this.#index, centresAt, radiiAt, count, idsAt, layersAt), count, true);
  }

  pairs() {
    return this.#listPairs(this.#hasCircles);
  }

  circlePairs() {
    return this.#listPairs(true);
  }

  query(box, layer) {
    const probe = this.#put(box, 2 * this.#dims, FIRST, "box");
    const at = this.#scratch;
    this.#check(this.#c.cb_query(this.#index, probe, 1, this.#layerArgument(layer), at + ANSWER, at + COUNT));
    return this.#rows();
  }

  within(point, radius, layer) {
    const centre = this.#put(point, this.#dims, FIRST, "point");
    const radii = this.#put([radius], 1, SECOND, "radius");
    const [at, layers] = [this.#scratch, this.#layerArgument(layer)];
    this.#check(this.#c.cb_within(this.#index, centre, radii, 1, layers, at + ANSWER, at + COUNT));
    return this.#rows();
  }

  raycast(start, end, layer) {
    const from = this.#put(start, this.#dims, FIRST, "start");
    const to = this.#put(end, this.#dims, SECOND, "end");
    const [at, layers] = [this.#scratch, this.#layerArgument(layer)];
    this.#check(this.#c.cb_raycast(this.#index, from, to, 1, layers, at + ANSWER, at + COUNT));
    const row = this.#result(ANSWER);
    return row < 0 ? null : { row, time: this.#f64[(at + COUNT) >>> 3] };
  }

  nearest(point, k = 1, layer = undefined) {
    const limit = Math.min(k, Math.max(this.#count, 1));
    if (!(Number.isInteger(limit) && limit >= 1)) {
      throw new RangeError(`k is ${k}. Give a whole number from 1 up.`);
    }
    const distances = this.#reserve(12 * limit);
    const rows = distances + 8 * limit;
    const centre = this.#put(point, this.#dims, FIRST, "point");
    this.#check(this.#c.cb_nearest(this.#index, centre, 1, limit, this.#layerArgument(layer), rows, distances));
    const found = [];
    for (let i = 0; i < limit; i++) {
      const row = this.#i32[(rows >>> 2) + i];
      if (row >= 0) found.push({ row, distance: this.#f64[(distances >>> 3) + i] });
    }
    return found;
  }

  contacts() {
    if (this.#contacts === null) {
      const [at, ids] = [this.#scratch, this.#reserve(8 * this.#count)];
      this.#check(this.#c.cb_get_frame(this.#index, 0, at + COUNT, 0, ids, 0));
      this.#findPairs(this.#hasCircles);
      const [pairs, count] = [this.#result(ANSWER), BigInt(this.#result(COUNT))];
      const status = this.#c.cb_contacts_advance(this.#tracker, pairs, count, ids, this.#count, at + STEP);
      this.#check(status, this.#c.cb_contacts_error(this.#tracker));
      this.#contacts = { began: this.#idPairs(BEGAN, BEGAN_COUNT), ended: this.#idPairs(ENDED, ENDED_COUNT) };
    }
    return this.#contacts;
  }

  // Make room for the shapes, and return the addresses of the shapes, the ids and the layers.
  #beginUpdate(shapeBytes, count, options) {
    for (const key in options) {
      if (key !== "ids" && key !== "layers") throw new TypeError("After the shapes, give { ids, layers }.");
    }
    if (this.#masksChanged) {
      new BigUint64Array(this.#c.memory.buffer, this.#scratch + MASKS, LAYER_COUNT).set(this.#masks);
      this.#check(this.#c.cb_set_collisions(this.#index, this.#scratch + MASKS, LAYER_COUNT));
      this.#masksChanged = false;
    }
    const { ids, layers } = options;
    const at = this.#reserve(shapeBytes + 9 * count);
    const idsAt = ids ? this.#putIds(ids, count, at + shapeBytes) : 0;
    const layersAt = layers ? this.#putLayers(layers, count, at + shapeBytes + 8 * count) : 0;
    return [at, idsAt, layersAt];
  }

  #endUpdate(status, count, areCircles) {
    this.#check(status);
    this.#count = count;
    this.#hasCircles = areCircles;
    this.#contacts = null;
  }

  #findPairs(ofCircles) {
    const find = ofCircles ? this.#c.cb_circle_pairs : this.#c.cb_pairs;
    this.#check(find(this.#index, this.#scratch + ANSWER, this.#scratch + COUNT));
  }

  #listPairs(ofCircles) {
    this.#findPairs(ofCircles);
    const first = this.#result(ANSWER) >>> 2;
    return this.#i32.slice(first, first + 2 * this.#result(COUNT));
  }

  // Any call may grow the WebAssembly memory, which leaves the existing views of it empty.
  #renewViews() {
    if (!this.#i32?.length) {
      this.#i32 = new Int32Array(this.#c.memory.buffer);
      this.#f64 = new Float64Array(this.#c.memory.buffer);
    }
  }

  #check(status, message) {
    this.#renewViews();
    if (status === 0) return;
    const bytes = new Uint8Array(this.#c.memory.buffer, (message ?? this.#c.cb_error(this.#index)) >>> 0);
    const text = new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
    throw status === NO_FRAME ? new Error(text) : new RangeError(text);
  }

  #allocated(address) {
    this.#renewViews();
    if (address === 0) throw new RangeError("there is not enough memory. Use fewer objects.");
    return address >>> 0;
  }

  #reserve(bytes) {
    if (this.#buffer.at === 0 || this.#buffer.bytes < bytes) {
      const capacity = Math.ceil(1.5 * bytes) + 8;
      const at = this.#allocated(this.#c.malloc(capacity));
      this.#c.free(this.#buffer.at);
      this.#buffer = { at, bytes: capacity };
    }
    return this.#buffer.at;
  }

  #put(numbers, length, offset, name) {
    checkLength(numbers, length, name);
    const first = (this.#scratch + offset) >>> 3;
    for (let k = 0; k < length; k++) this.#f64[first + k] = numbers[k];
    return this.#scratch + offset;
  }

  #putIds(ids, count, at) {
    checkLength(ids, count, "ids");
    const [halves, first] = [this.#i32, at >>> 2];
    for (let row = 0; row < count; row++) {
      const id = ids[row];
      if (!Number.isSafeInteger(id)) throw new TypeError(`ids[${row}] is ${id}. Give whole numbers.`);
      halves[first + 2 * row] = id;
      halves[first + 2 * row + 1] = Math.floor(id / 2 ** 32);
    }
    return at;
  }

  #putLayers(layers, count, at) {
    checkLength(layers, count, "layers");
    // The library checks the layers, but numbers outside a byte's range would wrap when copied.
    if (!(layers instanceof Uint8Array)) {
      for (let row = 0; row < count; row++) checkedLayer(layers[row]);
    }
    new Uint8Array(this.#c.memory.buffer, at).set(layers);
    return at;
  }

  #layerArgument(layer) {
    if (layer === undefined) return 0;
    this.#i32[(this.#scratch + LAYER) >>> 2] = checkedLayer(layer);
    return this.#scratch + LAYER;
  }

  #result(offset) {
    return this.#i32[(this.#scratch + offset) >>> 2];
  }

  // Each hit is a question's number and a row.
  #rows() {
    const [first, count, rows] = [this.#result(ANSWER) >>> 2, this.#result(COUNT), []];
    for (let k = 0; k < count; k++) rows.push(this.#i32[first + 2 * k + 1]);
    return rows;
  }

  #idPairs(list, count) {
    const first = this.#result(STEP + list) >>> 2;
    const idAt = (i) => (this.#i32[i] >>> 0) + this.#i32[i + 1] * 2 ** 32;
    const length = this.#result(STEP + count);
    return Array.from({ length }, (_, k) => [idAt(first + 4 * k), idAt(first + 4 * k + 2)]);
  }
}
