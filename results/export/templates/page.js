"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const panels = [...document.querySelectorAll("#panels section")];
const position = document.getElementById("position");
const playButton = document.getElementById("play");
const style = getComputedStyle(document.documentElement);
const FRAME_MS = 100;
const PICK_RADIUS_PIXELS = 24; // An object can be picked from this far away, as a finger needs.
const MIN_BOX_PIXELS = 2; // No box is drawn smaller.

let frameIndex = 0;
let timer = null;
// Objects are remembered by name, since their rows change from frame to frame.
let chosen = data.focus;
let hovered = null;

function boxAt(boxes, row) {
  return boxes.slice(4 * row, 4 * row + 4);
}

function allBoxes(boxes) {
  return Array.from({ length: (boxes?.length ?? 0) / 4 }, (_, row) => boxAt(boxes, row));
}

// A frame has a box for each row, and then the copies of those that cross a seam.
function rowOf(frame, index) {
  return index < frame.names.length ? index : frame.copied[index - frame.names.length];
}

function boxesOfRows(frame, rows) {
  const rowSet = new Set(rows ?? []);
  return allBoxes(frame.boxes).filter((_, index) => rowSet.has(rowOf(frame, index)));
}

// The centre is returned as a box of zero size.
function centreOf(box) {
  const [x, y] = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
  return [x, y, x, y];
}

function touches(a, b) {
  return a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
}

