// One stop for Tab. Arrows move, Enter or a click chooses (or sorts, on a heading), and choosing again clears.
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [-8, 0], PageDown: [8, 0] };
const FIGURE = /^[-–\d,.%() ✗]*$/;
const order = new Intl.Collator("en", { numeric: true });

function addCell(row, tag, text) {
  const cell = row.appendChild(document.createElement(tag));
  cell.tabIndex = -1;
  cell.classList.toggle("short", tag === "td" && text.length <= 18);
  // A long name may break after an underscore, and nothing is too long to break.
  for (const part of text.match(/\s*[^\s_]{0,24}_*/gu)) cell.append(part, document.createElement("wbr"));
  return cell;
}

function build({ headings, rows, alt, widths, shades, sorting }) {
  const table = Object.assign(document.createElement("table"), { role: "grid", ariaLabel: alt });
  const head = table.createTHead().insertRow(), body = table.createTBody();
  const figures = headings.map((_, column) => column > 0 && rows.every((row) => FIGURE.test(row[column])));
  headings.forEach((text, column) => {
    const cell = addCell(head, "th", text);
    cell.classList.toggle("figure", figures[column]);
    if (sorting?.heading === text) cell.ariaSort = sorting.descending ? "descending" : "ascending";
    if (widths.length) cell.style.width = `${(100 * widths[column]) / widths.reduce((a, b) => a + b)}%`;
  });
  rows.forEach((texts, row) => {
    const line = body.insertRow();
    texts.forEach((text, column) => {
      const cell = Object.assign(addCell(line, "td", text), { place: [row, column] });
      cell.classList.toggle("figure", figures[column]);
      cell.style.backgroundColor = shades[[row, column]] ?? "";
    });
  });
  table.rows[Math.min(rows.length, 1)].cells[0].tabIndex = 0;
  return table;
}

function sortBy(table, heading) {
  const sign = heading.ariaSort === "descending" ? 1 : -1, body = table.tBodies[0];
  for (const each of heading.parentNode.cells) each.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent.replaceAll(",", "");
  body.append(...[...body.rows].sort((a, b) => sign * order.compare(text(a), text(b))));
}

// What a choice opens is drawn under the table a moment later, and must not be out of sight.
function makeRoom(box, page) {
  const growth = new ResizeObserver(() => box.scrollIntoView({ block: "nearest" }));
  growth.observe(page);
  for (const event of ["wheel", "pointerdown", "keydown"]) addEventListener(event, () => growth.disconnect(), { once: true, capture: true });
  setTimeout(() => growth.disconnect(), 5000);
}

export default function ({ parentElement, data: { chosen, ...data }, setStateValue }) {
  const box = parentElement.querySelector(".box");
  // Left alone by a rerun that changes nothing, so that it keeps its focus, order and scrolling.
  if (box.drawn === JSON.stringify(data)) return;
  box.drawn = JSON.stringify(data);
  const table = build(data), sorted = box.querySelector("[aria-sort]");
  box.replaceChildren(table);
  box.style.setProperty("--rows", data.maxRows);

  const marked = (cell) => (data.wholeRows ? cell.parentNode : cell);
  if (chosen) marked(table.rows[chosen[0] + 1].cells[chosen[1]]).ariaSelected = "true";

  // New figures in the same rows, as after a label, leave the rows where the user has put them.
  if (sorted && box.order?.length === data.rows.length) {
    const lines = [...table.tBodies[0].rows];
    table.tBodies[0].append(...box.order.map((row) => lines[row]));
    table.rows[0].cells[sorted.cellIndex]?.setAttribute("aria-sort", sorted.ariaSort);
  }

  // Sorting a longer list brings other rows, and so another table, which takes over the focus.
  if (data.sorting && window.sortedBy?.name === data.sorting.name) {
    const heading = table.rows[0].cells[window.sortedBy.column];
    const take = (frames) => {
      if (!window.sortedBy || !heading?.isConnected) return;
      heading.focus({ preventScroll: true });
      if (frames && !heading.matches(":focus")) requestAnimationFrame(() => take(frames - 1));
    };
    requestAnimationFrame(() => take(60));
  }

  function choose(cell) {
    if (!cell.place && data.sorting) {
      window.sortedBy = { name: data.sorting.name, column: cell.cellIndex };
      for (const event of ["pointerdown", "keydown"]) addEventListener(event, () => delete window.sortedBy, { once: true, capture: true });
      return window.frame.send(data.sorting.name, data.headings[cell.cellIndex]);
    }
    if (!cell.place) {
      sortBy(table, cell);
      box.order = [...table.tBodies[0].rows].map(({ cells }) => cells[0].place[0]);
      return;
    }
    const again = marked(cell).ariaSelected;
    table.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    setStateValue("chosen", again ? null : cell.place);
    if (again) return;
    marked(cell).ariaSelected = "true";
    makeRoom(box, parentElement.host.closest('[data-testid="stMainBlockContainer"]'));
  }

  table.addEventListener("focusin", ({ target }) => {
    table.querySelector('[tabindex="0"]').tabIndex = -1;
    target.tabIndex = 0;
  });
  table.onclick = ({ target, detail }) => detail < 2 && target.matches("td, th") && choose(target);
  table.onkeydown = (event) => {
    const cell = event.target, step = STEPS[event.key];
    if (step) {
      const row = Math.max(0, Math.min(cell.parentNode.rowIndex + step[0], table.rows.length - 1));
      table.rows[row].cells[cell.cellIndex + step[1]]?.focus();
    } else if (event.key === "Enter" || event.key === " ") choose(cell);
    else return;
    event.preventDefault();
  };
}
