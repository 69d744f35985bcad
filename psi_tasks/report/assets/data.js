// Unpacks what payload.py wrote, and puts it in order and in words.

const data = JSON.parse(document.getElementById("report-data").textContent);
const periods = data.periods;
const newest = periods.findLastIndex((period) => period.status !== "missing");
const CONCERN = Object.fromEntries(data.statuses.map((status, rank) => [status, rank]));

function unpack(packed) {
  const [status, reference, rows, psi, step, shift, critical, drifted, counts, terms, checks, note] =
    packed;
  const [baselineRows, warn, alert, sides] = data.references[reference];
  const bins = () =>
    sides.map(([label], i) => ({
      label,
      expected: sides[i][2],
      points: sides[i][3],
      actual: counts[i],
      before: sides[i][2] / baselineRows,
      after: counts[i] / rows,
      term: terms[i] / 1e6,
    }));
  return { status, rows, psi, step, shift, critical, drifted, checks, note, warn, alert, bins };
}

// By the latest status; then, among the flagged, by PSI; then by how troubled the past was.
function worstFirst(rows) {
  const keyed = rows.map((row) => {
    const now = row.cells[newest];
    const concern = CONCERN[now?.status] ?? 0;
    const past = row.cells.reduce((sum, cell) => sum + (CONCERN[cell?.status] ?? 0) ** 2, 0);
    return [row, [concern, concern ? (now.psi ?? 0) : 0, past, now?.psi ?? 0]];
  });
  keyed.sort(([, a], [, b]) => b.map((x, i) => x - a[i]).find(Boolean) ?? 0);
  return keyed.map(([row]) => row);
}

// Maps, not objects: a feature may be called "constructor".
const featuresOf = new Map([["", []], ...data.segments.map(({ name }) => [name, []])]);
for (const [segment, name, cells] of data.series) {
  featuresOf.get(segment).push({ name, cells: cells.map((cell) => cell && unpack(cell)) });
}
for (const [segment, rows] of featuresOf) featuresOf.set(segment, worstFirst(rows));

const segments = worstFirst(
  data.segments.map(({ name, size, cells }) => ({
    name,
    size,
    cells: cells.map((c) => c && { status: c[0], psi: c[1], rows: c[2], flagged: c[3] }),
  })),
);

// The positions at which another baseline takes over.
const rebased = new Set();
periods.reduce((before, { baseline }, i) => {
  if (before && baseline && baseline !== before) rebased.add(i);
  return baseline ?? before;
}, null);

const symbol = (status) => data.marks[status][0];
const statusName = (status) => data.marks[status][1];
const fixed = (value, digits = 3) => (value == null ? "–" : value.toFixed(digits));
const whole = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 1 });
const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const checkName = (name) => capital(data.checks[name]?.label ?? name.replaceAll("_", " "));
const clip = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

function signed(value) {
  if (value == null) return "–";
  const size = Math.abs(value).toFixed(1);
  return Number(size) ? (value < 0 ? "−" : "+") + size : size;
}

function why(cell) {
  const parts = cell.checks.map(([name, detail]) => `${checkName(name)}: ${detail}.`);
  if (cell.drifted) {
    const movers = cell.bins().sort((a, b) => b.term - a.term).slice(0, 2);
    const moves = movers.map(
      (b) => `${b.label} ${b.after > b.before ? "rose" : "fell"} from ${percent(b.before)} to ${percent(b.after)}`,
    );
    parts.unshift(`The share in ${moves.join("; ")}.`);
  } else if (cell.psi != null && cell.psi >= cell.warn && cell.status !== "ok") {
    parts.push(`With ${whole(cell.rows)} rows, this PSI is within sampling noise.`);
  }
  return [cell.note, ...parts].filter(Boolean).join(" ");
}
