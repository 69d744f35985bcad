// The chosen feature, period and segment. They live in the address: #feature=NAME&period=P&segment=KEY

const byId = (id) => document.getElementById(id);
const view = {};

// In print, everything is drawn whole, in light colours, for a width that fits A4 and Letter.
const onPaper = () => document.documentElement.classList.contains("paper");
const pageWidth = () => (onPaper() ? 700 : byId("drift").clientWidth);
const isNarrow = () => pageWidth() < 600;

const cohortAt = (period) => Math.max(cohorts.findLastIndex(({ label }) => label <= periods[period].label), 0);

function address(changes) {
  const { feature, period, segment, cohort } = { ...view, ...changes };
  const parts = Object.entries({ feature: series.get(segment).has(feature) && feature, period: periods[period].label, segment });
  // The cohort follows the period, unless it was chosen.
  if (changes.period == null && cohort !== cohortAt(period)) parts.push(["cohort", cohorts[cohort].label]);
  return `#${new URLSearchParams(parts.filter(([, value]) => value))}`;
}

// What the page does not hold is said, so that another result is never taken for the one asked for.
function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const lacking = [];
  const read = (key, known, otherwise) => {
    const value = asked.get(key);
    if (value && !known(value)) lacking.push(`${key} “${value}”`);
    return value && known(value) ? value : otherwise;
  };
  const position = (key, steps, otherwise) => {
    const find = (label) => steps.findIndex((step) => step.label === label);
    const label = read(key, (label) => find(label) >= 0);
    return label ? find(label) : otherwise;
  };
  view.segment = read("segment", (name) => series.has(name), "");
  view.period = position("period", periods, newest);
  view.cohort = position("cohort", cohorts, cohortAt(view.period));
  view.features = featuresOf(view.segment);
  view.feature = read("feature", (name) => series.get(view.segment).has(name), view.features[0].name);
  byId("lacking").hidden = !lacking.length;
  byId("lacking").textContent = `The address asks for ${lacking.join(" and ")}, which this page does not hold.`;
}

let drawnAddress;

function follow() {
  if (location.hash === drawnAddress) return;
  drawnAddress = location.hash;
  readAddress();
  draw();
}

// Moves the keyboard's place along with the eye's.
function goTo(id) {
  byId(id).scrollIntoView();
  byId(id).tabIndex = -1;
  byId(id).focus({ preventScroll: true });
}

function visit(hash, section) {
  location.hash = hash;
  follow();
  if (section) goTo(section);
}

const choose = (changes, section) => visit(address(changes), section);
