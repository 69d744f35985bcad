// The Plotly charts. Axes are positions, with labels given apart, so no name is read as a date.

// Colours are the style sheet's, so they follow dark mode.
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const POINTS = {
  alert: { symbol: "triangle-up", color: "alert", size: 12 },
  warn: { symbol: "diamond", color: "warn", size: 10 },
  inconclusive: { symbol: "circle", color: "page", size: 8 },
  ok: { symbol: "circle", color: "chosen", size: 5 },
};

// Plotly reads tags and entities in any text that it is given.
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const axis = (settings) => ({ fixedrange: true, automargin: true, gridcolor: colour("rule"), zerolinecolor: colour("pale"), ...settings });
const axisTitle = (text) => ({ text, standoff: 6, font: { size: 12, color: colour("quiet") } });

// A marker's shape and colour for each status. They shrink where there are many.
function markers(statuses) {
  const looks = statuses.map((status) => POINTS[status] ?? POINTS.ok);
  const shrink = Math.max(0.5, Math.min(1, pageWidth() / statuses.length / 14));
  return {
    symbol: looks.map((look) => look.symbol),
    color: looks.map((look) => colour(look.color)),
    size: looks.map((look) => look.size * shrink),
    opacity: 1,
    line: { color: colour("ink"), width: 0.8 * shrink },
  };
}

