const markKinds = {
  step: { sign: "▾", color: "faint", text: "step" },
  fault: { sign: "▼", color: "bad", text: "fault" },
  restart: { sign: "▪", color: "faint", text: "manager stopped" },
  breach: { sign: "×", color: "bad", text: "invariant broke" },
};

function drawMarks(marks, x, top, bottom) {
  return marks.filter((mark) => mark.at <= x.to).map((mark) => {
    const kind = markKinds[mark.kind], color = `var(--${kind.color})`, at = x(mark.at);
    return svg("g", { class: "mark-" + mark.kind }, tip(`${clock(mark.at)} ${mark.text}`),
      mark.to > mark.at && svg("rect", { x: at, y: top, width: x(Math.min(mark.to, x.to)) - at, height: bottom - top, fill: color, opacity: 0.1 }),
      mark.kind !== "step" && svg("line", { x1: at, x2: at, y1: top, y2: bottom, stroke: color, "stroke-dasharray": "3 3", opacity: 0.6 }),
      svg("text", { x: at, y: top, "text-anchor": "middle", style: `fill:${color}` }, kind.sign));
  });
}

function markLegend(stories) {
  const kinds = unique(stories.flatMap((story) => story.marks.map((mark) => mark.kind))).map((kind) => markKinds[kind]);
  if (stories.some((story) => story.converged !== null)) kinds.push({ sign: "●", color: "faint", text: "converged" });
  return kinds.map((kind) => ({ sign: html("span", { style: `color:var(--${kind.color})` }, kind.sign + " "), text: kind.text }));
}

// horizon is how much of the runs the plots show: up to a little after the last
// has converged, or all if one does not.
function horizon(stories) {
  const end = most(stories.map((story) => story.end));
  const last = most(stories.flatMap((story) => [story.converged ?? end, ...story.marks.map((mark) => mark.to)]));
  return Math.min(end, last * 1.1 || end) || 1;
}
