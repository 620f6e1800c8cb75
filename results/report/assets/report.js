// Sorts and filters the table. Rows never leave their series, so unlike scores are never ranked together.

const previewRows = 10;
const filter = document.getElementById("filter");
const seriesChoice = document.getElementById("series");
const more = document.querySelector(".more");
const headers = [...document.querySelectorAll("thead th")];
const collator = new Intl.Collator("en", { numeric: true });
let expanded = false;

const textOf = (row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
const groups = [...document.querySelectorAll("tbody")].map((body) => {
  const [heading, ...rows] = body.rows;
  return { body, rows: rows.map((element) => ({ element, text: `${textOf(heading)} ${textOf(element)}` })) };
});

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  let total = 0, matching = 0, shown = 0;
  groups.forEach(({ body, rows }, index) => {
    const chosen = seriesChoice.value === "" || Number(seriesChoice.value) === index;
    let found = 0;
    for (const { element, text } of rows) {
      const matches = chosen && words.every((word) => text.includes(word));
      if (matches) found++;
      element.hidden = !matches || (!expanded && found > previewRows);
      if (!element.hidden) shown++;
    }
    body.hidden = found === 0;
    total += rows.length;
    matching += found;
  });
  const count = (n) => n.toLocaleString("en");
  document.getElementById("matches").textContent = `${count(shown)} of ${count(total)} shown`;
  more.hidden = shown === matching;
  more.textContent = `Show all ${count(matching)} rows`;
}

function sortBy(header) {
  const numeric = header.classList.contains("num");
  const current = header.getAttribute("aria-sort");
  const descending = current ? current === "ascending" : numeric;
  for (const other of headers) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const column = header.cellIndex;
  const order = numeric ? (a, b) => a - b : collator.compare;
  for (const { body, rows } of groups) {
    for (const row of rows) {
      const cell = row.element.cells[column];
      row.key = cell.dataset.value ?? cell.textContent;
    }
    // An unknown value is not a small one: it comes last in either direction.
    rows.sort((a, b) => (a.key === "") - (b.key === "") || (descending ? -1 : 1) * order(a.key, b.key));
    for (const { element } of rows) body.append(element);
  }
  applyFilter();
}

for (const header of headers) header.addEventListener("click", () => sortBy(header));
filter.addEventListener("input", applyFilter);
seriesChoice.addEventListener("change", applyFilter);
more.addEventListener("click", () => {
  expanded = true;
  applyFilter();
});
document.querySelector(".controls").hidden = false;
applyFilter();
