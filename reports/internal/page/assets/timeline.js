// The timeline's controls: which run, zoom, and what a click shows.

function timelineSection(told) {
  const choices = told.flatMap((v) => v.stories.map((story) => ({ story, text: `${v.label}, seed ${story.seed}`, run: v.runs.find((run) => run.seed === story.seed) })));
  const body = html("div"), show = (i) => body.replaceChildren(timeline(choices[i].story));
  // It opens on the run that most needs explaining: a failed one, or else the slowest.
  const need = choices.map(({ run, story }) => (run.passed ? sum(story.time.spent) : Infinity)), start = need.indexOf(most(need));
  show(start);
  return [
    html("h3", {}, "Timeline"),
    html("select", { "aria-label": "run", change: (event) => show(event.target.selectedIndex) },
      choices.map((choice, i) => html("option", { selected: i === start && "" }, choice.text, !choice.run.passed && " (failed)"))),
    body,
  ];
}

function timeline(story) {
  const end = story.end || 1, shortest = 1e-3;
  story.lanes.sort((a, b) => byName(a.controller, b.controller) || byName(a.actor, b.actor) || byName(a.object, b.object));
  const view = { story, rows: rowsOf(story, ""), from: 0, to: horizon([story]), scrolled: 0 };
  const canvas = html("canvas", { role: "img", "aria-label": "reconciles by controller and object" });
  const tall = html("div", {}, canvas), range = html("span", { class: "faint range" }), detail = html("div", { class: "detail" });
  const frame = html("div", { class: "lanes", scroll: () => paint({ scrolled: frame.scrollTop }) }, tall);

  function paint(changes) {
    Object.assign(view, changes);
    tall.style.height = axisHeight + view.rows.length * rowHeight + "px";
    range.textContent = `${clock(view.from)} to ${clock(view.to)}`;
    if (frame.clientWidth > 0) paintLanes(canvas, view, frame.clientWidth);
  }
  function look(from, to) {
    const length = Math.min(end, Math.max(shortest, to - from)), start = Math.max(0, Math.min(from, end - length));
    paint({ from: start, to: start + length });
  }
  const middle = () => (view.chosen?.from >= view.from && view.chosen.from <= view.to ? view.chosen.from : (view.from + view.to) / 2);
  const zoom = (factor, at = middle()) => look(at - (at - view.from) * factor, at + (view.to - at) * factor);
  const pan = (part) => look(view.from + part * (view.to - view.from), view.to + part * (view.to - view.from));
  const timeAt = (px) => view.from + ((px - view.x.left) / (view.x.right - view.x.left)) * (view.to - view.from);
  function choose(lane, reconcile) {
    detail.replaceChildren(reconcileCard(story, lane, reconcile, choose, look));
    paint({ chosen: reconcile });
  }

  let pressedAt = null;
  fill(canvas, {
    pointerdown: (event) => {
      pressedAt = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    },
    pointermove: (event) => pressedAt !== null && Math.abs(event.offsetX - pressedAt) > 4 && paint({ drag: [timeAt(pressedAt), timeAt(event.offsetX)] }),
    pointercancel: () => paint({ drag: (pressedAt = null) }),
    pointerup: (event) => {
      const drag = view.drag, hit = reconcileAt(view, event.offsetX, event.offsetY);
      view.drag = pressedAt = null;
      if (drag) look(least(drag), most(drag));
      else if (hit) choose(hit.lane, hit.reconcile);
    },
    wheel: (event) => {
      if (event.ctrlKey || event.metaKey) zoom(Math.exp(event.deltaY / 200), timeAt(event.offsetX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / 600);
      else return;
      event.preventDefault();
    },
  }, []);
  new ResizeObserver(() => requestAnimationFrame(() => paint())).observe(frame);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => paint());

  const button = (name, text, click) => html("button", { "aria-label": name, click: () => click() }, text);
  const states = unique(story.lanes.flatMap((lane) => unique((lane.spans ?? []).map((span) => span[2])))).sort();
  const bar = (color, text) => ({ sign: html("b", { style: `color:var(--${color})` }, "| "), text });
  return html("div", {},
    controllerTable(story.time),
    html("div", { class: "tools" },
      button("zoom in", "+", () => zoom(0.5)), button("zoom out", "−", () => zoom(2)),
      button("earlier", "←", () => pan(-0.5)), button("later", "→", () => pan(0.5)), button("whole run", "whole run", () => look(0, end)),
      html("input", { type: "search", placeholder: "controller or object", "aria-label": "filter", input: (event) => paint({ rows: rowsOf(story, event.target.value) }) }),
      range),
    frame,
    legend(bar("faint", "reconcile"), bar("ink", "that wrote"), bar("bad", "that failed"), stateLegend(states), { text: "Click a reconcile. Drag, or Ctrl and scroll, to zoom." }),
    story.notes.length > 0 && html("p", { class: "card notes" }, story.notes.join(" "), " The totals count everything; --trace writes every event."),
    detail,
    objectSection(story));
}

function reconcileCard(story, lane, r, choose, look) {
  const index = lane.reconciles.indexOf(r), pad = Math.max(r.to - r.from, 0.01) / 2;
  const step = (text, other) => html("button", { disabled: !other && "", click: () => choose(lane, other) }, text);
  const row = (at, kind, ...content) => html("div", { class: "line" }, html("span", { class: "faint" }, clock(at)), html("span", { class: "faint" }, kind), html("div", {}, content));
  return html("div", { class: "card" },
    html("div", { class: "tools" },
      html("b", {}, `${lane.controller}: ${lane.object}`), `reconcile ${r.id}, which took ${clock(r.to - r.from)}`,
      step("previous", lane.reconciles[index - 1]), step("next", lane.reconciles[index + 1]),
      html("button", { click: () => look(r.from - pad, r.to + pad) }, "zoom to it")),
    (r.lines ?? []).map((line) => row(line.at, line.kind, html("pre", {}, line.text), line.diff && html("pre", { class: "faint" }, line.diff),
      storyFolds(story, line.object))),
    r.leftOut && html("p", { class: "faint" }, `Left out: ${count(r.leftOut, "line")}.`),
    row(r.to, "result", html("pre", { class: r.failed ? "bad" : false }, r.result)));
}