// Rows are run-length encoded: -k stands for the k rows that follow the previous one.
function unpacked(numbers) {
  const rows = [];
  for (const number of numbers) {
    if (number >= 0) rows.push(number);
    for (let more = 0; more < -number; more++) rows.push(rows.at(-1) + 1);
  }
  return rows;
}

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : noun + "s"}`;
}

// The hits, the candidates, and the nodes or cells of one object, for one strategy.
function searchOf(frame, view, row) {
  const hits = frame.pairs.filter((pair) => pair.includes(row)).map(([a, b]) => a + b - row);
  const candidates = view.candidates[row] && unpacked(view.candidates[row]);
  if (view.visited[row]) {
    const places = view.visited[row].map((place) => boxAt(view.places, place));
    return { hits, candidates, places, placesInWords: `${places.length} visited` };
  }
  const rowBoxes = boxesOfRows(frame, [row]);
  const places = allBoxes(view.cells).filter((cell) => rowBoxes.some((box) => touches(cell, box)));
  return { hits, candidates, places, placesInWords: view.cells && `it lies in ${places.length}` };
}

function countsInWords(frame, row, search) {
  const parts = [];
  if (search.placesInWords) parts.push(`Nodes or cells: ${search.placesInWords}.`);
  if (search.candidates) {
    const others = (frame.names.length - 1).toLocaleString("en");
    parts.push(`Candidates: ${search.candidates.length.toLocaleString("en")} of ${others}.`);
  } else {
    parts.push("It does not say what it tests.");
  }
  parts.push(`True hits: ${search.hits.length}.`);
  return `Object ${frame.names[row]}. ${parts.join(" ")}`;
}

function totalsInWords(view) {
  const parts = [plural(view.found, data.found.replace(/s$/, ""))];
  if (view.tests !== null) parts.push(plural(Math.round(view.tests), "test"));
  if (view.stuck) parts.push(`${view.stuck.length.toLocaleString("en")} stuck in parents`);
  if (view.wrong) parts.unshift("WRONG ANSWER");
  return parts.join(", ");
}

class Picture {
  constructor(canvas, crowded) {
    this.crowded = crowded;
    this.width = canvas.clientWidth;
    this.height = this.width * data.aspect;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
  }

  point(x, y) {
    const down = data.yDown ? y : data.units - y;
    return [(x * this.width) / data.units, (down * this.height) / data.units];
  }

  boxes(boxes, colour, fill, lineWidth, asCircles = false) {
    const context = this.context;
    context.fillStyle = context.strokeStyle = style.getPropertyValue(`--${colour}`);
    context.lineWidth = lineWidth;
    for (const box of boxes) {
      const [x0, y0] = this.point(box[0], box[1]);
      const [x1, y1] = this.point(box[2], box[3]);
      const size = [x1 - x0, Math.abs(y1 - y0)].map((side) => Math.max(side, MIN_BOX_PIXELS));
      context.beginPath();
      if (asCircles) {
        context.ellipse((x0 + x1) / 2, (y0 + y1) / 2, size[0] / 2, size[1] / 2, 0, 0, 2 * Math.PI);
      } else {
        context.rect(x0, Math.min(y0, y1), ...size);
      }
      context.globalAlpha = fill;
      context.fill();
      context.globalAlpha = 1;
      context.stroke();
    }
  }

  objects(boxes, colour, fill, lineWidth) {
    const asCentres = this.crowded && colour !== "chosen";
    this.boxes(asCentres ? boxes.map(centreOf) : boxes, colour, fill, lineWidth, data.circles);
  }

  // Each line is a flat list of x and y.
  lines(lines, colour, lineWidth) {
    const context = this.context;
    context.strokeStyle = style.getPropertyValue(`--${colour}`);
    context.lineWidth = lineWidth;
    context.beginPath();
    for (const line of lines) {
      context.moveTo(...this.point(line[0], line[1]));
      for (let k = 2; k < line.length; k += 2) context.lineTo(...this.point(line[k], line[k + 1]));
    }
    context.stroke();
  }

  seams(lines) {
    this.context.setLineDash([6, 4]);
    this.lines(lines, "chosen", 1);
    this.context.setLineDash([]);
  }

  ring(box) {
    const [x, y] = this.point((box[0] + box[2]) / 2, (box[1] + box[3]) / 2);
    this.context.beginPath();
    this.context.arc(x, y, 14, 0, 2 * Math.PI);
    this.context.stroke();
  }
}

function drawPaths(picture, frame) {
  const corners = [[0, 1], [2, 1], [2, 3], [0, 3]];
  const before = allBoxes(frame.before);
  const lines = before.flatMap((was, index) => {
    const now = boxAt(frame.after, index);
    return corners.map(([x, y]) => [was[x], was[y], now[x], now[y]]);
  });
  picture.boxes(before, "path", 0, 0.4);
  picture.lines(lines, "path", 0.6);
}

function drawPanel(panel, frame, view, row) {
  const picture = new Picture(panel.querySelector("canvas"), frame.crowded);
  const boxesOf = (rows) => boxesOfRows(frame, rows);
  const search = row < 0 ? null : searchOf(frame, view, row);
  if (search) picture.boxes(search.places, "visited", 0.22, 2);
  picture.boxes(allBoxes(view.cells), "cells", 0, 0.5);
  drawPaths(picture, frame);
  picture.objects(allBoxes(frame.boxes), "apart", 0.4, 0.7);
  picture.lines(frame.questions, "path", 1);
  picture.seams(frame.seams);
  if (search) {
    picture.objects(boxesOf(search.candidates), "tested", 0.7, 1);
    picture.objects(boxesOf(search.hits), "hit", 1, 2);
    picture.objects(boxesOf([row]), "chosen", 0.6, 1.5);
    for (const box of boxesOf([row])) picture.ring(box);
  } else {
    picture.objects(boxesOf(view.colliding), "hit", 0.6, 0.7);
    picture.objects(boxesOf(view.stuck), "stuck", 0.5, 1.3);
  }
  panel.querySelector(".totals").textContent = totalsInWords(view);
  panel.querySelector(".counts").textContent = search ? countsInWords(frame, row, search) : "";
}

function draw() {
  const frame = data.frames[frameIndex];
  const row = frame.names.indexOf(hovered ?? chosen);
  position.value = frameIndex;
  const objects = plural(frame.names.length, "object");
  document.getElementById("frame").textContent = `Frame ${frame.number}, ${objects}`;
  panels.forEach((panel, k) => drawPanel(panel, frame, frame.views[k], row));
}

// How far a point is from an object, along x and along y.
function gapTo(box, x, y) {
  if (!data.circles) {
    return [Math.max(box[0] - x, 0, x - box[2]), Math.max(box[1] - y, 0, y - box[3])];
  }
  const [dx, dy] = [x - (box[0] + box[2]) / 2, y - (box[1] + box[3]) / 2];
  const [width, height] = [Math.max(box[2] - box[0], 1), Math.max(box[3] - box[1], 1)];
  const outside = Math.max(1 - 0.5 / Math.hypot(dx / width, dy / height), 0);
  return [dx * outside, dy * outside];
}

// The name of the object nearest to the pointer. If several are under it, the smallest wins.
function objectAt(event) {
  const frame = data.frames[frameIndex];
  const { width, height } = event.target.getBoundingClientRect();
  const x = (event.offsetX / width) * data.units;
  const down = (event.offsetY / height) * data.units;
  const y = data.yDown ? down : data.units - down;
  let best = { name: null, distance: PICK_RADIUS_PIXELS, area: Infinity };
  allBoxes(frame.boxes).forEach((box, index) => {
    const [dx, dy] = gapTo(frame.crowded ? centreOf(box) : box, x, y);
    const distance = Math.hypot(dx * width, dy * height) / data.units;
    const area = (box[2] - box[0]) * (box[3] - box[1]);
    if (distance < best.distance || (distance === best.distance && area < best.area)) {
      best = { name: frame.names[rowOf(frame, index)], distance, area };
    }
  });
  return best.name;
}

function step(frames) {
  frameIndex = (frameIndex + frames + data.frames.length) % data.frames.length;
  draw();
}

function setPlaying(playing) {
  clearInterval(timer);
  timer = playing ? setInterval(() => step(1), FRAME_MS) : null;
  playButton.textContent = playing ? "Pause" : "Play";
  // A screen reader could not keep up with the counts of a scene that is playing.
  for (const counts of document.querySelectorAll(".counts")) {
    counts.setAttribute("aria-live", playing ? "off" : "polite");
  }
}

function stepByHand(frames) {
  setPlaying(false);
  step(frames);
}

function choose(name) {
  chosen = name;
  hovered = null;
  draw();
}

function chooseNeighbour(offset) {
  const names = data.frames[frameIndex].names;
  const row = names.indexOf(chosen);
  choose(names.at(row < 0 ? Math.min(offset, 0) : (row + offset) % names.length) ?? null);
}

const KEYS = {
  " ": () => setPlaying(timer === null),
  ArrowLeft: () => stepByHand(-1),
  ArrowRight: () => stepByHand(1),
  ArrowUp: () => chooseNeighbour(-1),
  ArrowDown: () => chooseNeighbour(1),
  Escape: () => choose(null),
};

document.addEventListener("keydown", (event) => {
  const pressesButton = event.key === " " && event.target instanceof HTMLButtonElement;
  if (event.key in KEYS && !pressesButton && !event.altKey && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
playButton.addEventListener("click", KEYS[" "]);
document.getElementById("back").addEventListener("click", KEYS.ArrowLeft);
document.getElementById("forward").addEventListener("click", KEYS.ArrowRight);
position.max = data.frames.length - 1;
position.addEventListener("input", () => stepByHand(position.valueAsNumber - frameIndex));
for (const canvas of document.querySelectorAll("canvas")) {
  // A picture should fit on the screen, together with its counts.
  canvas.style.maxWidth = `max(${66 / data.aspect}vh, 18rem)`;
  canvas.addEventListener("click", (event) => choose(objectAt(event)));
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch") {
      hovered = objectAt(event);
      draw();
    }
  });
  canvas.addEventListener("pointerleave", () => choose(chosen));
}
addEventListener("resize", draw);
draw();
