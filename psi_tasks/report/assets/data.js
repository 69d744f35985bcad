// Unpacks what payload.py wrote, and puts it in order.

const data = JSON.parse(document.getElementById("report-data").textContent);
const { periods, cohorts } = data;
const newest = periods.findLastIndex((period) => period.rows != null);
const CONCERN = Object.fromEntries(data.statuses.map((status, rank) => [status, rank]));

function unpack(packed) {
  const [status, psi, rows, layout, expected, reference, why, step, shift, critical, counts, terms, beside, associated] = packed;
  const [labels, points, warn, alert, learned] = data.shared[layout];
  const [referenceRows, referenceCounts] = data.shared[expected];
  // `moving` names the reference that decided, unless the baseline did.
  const [moving, referenceNote] = data.shared[reference];
  const bins = () =>
    labels.map((label, i) => ({
      label,
      expected: referenceCounts[i],
      points: points[i],
      actual: counts[i],
      before: referenceCounts[i] / referenceRows,
      after: counts[i] / rows,
      term: terms[i] / 1e6,
    }));
  const judged = { warn, alert, learned, moving, referenceNote, vsBaseline: beside ?? psi };
  return { status, rows, psi, step, shift, critical, associated, why: data.shared[why], bins, ...judged };
}

// By lists of numbers, of which the first that differs decides.
function descending(rows, key) {
  const keyed = rows.map((row) => [row, key(row)]);
  keyed.sort(([, a], [, b]) => b.map((x, i) => x - a[i]).find(Boolean) ?? 0);
  return keyed.map(([row]) => row);
}

// The score; then by the latest status; among the flagged, by PSI; then by how troubled the past was.
const worstFirst = (rows) =>
  descending(rows, ({ name, cells }) => {
    const now = cells[newest];
    const concern = CONCERN[now?.status] ?? 0;
    const past = cells.reduce((sum, cell) => sum + (CONCERN[cell?.status] ?? 0) ** 2, 0);
    return [name === data.score, concern, concern ? (now.psi ?? 0) : 0, past, now?.psi ?? 0];
  });

// By segment, then by feature. Maps, not objects: a feature may be called "constructor".
const series = new Map([["", new Map()], ...data.segments.map(({ name }) => [name, new Map()])]);
const addSeries = (segment, name, cells, brief) => series.get(segment).set(name, { name, cells, brief, replaced: [] });
for (const [segment, name, cells] of data.series) addSeries(segment, name, cells.map((cell) => cell && unpack(cell)));
// Where there was no room for the figures, there is still each period's status.
const BRIEF = data.statuses.map((status) => ({ status }));
for (const { name: segment, brief } of data.segments) {
  for (const [name, statuses] of brief) addSeries(segment, name, [...statuses].map((rank) => BRIEF[rank]), true);
}
for (const [segment, name, period, text] of data.replaced) (series.get(segment).get(name).replaced[period] ??= []).push(text);

const featuresOf = (segment) => worstFirst([...series.get(segment).values()]);
const segments = worstFirst(
  data.segments.map(({ name, cells }) => ({
    name,
    cells: cells.map((c) => c && { status: c[0], rows: c[1], flagged: c[2], worst: c[3] }),
  })),
);

// The positions at which another baseline takes over.
function changesOfBaseline(steps) {
  const found = new Set();
  steps.reduce((before, { baseline }, i) => {
    if (before && baseline && baseline !== before) found.add(i);
    return baseline ?? before;
  }, null);
  return found;
}
const rebased = changesOfBaseline(periods);

const symbol = (status) => data.marks[status][0];
const statusName = (status) => data.marks[status][1];
// A period that was never run, or whose result was withdrawn, has that status in every row.
const statusAt = (row, i) => row.cells[i]?.status ?? (periods[i].rows == null ? periods[i].status : "");
const fixed = (value, digits = 3) => (value == null ? "–" : value.toFixed(digits));
const rounded = (value) => Number(value.toPrecision(3));
const whole = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 1 });
const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`);
const psiText = ({ psi, moving, vsBaseline }) =>
  `PSI ${fixed(psi)}${moving ? ` against ${moving}, ${fixed(vsBaseline)} against the baseline` : ""}`;

function signed(value, digits = 1) {
  if (value == null) return "–";
  const size = Math.abs(value).toFixed(digits);
  return Number(size) ? (value < 0 ? "−" : "+") + size : size;
}
