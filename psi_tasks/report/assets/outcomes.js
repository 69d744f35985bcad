// The section on outcomes: Gini and the bad rate by cohort, one cohort's bands and segments, and vintages.

const resultOf = (cohort) => cohort.results.find(({ segment }) => segment === view.segment);
const rate = (part, rows) => (rows && part != null ? part / rows : null);
const gini = (result) => result?.ginis[0];

function drawOutcomes() {
  if (!cohorts.length && !data.vintages.length) return;
  byId("matured").hidden = !cohorts.length;
  if (cohorts.length) drawCohort(cohorts[view.cohort]);
  byId("vintages").parentNode.hidden = !data.vintages.length;
  if (data.vintages.length) drawVintages();
}

function drawCohort(cohort) {
  const result = resultOf(cohort);
  const named = (each, i) => [i, withSymbol(each.label, resultOf(each))];
  fill("cohort", cohorts.map(named).reverse(), view.cohort);
  byId("outcomes-title").textContent = `Outcomes of the cohort of ${cohort.label}${place()}`;
  byId("outcomes-why").replaceChildren(
    ...(result
      ? [el("b", {}, labelled(result.status)), ` · ${result.figures}`, el("br", {}), result.reasons, small(result.replaced)]
      : ["This cohort has no result in this segment."]));
  drawGini();
  drawBadRate();
  byId("bands").parentNode.hidden = !result?.bands.length;
  if (result) drawBands(result.bands);
  const parts = descending(cohort.results.filter(({ segment }) => segment), (part) => [CONCERN[part.status], part.rows]);
  const share = (part, rows) => (rate(part, rows) == null ? "–" : percent(part / rows));
  list(byId("outcome-segments"), [
    ["Segment", "name", ({ segment }) => (series.has(segment) ? link(segment, { segment }, "outcomes") : segment)],
    ["Status", "tight plain", (part) => labelled(part.status)],
    ["Rows", "number", (part) => share(part.rows, cohort.results[0].rows)],
    ["Gini", "number", (part) => fixed(gini(part))],
    ["Bad", "number", (part) => share(part.bads, part.labelled)],
    ["Expected", "number", (part) => share(part.expected, part.labelled)],
    ["Why", "wide", (part) => part.reasons],
  ], parts, 10);
}

// A figure of each cohort with its status, and the lines that it is read against.
function drawByCohort(id, name, read, beside, yaxis, own = {}) {
  const x = [...cohorts.keys()];
  const results = cohorts.map(resultOf);
  const y = (read) => results.map((result) => (result ? read(result) : null));
  const hovertext = results.map((r, i) => (r ? `${cohorts[i].label}: ${statusName(r.status)}<br>${r.figures.replaceAll(". ", ".<br>")}` : ""));
  const lines = beside.map(([name, read, dash]) => ({
    x, y: y(read), name, mode: x.length > 1 ? "lines" : "markers", line: { color: colour("quiet"), width: 1.5, dash },
  }));
  const marker = markers(results.map((result) => result?.status));
  plot(id, [
    ...lines,
    { x, y: y(read), name, mode: "lines+markers", line: { color: colour("chosen"), width: 2 }, marker, hovertext, legendrank: 1, ...own },
  ], { ...timeline(cohorts, view.cohort), height: isNarrow() ? 290 : 240, yaxis: axis(yaxis) }, (cohort) => choose({ cohort }));
}

function drawGini() {
  const reach = (end) => cohorts.map(resultOf).map((r) => (r?.ginis[end] == null ? 0 : Math.abs(r.ginis[end] - gini(r))));
  const error_y = { type: "data", symmetric: false, arrayminus: reach(1), array: reach(2), color: colour("pale"), thickness: 1.5, width: 0 };
  const beside = [["Baseline", (r) => r.ginis[3], "dash"], ["Expected of these rows", (r) => r.ginis[4], "dot"]];
  drawByCohort("gini", "Gini", gini, beside, { rangemode: "tozero" }, { error_y });
}

function drawBadRate() {
  const beside = [["Expected", (r) => rate(r.expected, r.labelled), "dash"]];
  drawByCohort("bad-rate", "Went bad", (r) => rate(r.bads, r.labelled), beside, { rangemode: "tozero", tickformat: ".2~%" });
}

function drawBands(packed) {
  const bands = packed.map(([label, rows, bads, expected, p]) => ({ label, rows, bads, expected, p }));
  const highest = Math.max(...bands.flatMap((b) => [rate(b.bads, b.rows), rate(b.expected, b.rows)]));
  const bads = (kind, count, rows) => bar(kind, count / rows / highest, `${percent(count / rows)} (${whole(count)})`);
  byId("bands-title").replaceChildren("Calibration by band, safest first", barKey("Expected", "Went bad"));
  byId("bands").replaceChildren(table([
    ["Score", "label", (b) => b.label],
    ["Bad rate", "shares", (b) => (b.rows ? [bads("before", b.expected, b.rows), bads("after", b.bads, b.rows)] : "–")],
    ["Labelled rows", "number", (b) => whole(b.rows)],
    !isNarrow() && ["Jeffreys p", "number", (b) => (b.p != null && b.p < 0.0005 ? "<0.001" : fixed(b.p))],
  ], bands, "list bars"));
}

// One trace holds many curves, with a gap after each.
function drawVintages() {
  const chosen = cohorts[view.cohort]?.label ?? "";
  const newestMatured = cohorts.at(-1)?.label ?? "";
  const kind = ({ label }) => (label === chosen ? "chosen" : label > newestMatured ? "young" : "matured");
  const curves = (which, name, color, width) => {
    const points = data.vintages.filter((v) => kind(v) === which).flatMap(({ label, rates }) =>
      [...rates.map((y, x) => ({ x, y, text: `${label}: ${percent(y)} after ${x}` })), {}]);
    const [x, y, hovertext] = ["x", "y", "text"].map((key) => points.map((point) => point[key] ?? null));
    return { x, y, hovertext, name, mode: "lines", line: { color: colour(color), width } };
  };
  plot("vintages", [curves("matured", "Matured", "pale", 1), curves("young", "Still young", "warn", 1.2), curves("chosen", chosen, "chosen", 3)], {
    height: 320,
    hovermode: "closest",
    xaxis: axis({ title: axisTitle("Periods on book"), tickformat: "d", showgrid: false }),
    yaxis: axis({ rangemode: "tozero", tickformat: ".2~%" }),
  });
}
