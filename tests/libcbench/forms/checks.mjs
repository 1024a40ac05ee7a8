// What the JavaScript class promises beyond right answers. It prints each error that it provokes.
import assert from "node:assert/strict";
import { Broadphase } from "./cbench.mjs";

function provoke(Kind, call) {
  assert.throws(call, (error) => {
    console.log(error.message);
    return error.constructor === Kind;
  });
}

const broadphase = new Broadphase();
provoke(RangeError, () => broadphase.remove(0));
const boxes = [0, 0, 2, 2, 0, 0, 2, 2, 0, 0, 2, 2];
broadphase.update(boxes, { ids: [-5, 2 ** 40, 7] });
provoke(RangeError, () => broadphase.update([3, 0, 2, 2]));
provoke(RangeError, () => broadphase.update(boxes, { ids: [1, 1, 2] }));
provoke(TypeError, () => broadphase.update(boxes, { ids: [1] }));
provoke(RangeError, () => broadphase.setColliding(0, 64, false));
provoke(RangeError, () => broadphase.nearest([0, 0], 0));
assert.throws(() => broadphase.update([[0, 0, 1, 1]]), /one flat array/);
assert.throws(() => broadphase.update(boxes, { layers: [0, 0, 256] }), /no layer 256/);
assert.throws(() => broadphase.update(boxes, { ids: [1, 2, 0.5] }), /whole numbers/);
assert.throws(() => broadphase.update([0, 0, null, 1]), /one flat array/);
assert.throws(() => broadphase.update(boxes, [1, 2, 3]), /ids, layers/);
assert.throws(() => broadphase.query([0, 0, 1]), /4 numbers/);

const pairs = broadphase.pairs();
let found = 0;
for (let k = 0; k < pairs.length; k += 2) {
  found += broadphase.query([0, 0, 1, 1]).length + pairs[k + 1];
}
const counts = [found, broadphase.nearest([9, 9], Infinity).length, broadphase.contacts().began.length];
broadphase.update(boxes.slice(4), { ids: [7, -5] });
console.log(...counts.map(String), String(broadphase.contacts().ended.flat().reduce((a, b) => a + b)));

// An answer outlives the growth of the module's memory.
broadphase.update(Float32Array.from({ length: 800_000 }, (_, k) => (k >> 2) * 2 + ((k >> 1) & 1)));
assert.equal(broadphase.pairs().length, 0);
assert.deepEqual([...pairs].sort(), [0, 0, 1, 1, 2, 2]);

// The first two touch across the seam. Of the last two, only the boxes overlap.
const space = new Broadphase();
const [centres, radii, ids] = [[1, 5, 98, 9, 50, 50, 53, 53], [2, 3, 2, 2], [7, 8, 9, 10]];
space.setWorld([0, 0, 100, 100]);
space.updateCircles(centres, radii, { ids });
assert.deepEqual([[...space.pairs()], space.contacts().began], [[0, 1], [[7, 8]]]);
assert.equal(space.raycast([60, 5], [160, 5]).row, 0);
assert.throws(() => space.raycast([0, 30], [1e9, 30]), RangeError);
assert.throws(() => space.updateCircles(centres, [2, 3, 2]), /4 numbers/);
assert.throws(() => space.updateCircles(centres, -1), RangeError);
assert.throws(() => space.setWorld([0, 0, 0, 9]), RangeError);
assert.throws(() => space.setWorld([0, 0, 9, 9], "xy"), /true or false/);
space.setWorld([0, 0, 100, 100], [false, true]);
space.updateCircles(centres, 2.5, { ids });
assert.deepEqual(space.contacts(), { began: [[9, 10]], ended: [[7, 8]] });
space.update([48, 48, 52, 52, 51, 51, 55, 55]);
assert.deepEqual([space.pairs().length, space.circlePairs().length], [2, 0]);

for (const filter of [[], new Set([1]), { exclude: { row: 0 } }]) {
  assert.throws(() => space.query([0, 0, 1, 1], filter), TypeError);
}
assert.throws(() => space.slide(0, [0, 0], "slid"), /no response/);
space.update([0, 0, 1, 1, 0, 0, 1, 1]);
space.contacts().began.pop();
assert.deepEqual(space.contacts().began, [[0, 1]]);
