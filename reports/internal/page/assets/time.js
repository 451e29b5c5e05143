// Where the time went: one strip for each variant, over the same axis as the measures.

function timeSection(told, until) {
  const stories = told.map((v) => v.stories[0]);
  const states = report.states.map((_, state) => state).filter((state) => stories.some((story) => story.time.spent[state] > 0));
  return [
    html("h3", {}, "Where the time went"),
    legend(stateLegend(states), markLegend(stories)),
    told.map((v, i) => html("div", { class: "strip" },
      html("p", {}, html("b", {}, v.label), v.runs.length > 1 && ` (seed ${stories[i].seed})`, " ", timeSentence(stories[i].time)),
      sized((width) => drawStrip(stories[i], until, width, i === told.length - 1)))),
  ];
}

function timeSentence(time) {
  const total = sum(time.spent), { state, count: n, median } = time.waits;
  if (total === 0) return "was converged throughout.";
  const share = (s) => `${percent(time.spent[s], total)} ${report.states[s].text}`;
  const others = time.spent.map((_, s) => s).filter((s) => s !== state && time.spent[s] >= total / 20);
  return [
    time.judged ? "was not converged for " : "ran for ", html("b", {}, roughly(total)), `: ${share(state)}`,
    n > 1 && [", in ", html("b", {}, `${number(n)} stretches`), ` of typically ${roughly(median)}`],
    others.sort((a, b) => time.spent[b] - time.spent[a]).map((s) => "; " + share(s)), "."];
}

function drawStrip(story, until, width, withAxis) {
  const x = timeScale(0, until, margin.left, width - margin.right), top = 9, bottom = 29;
  // Busier states go on top, and stay visible however short they are.
  const spans = story.time.strip.filter(([from]) => from <= until).sort((a, b) => b[2] - a[2]);
  return svg("svg", { width, height: bottom + (withAxis ? 20 : 1), role: "img", "aria-label": "where the time went" },
    svg("rect", { x: x(0), y: top, width: x(until) - x(0), height: bottom - top, fill: "var(--panel)" }),
    withAxis && xAxis(x, bottom, bottom + 3),
    spans.map(([from, to, state]) => svg("rect",
      { x: x(from), y: top, width: Math.max(spans.length > width / 4 ? 0 : 1.5, x(Math.min(to, until)) - x(from)), height: bottom - top, fill: stateColor(state) },
      tip(`${clock(from)}: ${clock(to - from)} ${report.states[state].text}`))),
    drawMarks(story.marks, x, top, bottom),
    story.converged !== null && svg("circle", { cx: x(story.converged), cy: (top + bottom) / 2, r: 4.5, fill: "var(--ink)", stroke: "var(--paper)" },
      tip("converged at " + clock(story.converged))));
}

function controllerTable(time) {
  const states = report.states.map((_, state) => state).filter((state) => time.controllers.some((c) => c.spent[state] > 0));
  return states.length > 0 && [
    table(["controller", "objects", ...states.map((state) => [swatch(stateColor(state)), report.states[state].text])],
      time.controllers.map((c) => [c.name, number(c.objects), ...states.map((state) => roughly(c.spent[state]))])),
    html("p", { class: "faint" }, `Each object's time${time.judged ? " while the run had not converged" : ""}, added up.`),
  ];
}
