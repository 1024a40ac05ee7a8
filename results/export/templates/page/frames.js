// Reading the page's data. A subject is what can be chosen: { kind: "object" or "question", index }.

const data = JSON.parse(document.getElementById("data").textContent);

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

// The rows that some pairs of a search and a row give for one subject.
function partners(pairs, { kind, index }) {
  const own = pairs.filter(([search]) => search === index).map(([, row]) => row);
  if (kind === "question") return own;
  return own.concat(pairs.filter(([, row]) => row === index).map(([search]) => search));
}

// What one strategy did for one subject, and what the right answer is.
function searchOf(frame, view, subject) {
  const [truth, searches] = [frame.truth[subject.kind], view.searches[subject.kind]];
  const [candidates, visited] = [searches.candidates[subject.index], searches.visited[subject.index]];
  const search = {
    hits: partners(truth.hits, subject),
    filtered: partners(truth.filtered, subject),
    missed: partners(searches.missed, subject),
    extra: partners(searches.extra, subject),
    candidates: candidates && unpacked(candidates),
    tests: searches.tests[subject.index] ?? null,
    visited: visited?.map((place) => boxAt(searches.places, place)),
  };
  if (!visited && view.cells && subject.kind === "object") {
    const own = boxesOfRows(frame, [subject.index]);
    search.holders = allBoxes(view.cells).filter((cell) => own.some((box) => touches(cell, box)));
  }
  return search;
}

// The rows that a wrong answer has missed, or has reported though they are no hits.
function faultyRows(view, fault) {
  const { object, question } = view.searches;
  return [...(object?.[fault] ?? []).flat(), ...(question?.[fault] ?? []).map(([, row]) => row)];
}
