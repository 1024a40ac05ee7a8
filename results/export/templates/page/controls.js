// The page's state, and the controls that change it.

const panels = [...document.querySelectorAll("#panels section")];
const position = document.getElementById("position");
const playButton = document.getElementById("play");
const FRAME_MS = 100;
const MAX_ZOOM = 64;
const PATH_PIXELS = 6; // A page of swept boxes opens with a typical path this long.
const MAX_OPENING_ZOOM = 6;
const DRAG_PIXELS = 5; // A pointer that moves further than this is dragging, and not clicking.

const wrongFrames = data.frames.flatMap((frame, index) => (frame.views.some((view) => view.wrong) ? [index] : []));
// The first frame of swept boxes has no paths yet.
let frameIndex = wrongFrames[0] ?? (data.frames[0].before && data.frames.length > 1 ? 1 : 0);
let timer = null;
// An object is remembered by its name, since its row changes from frame to frame.
let chosen = data.focus === null ? null : { kind: "object", key: data.focus };
let hovered = null;

function remembered(subject) {
  const names = data.frames[frameIndex].names;
  return subject && { kind: subject.kind, key: subject.kind === "object" ? names[subject.index] : subject.index };
}

function subjectsOf(frame) {
  const objects = frame.truth.object ? frame.names.map((_, index) => ({ kind: "object", index })) : [];
  return [...frame.questions.map((_, index) => ({ kind: "question", index })), ...objects];
}

// The place of a remembered subject among those of the present frame, or -1.
function placeOf(wanted, subjects) {
  return subjects.map(remembered).findIndex(({ kind, key }) => kind === wanted?.kind && key === wanted?.key);
}

function draw() {
  const frame = data.frames[frameIndex];
  const subjects = subjectsOf(frame);
  const subject = subjects[placeOf(hovered ?? chosen, subjects)];
  const legend = new Map();
  position.value = frameIndex;
  document.getElementById("frame").textContent = `Frame ${frame.number}, ${plural(frame.names.length, "object")}`;
  document.getElementById("whole").textContent = camera.zoom > 1 ? `${camera.zoom.toFixed(1)}×: show all` : "Show all";
  panels.forEach((panel, k) => {
    const [view, canvas] = [frame.views[k], panel.querySelector("canvas")];
    const picture = new Picture(canvas, frame.crowded, legend);
    const search = subject && searchOf(frame, view, subject);
    if (search) drawSearch(picture, frame, view, subject, search);
    else drawAnswer(picture, frame, view);
    // Until the picture is zoomed, a finger on it scrolls the page.
    canvas.style.touchAction = camera.zoom > 1 ? "none" : "pan-y";
    panel.classList.toggle("wrong", view.wrong);
    panel.querySelector(".totals").textContent = totalsInWords(view);
    panel.querySelector(".counts").textContent = search ? searchInWords(frame, subject, search) : "";
  });
  drawLegend(document.getElementById("legend"), legend);
}

function moveCamera(left, top) {
  const inside = (corner) => Math.min(Math.max(corner, 0), 1 - 1 / camera.zoom);
  [camera.left, camera.top] = [inside(left), inside(top)];
  draw();
}

// The point at those shares of the picture stays where it is.
function zoomBy(factor, across = 0.5, down = 0.5) {
  const [x, y] = [camera.left + across / camera.zoom, camera.top + down / camera.zoom];
  camera.zoom = Math.min(Math.max(camera.zoom * factor, 1), MAX_ZOOM);
  moveCamera(x - across / camera.zoom, y - down / camera.zoom);
}

function centreOn([x, y]) {
  const [across, down] = toShares(x, y);
  moveCamera(across - 0.5 / camera.zoom, down - 0.5 / camera.zoom);
}

function zoomOnChosen(factor) {
  const frame = data.frames[frameIndex];
  const subjects = subjectsOf(frame);
  const subject = subjects[placeOf(chosen, subjects)];
  zoomBy(factor);
  if (subject?.kind === "object") centreOn(centreOf(boxAt(frame.boxes, subject.index)));
  if (subject?.kind === "question") centreOn(frame.questions[subject.index].starts[0]);
}

