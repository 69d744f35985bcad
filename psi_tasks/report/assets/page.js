// The chosen feature, period and segment, and the sections that follow them.

const view = { segment: "", period: newest, feature: featuresOf.get("")[0].name };
// A shift in the score matters most, so the page opens on it.
if (featuresOf.get("").some(({ name, cells }) => name === data.score && cells[newest]?.drifted)) {
  view.feature = data.score;
}
const features = () => featuresOf.get(view.segment);
const place = () => (view.segment ? `, ${view.segment}` : "");
const onPeriod = (period) => choose({ period });

function choose(changes, scrollTo) {
  Object.assign(view, changes);
  if (!features().some(({ name }) => name === view.feature)) view.feature = features()[0]?.name;
  draw();
  if (scrollTo) byId(scrollTo).scrollIntoView();
}

function drawChoices() {
  const fill = (id, options, chosen) =>
    byId(id).replaceChildren(...options.map(([value, text]) => new Option(text, value, false, value === chosen)));
  const after = (name, cell) => (cell && cell.status !== "ok" ? `${name}  ${symbol(cell.status)}` : name);
  const named = ({ name, cells }) => [name, after(name, cells[view.period])];
  fill("feature", features().map(named), view.feature);
  fill("period", periods.map((period, i) => [i, after(period.label, period)]).reverse(), view.period);
  fill("segment", [["", "Whole population"], ...segments.map(named)], view.segment);
  byId("earlier").disabled = view.period === 0;
  byId("later").disabled = view.period === periods.length - 1;
}

function drawHeatmap() {
  const sought = byId("search").value.trim().toLowerCase();
  const rows = features().filter(({ name }) => name.toLowerCase().includes(sought));
  const size = segments.find(({ name }) => name === view.segment)?.size ?? 0;
  const longest = Math.max(0, ...features().map(({ name }) => new Blob([name]).size));
  byId("drift-title").textContent = `PSI by feature and period${place()}`;
  byId("left-out").hidden = features().length >= size;
  byId("left-out").textContent =
    `This page holds the worst ${features().length} of this segment's ${whole(size)} features. The workbook has them all.`;
  if (!rows.length) return byId("heatmap").replaceChildren(el("p", { className: "notice" }, "No feature matches."));
  grid(byId("heatmap"), rows, {
    period: view.period,
    chosen: view.feature,
    choose: (feature, period) => choose({ feature, period }, "detail"),
    figure: "PSI in",
    nameWidth: Math.min(260, Math.max(120, 16 + longest * 7.5)),
  });
  if (periods.length > MOST_COLUMNS) {
    const text = `${MOST_COLUMNS} of ${whole(periods.length)} periods are shown. Choose another period to move along.`;
    byId("heatmap").append(el("p", { className: "more" }, text));
  }
}

function drawDetail() {
  const row = features().find(({ name }) => name === view.feature);
  byId("detail").hidden = !row;
  if (!row) return;
  const { label, baseline, status, revision } = periods[view.period];
  const cell = row.cells[view.period];
  byId("detail-title").textContent = `${row.name} in ${label}${place()}`;
  if (cell) {
    const facts = [
      cell.psi != null && `PSI ${fixed(cell.psi)}`,
      cell.step != null && `${fixed(cell.step)} against the previous period`,
      cell.critical != null && `critical value ${fixed(cell.critical)}`,
      cell.shift != null && `${signed(cell.shift)} score points`,
      `${whole(cell.rows)} rows`,
      revision > 1 && `restated (revision ${revision})`,
    ].filter(Boolean);
    byId("detail-why").replaceChildren(
      el("b", {}, labelled(cell.status)), ` · ${facts.join(" · ")}`, el("br", {}), why(cell));
  } else {
    byId("detail-why").textContent =
      status === "missing" ? "This period was never evaluated." : "This was not watched in this period.";
  }
  drawTrend(row.cells, view.period, onPeriod);
  const bins = cell?.bins() ?? [];
  byId("distribution").hidden = !bins.length;
  if (bins.length) drawBins(bins, baseline, label);
}

function drawBins(bins, baseline, label) {
  const most = 24;
  const largest = new Set([...bins].sort((a, b) => b.term - a.term).slice(0, most));
  byId("bars-title").textContent =
    `Baseline against ${label}` + (bins.length > most ? `: the ${most} of ${bins.length} bins that contribute most` : "");
  drawBars(bins.filter((b) => largest.has(b)), baseline, label);
  const scored = bins.some((b) => b.points != null);
  const counts = el("div", {});
  list(counts, [
    ["Bin", "name", (b) => b.label],
    ["Baseline rows", "number", (b) => whole(b.expected)],
    ["Baseline share", "number", (b) => percent(b.before)],
    [`Rows in ${label}`, "number", (b) => whole(b.actual)],
    [`Share in ${label}`, "number", (b) => percent(b.after)],
    ["Contribution", "number", (b) => fixed(b.term, 4)],
    scored && ["Points", "number", (b) => String(b.points ?? "–")],
    scored && ["Shift in points", "number", (b) => signed(b.points == null ? null : (b.after - b.before) * b.points)],
  ], bins, most);
  byId("bins").replaceChildren(counts);
}

