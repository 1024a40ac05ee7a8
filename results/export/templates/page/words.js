// The sentences beside each picture.

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : noun + "s"}`;
}

function nameOf(frame, { kind, index }) {
  let [name, layer] = [`Object ${frame.names[index]}`, frame.layers?.[index]];
  if (kind === "question") {
    const question = frame.questions[index];
    const number = index - frame.questions.findIndex((other) => other.kind === question.kind);
    name = `${question.kind[0].toUpperCase()}${question.kind.slice(1)} ${number}`;
    layer = frame.layers && question.layer;
  }
  return data.layerNames[layer] === undefined ? name : `${name}, on the layer ${data.layerNames[layer]}`;
}

function searchInWords(frame, subject, search) {
  const parts = [`${nameOf(frame, subject)}.`];
  if (search.visited) parts.push(`Nodes or cells: ${search.visited.length} visited.`);
  if (search.holders) parts.push(`Nodes or cells: it lies in ${search.holders.length}.`);
  if (search.candidates) {
    const others = (frame.names.length - (subject.kind === "object" ? 1 : 0)).toLocaleString("en");
    parts.push(`Candidates: ${search.candidates.length.toLocaleString("en")} of ${others}.`);
  } else if (search.tests !== null) {
    parts.push(`It made ${plural(Math.round(search.tests), "test")}, and does not say of what.`);
  } else {
    parts.push("It does not say what it tests.");
  }
  parts.push(`True hits: ${search.hits.length}.`);
  if (search.filtered.length) {
    const layers = new Set(search.filtered.map((row) => data.layerNames[frame.layers?.[row] ?? 0]));
    const count = plural(search.filtered.length, "object");
    parts.push(`It ignores ${count}, since its layer does not collide with ${[...layers].join(" or ")}.`);
  }
  if (search.missed.length) parts.push(`WRONG: it missed ${search.missed.length}.`);
  if (search.extra.length) parts.push(`WRONG: it reported ${search.extra.length} too many.`);
  return parts.join(" ");
}

function totalsInWords(view) {
  const parts = [plural(view.found, data.found.replace(/s$/, ""))];
  if (view.tests !== null) parts.push(plural(Math.round(view.tests), "test"));
  if (view.stuck) parts.push(`${view.stuck.length.toLocaleString("en")} stuck in parents`);
  if (!view.wrong) return parts.join(", ");
  const searches = Object.values(view.searches).filter(Boolean);
  const [missed, extra] = ["missed", "extra"].map((fault) => searches.flatMap((each) => each[fault]).length);
  const faults = [missed && `${missed} missed`, extra && `${extra} too many`].filter(Boolean);
  return `WRONG ANSWER${faults.length ? `: ${faults.join(", ")}` : ""}. ${parts.join(", ")}`;
}
