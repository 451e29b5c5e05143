// clock words seconds as Go does a duration, to the given number of decimals.
function clock(seconds, decimals = 3) {
  if (seconds > 0 && seconds < 1) return +(seconds * 1000).toFixed(Math.max(1, decimals - 3)) + "ms";
  const rounded = +seconds.toFixed(decimals);
  const parts = [[Math.floor(rounded / 3600), "h"], [Math.floor(rounded / 60) % 60, "m"], [+(rounded % 60).toFixed(decimals), "s"]];
  return parts.filter(([n]) => n).map((part) => part.join("")).join("") || "0s";
}

const roughly = (seconds) => clock(seconds, seconds < 60 ? 1 : 0);
const number = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: Math.abs(value) < 1 ? 3 : undefined, maximumFractionDigits: 2 });
const short = (value) => (Math.abs(value) < 1e4 ? number(value) : value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 }).replace("B", "G"));
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const byName = new Intl.Collator("en", { numeric: true }).compare;
const unique = (values) => [...new Set(values)];

function percent(part, whole) {
  const share = (100 * part) / whole;
  return share < 1 ? "under 1%" : share > 99 && part < whole ? "over 99%" : Math.round(share) + "%";
}

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// metricsOf lists what a scenario's results hold, the most telling first.
function metricsOf(scenario) {
  const runs = scenario.variants.flatMap((v) => v.runs);
  const shown = unique(runs.flatMap((run) => run.show ?? []));
  const main = unique([...shown, "reconciles", "errors", "writes"]);
  const present = unique(runs.flatMap((run) => Object.keys(run.metrics ?? {})));
  const judged = runs.some((run) => run.convergenceSeconds !== null || run.checks?.some((c) => c.name === "converged"));
  const times = (judged ? ["convergence", "recovery"] : []).map((name) => (
    { name, main: true, time: true, words: roughly, of: (run) => run[name + "Seconds"] }));
  return times.concat(unique([...main, ...present]).filter((name) => present.includes(name)).map((name) => (
    { name, main: main.includes(name), shown: shown.includes(name), words: number, of: (run) => run.metrics?.[name] ?? null })));
}

const valuesOf = (metric, variant) => variant.runs.map(metric.of).filter((value) => value !== null);
