// A small platform game, a change at a time. Each form has the same one, and prints the same.
import assert from "node:assert/strict";
import { Broadphase } from "./cbench.mjs";

const broadphase = new Broadphase();
const [ACTOR, WALL, PICKUP] = [0, 1, 2];
broadphase.setColliding(WALL, WALL, false);
broadphase.setColliding(WALL, PICKUP, false);

const names = ["gone", "floor", "ledge", "coin", "player"];
const gone = broadphase.insert([0, 0, 1, 1]);
broadphase.insert([0, 100, 200, 110], WALL);
const ledge = broadphase.insert([40, 50, 80, 54], WALL);
const coin = broadphase.insertCircle([54, 36], 2, PICKUP);
const player = broadphase.insert([10, 80, 18, 88], ACTOR);

function go(title, x, y, move, respond) {
  broadphase.move(player, [x, y, x + 8, y + 8]);
  const { position, hits } = broadphase.slide(player, move, respond);
  const met = hits.map((hit) => ` ${names[hit.row]} ${hit.response} ${hit.normal.join(" ")}`);
  console.log(`${title} ${position.join(" ")}:${met.join("")}`);
}

function byKind(other) {
  assert.equal(broadphase.query([0, 0, 200, 200]).length, 5);
  return { [ledge]: "one-way", [coin]: "pass" }[other] ?? "slide";
}

const printHits = (title, hits) => console.log(`${title}: ${hits.map((hit) => names[hit.row]).join(" ")}`);

go("slide", 10, 84, [20, 20]);
go("stop", 10, 84, [20, 20], "stop");
go("bounce", 10, 84, [20, 28], "bounce");
go("up through", 50, 60, [0, -40], byKind);
go("down onto", 50, 20, [0, 40], byKind);
printHits("walls", broadphase.raycastAll([54, 44], [54, 200], { layers: WALL }));
printHits("all", broadphase.raycastAll([54, 44], [54, 200]));
printHits("above", broadphase.raycastAll([54, 44], [54, 0], { exclude: [player] }));
let hit = broadphase.raycast([54, 10], [54, 200], { exclude: gone });
console.log(`ray: ${names[hit.row]} ${hit.normal.join(" ")}`);
hit = broadphase.boxcast([70, 30, 74, 40], [0, 40], { layers: [WALL, PICKUP] });
console.log(`boxcast: ${names[hit.row]} ${hit.time}`);
hit = broadphase.circlecast([150, 85], 5, [0, 20]);
console.log(`circlecast: ${names[hit.row]} ${hit.time}`);
console.log(`nearest: ${names[broadphase.nearest([54, 43], 1, { exclude: player })[0].row]}`);

const [{ began }, again] = [broadphase.contacts(), broadphase.contacts()];
assert.deepEqual(began, [[broadphase.id(ledge), broadphase.id(player)]]);
broadphase.remove(ledge);
console.log(`began ${began.length}, then ${again.began.length}, ended ${broadphase.contacts().ended.length}`);

// The newest object takes the row of the oldest, and still comes last.
broadphase.remove(gone);
names[broadphase.insert([0, 90, 4, 94], PICKUP)] = "late";
broadphase.move(player, [0, 92, 8, 100]);
const [a, b, c, d] = Array.from(broadphase.pairs(), (row) => names[row]);
console.log(`pairs: ${a} ${b}, ${c} ${d}`);

assert.throws(() => broadphase.remove(undefined), TypeError);
assert.throws(() => broadphase.query([0, 0, 1, 1], { layer: WALL }), TypeError);
broadphase.dispose();
assert.throws(() => broadphase.pairs(), /disposed/);
