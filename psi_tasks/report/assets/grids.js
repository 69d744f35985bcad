// Rows by periods, each cell a status. A row is {name, cells}, and may have `replaced`.

const MOST_COLUMNS = 62;
const FIGURE_WIDTH = periods[0].label.length > 7 ? 70 : 54;
// A cell this wide has room for its PSI.
const ROOMY = 37;

// Runs of periods that fit, counted back from the last so that the view moves a whole run at a time.
function blocks(room, withFigures) {
  const most = Math.max(1, Math.min(MOST_COLUMNS, Math.floor(room / (withFigures ? ROOMY + 2 : 15.5))));
  const size = Math.ceil(periods.length / Math.ceil(periods.length / most));
  const found = [];
  for (let end = periods.length; end > 0; end -= size) {
    const last = onPaper() ? end : Math.max(end, size);
    found.push([...periods.keys()].slice(Math.max(last - size, 0), last));
  }
  return found;
}

function gridHead(columns, figures, cellWidth) {
  const groups = [];
  for (const i of columns) {
    const title = periods[i].group;
    if (groups.at(-1)?.title === title) groups.at(-1).colSpan += 1;
    else groups.push(el("th", { className: "group", title }, title));
  }
  const part = (i) => {
    const named = cellWidth >= 19 || (i - view.period) % 2 === 0;
    return el("th", { className: i === view.period ? "chosen" : "" }, named ? periods[i].part : "");
  };
  const headings = figures.map(([heading]) => el("th", { className: "figure", rowSpan: 2 }, heading));
  return el("thead", {}, el("tr", {}, el("th", { rowSpan: 2 }), groups, headings), el("tr", {}, columns.map(part)));
}

function gridCell(row, i, roomy, chosen) {
  const psi = row.cells[i]?.psi;
  const status = statusAt(row, i);
  const replaced = row.replaced?.[i];
  const said = [status ? statusName(status) : "Nothing", psi != null && psiText(row.cells[i])].filter(Boolean);
  const title = [`${row.name}, ${periods[i].label}: ${said.join(", ")}`, ...(replaced ?? [])].join(". ");
  let text = status && symbol(status);
  if (roomy && psi != null) {
    const figure = psi.toFixed(psi < 0.995 ? 2 : psi < 9.95 ? 1 : 0);
    text = status === "ok" ? figure : [el("i", {}, text), figure];
  }
  const className = [status, chosen && "chosen", rebased.has(i) && "rebased", replaced && "restated"];
  return el("td", { className: className.filter(Boolean).join(" "), title, ariaLabel: title, tabIndex: -1 }, text);
}

// A grid is one stop for Tab. The arrows move within it, and Enter or Space opens a cell.
function onGridKey(event) {
  const cell = event.target;
  if (!cell.matches("td")) return;
  const inRow = (row) => row?.cells[cell.cellIndex];
  const next = {
    ArrowLeft: cell.previousSibling,
    ArrowRight: cell.nextSibling,
    ArrowUp: inRow(cell.parentNode.previousSibling),
    ArrowDown: inRow(cell.parentNode.nextSibling),
  }[event.key];
  if (next?.onclick) next.focus();
  else if (event.key === "Enter" || event.key === " ") cell.click();
  else return;
  event.preventDefault();
}

// `open(row, period)` gives a cell's view. A figure is [heading, row => text], for the chosen period.
function grid(target, rows, { chosen, open, section = "detail", figures = [], under = () => null, shortest = 120 }) {
  const longest = Math.max(...rows.map(({ name }) => new Blob([name]).size));
  const nameWidth = isNarrow() ? 112 : Math.min(onPaper() ? 165 : 240, Math.max(shortest, 14 + longest * 7.5));
  const fixedWidth = nameWidth + FIGURE_WIDTH * figures.length;
  const fewPages = figures.length && periods.length <= 36 && rows.length <= 50;
  const every = blocks(pageWidth() - fixedWidth, onPaper() ? fewPages : isNarrow());
  const drawn = onPaper() ? every.toReversed() : [every.find((columns) => columns.includes(view.period))];
  const cellWidth = Math.min(72, (pageWidth() - fixedWidth) / every[0].length);

  const beside = (columns) => (columns.includes(view.period) ? figures : []);
  const line = (row, columns) => {
    const name = link(row.name, open(row, view.period), section);
    name.tabIndex = -1;
    const cells = columns.map((i) =>
      Object.assign(gridCell(row, i, cellWidth >= ROOMY, row.name === chosen && i === view.period), {
        onclick: () => choose(open(row, i), section),
      }));
    const heading = el("th", { scope: "row", className: row.name === chosen ? "chosen" : "" }, name, columns.includes(view.period) ? under(row) : null);
    return el("tr", {}, heading, cells, beside(columns).map(([, read]) => el("td", { className: "figure" }, read(row))));
  };
  const block = (shown, columns) => {
    const col = (width) => el("col", { style: `width: ${width}px` });
    const width = nameWidth + columns.length * cellWidth + FIGURE_WIDTH * beside(columns).length;
    const made = el(
      "table",
      { className: "grid", role: "grid", style: `max-width: ${width}px`, onkeydown: onGridKey },
      el("colgroup", {}, col(nameWidth), columns.map(() => el("col", {})), beside(columns).map(() => col(FIGURE_WIDTH))),
      gridHead(columns, beside(columns), cellWidth),
      el("tbody", {}, shown.map((row) => line(row, columns))),
    );
    (made.querySelector("td.chosen") ?? made.rows[2].cells[columns.indexOf(view.period) + 1]).tabIndex = 0;
    return made;
  };
  const draw = (shown) => el("div", {}, drawn.map((columns) => block(shown, columns)), mover(target, drawn[0], every.length > drawn.length));
  paged(target, rows, 20, draw, rows.findIndex(({ name }) => name === chosen));
}

// Buttons to the periods that did not fit.
function mover(target, columns, needed) {
  if (!needed) return null;
  const button = (text, period) => {
    const onclick = () => {
      choose({ period });
      const again = [...target.querySelectorAll(".mover button:enabled")];
      (again.find(({ textContent }) => textContent === text) ?? again[0]).focus();
    };
    return el("button", { onclick, disabled: !periods[period] }, text);
  };
  return el("p", { className: "more mover" }, `${columns.length} of ${whole(periods.length)} periods.`,
    button("‹ Earlier", columns[0] - 1), button("Later ›", columns.at(-1) + 1));
}
