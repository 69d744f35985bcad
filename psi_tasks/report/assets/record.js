// The sections on the data's checks, the incidents, and what people said and did.

function drawChecks() {
  const period = periods[view.period];
  // A check of the whole period bears on every segment.
  const failedIn = ({ failed = [] }) =>
    failed
      .filter(([segment, feature]) => segment === view.segment || !(segment || feature))
      .map(([, feature, check, severity, detail]) => ({ feature, check, severity, detail }));
  const measured = view.features.filter(({ cells }) => cells[view.period]?.psi != null).length;
  byId("data-title").textContent = `Data checks in ${period.label}${place()}`;
  list(byId("checks"), [
    ["Failed check", "name", (failed) => labelled(failed.severity, failed.check)],
    ["Feature", "name", ({ feature }) => (feature ? link(feature, { feature }) : "All")],
    ["Found", "wide", (failed) => failed.detail],
  ], failedIn(period), 10,
  measured ? `No check failed on the features measured (${whole(measured)}).` : "Nothing could be checked in this period.");

  const history = new Map();
  periods.forEach((each, i) => {
    for (const { check, severity } of failedIn(each)) {
      if (!history.has(check)) history.set(check, { name: check, cells: [] });
      const { cells } = history.get(check);
      if (CONCERN[severity] > (CONCERN[cells[i]?.status] ?? 0)) cells[i] = { status: severity };
    }
  });
  byId("check-map").parentNode.hidden = !history.size;
  if (history.size) grid(byId("check-map"), [...history.values()], { open: (_, period) => ({ period }), section: "data" });
  drawExpectations(period);
  drawVolume();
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
    ["Expectation, on all rows", "plain", (o) => o.name],
    ["Found", "", (o) => o.detail || null],
    ["Periods failed", "", history],
  ], [...(period.expectations ?? [])].sort((a, b) => a.passed - b.passed), 10);
}

// An incident leads to where it began, or as near to that as the page's periods reach.
function incidentLink({ segment, feature, opened, ofCohorts }) {
  const begun = (ofCohorts ? cohorts : periods).findIndex(({ label }) => label >= opened);
  const held = series.has(segment) && (!feature || series.get(segment).has(feature));
  const text = [feature, segment].filter(Boolean).join(" in ") || (ofCohorts ? "The model" : "All features");
  if (!held || begun < 0) return text;
  if (ofCohorts) return link(text, { segment, cohort: begun }, "outcomes");
  return link(text, { segment, feature, period: begun }, feature ? "detail" : "data");
}

function drawIncidents() {
  const state = ({ open, state, ending }) => el(open ? "b" : "span", { title: ending }, state);
  list(byId("incident-table"), [
    ["Subject", "name", incidentLink],
    ["Check", "plain", (incident) => labelled(incident.severity, incident.check)],
    ["Opened", "tight", (incident) => incident.opened],
    ["State", "plain", state],
    ["As last seen", "wide", ({ summary, handling }) => [summary, ...handling.map((text) => small(text))]],
  ], data.incidents, 20);
}

function drawRecord() {
  const about = ({ period: label }) => {
    const period = periods.findIndex((each) => each.label === label);
    return period < 0 ? label : link(label, { period });
  };
  list(byId("record-table"), [
    ["What", "name", (entry) => entry.heading],
    ["Period", "tight", about],
    ["Text", "wide text", (entry) => entry.text],
  ], data.record, 12, "There is no note, acknowledgement, silence, restatement or withdrawal.");
}
