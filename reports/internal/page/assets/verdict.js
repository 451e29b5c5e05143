// What passed and what did not: the table of variants, failed checks and findings.

function verdict(runs) {
  const failed = runs.filter((run) => !run.passed).length;
  const partial = runs.some((run) => run.partial);
  if (failed === 0 && partial) return html("span", {}, "partial");
  if (failed === 0) return html("span", { class: "good" }, runs.length > 1 ? `${count(runs.length, "run")} passed` : "passed");
  return html("span", { class: "bad" }, runs.length > 1 ? `${number(failed)} of ${count(runs.length, "run")} failed` : "failed", partial && " (partial)");
}

function variantTable(variants, metrics) {
  const main = metrics.filter((metric) => metric.main);
  const meant = (v) => unique(v.runs.flatMap((run) => (run.checks ?? []).filter((c) => c.mustFail && !c.passed).map((c) => c.name)));
  return table(["variant", "verdict", ...main.map((metric) => metric.name)], variants.map((v) => [
    [swatch(v.color), html("b", {}, v.label)],
    meant(v).length > 0 && v.runs.every((run) => run.passed && !run.partial)
      ? html("span", { class: "good", title: `It fails ${meant(v).join(", ")}, as it must.` }, "caught") : verdict(v.runs),
    ...main.map((metric) => summary(metric, v)),
  ]));
}

// summary gives the median over seeds, with the range if they differ.
function summary(metric, variant) {
  const values = valuesOf(metric, variant), missing = variant.runs.length - values.length;
  if (values.length === 0) return metric.time ? "never" : "none";
  const [low, high] = [metric.words(least(values)), metric.words(most(values))];
  return [metric.words(median(values)),
    low !== high && html("span", { class: "faint" }, ` (${low} to ${high})`),
    missing > 0 && metric.time && html("span", { class: "bad" }, ` never in ${number(missing)}`)];
}

// oncePerVariant tells of each check or finding once for a variant, from the first seed that has it.
function oncePerVariant(variants, pick, tell) {
  return variants.flatMap((v) => {
    const first = new Map();
    for (const run of v.runs) {
      for (const [key, item] of pick(run)) {
        if (!first.has(key)) first.set(key, { item, run, seeds: new Set() });
        first.get(key).seeds.add(run.seed);
      }
    }
    return [...first.values()].map(({ item, run, seeds }) =>
      tell(item, run, html("span", { class: "faint" }, ` ${v.label}, seed ${run.seed}${seeds.size > 1 ? ` and ${seeds.size - 1} more` : ""}`),
        v.stories.find((story) => story.seed === run.seed)));
  });
}

function checkCards(variants, wanted) {
  return oncePerVariant(variants, (run) => (run.checks ?? []).filter(wanted).map((check) => [check.name, check]), (check, run, where, story) =>
    html("div", { class: "card" },
      html("b", { class: !check.passed && check.mustFail ? "faint" : "bad" },
        check.name, check.passed ? " passed, but this variant must fail it" : " failed",
        check.atSeconds !== undefined && " at " + clock(check.atSeconds)), where,
      check.expected && html("pre", {}, "expected: " + check.expected),
      check.message && html("pre", {}, check.message),
      check.parts && html("pre", {}, check.parts.join("\n")),
      (check.suspects ?? []).map((suspect) => html("div", { class: "suspect" },
        html("pre", {}, html("b", {}, suspect.object), " ", suspect.reason),
        (suspect.fields ?? []).map((text) => html("pre", {}, "field: " + text)),
        (suspect.writes ?? []).map((text) => html("pre", {}, "write: " + text)),
        storyFolds(story, suspect.object))),
      !check.passed && storyFolds(story, run.findings?.find((finding) => finding.kind === check.name)?.object),
      check.events && html("pre", { class: "faint" }, check.events.join("\n")),
      html("pre", {}, replay(run))));
}

function replay(run) {
  const quote = (word) => (/^[\w=.,:/@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const sets = Object.entries(run.set ?? {}).flatMap(([param, value]) => ["--set", `${param}=${value}`]);
  return "replay with: " + ["--variant", run.variant, "--seed", String(run.seed), ...sets].map(quote).join(" ");
}

function findingCards(variants) {
  return oncePerVariant(variants, (run) => (run.findings ?? []).map((f) => [[f.kind, f.controller, f.object].join(), f]), (finding, _, where, story) =>
    html("div", { class: "card" }, html("b", {}, `${finding.kind} at ${clock(finding.atSeconds)}`), where,
      html("p", {}, finding.message),
      finding.evidence && html("pre", { class: "faint" }, finding.evidence.join("\n")),
      storyFolds(story, finding.object)));
}
