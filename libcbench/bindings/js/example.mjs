// A ship flies through two rocks. It runs in Node.js, and in a page as <script type="module">.
import { Broadphase } from "./cbench.mjs";

const [SHIP, ROCK] = [0, 1];
const broadphase = new Broadphase(2);
broadphase.setColliding(ROCK, ROCK, false);

const ids = [100, 200, 300];
const layers = [SHIP, ROCK, ROCK];
const boxes = new Float32Array([0, 0, 4, 4,   10, 0, 20, 10,   18, 0, 30, 10]);

for (let frame = 0; frame < 3; frame++) {
  boxes[0] = 11 * frame;
  boxes[2] = boxes[0] + 4;
  broadphase.update(boxes, { ids, layers });
  const pairs = broadphase.pairs();
  for (let k = 0; k < pairs.length; k += 2) {
    console.log(`frame ${frame}: rows ${pairs[k]} and ${pairs[k + 1]}`);
  }
  const { began, ended } = broadphase.contacts();
  for (const [a, b] of began) console.log(`  ${a} meets ${b}`);
  for (const [a, b] of ended) console.log(`  ${a} leaves ${b}`);
}

console.log(`in the box: ${broadphase.query([0, 0, 19, 1]).length}`);
console.log(`in the circle: ${broadphase.within([0, 0], 10).length}`);
const hit = broadphase.raycast([0, 5], [40, 5]);
if (hit) console.log(`the ray hits row ${hit.row} at ${hit.time}`);
for (const { row, distance } of broadphase.nearest([33, 2], 2)) {
  console.log(`row ${row} is ${distance} away`);
}

// Objects can also be inserted, moved and removed one at a time.
const ball = broadphase.insertCircle([15, -6], 2, SHIP);
const { position, hits } = broadphase.slide(ball, [-3, 10]);
console.log(`the ball slides to ${position[0]}, ${position[1]}`);
const others = broadphase.within(position, 99, { layers: ROCK, exclude: hits[0].row });
console.log(`other rocks in reach: ${others.length}`);
broadphase.remove(ball);
