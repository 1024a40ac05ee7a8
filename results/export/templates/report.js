// Sort a table by the column whose heading is clicked. Cells without a figure always go last.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const order = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      const figures = ("value" in a.dataset) - ("value" in b.dataset);
      if (figures) return -figures;
      if ("value" in a.dataset) return sign * (a.dataset.value - b.dataset.value);
      return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    };
    body.append(...[...body.rows].sort(order));
  });
}

// Say so wherever a table or a plot is wider than the screen.
for (const wide of document.querySelectorAll(".wide")) {
  const sign = Object.assign(document.createElement("p"), { className: "more", hidden: true });
  wide.before(sign);
  const update = () => {
    const edge = wide.getBoundingClientRect().right + 1;
    const cells = [...(wide.querySelector("tr")?.cells ?? [])];
    const hidden = cells.filter((cell) => cell.getBoundingClientRect().right > edge).length;
    const isAtEnd = wide.scrollLeft + wide.clientWidth >= wide.scrollWidth - 1;
    const what = hidden ? `${hidden} more ${hidden === 1 ? "column" : "columns"}` : "more";
    sign.hidden = wide.scrollWidth <= wide.clientWidth + 1;
    sign.textContent = isAtEnd ? "← Scroll back for the rest" : `Scroll sideways for ${what} →`;
  };
  new ResizeObserver(update).observe(wide);
  wide.addEventListener("scroll", update);
}
