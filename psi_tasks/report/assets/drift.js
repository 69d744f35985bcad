// The sections on drift: the heatmap, the chosen feature, the period's features, and the segments.

const place = () => (view.segment ? `, ${view.segment}` : "");
const psiFigure = () => [`PSI in\n${periods[view.period].label}`, (row) => fixed(row.cells[view.period]?.psi)];
const associated = (cell) => signed(cell.associated, periods[view.period].decimals);

// What a row is, where its name does not say, and a moving reference that decided in the chosen period.
function role(name, cell) {
  const said = [
    data.mixes.includes(name) && "segment mix",
    name === data.score && name !== "score" && "the score",
    cell?.moving && `against ${cell.moving}`,
  ].filter(Boolean);
  return said.length ? small(said.join(", ")) : null;
}

function drawHeatmap() {
  const sought = onPaper() ? "" : byId("search").value.trim().toLowerCase();
  const rows = view.features.filter(({ name }) => name.toLowerCase().includes(sought));
  byId("drift-title").textContent = `PSI by feature and period${place()}`;
  byId("found").hidden = !sought;
  byId("found").textContent = `${whole(rows.length)} of ${whole(view.features.length)} features match the search.`;
  if (!rows.length) return byId("heatmap").replaceChildren();
  grid(byId("heatmap"), rows, {
    chosen: view.feature,
    open: (row, period) => ({ feature: row.name, period }),
    figures: isNarrow() ? [] : [psiFigure()],
    under: (row) => role(row.name, row.cells[view.period]),
    shortest: rows.some(({ cells }) => cells[newest]?.moving) ? 180 : 120,
  });
}

function facts(row) {
  const cell = row.cells[view.period];
  const status = statusAt(row, view.period);
  if (!status) return ["This was not watched in this period."];
  if (!cell) return [el("b", {}, labelled(status)), " · This period has no result in force."];
  if (row.brief) return [el("b", {}, labelled(status)), " · This page had no room for its figures. The workbook has them."];
  const figures = [
    cell.psi != null && psiText(cell),
    cell.learned && `learned thresholds of ${rounded(cell.warn)} and ${rounded(cell.alert)}`,
    cell.step != null && `${fixed(cell.step)} against the previous period`,
    cell.critical != null && `critical value ${fixed(cell.critical)}`,
    cell.shift != null && `${signed(cell.shift)} score points`,
    cell.associated != null && `associated shift ${associated(cell)}`,
    `${whole(cell.rows)} rows`,
  ];
  return [el("b", {}, labelled(status)), ` · ${figures.filter(Boolean).join(" · ")}`, el("br", {}), `${cell.referenceNote} ${cell.why}`];
}

function drawDetail() {
  const row = series.get(view.segment).get(view.feature);
  const { label } = periods[view.period];
  const subject = data.mixes.includes(row.name) ? `The mix of ${row.name}` : row.name;
  byId("detail-title").textContent = `${subject} in ${label}${place()}`;
  byId("detail-why").replaceChildren(...facts(row));
  const replaced = row.replaced[view.period];
  const said = data.record.filter(({ period }) => period === label).map(({ heading, text }) => [heading, text]);
  if (replaced) said.unshift([`Replaced results of ${row.name}`, replaced.join(" ")]);
  byId("detail-record").replaceChildren(
    ...said.map(([heading, text]) => el("p", { className: "notice" }, el("b", {}, `${heading}: `), text)));
  byId("trend").parentNode.hidden = row.brief;
  if (!row.brief) drawTrend(row);
  const bins = row.cells[view.period]?.bins?.() ?? [];
  byId("distribution").hidden = !bins.length;
  if (bins.length) drawBins(bins, row.cells[view.period].moving);
}

function drawBins(bins, moving) {
  const { label, baseline } = periods[view.period];
  const first = 24;
  const many = bins.length > first * 1.5;
  byId("bins-title").replaceChildren(
    `${label} against ${moving ?? "the baseline"}${many ? ", the largest contributions first" : ""}`,
    barKey(moving ?? `Baseline ${baseline}`, label));
  const widest = Math.max(...bins.flatMap((b) => [b.before, b.after]));
  const largest = Math.max(0.01, ...bins.map((b) => b.term));
  const share = (kind, part, rows) => bar(kind, part / widest, `${percent(part)} (${whole(rows)})`);
  const points = (b) => (b.points == null ? "–" : [String(b.points), small(`${signed((b.after - b.before) * b.points)} shift`)]);
  const columns = [
    ["Bin", "label", (b) => b.label],
    ["Share of rows", "shares", (b) => [share("before", b.before, b.expected), share("after", b.after, b.actual)]],
    ["Adds to the PSI", "terms", (b) => bar("term", b.term / largest, fixed(b.term, 4))],
    bins.some((b) => b.points != null) && ["Points", "number", points],
  ];
  paged(byId("bins"), many ? bins.sort((a, b) => b.term - a.term) : bins, first, (shown) => table(columns, shown, "list bars"));
}

function drawResults() {
  const found = view.features.flatMap(({ name, cells }) => (cells[view.period] ? [{ name, ...cells[view.period] }] : []));
  const isScore = (row) => row.name === data.score;
  const rows = descending(found, (row) => [isScore(row), row.status !== "ok", Math.abs(row.associated ?? 0), CONCERN[row.status], row.psi ?? 0]);
  const ranked = rows.some((row) => row.associated != null);
  byId("ranking").hidden = !ranked;
  const scored = rows.filter((row) => row.shift != null);
  const inputs = scored.filter((row) => !isScore(row));
  byId("results-title").textContent = `Features in ${periods[view.period].label}${place()}`;
  byId("points").textContent = inputs.length
    ? `Together, the features listed with scorecard points (${inputs.length}) move the average score by ${signed(inputs.reduce((sum, row) => sum + row.shift, 0))} points.`
    : "";
  list(byId("results-table"), [
    ["Feature", "name", (row) => [link(row.name, { feature: row.name }), role(row.name, row)]],
    ["Status", "tight plain", (row) => labelled(row.status)],
    ["PSI", "number", (row) => fixed(row.psi)],
    rows.some((row) => row.moving) && ["Against baseline", "number", (row) => fixed(row.vsBaseline)],
    ["Against previous", "number", (row) => fixed(row.step)],
    ranked && ["Associated shift", "number", associated],
    scored.length && ["Score points", "number", (row) => signed(row.shift)],
    ["What changed", "wide", (row) => `${row.why ?? ""} ${row.moving ? "" : (row.referenceNote ?? "")}`.trim()],
  ], rows, 12, "There are no results for this period.");
}

function drawSegments() {
  if (!segments.length) return;
  // A segment column's mix has no result within a segment.
  const feature = data.mixes.includes(view.feature) ? featuresOf(segments[0].name)[0].name : view.feature;
  const rows = segments.map(({ name, cells }) => ({ cells: [], ...series.get(name).get(feature), name, now: cells[view.period] }));
  const total = periods[view.period].rows;
  const flagged = ({ name, now }) =>
    now?.flagged ? small(`${whole(now.flagged)} flagged, worst `, link(now.worst, { segment: name, feature: now.worst })) : null;
  const share = [`Rows in\n${periods[view.period].label}`, ({ now }) => (total && now ? percent(now.rows / total) : "–")];
  byId("segments-title").textContent = `${feature} by segment`;
  grid(byId("segment-map"), rows, {
    chosen: view.segment,
    open: (row, period) => ({ segment: row.name, feature, period }),
    figures: isNarrow() ? [share] : [psiFigure(), share],
    under: flagged,
    shortest: 180,
  });
}
