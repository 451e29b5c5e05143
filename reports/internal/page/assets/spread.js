// How the metrics vary: over seeds, and with a swept param.

function seedSection(variants, metrics) {
  if (variants.every((v) => v.runs.length === 1)) return null;
  const varies = (metric) => variants.some((v) => unique(v.runs.map(metric.of)).length > 1);
  const steady = metrics.filter((metric) => !varies(metric)).map((metric) => metric.name);
  return [
    html("h3", {}, "Across seeds"),
    legend(variantLegend(variants), { text: "bars count runs; the line is the median" }),
    html("div", { class: "plots distributions" }, metrics.filter(varies).map((metric) => {
      const height = variants.length * 36 + 22;
      return figure(metric.name, height, (width) => drawDistribution(metric, variants, width, height));
    })),
    steady.length > 0 && html("p", { class: "faint" }, `The same for every seed: ${steady.join(", ")}.`),
  ];
}

function drawDistribution(metric, variants, width, height) {
  const x = valueScale(variants.flatMap((v) => valuesOf(metric, v)), 36, width - 36, { time: metric.time, zero: false, spacing: 90 });
  const exact = metric.time ? clock : number, bar = 6;
  return [xAxis(x, 0, height - 20), variants.map((v, i) => {
    const values = valuesOf(metric, v), base = i * 36 + 34, missing = v.runs.length - values.length;
    const bins = new Map();
    for (const value of values) {
      const bin = Math.round(x(value) / bar);
      (bins.get(bin) ?? bins.set(bin, []).get(bin)).push(value);
    }
    const tallest = most([...bins.values()].map((bin) => bin.length));
    return [
      [...bins].map(([bin, held]) => {
        const tall = 3 + (22 * held.length) / tallest;
        return svg("rect", { x: bin * bar - bar / 2, y: base - tall, width: bar - 1, height: tall, fill: v.color },
          tip(`${v.label}: ${count(held.length, "run")}, ${unique([least(held), most(held)].map((value) => exact(value))).join(" to ")}`));
      }),
      values.length > 0 && svg("line", { x1: x(median(values)), x2: x(median(values)), y1: base - 29, y2: base + 2, stroke: "var(--ink)" }),
      missing > 0 && svg("text", { x: width, y: base - 22, "text-anchor": "end", style: "fill:var(--bad)" }, `${metric.time ? "never" : "no value"}: ${count(missing, "run")}`),
    ];
  })];
}

function growthSection(variants, metrics) {
  const valueOf = (v, param) => v.set?.[param] ?? "(as written)";
  const params = unique(variants.flatMap((v) => Object.keys(v.set ?? {})));
  return params.map((param) => {
    const steps = unique(variants.map((v) => valueOf(v, param)));
    if (steps.length < 2) return null;
    if (steps.every((step) => Number.isFinite(+step))) steps.sort((a, b) => a - b);
    const lines = new Map();
    for (const v of variants) {
      const label = [v.name, ...params.filter((other) => other !== param).map((other) => `${other}=${valueOf(v, other)}`)].join(" ");
      if (!lines.has(label)) lines.set(label, { label, color: variantColor(lines.size), at: [] });
      lines.get(label).at[steps.indexOf(valueOf(v, param))] = v;
    }
    return [
      html("h3", {}, `As ${param} grows`),
      legend(variantLegend([...lines.values()]), { text: "medians over seeds" }),
      html("div", { class: "plots growth" }, metrics.filter((metric) => variants.some((v) => valuesOf(metric, v).some(Boolean))).map((metric) =>
        figure(metric.name, 160, (width) => drawGrowth(metric, steps, [...lines.values()], width, 160)))),
    ];
  });
}

// Numbers stand in proportion, so that a straight line means linear growth.
function drawGrowth(metric, steps, lines, width, height) {
  const places = steps.every((step) => Number.isFinite(+step)) && +steps[0] < +steps.at(-1) ? steps.map(Number) : steps.map((_, i) => i);
  const along = scale(places[0], places.at(-1), margin.left + 10, width - margin.right - 10, Infinity);
  const x = Object.assign((i) => along(places[i]), { words: (i) => steps[i], ticks: [] });
  steps.forEach((_, i) => (i === 0 || x(i) - x(x.ticks.at(-1)) > 24) && x.ticks.push(i));
  const medians = lines.map((line) => line.at.flatMap((v, i) => (valuesOf(metric, v).length > 0 ? [[i, median(valuesOf(metric, v))]] : [])));
  const y = valueScale(medians.flat().map(([, value]) => value), height - 20, 8, { time: metric.time });
  return [yAxis(y, width), xAxis(x, height - 20, height - 17), lines.map((line, n) => [
    svg("polyline", { points: medians[n].map(([i, value]) => `${x(i)},${y(value)}`).join(" "), fill: "none", stroke: line.color, "stroke-width": 2 }),
    medians[n].map(([i, value]) => svg("circle", { cx: x(i), cy: y(value), r: 3.5, fill: line.color }, tip(`${line.label} at ${steps[i]}: ${metric.words(value)}`))),
  ])];
}