// The features that have a result in the chosen period, worst first.
function inPeriod() {
  const found = features().flatMap(({ name, cells }) => (cells[view.period] ? [{ name, ...cells[view.period] }] : []));
  return found.sort((a, b) => CONCERN[b.status] - CONCERN[a.status] || (b.psi ?? 0) - (a.psi ?? 0));
}

const featureLink = (name) => link(name, () => choose({ feature: name }, "detail"));

function drawResults() {
  const rows = inPeriod();
  const scored = rows.filter((row) => row.shift != null);
  const inputs = scored.filter((row) => row.name !== data.score);
  byId("results-title").textContent = `Features in ${periods[view.period].label}${place()}`;
  byId("points").textContent = inputs.length
    ? `Together, the features listed with scorecard points (${inputs.length}) move the average score by ${signed(inputs.reduce((sum, row) => sum + row.shift, 0))} points.`
    : "";
  list(byId("results-table"), [
    ["Feature", "name", (row) => featureLink(row.name)],
    ["Status", "tight", (row) => labelled(row.status)],
    ["PSI", "number", (row) => fixed(row.psi)],
    ["Against previous", "number", (row) => fixed(row.step)],
    scored.length && ["Score points", "number", (row) => signed(row.shift)],
    ["What changed", "wide", why],
  ], rows, 12, "There are no results for this period.");
}

function drawData() {
  const period = periods[view.period];
  const rows = inPeriod();
  const failed = new Map();
  for (const { name: feature, checks } of rows) {
    for (const [name, detail] of checks) {
      const shared = data.checks[name].scope !== "feature";
      failed.set(shared ? name : `${name} ${feature}`, { name, detail, feature: shared ? null : feature });
    }
  }
  const measured = rows.filter((row) => row.psi != null).length;
  byId("data-title").textContent = `Data checks in ${period.label}${place()}`;
  list(byId("checks"), [
    ["Failed check", "tight", (check) => labelled("warn", checkName(check.name))],
    ["Feature", "name", (check) => (check.feature == null ? "All" : featureLink(check.feature))],
    ["Found", "wide", (check) => check.detail],
  ], [...failed.values()], 10,
  measured ? `No check failed on the features measured (${whole(measured)}).` : "Nothing could be checked in this period.");
  drawExpectations(period);
  drawVolume(view.period, onPeriod);
}

function drawExpectations(period) {
  const status = (outcome) => (outcome.passed ? "ok" : outcome.critical ? "alert" : "warn");
  const failedIn = ({ name }) => periods.filter((p) => p.expectations?.some((o) => o.name === name && !o.passed));
  const history = (outcome) => {
    const labels = failedIn(outcome).map(({ label }) => label);
    return (labels.length > 4 ? `${labels.length} periods, lately ` : "") + (labels.slice(-4).join(", ") || "None");
  };
  list(byId("expectations"), [
    ["Result", "tight", (o) => labelled(status(o), o.passed ? "Passed" : o.critical ? "Failed, critical" : "Failed")],
    ["Expectation, on all rows", "", (o) => o.name],
    ["Found", "", (o) => o.detail],
    ["Periods failed", "", history],
  ], [...(period.expectations ?? [])].sort((a, b) => a.passed - b.passed), 10);
}

function drawSegments() {
  if (!segments.length) return;
  grid(byId("segment-map"), segments, {
    period: view.period,
    chosen: view.segment,
    choose: (segment, period) => choose({ segment, period, feature: null }, "drift"),
    figure: "Top PSI in",
  });
}

function drawIncidents() {
  const subject = (incident) => {
    const { segment, feature } = incident;
    const period = periods.findIndex(({ label }) => label === incident.last);
    const here = period >= 0 && featuresOf.get(segment)?.some(({ name }) => name === feature);
    const name = here ? link(feature, () => choose({ segment, feature, period }, "detail")) : feature || "All features";
    return [name, segment ? el("span", { className: "quiet" }, ` in ${segment}`) : null];
  };
  const state = ({ state, closed, ending, acked }) => [
    el(closed ? "span" : "b", { title: ending }, `${capital(state)} ${closed ?? ""}`),
    acked ? el("small", {}, `Acknowledged by ${acked}`) : null,
  ];
  list(byId("incident-table"), [
    ["Severity", "tight", (incident) => labelled(incident.severity)],
    ["Feature", "name", subject],
    ["Check", "tight", ({ check }) => (check === "psi" ? "PSI" : checkName(check))],
    ["Opened", "tight", (incident) => incident.opened],
    ["State", "tight", state],
    ["As last seen", "", (incident) => incident.summary],
  ], data.incidents, 25);
}

function draw() {
  drawChoices();
  drawHeatmap();
  drawDetail();
  drawResults();
  drawData();
  drawSegments();
}

byId("feature").onchange = ({ target }) => choose({ feature: target.value }, "detail");
byId("period").onchange = ({ target }) => choose({ period: Number(target.value) });
byId("segment").onchange = ({ target }) => choose({ segment: target.value });
byId("earlier").onclick = () => choose({ period: view.period - 1 });
byId("later").onclick = () => choose({ period: view.period + 1 });
byId("search").oninput = drawHeatmap;
addEventListener("resize", () => {
  drawDetail();
  drawVolume(view.period, onPeriod);
});
draw();
drawIncidents();
document.body.dataset.ready = "true";
