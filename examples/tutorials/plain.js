// Brute force, a grid and a quadtree, written as a tutorial would: with objects and lists.
//
//     cbench run --strategy "exec:method=quadtree,max_objects=8 node plain.js" --n 500
//
// plain.py has the same three in Python.

function overlap(a, b) {
  return a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;
}

function bruteForcePairs(things) {
  const pairs = [];
  for (let i = 0; i < things.length; i++) {
    for (let j = i + 1; j < things.length; j++) {
      if (overlap(things[i], things[j])) pairs.push([things[i].row, things[j].row]);
    }
  }
  return pairs;
}

// A cell's key is x + y * ROW. Cells that share a key only cost some extra tests.
const ROW = 32768;
// The other four neighbours will look at this cell.
const FORWARD = [1, ROW - 1, ROW, ROW + 1];

// Each thing goes in the cell of its centre, so no thing may be wider than a cell.
function gridPairs(things, cell) {
  const cells = new Map();
  for (const thing of things) {
    const x = Math.floor((thing.left + thing.right) / 2 / cell);
    const y = Math.floor((thing.top + thing.bottom) / 2 / cell);
    const key = x + y * ROW;
    if (!cells.has(key)) cells.set(key, []);
    cells.get(key).push(thing);
  }
  const pairs = [];
  for (const [key, members] of cells) {
    for (let i = 0; i < members.length; i++) {
      for (let j = i + 1; j < members.length; j++) {
        if (overlap(members[i], members[j])) pairs.push([members[i].row, members[j].row]);
      }
    }
    for (const step of FORWARD) {
      const others = cells.get(key + step);
      if (!others) continue;
      for (const b of others) {
        for (const a of members) {
          if (overlap(a, b)) pairs.push([a.row, b.row]);
        }
      }
    }
  }
  return pairs;
}

class Node {
  constructor(left, top, right, bottom, maxObjects, levelsLeft) {
    this.left = left;
    this.top = top;
    this.right = right;
    this.bottom = bottom;
    this.x = (left + right) / 2;
    this.y = (top + bottom) / 2;
    this.maxObjects = maxObjects;
    this.levelsLeft = levelsLeft;
    this.things = [];
    this.children = [];
  }

  // The child that holds all of the thing, or null if it lies on a split line.
  childFor(thing) {
    let column;
    if (thing.right < this.x) column = 0;
    else if (thing.left > this.x) column = 1;
    else return null;
    if (thing.bottom < this.y) return this.children[column];
    if (thing.top > this.y) return this.children[column + 2];
    return null;
  }

  insert(thing) {
    const child = this.children.length > 0 && this.childFor(thing);
    if (child) {
      child.insert(thing);
      return;
    }
    this.things.push(thing);
    const crowded = this.things.length > this.maxObjects;
    if (crowded && this.children.length === 0 && this.levelsLeft > 0) this.split();
  }

  split() {
    const { left, top, right, bottom, x, y, maxObjects, things } = this;
    const levels = this.levelsLeft - 1;
    this.children = [
      new Node(left, top, x, y, maxObjects, levels),
      new Node(x, top, right, y, maxObjects, levels),
      new Node(left, y, x, bottom, maxObjects, levels),
      new Node(x, y, right, bottom, maxObjects, levels),
    ];
    this.things = [];
    for (const thing of things) this.insert(thing);
  }

  // Add the things of this node, and of every node below it that the thing reaches.
  retrieve(thing, found) {
    for (const other of this.things) found.push(other);
    if (this.children.length === 0) return;
    if (thing.top < this.y) {
      if (thing.left < this.x) this.children[0].retrieve(thing, found);
      if (thing.right >= this.x) this.children[1].retrieve(thing, found);
    }
    if (thing.bottom >= this.y) {
      if (thing.left < this.x) this.children[2].retrieve(thing, found);
      if (thing.right >= this.x) this.children[3].retrieve(thing, found);
    }
  }

  // Without `retrieve`: test each thing against the rest of its node, and the nodes below.
  findPairs(pairs) {
    for (let k = 0; k < this.things.length; k++) this.testFrom(k + 1, this.things[k], pairs);
    for (const child of this.children) child.findPairs(pairs);
  }

  testFrom(first, thing, pairs) {
    for (let k = first; k < this.things.length; k++) {
      if (overlap(thing, this.things[k])) pairs.push([thing.row, this.things[k].row]);
    }
    if (this.children.length === 0) return;
    if (thing.top < this.y) {
      if (thing.left < this.x) this.children[0].testFrom(0, thing, pairs);
      if (thing.right >= this.x) this.children[1].testFrom(0, thing, pairs);
    }
    if (thing.bottom >= this.y) {
      if (thing.left < this.x) this.children[2].testFrom(0, thing, pairs);
      if (thing.right >= this.x) this.children[3].testFrom(0, thing, pairs);
    }
  }
}

function quadtreePairs(things, world, maxObjects, maxDepth, search) {
  const root = new Node(...world, maxObjects, maxDepth);
  for (const thing of things) root.insert(thing);
  const pairs = [];
  if (search === "down") {
    root.findPairs(pairs);
    return pairs;
  }
  for (const a of things) {
    const candidates = [];
    root.retrieve(a, candidates);
    for (const b of candidates) {
      if (a.row < b.row && overlap(a, b)) pairs.push([a.row, b.row]);
    }
  }
  return pairs;
}

// The rest of this file speaks cbench's protocol.

function findPairs(things, world, settings) {
  if (settings.method === "brute") return bruteForcePairs(things);
  if (settings.method === "grid") return gridPairs(things, Number(settings.cell));
  const limits = [Number(settings.max_objects), Number(settings.max_depth)];
  return quadtreePairs(things, world, ...limits, settings.search);
}

async function main() {
  const { createInterface } = await import("node:readline");
  const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const read = async () => (await input.next()).value?.split(" ");
  const settings = { method: "quadtree", cell: 32, max_objects: 8, max_depth: 12 };
  settings.search = "retrieve";
  let things = [];
  let world = [];
  for (let words; (words = await read()); ) {
    if (words[0] === "cbench") {
      console.log("setting method quadtree brute grid quadtree");
      console.log("setting search retrieve retrieve down");
      console.log("setting cell 32.0 1 4096");
      console.log("setting max_objects 8 1 512");
      console.log("setting max_depth 12 0 24");
      console.log("ready 2 dims=2");
    } else if (words[0] === "set") {
      settings[words[1]] = words[2];
    } else if (words[0] === "update") {
      world = (await read()).map(Number);
      things = [];
      for (let row = 0; row < Number(words[1]); row++) {
        const [, left, top, right, bottom] = (await read()).map(Number);
        things.push({ row, left, top, right, bottom });
      }
      console.log("updated 0");
    } else if (words[0] === "pairs") {
      const start = process.hrtime.bigint();
      const pairs = findPairs(things, world, settings);
      const elapsed = process.hrtime.bigint() - start;
      const lines = pairs.map((pair) => pair.join(" "));
      console.log([`found ${pairs.length} ${elapsed}`, ...lines].join("\n"));
    }
  }
}

main();
