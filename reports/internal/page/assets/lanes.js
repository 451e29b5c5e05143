// The timeline's canvas. Only the rows in sight are drawn, so their number does not matter.

const rowHeight = 20, axisHeight = 24, tallestCanvas = 438;
const labelWidth = (width) => Math.min(220, width * 0.34);

// rowsOf puts a heading before each controller's objects.
function rowsOf(story, filter) {
  const replicas = unique(story.lanes.map((lane) => lane.actor)).length > 1, rows = [];
  let heading;
  for (const lane of story.lanes) {
    const group = lane.controller + (replicas ? ` on ${lane.actor}` : "");
    if (!`${group} ${lane.object}`.toLowerCase().includes(filter.toLowerCase())) continue;
    if (group !== heading) rows.push({ heading: (heading = group) });
    rows.push({ lane });
  }
  return rows;
}

// view holds: story, rows, from, to, scrolled, chosen, and drag while a range is being selected.
function paintLanes(canvas, view, width) {
  const height = Math.min(tallestCanvas, axisHeight + view.rows.length * rowHeight), left = labelWidth(width);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: width + "px", height: height + "px" });
  const pen = canvas.getContext("2d"), style = getComputedStyle(canvas), colors = {};
  const x = (view.x = Object.assign(timeScale(view.from, view.to, left, width - 12, 110), { left, right: width - 12 }));
  const use = (name) => (pen.fillStyle = colors[name] ??= style.getPropertyValue("--" + name));
  const box = (color, from, to, y, tall, thinnest = 1) => {
    if (to < view.from || from > view.to) return;
    const start = x(Math.max(from, view.from));
    use(color);
    pen.fillRect(start, y, Math.max(thinnest, x(Math.min(to, view.to)) - start), tall);
  };
  const write = (text, color, at, y, font = "") => {
    use(color);
    pen.font = font + " 12px system-ui, sans-serif";
    pen.fillText(text, at, y);
  };
  pen.scale(devicePixelRatio, devicePixelRatio);

  for (const tick of x.ticks) box("rule", tick, tick, 0, height);
  const first = Math.floor(view.scrolled / rowHeight);
  view.rows.slice(first, first + Math.ceil(height / rowHeight) + 1).forEach(({ heading, lane }, i) => {
    const y = axisHeight + (first + i) * rowHeight - view.scrolled;
    if (!lane) return write(heading, "ink", 8, y + 15, "600");
    write(fitted(pen, lane.object, left - 24), "faint", 16, y + 14);
    for (const [from, to, state] of lane.spans ?? []) box(report.states[state].key, from, to, y + 6, 8, 0.5);
    for (const r of lane.reconciles ?? []) {
      const color = r.failed ? "bad" : r.wrote ? "ink" : "faint", inset = r.failed || r.wrote ? 2 : 5;
      if (r === view.chosen) box("good", r.from, r.to, y, rowHeight, 5);
      box(color, r.from, r.from, y + inset, rowHeight - 2 * inset, 2);
      box(color, r.from, r.to, y + 15, 1);
    }
  });

  use("panel");
  pen.fillRect(0, 0, width, axisHeight);
  for (const tick of x.ticks) write(x.words(tick), "faint", x(tick) + 3, 16);
  for (const mark of view.story.marks) box(markKinds[mark.kind].color, mark.at, mark.at, axisHeight - 5, mark.kind === "step" ? 5 : height);
  if (view.story.converged !== null) box("good", view.story.converged, view.story.converged, axisHeight - 5, height);
  pen.globalAlpha = 0.2;
  if (view.drag) box("call", least(view.drag), most(view.drag), 0, height);
}

// fitted shortens a name from the front, since names differ at the end.
function fitted(pen, text, room) {
  pen.font = "12px system-ui, sans-serif";
  if (pen.measureText(text).width <= room) return text;
  let letters = [...text].slice(-60);
  while (letters.length > 1 && pen.measureText("…" + letters.join("")).width > room) letters = letters.slice(1);
  return "…" + letters.join("");
}

// reconcileAt finds the reconcile nearest to a point of the canvas, if one is near.
function reconcileAt(view, px, py) {
  const lane = py >= axisHeight && view.rows[Math.floor((py - axisHeight + view.scrolled) / rowHeight)]?.lane;
  if (!lane) return null;
  // Among those that the eye cannot tell apart, one that failed or wrote is the one meant.
  const distance = (r) => Math.max(view.x(r.from) - px, px - view.x(r.to), 0) - (r.failed ? 1 : r.wrote ? 0.5 : 0);
  const nearest = (lane.reconciles ?? []).reduce((best, r) => (!best || distance(r) < distance(best) ? r : best), null);
  return nearest && (px < view.x.left - 4 || distance(nearest) <= 8) ? { lane, reconcile: nearest } : null;
}