function plot(id, traces, layout, onPoint) {
  const target = byId(id);
  const common = {
    width: pageWidth(),
    font: { family: getComputedStyle(target).fontFamily, size: 12, color: colour("ink") },
    margin: { l: 44, r: 36, t: 30, b: 28 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    showlegend: true,
    hoverlabel: { bgcolor: colour("page"), bordercolor: colour("pale"), font: { color: colour("ink") } },
    paper_bgcolor: colour("page"),
    plot_bgcolor: colour("page"),
    dragmode: false,
  };
  const hovering = traces.map((trace) => ({ hoverinfo: trace.hovertext ? "text" : "skip", ...trace }));
  Plotly.react(target, hovering, { ...common, ...layout }, { displayModeBar: false, typesetMath: false });
  target.removeAllListeners("plotly_click");
  if (onPoint) target.on("plotly_click", (event) => onPoint(event.points[0].x));
}

const upright = (x0, x1, look) => ({ x0, x1, yref: "paper", y0: 0, y1: 1, layer: "below", ...look });

// What the charts over time share: the axis, the chosen place on it, and the changes of baseline.
function timeline(steps, chosen) {
  const every = Math.ceil(steps.length / Math.min(12, Math.floor(pageWidth() / 100)));
  const ticks = [...steps.keys()].filter((i) => (steps.length - 1 - i) % every === 0);
  const changes = [...changesOfBaseline(steps)];
  return {
    hovermode: "x",
    xaxis: axis({
      tickvals: ticks,
      ticktext: ticks.map((i) => steps[i].label),
      tickangle: 0,
      range: [-0.6, steps.length - 0.4],
      ticks: "outside",
      tickcolor: colour("pale"),
      showgrid: false,
      zeroline: false,
    }),
    shapes: [
      upright(chosen - 0.5, chosen + 0.5, { type: "rect", fillcolor: colour("chosen"), opacity: 0.12, line: { width: 0 } }),
      ...changes.map((i) => upright(i - 0.5, i - 0.5, { type: "line", line: { color: colour("chosen"), width: 1.5 } })),
    ],
    annotations: changes.map((i) => ({
      x: i - 0.5, y: 1, yref: "paper", xanchor: i > steps.length / 2 ? "right" : "left", yanchor: "top", showarrow: false,
      text: `baseline ${literal(steps[i].baseline)}`, font: { color: colour("chosen") },
    })),
  };
}

function drawTrend(row) {
  const { cells } = row;
  const x = [...periods.keys()];
  const last = cells.findLast(Boolean);
  const top = cells.reduce((most, c) => Math.max(most, c?.psi ?? 0, c?.step ?? 0, c?.vsBaseline ?? 0, c?.alert ?? 0), 0);
  // On a straight scale, one huge PSI would flatten the thresholds against the axis.
  const rooted = top > 3 * last.alert;
  const scale = (value) => (value == null ? null : rooted ? Math.sqrt(value) : value);
  const y = (key) => cells.map((cell) => scale(cell?.[key]));
  const hovertext = cells.map((cell, i) =>
    cell ? `${periods[i].label}: ${statusName(cell.status)}<br>${psiText(cell)}<br>Against the previous period ${fixed(cell.step)}` : "");

  const layout = { ...timeline(periods, view.period), height: isNarrow() ? 340 : 290 };
  const known = x.filter((i) => cells[i]);
  const limits = [["warn", "dash"], ["alert", "longdash"]].map(([key, dash]) => ({
    x: known.flatMap((i) => [i - 0.5, i + 0.5]),
    y: known.flatMap((i) => Array(2).fill(scale(cells[i][key]))),
    name: `${statusName(key)} at ${rounded(last[key])}${last.learned ? " (learned)" : ""}`, mode: "lines", line: { color: colour(key), dash, width: 1.2 },
  }));
  for (const i of x.filter((i) => statusAt(row, i) && cells[i]?.psi == null)) {
    layout.annotations.push({ x: i, y: 0, yanchor: "bottom", text: symbol(statusAt(row, i)), font: { color: colour("blind") }, showarrow: false });
  }
  const ticks = [0];
  for (const tick of [0.01, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16]) {
    if (scale(tick) - scale(ticks.at(-1)) > scale(top) / 9) ticks.push(tick);
  }
  layout.yaxis = axis({
    range: [0, scale(top) * 1.12],
    title: axisTitle(rooted ? "PSI (square-root scale)" : "PSI"),
    ...(rooted && { tickvals: ticks.map(scale), ticktext: ticks.map(String) }),
  });
  const marker = markers(cells.map((cell) => cell?.status));
  const moving = cells.findLast((cell) => cell?.moving)?.moving;
  const beside = { x, y: y("vsBaseline"), name: "Against the baseline", mode: "lines", line: { color: colour("blind"), width: 1.5, dash: "dashdot" }, legendrank: 2 };
  plot("trend", [
    ...limits,
    ...(moving ? [beside] : []),
    { x, y: y("step"), name: "Against the previous period", mode: "lines+markers", marker: { size: 3 }, opacity: x.length > 60 ? 0.35 : 1, line: { color: colour("quiet"), dash: "dot", width: 1.2 }, legendrank: 3 },
    { x, y: y("psi"), name: `Against ${moving ?? "the baseline"}`, mode: "lines+markers", line: { color: colour("chosen"), width: 2 }, marker, hovertext, cliponaxis: false, legendrank: 1 },
  ], layout, (period) => choose({ period }));
}

function drawVolume() {
  const x = [...periods.keys()];
  const hovertext = periods.map((p) => `${p.label}: ${p.rows == null ? statusName(p.status) : `${whole(p.rows)} rows`}`);
  const status = periods.map((p) => (p.rows ? p.failed.find(([segment, feature]) => !segment && !feature)?.[3] : p.status));
  const layout = { ...timeline(periods, view.period), height: 190, yaxis: axis({ rangemode: "tozero", tickformat: ",~f" }) };
  plot("volume", [
    {
      type: "bar", x, y: periods.map((p) => p.rows ?? 0), name: "Rows", hovertext,
      marker: { color: status.map((s) => colour(POINTS[s]?.color ?? "pale")), line: { width: 0 } },
      text: status.map((s) => (s ? symbol(s) : "")), textposition: "outside", constraintext: "none", cliponaxis: false,
    },
    { x, y: periods.map((p) => p.usual ?? null), name: "Usual", mode: "lines", line: { color: colour("ink"), dash: "dot", width: 1.5, shape: "hvh" } },
  ], layout, (period) => choose({ period }));
}