function zoomUntilPathsShow() {
  const { before, after, boxes, truth, views } = data.frames[frameIndex];
  const steps = allBoxes(before).map((was, k) => Math.hypot(after[4 * k] - was[0], after[4 * k + 1] - was[1]));
  const moves = steps.filter((step) => step > 0).sort((a, b) => a - b);
  if (!moves.length || views.some((view) => view.wrong)) return;
  const pixels = (moves[moves.length >> 1] / data.units) * panels[0].querySelector("canvas").clientWidth;
  zoomBy(Math.min(PATH_PIXELS / pixels, MAX_OPENING_ZOOM));
  const row = chosen ? data.frames[frameIndex].names.indexOf(chosen.key) : truth.object.hits[0]?.[0];
  if (row >= 0) centreOn(centreOf(boxAt(boxes, row)));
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

function choose(subject) {
  chosen = subject;
  hovered = null;
  draw();
}

function chooseNeighbour(offset) {
  const subjects = subjectsOf(data.frames[frameIndex]);
  const place = placeOf(chosen, subjects);
  choose(remembered(subjects.at(place < 0 ? Math.min(offset, 0) : (place + offset) % subjects.length)) ?? null);
}

function goToNextWrongFrame() {
  stepByHand((wrongFrames.find((index) => index > frameIndex) ?? wrongFrames[0]) - frameIndex);
}

function followPointer(canvas) {
  const pointers = new Map(); // These are the pointers that are down, with their latest places.
  let dragged = 0;
  const subjectUnder = (event) =>
    remembered(subjectAt(data.frames[frameIndex], [event.offsetX, event.offsetY], canvas.clientWidth));
  const sharesOf = (event) => [event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight];

  canvas.addEventListener("pointerdown", (event) => {
    if (!pointers.size) dragged = 0;
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    canvas.setPointerCapture(event.pointerId);
  });
  for (const name of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(name, (event) => pointers.delete(event.pointerId));
  }
  canvas.addEventListener("pointermove", (event) => {
    const [was, now] = [pointers.get(event.pointerId), [event.offsetX, event.offsetY]];
    if (!was) {
      hovered = event.pointerType === "touch" ? null : subjectUnder(event);
      return draw();
    }
    const other = [...pointers.values()].find((place) => place !== was);
    const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    pointers.set(event.pointerId, now);
    dragged += distance(was, now);
    if (other) {
      const pivot = [other[0] / canvas.clientWidth, other[1] / canvas.clientHeight];
      return zoomBy(distance(now, other) / (distance(was, other) || 1), ...pivot);
    }
    const [across, down] = [(now[0] - was[0]) / canvas.clientWidth, (now[1] - was[1]) / canvas.clientHeight];
    moveCamera(camera.left - across / camera.zoom, camera.top - down / camera.zoom);
  });
  canvas.addEventListener("click", (event) => {
    if (dragged <= DRAG_PIXELS) choose(subjectUnder(event));
  });
  canvas.addEventListener("pointerleave", () => choose(chosen));
  canvas.addEventListener("wheel", (event) => {
    if (camera.zoom === 1 && event.deltaY > 0) return; // The page scrolls instead.
    event.preventDefault();
    zoomBy(event.deltaY < 0 ? 1.25 : 0.8, ...sharesOf(event));
  });
}

const KEYS = {
  " ": () => setPlaying(timer === null),
  ArrowLeft: () => stepByHand(-1),
  ArrowRight: () => stepByHand(1),
  ArrowUp: () => chooseNeighbour(-1),
  ArrowDown: () => chooseNeighbour(1),
  Escape: () => choose(null),
  "+": () => zoomOnChosen(2),
  "-": () => zoomOnChosen(0.5),
  0: () => zoomBy(0),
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
document.getElementById("closer").addEventListener("click", KEYS["+"]);
document.getElementById("further").addEventListener("click", KEYS["-"]);
document.getElementById("whole").addEventListener("click", KEYS[0]);
if (wrongFrames.length) {
  const alarm = document.getElementById("alarm");
  alarm.hidden = false;
  alarm.querySelector("b").textContent = `A wrong answer in ${wrongFrames.length} of ${plural(data.frames.length, "frame")}.`;
  alarm.querySelector("button").addEventListener("click", goToNextWrongFrame);
}
for (const canvas of document.querySelectorAll("canvas")) {
  // A picture should fit on the screen, together with its counts.
  canvas.style.maxWidth = `max(${62 / data.aspect}vh, 18rem)`;
  followPointer(canvas);
}
addEventListener("resize", draw);
draw();
zoomUntilPathsShow();
