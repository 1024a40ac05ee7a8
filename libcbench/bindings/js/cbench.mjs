// libcbench for JavaScript: finds which of many moving boxes overlap. example.mjs shows it in use,
// and cbench.d.mts documents each call. It needs WebAssembly with SIMD.
import wasm from "./cbench.wasm.mjs";

const LAYER_COUNT = 64;
const MAX_BOXES = 20_000_000;
const RESPONSES = ["slide", "stop", "bounce", "pass", "one-way", "ignore"];
const [SLIDE, ASK] = [0, RESPONSES.length];
const [FIRST_HIT, ALL_HITS] = [0, 1];
// These are the byte offsets in the scratch memory of a call's small arguments and results.
const SHAPE = 0;
const VECTOR = 72;
const UP = 96;
const ANSWER = 120;
const COUNT = 128;
const RESULT = 136;
const FILTER = 208;
const ASK_ALL = 248;
const MASKS = ASK_ALL + LAYER_COUNT;
const SCRATCH_BYTES = MASKS + 8 * LAYER_COUNT;
// These are the sizes of cbench.h's structs in bytes, and the offsets of their members.
const [BEGAN, ENDED, BEGAN_COUNT, ENDED_COUNT] = [4, 8, 24, 32];
const [RADIUS, OBJECT_ID, OBJECT_LAYER] = [48, 56, 64];
const [EXCLUDED_COUNT, RESPONSE_COUNT, EXCLUDED, ROW_RESPONSES, LAYER_RESPONSES, FILTER_BYTES] = [8, 12, 16, 20, 24, 40];
const [HIT_COUNT, UNANSWERED_COUNT, HITS, UNANSWERED] = [56, 60, 64, 68];
const [HIT_POINT, HIT_NORMAL, HIT_ROW, HIT_RESPONSE, HIT_BYTES] = [8, 32, 56, 61, 64];
const [NEIGHBOUR_ROW, NEIGHBOUR_BYTES] = [8, 16];

// All broadphases share one instance, since a browser allows only about a hundred memories.
let c;
let scratch;
let i32, f64, u8;
let buffer = { at: 0, bytes: 0 }; // This holds the arrays of one call.

function destroy({ index, tracker }) {
  c.cb_destroy(index);
  c.cb_contacts_destroy(tracker);
}

const collected = new FinalizationRegistry(destroy);

function instantiate() {
  const text = atob(wasm);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  c = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
  c._initialize();
  scratch = allocated(c.malloc(SCRATCH_BYTES));
  u8.fill(ASK, scratch + ASK_ALL, scratch + ASK_ALL + LAYER_COUNT);
}

// Any call may grow the WebAssembly memory, which leaves the existing views of it empty.
function renewViews() {
  if (!i32?.length) [i32, f64, u8] = [Int32Array, Float64Array, Uint8Array].map((Type) => new Type(c.memory.buffer));
}

function allocated(address) {
  renewViews();
  if (address === 0) throw new RangeError("there is not enough memory. Use fewer objects.");
  return address >>> 0;
}

function reserve(bytes) {
  if (buffer.at === 0 || buffer.bytes < bytes) {
    const capacity = Math.ceil(1.5 * bytes) + 8;
    const at = allocated(c.malloc(capacity));
    c.free(buffer.at);
    buffer = { at, bytes: capacity };
  }
  return buffer.at;
}

function textAt(address) {
  const bytes = u8.subarray(address >>> 0);
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
}

const intAt = (address) => i32[address >>> 2];
const result = (offset) => intAt(scratch + offset);
const idAt = (address) => (intAt(address) >>> 0) + intAt(address + 4) * 2 ** 32;

function put(numbers, length, offset, name) {
  checkLength(numbers, length, name);
  const first = (scratch + offset) >>> 3;
  for (let k = 0; k < length; k++) f64[first + k] = numbers[k];
  return scratch + offset;
}

