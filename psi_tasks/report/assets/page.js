// The bar of choices, and what makes the page draw itself.

function drawChoices() {
  const named = ({ name, cells }) => [name, withSymbol(name, cells[view.period])];
  fill("feature", view.features.map(named), view.feature);
  fill("period", periods.map((period, i) => [i, withSymbol(period.label, period)]).reverse(), view.period);
  fill("segment", [["", "Whole population"], ...segments.map(named)], view.segment);
  byId("earlier").ariaDisabled = view.period === 0;
  byId("later").ariaDisabled = view.period === periods.length - 1;
}

let drawnWidth;

function draw() {
  drawnWidth = pageWidth();
  drawChoices();
  drawHeatmap();
  drawDetail();
  drawResults();
  drawSegments();
  drawOutcomes();
  drawChecks();
  drawIncidents();
  drawRecord();
}

function drawFor(paper) {
  document.documentElement.classList.toggle("paper", paper);
  draw();
}

const step = (by) => periods[view.period + by] && choose({ period: view.period + by });
byId("feature").onchange = ({ target }) => {
  choose({ feature: target.value });
  byId("detail").scrollIntoView();
};
byId("period").onchange = ({ target }) => choose({ period: Number(target.value) });
byId("segment").onchange = ({ target }) => choose({ segment: target.value });
byId("cohort").onchange = ({ target }) => choose({ cohort: Number(target.value) });
byId("earlier").onclick = () => step(-1);
byId("later").onclick = () => step(1);
byId("search").oninput = drawHeatmap;
addEventListener("click", (event) => {
  const control = event.target.closest("[data-to]");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(control.hash ?? location.hash, control.dataset.to);
});
addEventListener("hashchange", follow);
addEventListener("resize", () => pageWidth() !== drawnWidth && draw());
addEventListener("beforeprint", () => drawFor(true));
addEventListener("afterprint", () => drawFor(false));
matchMedia("(prefers-color-scheme: dark)").onchange = draw;

follow();
if (!byId("lacking").hidden) goTo("lacking");
else if (location.hash) goTo(/[#&]cohort=/.test(location.hash) ? "outcomes" : "detail");
document.body.dataset.ready = "true";
