// Tables. Text only ever enters the page as a text node.

function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child != null));
  return element;
}

const mark = (status) => el("span", { className: `mark ${status}`, ariaHidden: true }, symbol(status));
const labelled = (status, text = statusName(status)) => el("span", {}, mark(status), ` ${text}`);
const small = (...children) => el("small", {}, ...children);
const withSymbol = (name, cell) => (cell && cell.status !== "ok" ? `${name}  ${symbol(cell.status)}` : name);
const fill = (id, options, chosen) =>
  byId(id).replaceChildren(...options.map(([value, text]) => new Option(text, value, false, value === chosen)));

// A long name breaks between its words.
const breakable = (text) => text.split(/(?<=[_=])/).flatMap((word) => [word, el("wbr", {})]);

// A link to another view, which then shows one of its sections.
function link(text, changes, section = "detail") {
  const anchor = el("a", { href: address(changes) }, breakable(text));
  anchor.dataset.to = section;
  return anchor;
}

// Draws the first rows, and more on request; on paper, all. `needed` is a row that must be among them.
function paged(target, rows, first, draw, needed = -1) {
  const few = onPaper() || rows.length <= first * 1.5;
  const count = few ? rows.length : Math.max(first, Number(target.dataset.shown ?? 0));
  const shown = rows.filter((_, i) => i < count || i === needed);
  const resize = (text, to) => {
    const onclick = () => {
      target.dataset.shown = to;
      paged(target, rows, first, draw, needed);
      target.querySelector(":scope > .more button").focus({ preventScroll: to > 0 });
    };
    return el("button", { onclick }, text);
  };
  const more = el("p", { className: "more", hidden: few }, `Showing ${whole(shown.length)} of ${whole(rows.length)}.`);
  if (shown.length < rows.length) more.append(resize("Show more", count * 4));
  if (count > first) more.append(resize("Show fewer", 0));
  target.replaceChildren(draw(shown), more);
}

// A column is [heading, class, row => content]. On a phone, each row of a `list` becomes a card.
function table(columns, rows, className = "list cards") {
  const present = columns.filter(Boolean);
  const cell = (row, [heading, className, read]) => {
    const made = el("td", { className }, read(row));
    made.dataset.heading = heading;
    made.classList.toggle("blank", ["", "–"].includes(made.textContent));
    return made;
  };
  return el(
    "table",
    { className },
    el("thead", {}, el("tr", {}, present.map(([heading, className]) => el("th", { className }, heading)))),
    el("tbody", {}, rows.map((row) => el("tr", {}, present.map((column) => cell(row, column))))),
  );
}

function list(target, columns, rows, first, empty = "") {
  if (rows.length) paged(target, rows, first, (shown) => table(columns, shown));
  else target.replaceChildren(el("p", { className: "quiet" }, empty));
}

// Bars are drawn in tables, where a long label wraps and is never cut. `kind` is before, after or term.
const bar = (kind, part, text) =>
  el("div", { className: "bar" }, el("i", { className: kind, style: `--part: ${part || 0}` }), text);
const barKey = (before, after) =>
  el("div", { className: "legend" }, Object.entries({ before, after }).map(([kind, text]) => bar(kind, 0, text)));