function putIds(ids, count, at) {
  checkLength(ids, count, "ids");
  const [halves, first] = [i32, at >>> 2];
  for (let row = 0; row < count; row++) {
    const id = ids[row];
    if (!Number.isSafeInteger(id)) throw new TypeError(`ids[${row}] is ${id}. Give whole numbers.`);
    halves[first + 2 * row] = id;
    halves[first + 2 * row + 1] = Math.floor(id / 2 ** 32);
  }
  return at;
}

function putLayers(layers, count, at) {
  checkLength(layers, count, "layers");
  // The library checks the layers, but numbers outside a byte's range would wrap when copied.
  if (!(layers instanceof Uint8Array)) {
    for (let row = 0; row < count; row++) checkedLayer(layers[row]);
  }
  u8.set(layers, at);
  return at;
}

// `answers` has rows and their responses in turn.
function putFilter(layers, excluded, answers) {
  const [at, lists] = [scratch + FILTER, reserve(4 * (excluded.length + (answers?.length ?? 0)))];
  i32.fill(0, at >>> 2, (at + FILTER_BYTES) >>> 2);
  i32[at >>> 2] = Number(BigInt.asIntN(32, layers));
  i32[(at + 4) >>> 2] = Number(BigInt.asIntN(32, layers >> 32n));
  i32.set(excluded, lists >>> 2);
  i32[(at + EXCLUDED) >>> 2] = lists;
  i32[(at + EXCLUDED_COUNT) >>> 2] = excluded.length;
  if (answers) {
    i32.set(answers, (lists >>> 2) + excluded.length);
    i32[(at + ROW_RESPONSES) >>> 2] = lists + 4 * excluded.length;
    i32[(at + RESPONSE_COUNT) >>> 2] = answers.length / 2;
    i32[(at + LAYER_RESPONSES) >>> 2] = scratch + ASK_ALL;
  }
  return at;
}

function idPairs(list, count) {
  const first = result(RESULT + list);
  return Array.from({ length: result(RESULT + count) }, (_, k) => [idAt(first + 16 * k), idAt(first + 16 * k + 8)]);
}

function responseNumber(name) {
  const number = RESPONSES.indexOf(name ?? "ignore");
  if (number < 0) throw new RangeError(`${name} is no response. Give one of: ${RESPONSES.join(", ")}.`);
  return number;
}

// WebAssembly would silently take undefined, or a fraction, for some other row.
function checkedRow(row) {
  if (row !== (row | 0)) throw new TypeError(`the row is ${row}. Give the number that insert() returned.`);
  return row;
}

