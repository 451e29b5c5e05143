function main() {
  const runsOf = (scenario) => scenario.variants.flatMap((v) => v.runs);
  const runs = report.scenarios.flatMap(runsOf), alone = report.scenarios.length === 1;
  const builds = unique(runs.map((run) => [run.build && run.build + " build", run.backend].filter(Boolean).join(" on "))).join(" and ");
  if (alone) document.title = report.scenarios[0].name + " · ctrlsim";
  fill(document.querySelector("main"), {}, [
    html("h1", {}, "ctrlsim: ", headline(runs)),
    (report.headline?.lines ?? []).map((text) => html("p", {}, text)),
    (report.caveats ?? []).map((text) => html("p", { class: "bad" }, text)),
    report.scenarios.map((scenario) => {
      const open = alone || runsOf(scenario).some((run) => !run.passed);
      return folded({ class: "scenario", open: open && "" },
        [html("h2", {}, scenario.name), !alone && [verdict(runsOf(scenario)), " "], html("span", { class: "faint" }, scenario.description)],
        () => scenarioSections(scenario));
    }),
    html("p", { class: "faint" }, "All times are virtual.", builds && ` Made by the ${builds}.`),
  ]);
}

function headline(runs) {
  if (report.headline) return html("span", { class: report.headline.passed ? "good" : "bad" }, report.headline.text);
  if (runs.length === 0) return "no runs";
  return [verdict(runs), report.caveats && !runs.some((run) => run.partial) && html("span", { class: "bad" }, " (incomplete)")];
}

function scenarioSections(scenario) {
  const variants = scenario.variants.map((v, i) => ({ ...v, color: variantColor(i) })), metrics = metricsOf(scenario);
  const told = variants.filter((v) => v.stories.length > 0), untold = variants.filter((v) => v.stories.length === 0);
  const until = told.length > 0 && horizon(told.map((v) => v.stories[0]));
  const titled = (title, cards) => cards.length > 0 && [html("h3", {}, title), cards];
  return [
    variantTable(variants, metrics),
    checkCards(variants, (check) => check.passed === Boolean(check.mustFail)),
    growthSection(variants, metrics),
    told.length > 0 && [timeSection(told, until), measureSection(told, metrics, until)],
    untold.length > 0 && html("p", { class: "faint" }, `No trace was kept of ${untold.map((v) => v.label).join(", ")}, so nothing is drawn over time.`),
    seedSection(variants, metrics),
    titled("Checks that fail by design", checkCards(variants, (check) => !check.passed && check.mustFail)),
    titled("Findings", findingCards(variants)),
    told.length > 0 && timelineSection(told),
  ];
}
