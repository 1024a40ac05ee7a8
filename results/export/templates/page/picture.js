// Drawing on a canvas. Every mark has a style, and every style that is used goes into the legend.

const MIN_BOX_PIXELS = 2; // No box is drawn smaller.
const LAYER_COLOURS = ["#9aa5ae", "#b59f6b", "#8fa8d8", "#c79bc0", "#7fb7b0", "#5f6b75", "#a8b86c", "#d3a48f"];
const STYLES = {
  object: { colour: "#9aa5ae", fill: 0.4, width: 0.7, label: "an object" },
  cell: { colour: "#555555", width: 0.5, label: "the strategy's nodes or cells" },
  marked: { colour: "#d55e00", fill: 0.85, width: 0.7, label: data.marked },
  stuck: { colour: "#0072b2", width: 1.3, margin: 2, label: "stuck in a parent node" },
  path: { colour: "#7a3e9d", width: 0.7, label: "where it was a frame ago, and its path" },
  seam: { colour: "#000000", width: 1, dashes: [6, 4], label: "sides that join" },
  probe: { colour: "#7a3e9d", width: 1, label: "a probe" },
  ray: { colour: "#7a3e9d", width: 1, shape: "line", label: "a ray, from its dot" },
  point: { colour: "#7a3e9d", fill: 1, width: 1, shape: "round", label: "a point that seeks its nearest objects" },
  circle: { colour: "#7a3e9d", width: 1, shape: "round", label: "a circle that seeks the objects in it" },
  chosen: { colour: "#000000", fill: 0.6, width: 2, label: "what you have chosen" },
  visited: { colour: "#f0c808", fill: 0.22, width: 2, label: "nodes or cells that it looks into" },
  holder: { colour: "#f0c808", fill: 0.22, width: 2, label: "nodes or cells that it lies in" },
  tested: { colour: "#009e73", fill: 0.7, width: 1, label: "candidates: tested against it" },
  hit: { colour: "#d55e00", fill: 1, width: 2, label: "its true hits" },
  filtered: { colour: "#332288", width: 1.5, dashes: [3, 2], label: "no hit, since their layers do not collide" },
  missed: { colour: "#e00000", width: 3, shape: "round", label: "WRONG: a hit that was missed" },
  extra: { colour: "#e000c0", width: 3, shape: "round", label: "WRONG: reported, but no hit" },
  fault: { colour: "#900000", width: 3, shape: "round", label: "WRONG: reported twice, or inexactly" },
};

function layerStyle(layer) {
  const colour = LAYER_COLOURS[layer % LAYER_COLOURS.length];
  return { ...STYLES.object, colour, fill: 0.6, label: `layer ${data.layerNames[layer]}` };
}

// All pictures show the same part of the scene. Its corner is in shares of the whole, with y down.
const camera = { zoom: 1, left: 0, top: 0 };

function toShares(x, y) {
  return [x / data.units, data.yDown ? y / data.units : 1 - y / data.units];
}

// A point of the scene, in pixels on a canvas of that width.
function toPixels(x, y, width) {
  const [across, down] = toShares(x, y);
  const scale = width * camera.zoom;
  return [(across - camera.left) * scale, (down - camera.top) * scale * data.aspect];
}