const listOf = (value) => (value?.[Symbol.iterator] ? Array.from(value) : [value]);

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
  up;
  #dims;
  #handles;
  #masks = new BigUint64Array(LAYER_COUNT).fill(-1n);
  #hasCircles = false;
  #isWholeFrame = false;
  #contacts = null;

  constructor(dims = 2) {
    if (dims !== 2 && dims !== 3) throw new RangeError("dims must be 2 or 3.");
    if (!c) instantiate();
    const index = c.cb_create_with(dims, 0, scratch + ANSWER);
    renewViews();
    if (index === 0) throw new RangeError(textAt(result(ANSWER)));
    this.up = [0, -1, 0].slice(0, dims);
    this.#dims = dims;
    this.#handles = { index, tracker: allocated(c.cb_contacts_create(0)) };
    collected.register(this, this.#handles, this);
    this.clear();
  }

  dispose() {
    if (collected.unregister(this)) destroy(this.#handles);
    this.#handles = null;
  }

  setColliding(a, b, colliding) {
    const bitA = 1n << BigInt(checkedLayer(a));
    const bitB = 1n << BigInt(checkedLayer(b));
    if (Boolean(this.#masks[a] & bitB) === Boolean(colliding)) return;
    this.#masks[a] ^= bitB;
    if (a !== b) this.#masks[b] ^= bitA;
    new BigUint64Array(c.memory.buffer, scratch + MASKS, LAYER_COUNT).set(this.#masks);
    this.#check(c.cb_set_collisions(this.#index, scratch + MASKS, LAYER_COUNT));
  }

  setWorld(box, wrap = true) {
    const axes = typeof wrap === "boolean" ? Array(this.#dims).fill(wrap) : wrap;
    if (!Array.isArray(axes) || axes.length !== this.#dims || axes.some((each) => typeof each !== "boolean")) {
      throw new TypeError(`wrap is ${wrap}. Give true or false, or one of those for each of ${this.#dims} axes.`);
    }
    const bits = axes.reduce((sum, wraps, axis) => sum | (Number(wraps) << axis), 0);
    this.#check(c.cb_set_world(this.#index, this.#putBox(box), bits));
  }

  update(boxes, options = {}) {
    const count = countOf(boxes, 2 * this.#dims, "boxes", "box");
    const Type = boxes instanceof Float32Array ? Float32Array : Float64Array;
    const [boxesAt, idsAt, layersAt] = this.#beginUpdate(Type.BYTES_PER_ELEMENT * boxes.length, count, options);
    new Type(c.memory.buffer, boxesAt).set(boxes);
    const update = Type === Float32Array ? c.cb_update_f32 : c.cb_update_f64;
    this.#changed(update(this.#index, boxesAt, count, idsAt, layersAt), true);
  }

  updateCircles(centres, radii, options = {}) {
    const count = countOf(centres, this.#dims, "centres", "circle");
    if (typeof radii !== "number") checkLength(radii, count, "radii");
    const [centresAt, idsAt, layersAt] = this.#beginUpdate(8 * (centres.length + count), count, options);
    const radiiAt = centresAt + 8 * centres.length;
    f64.set(centres, centresAt >>> 3);
    const radiiView = new Float64Array(c.memory.buffer, radiiAt, count);
    if (typeof radii === "number") radiiView.fill(radii);
    else radiiView.set(radii);
    this.#changed(c.cb_update_circles(this.#index, centresAt, radiiAt, count, idsAt, layersAt), true);
    this.#hasCircles = true;
  }

  insert(box, layer = 0) {
    return this.#insert(this.#putBox(box), layer);
  }

  insertCircle(centre, radius, layer = 0) {
    return this.#insert(this.#putCircle(centre, radius), layer);
  }

  move(row, box) {
    this.#changed(c.cb_move_shape(this.#index, checkedRow(row), this.#putBox(box)));
  }

  moveCircle(row, centre, radius) {
    this.#changed(c.cb_move_shape(this.#index, checkedRow(row), this.#putCircle(centre, radius)));
  }

  setLayer(row, layer) {
    this.#changed(c.cb_set_layer(this.#index, checkedRow(row), checkedLayer(layer)));
  }

  remove(row) {
    this.#changed(c.cb_remove(this.#index, checkedRow(row)));
  }

  clear() {
    this.#changed(c.cb_clear(this.#index));
  }

  id(row) {
    return idAt(this.#putObject(row) + OBJECT_ID);
  }

  slide(row, move, respond = "slide") {
    const answers = typeof respond !== "function" && responseNumber(respond) === SLIDE ? undefined : [];
    for (;;) {
      const mover = this.#putObject(row);
      const filter = putFilter(c.cb_colliding_layers(this.#index, u8[mover + OBJECT_LAYER]), [row], answers);
      const [step, up] = [put(move, this.#dims, VECTOR, "move"), put(this.up, this.#dims, UP, "up")];
      this.#check(c.cb_slide(this.#index, mover, step, up, filter, scratch + RESULT));
      // `respond` may ask other questions, so the whole result is copied first.
      const [hits, end] = [this.#hits(), this.#numbersAt(scratch + RESULT, RADIUS / 8 + 1)];
      const unanswered = [];
      for (let k = 0; k < result(RESULT + UNANSWERED_COUNT); k++) {
        unanswered.push(intAt(result(RESULT + UNANSWERED) + 8 * k + 4));
      }
      let isFinal = true;
      for (const other of unanswered) {
        answers.push(other, responseNumber(typeof respond === "function" ? respond(other) : respond));
        isFinal &&= answers.at(-1) === SLIDE;
      }
      if (isFinal) {
        this.#changed(c.cb_move_shape(this.#index, row, put(end, end.length, SHAPE, "end")));
        return { position: end.slice(0, this.#dims), hits };
      }
    }
  }

  pairs() {
    return this.#listPairs(this.#hasCircles);
  }

  circlePairs() {
    return this.#listPairs(true);
  }

  query(box, filter) {
    return this.#overlapping(this.#putBox(box), filter);
  }

  within(point, radius, filter) {
    return this.#overlapping(this.#putCircle(point, radius), filter);
  }

  raycast(start, end, filter) {
    return this.#castRay(start, end, FIRST_HIT, filter)[0] ?? null;
  }

  raycastAll(start, end, filter) {
    return this.#castRay(start, end, ALL_HITS, filter);
  }

  boxcast(box, move, filter) {
    return this.#castShape(this.#putBox(box), move, filter);
  }

  circlecast(centre, radius, move, filter) {
    return this.#castShape(this.#putCircle(centre, radius), move, filter);
  }

  nearest(point, k = 1, filter = undefined) {
    const limit = Math.min(k, MAX_BOXES);
    if (!(Number.isInteger(limit) && limit >= 1)) {
      throw new RangeError(`k is ${k}. Give a whole number from 1 up.`);
    }
    const [centre, wanted] = [put(point, this.#dims, VECTOR, "point"), this.#putFilter(filter)];
    this.#check(c.cb_find_nearest(this.#index, centre, limit, Infinity, wanted, scratch + ANSWER, scratch + COUNT));
    const found = [];
    for (let place = 0, at = result(ANSWER); place < result(COUNT); place++, at += NEIGHBOUR_BYTES) {
      found.push({ row: intAt(at + NEIGHBOUR_ROW), distance: f64[at >>> 3] });
    }
    return found;
  }

  contacts() {
    if (this.#contacts === null || !this.#isWholeFrame) {
      this.#check(c.cb_get_frame(this.#index, 0, scratch + COUNT, 0, 0, 0));
      const [rowCount, { tracker }] = [result(COUNT), this.#handles];
      const ids = reserve(8 * rowCount);
      this.#check(c.cb_get_frame(this.#index, 0, scratch + COUNT, 0, ids, 0));
      this.#findPairs(this.#hasCircles);
      const status = c.cb_contacts_advance(tracker, result(ANSWER), BigInt(result(COUNT)), ids, rowCount, scratch + RESULT);
      this.#check(status, c.cb_contacts_error(tracker));
      this.#contacts = { began: idPairs(BEGAN, BEGAN_COUNT), ended: idPairs(ENDED, ENDED_COUNT) };
    }
    const copy = (contacts) => contacts.map(([a, b]) => [a, b]);
    return { began: copy(this.#contacts.began), ended: copy(this.#contacts.ended) };
  }

  get #index() {
    if (this.#handles === null) throw new Error("this broadphase has been disposed of. Make a new one.");
    return this.#handles.index;
  }

  #check(status, message) {
    renewViews();
    if (status !== 0) throw new RangeError(textAt(message ?? c.cb_error(this.#index)));
  }

  #changed(status, isWholeFrame = false) {
    this.#check(status);
    this.#isWholeFrame = isWholeFrame;
    this.#hasCircles = false;
    this.#contacts = null;
  }

  // Make room for the shapes, and return the addresses of the shapes, the ids and the layers.
  #beginUpdate(shapeBytes, count, options) {
    for (const key in options) {
      if (key !== "ids" && key !== "layers") throw new TypeError("After the shapes, give { ids, layers }.");
    }
    const { ids, layers } = options;
    const at = reserve(shapeBytes + 9 * count);
    const idsAt = ids ? putIds(ids, count, at + shapeBytes) : 0;
    const layersAt = layers ? putLayers(layers, count, at + shapeBytes + 8 * count) : 0;
    return [at, idsAt, layersAt];
  }

  #putBox(box) {
    f64[(scratch + SHAPE + RADIUS) >>> 3] = 0;
    return put(box, 2 * this.#dims, SHAPE, "box");
  }

  #putCircle(centre, radius) {
    if (typeof radius !== "number") throw new TypeError(`the radius is ${radius}. Give a number.`);
    f64[(scratch + SHAPE + RADIUS) >>> 3] = radius;
    put(centre, this.#dims, SHAPE + 8 * this.#dims, "point");
    return put(centre, this.#dims, SHAPE, "point");
  }

  #putObject(row) {
    this.#check(c.cb_get_object(this.#index, checkedRow(row), scratch + SHAPE));
    return scratch + SHAPE;
  }

  #putFilter(filter) {
    if (filter === undefined) return 0;
    if (typeof filter !== "object" || filter === null) {
      return putFilter(c.cb_colliding_layers(this.#index, checkedLayer(filter)), []);
    }
    const { layers, exclude = [], ...others } = filter;
    if (Symbol.iterator in filter || Object.keys(others).length > 0) {
      throw new TypeError("A filter is a layer, or { layers, exclude }.");
    }
    const mask = layers === undefined ? -1n : listOf(layers).reduce((all, each) => all | (1n << BigInt(checkedLayer(each))), 0n);
    return putFilter(mask, listOf(exclude).map(checkedRow));
  }

  #insert(shape, layer) {
    this.#changed(c.cb_insert_shape(this.#index, shape, checkedLayer(layer), scratch + ANSWER));
    return result(ANSWER);
  }

  #findPairs(ofCircles) {
    const find = ofCircles ? c.cb_circle_pairs : c.cb_pairs;
    this.#check(find(this.#index, scratch + ANSWER, scratch + COUNT));
  }

  #listPairs(ofCircles) {
    this.#findPairs(ofCircles);
    const first = result(ANSWER) >>> 2;
    return i32.slice(first, first + 2 * result(COUNT));
  }

  #overlapping(shape, filter) {
    this.#check(c.cb_find_overlaps(this.#index, shape, this.#putFilter(filter), scratch + ANSWER, scratch + COUNT));
    const [first, count, rows] = [result(ANSWER) >>> 2, result(COUNT), []];
    for (let k = 0; k < count; k++) rows.push(i32[first + k]);
    return rows;
  }

  #castRay(start, end, flags, filter) {
    const [from, to] = [put(start, this.#dims, SHAPE, "start"), put(end, this.#dims, VECTOR, "end")];
    this.#check(c.cb_cast_ray(this.#index, from, to, flags, this.#putFilter(filter), scratch + RESULT));
    return this.#hits();
  }

  #castShape(shape, move, filter) {
    const step = put(move, this.#dims, VECTOR, "move");
    this.#check(c.cb_cast_shape(this.#index, shape, step, FIRST_HIT, this.#putFilter(filter), scratch + RESULT));
    return this.#hits()[0] ?? null;
  }

  #numbersAt(address, count = this.#dims) {
    const numbers = [];
    for (let k = 0; k < count; k++) numbers.push(f64[(address >>> 3) + k]);
    return numbers;
  }

  #hits() {
    const hits = [];
    for (let k = 0, at = result(RESULT + HITS) >>> 0; k < result(RESULT + HIT_COUNT); k++, at += HIT_BYTES) {
      const [point, normal] = [this.#numbersAt(at + HIT_POINT), this.#numbersAt(at + HIT_NORMAL)];
      hits.push({ row: intAt(at + HIT_ROW), time: f64[at >>> 3], point, normal, response: RESPONSES[u8[at + HIT_RESPONSE]] });
    }
    return hits;
  }
}
