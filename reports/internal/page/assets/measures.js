// Each measure over virtual time, with the variants on top of each other.

function measureSection(told, metrics, until) {
  const stories = told.map((v) => v.stories[0]);
  const pointsOf = (story, name) => (Object.hasOwn(story.measures, name) ? story.measures[name] : []);
  const shown = metrics.filter((metric) => metric.shown).map((metric) => metric.name);
  const sampled = unique([...shown, ...stories.flatMap((story) => Object.keys(story.measures))])
    .filter((name) => stories.some((story) => pointsOf(story, name).length > 0));
  const zero = sampled.filter((name) => stories.every((story) => pointsOf(story, name).every(([, value]) => value === 0)));
  const names = sampled.filter((name) => !zero.includes(name));
  const marks = [...new Map(stories.flatMap((story) => story.marks).map((mark) => [JSON.stringify(mark), mark])).values()];
  // After convergence a measure may still move, so the reader can ask for the rest.
  const end = most(stories.map((story) => story.end));
  const plots = html("div", { class: "plots" });
  const draw = (to) => plots.replaceChildren(...names.map((name) => {
    const wide = shown.slice(0, 2).includes(name), height = wide ? 190 : 140;
    const lines = told.map((v, i) => ({ variant: v, story: stories[i], points: pointsOf(stories[i], name).filter(([at]) => at <= to) }));
    return figure(name, height, (width) => drawMeasure(lines.filter((line) => line.points.length > 0), marks, to, width, height, wide), wide);
  }));
  draw(until);
  const whole = until < end && {
    sign: html("label", {}, html("input", { type: "checkbox", change: (event) => draw(event.target.checked ? end : until) }), ` show all ${clock(end)}`),
  };
  return sampled.length > 0 && [html("h3", {}, "Measures"), legend(variantLegend(told), whole), plots,
    zero.length > 0 && html("p", { class: "faint" }, `Zero throughout: ${zero.join(", ")}.`)];
}

function drawMeasure(lines, marks, until, width, height, labeled) {
  const top = 14, bottom = height - 20;
  const x = timeScale(0, until, margin.left, width - margin.right);
  const y = valueScale(lines.flatMap((line) => line.points.map(([, value]) => value)), bottom, top);
  const labels = [];
  return [yAxis(y, width), xAxis(x, bottom, bottom + 3), drawMarks(marks, x, top, bottom), lines.map(({ variant, story, points }, i) => {
    const path = points.map(([at, value], n) => (n ? `H${x(at)}V${y(value)}` : `M${x(at)},${y(value)}`)).join("") + `H${x(Math.min(until, story.end))}`;
    const last = points.at(-1)[1], settled = story.converged !== null && points.findLast(([at]) => at <= story.converged + 1e-6);
    const away = y(last) < top + 12 ? 12 : -12;
    let labelAt = y(last) + (away > 0 ? 14 : -5);
    while (labels.some((taken) => Math.abs(taken - labelAt) < 12)) labelAt += away;
    labels.push(labelAt);
    return svg("g", { class: "series" }, tip(`${variant.label}: ${number(last)} at ${clock(until)}`),
      // Earlier lines are wider, so that those which coincide all show.
      svg("path", { d: path, fill: "none", stroke: variant.color, "stroke-width": 1.5 + Math.min(3, lines.length - 1 - i) * 0.8 }),
      settled && svg("circle", { cx: x(story.converged), cy: y(settled[1]), r: 4.5, fill: variant.color, stroke: "var(--paper)" }),
      labeled && labelAt > 8 && labelAt < bottom && svg("text", { x: x(until), y: labelAt, "text-anchor": "end", style: `fill:${variant.color};font-weight:600` }, `${variant.label}: ${number(last)}`));
  })];
}
