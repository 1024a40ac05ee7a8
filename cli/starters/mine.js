// A broadphase for cbench: sweep and prune along one axis. Replace findPairs with your own.
// Standard output is for replies. Print anything else with console.error.

// `cbench tune` searches this. Give it by hand as --strategy "exec:axis=y node mine.js".
const settings = { axis: "x" };

// Each box is {row, id, xmin, ymin, xmax, ymax}. Return pairs of rows. Touching counts.
function findPairs(boxes) {
  const [min, max] = [settings.axis + "min", settings.axis + "max"];
  const sorted = [...boxes].sort((a, b) => a[min] - b[min]);
  const pairs = [];
  for (let i = 0; i < sorted.length; i++) {
    const a = sorted[i];
    for (let j = i + 1; j < sorted.length && sorted[j][min] <= a[max]; j++) {
      const b = sorted[j];
      const overlap = a.xmin <= b.xmax && b.xmin <= a.xmax && a.ymin <= b.ymax && b.ymin <= a.ymax;
      if (overlap) pairs.push([a.row, b.row]);
    }
  }
  return pairs;
}

async function main() {
  const { createInterface } = await import("node:readline");
  const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const read = async () => (await input.next()).value?.split(" ");
  let boxes = [];
  for (let words; (words = await read()); ) {
    if (words[0] === "cbench") {
      console.log("setting axis x x y"); // a number would be: setting NAME DEFAULT LEAST MOST
      console.log("ready 2 dims=2");
    } else if (words[0] === "set") {
      settings[words[1]] = words[2];
    } else if (words[0] === "update") {
      await read(); // the world's box
      boxes = [];
      for (let row = 0; row < Number(words[1]); row++) {
        const [id, xmin, ymin, xmax, ymax] = (await read()).map(Number);
        boxes.push({ row, id, xmin, ymin, xmax, ymax });
      }
      console.log("updated 0"); // if you build an index here, time it and give the nanoseconds
    } else if (words[0] === "pairs") {
      const start = process.hrtime.bigint();
      const pairs = findPairs(boxes);
      const took = process.hrtime.bigint() - start;
      console.log([`found ${pairs.length} ${took}`, ...pairs.map((p) => p.join(" "))].join("\n"));
    } // "reset" needs no reply: forget here whatever you keep between frames
  }
}

main();
