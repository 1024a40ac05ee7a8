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
