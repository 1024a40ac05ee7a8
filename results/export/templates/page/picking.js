// Finding what the pointer means. All distances are in pixels.

const PICK_RADIUS_PIXELS = 24; // A subject can be picked from this far away, as a finger needs.

function distanceToObject(box, [x, y], width) {
  const [[x0, y0], [x1, y1]] = [toPixels(box[0], box[1], width), toPixels(box[2], box[3], width)];
  const [dx, dy] = [Math.abs(x - (x0 + x1) / 2), Math.abs(y - (y0 + y1) / 2)];
  const [halfWidth, halfHeight] = [(x1 - x0) / 2, Math.abs(y1 - y0) / 2];
  if (!data.circles) return Math.hypot(Math.max(dx - halfWidth, 0), Math.max(dy - halfHeight, 0));
  const radii = Math.hypot(dx / Math.max(halfWidth, 0.5), dy / Math.max(halfHeight, 0.5));
  return radii > 1 ? Math.hypot(dx, dy) * (1 - 1 / radii) : 0;
}

function distanceToLine(line, [x, y], width) {
  let least = Infinity;
  for (let k = 0; k < line.length; k += 2) {
    const end = Math.min(k + 2, line.length - 2);
    const [[x0, y0], [x1, y1]] = [k, end].map((at) => toPixels(line[at], line[at + 1], width));
    const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
    const share = Math.min(Math.max(along, 0), 1);
    least = Math.min(least, Math.hypot(x - x0 - share * (x1 - x0), y - y0 - share * (y1 - y0)));
  }
  return least;
}

// The item of the least distance, or of those the least size, if it is near enough.
function closest(items, radius = PICK_RADIUS_PIXELS) {
  const near = items.filter(({ distance }) => distance <= radius);
  return near.sort((a, b) => a.distance - b.distance || a.size - b.size)[0];
}

// Where objects do not search, one stands for the nearest of the questions that found it.
function subjectAt(frame, place, width) {
  const questions = frame.questions.map(({ lines }, index) => {
    const distance = Math.min(...lines.map((line) => distanceToLine(line, place, width)));
    return { kind: "question", index, distance, size: 0 };
  });
  let objects = allBoxes(frame.boxes).map((box, index) => {
    const distance = distanceToObject(frame.crowded ? centreOf(box) : box, place, width);
    return { kind: "object", index: rowOf(frame, index), distance, size: (box[2] - box[0]) * (box[3] - box[1]) };
  });
  const hits = frame.truth.question?.hits ?? [];
  if (!frame.truth.object) {
    const found = new Set(hits.map(([, row]) => row));
    objects = objects.filter(({ index }) => found.has(index));
  }
  // A point's dot is small, and may well lie on an object, so it has the first claim.
  const dot = closest(questions.filter(({ index }) => frame.questions[index].kind === "point"), 5);
  const best = dot ?? closest([...questions, ...objects]);
  if (best?.kind !== "object" || frame.truth.object) return best ?? null;
  return closest(hits.filter(([, row]) => row === best.index).map(([index]) => questions[index]), Infinity);
}