class Picture {
  // `legend` is a Map that gets each style which is used, by its label.
  constructor(canvas, crowded, legend) {
    this.crowded = crowded;
    this.legend = legend;
    this.width = canvas.clientWidth;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.width * data.aspect * devicePixelRatio);
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
  }

  // `trace` makes the path of one item.
  draw(items, style, trace) {
    const context = this.context;
    context.fillStyle = context.strokeStyle = style.colour;
    context.lineWidth = style.width;
    context.setLineDash(style.dashes ?? []);
    for (const item of items) {
      this.legend.set(style.label, this.legend.get(style.label) ?? style);
      context.beginPath();
      trace(item);
      context.globalAlpha = style.fill ?? 0;
      context.fill();
      context.globalAlpha = style.opacity ?? 1;
      context.stroke();
    }
  }

  boxes(boxes, style, asCircles = false) {
    this.draw(boxes, style, (box) => {
      const [x0, y0] = toPixels(box[0], box[1], this.width);
      const [x1, y1] = toPixels(box[2], box[3], this.width);
      const margin = style.margin ?? 0; // An outline with a margin leaves a small box's colour in view.
      const size = [x1 - x0, Math.abs(y1 - y0)].map((side) => Math.max(side, MIN_BOX_PIXELS) + 2 * margin);
      if (asCircles) {
        this.context.ellipse((x0 + x1) / 2, (y0 + y1) / 2, size[0] / 2, size[1] / 2, 0, 0, 2 * Math.PI);
      } else {
        this.context.rect(x0 - margin, Math.min(y0, y1) - margin, ...size);
      }
    });
  }

  objects(boxes, style) {
    const asCentres = this.crowded && style !== STYLES.chosen;
    this.boxes(asCentres ? boxes.map(centreOf) : boxes, style, data.circles);
  }

  // Each line is a flat list of x and y.
  lines(lines, style) {
    this.draw(lines, { ...style, fill: 0 }, (line) => {
      for (let k = 0; k < line.length; k += 2) this.context.lineTo(...toPixels(line[k], line[k + 1], this.width));
    });
  }

  // Circles of a fixed size on the screen, around points.
  rings(points, radius, style) {
    this.draw(points, style, ([x, y]) => this.context.arc(...toPixels(x, y, this.width), radius, 0, 2 * Math.PI));
  }

  question(question, style) {
    if (question.kind !== "point") this.lines(question.lines, style);
    if (question.kind !== "probe") this.rings(question.starts, 2.5, { ...style, fill: style.opacity ?? 1 });
  }

  paths(before, after) {
    const corners = [[0, 1], [2, 1], [2, 3], [0, 3]];
    const moves = allBoxes(before)
      .map((was, index) => [was, boxAt(after, index)])
      .filter(([was, now]) => was.some((side, k) => side !== now[k]));
    this.boxes(moves.map(([was]) => was), STYLES.path);
    this.lines(moves.flatMap(([was, now]) => corners.map(([x, y]) => [was[x], was[y], now[x], now[y]])), STYLES.path);
  }
}

function drawScene(picture, frame, view, isFaint) {
  picture.boxes(allBoxes(view.cells), STYLES.cell);
  picture.paths(frame.before, frame.after);
  const boxes = allBoxes(frame.boxes);
  if (!frame.layers) picture.objects(boxes, STYLES.object);
  for (const layer of [...new Set(frame.layers)].sort((a, b) => a - b)) {
    picture.objects(boxes.filter((_, index) => frame.layers[rowOf(frame, index)] === layer), layerStyle(layer));
  }
  for (const question of frame.questions) {
    picture.question(question, { ...STYLES[question.kind], opacity: isFaint ? 0.25 : 1 });
  }
  picture.lines(frame.seams, STYLES.seam);
}

function drawFaults(picture, frame, rows, style) {
  picture.rings(boxesOfRows(frame, rows).map(centreOf), 11, style);
}

// The whole answer. A box that is stuck gets an outline, so that it can be seen to be a hit too.
function drawAnswer(picture, frame, view) {
  drawScene(picture, frame, view, false);
  picture.objects(boxesOfRows(frame, view.colliding), STYLES.marked);
  picture.objects(boxesOfRows(frame, view.stuck), STYLES.stuck);
  const [missed, extra] = [faultyRows(view, "missed"), faultyRows(view, "extra")];
  drawFaults(picture, frame, missed, STYLES.missed);
  drawFaults(picture, frame, extra, STYLES.extra);
  if (!missed.length && !extra.length) drawFaults(picture, frame, view.atFault, STYLES.fault);
}

function drawSearch(picture, frame, view, subject, search) {
  picture.boxes(search.visited ?? [], STYLES.visited);
  picture.boxes(search.holders ?? [], STYLES.holder);
  drawScene(picture, frame, view, true);
  picture.objects(boxesOfRows(frame, search.candidates), STYLES.tested);
  picture.objects(boxesOfRows(frame, search.filtered), STYLES.filtered);
  picture.objects(boxesOfRows(frame, search.hits), STYLES.hit);
  const ring = { ...STYLES.chosen, fill: 0, width: 1.5 };
  if (subject.kind === "object") {
    const own = boxesOfRows(frame, [subject.index]);
    picture.objects(own, STYLES.chosen);
    picture.rings(own.map(centreOf), 14, ring);
  } else {
    const question = frame.questions[subject.index];
    picture.question(question, STYLES.chosen);
    if (question.kind !== "probe") picture.rings(question.starts, 7, ring);
  }
  drawFaults(picture, frame, search.missed, STYLES.missed);
  drawFaults(picture, frame, search.extra, STYLES.extra);
}

function drawLegend(list, legend) {
  const entries = [...legend.values()].map(({ colour, fill, dashes, shape, label }) => {
    const [entry, swatch] = ["li", "i"].map((tag) => document.createElement(tag));
    swatch.className = shape ?? "";
    swatch.style.border = `2px ${dashes ? "dashed" : "solid"} ${colour}`;
    swatch.style.background = `color-mix(in srgb, ${colour} ${100 * (fill ?? 0)}%, white)`;
    entry.append(swatch, label);
    return entry;
  });
  list.replaceChildren(...entries);
}
