const margin = { left: 46, right: 16 };

// A scale maps values onto pixels, and knows its round values.
function scale(from, to, start, end, step, words) {
  const place = (value) => start + ((value - from) / (to - from)) * (end - start);
  const ticks = [];
  for (let i = Math.ceil(from / step - 1e-9); i * step <= to + step * 1e-9 && ticks.length < 50; i++) ticks.push(i * step + 0);
  return Object.assign(place, { from, to, ticks, words });
}

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= rough * (1 - 1e-9));
}

function timeStep(rough) {
  if (rough > 86400) return 86400 * roundStep(rough / 86400);
  return rough <= 10 ? roundStep(rough) : [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400].find((step) => step >= rough);
}

function timeScale(from, to, start, end, spacing = 80) {
  const step = timeStep((to - from) / Math.max(1, Math.abs(end - start) / spacing));
  return scale(from, to, start, end, step, (value) => clock(value, 6));
}

// valueScale spans the values with round ends, and zero too unless told not to.
function valueScale(values, start, end, { time = false, zero = true, spacing = 34 } = {}) {
  let low = least(zero ? [0, ...values] : values), high = most(zero ? [0, ...values] : values);
  if (high - low <= Math.abs(high) * 1e-9) [low, high] = [low, low + Math.max(1, Math.abs(low) / 10)];
  let step = (time ? timeStep : roundStep)((high - low) / Math.max(1, Math.abs(end - start) / spacing));
  if (values.every(Number.isInteger)) step = Math.max(1, step);
  const words = time ? (value) => clock(value, 6) : zero ? short : number;
  return scale(Math.floor(low / step) * step, Math.ceil(high / step) * step, start, end, step, words);
}

function xAxis(x, top, bottom) {
  return x.ticks.map((tick) => [
    svg("line", { x1: x(tick), x2: x(tick), y1: top, y2: bottom, stroke: "var(--rule)" }),
    svg("text", { x: x(tick), y: bottom + 14, "text-anchor": "middle" }, x.words(tick))]);
}

function yAxis(y, width) {
  return y.ticks.map((tick) => [
    svg("line", { x1: margin.left, x2: width - margin.right, y1: y(tick), y2: y(tick), stroke: "var(--rule)" }),
    svg("text", { x: margin.left - 6, y: y(tick) + 4, "text-anchor": "end" }, y.words(tick))]);
}

function figure(caption, height, draw, wide = false) {
  const plot = sized((width) => svg("svg", { width, height, role: "img", "aria-label": caption }, draw(width)));
  plot.style.height = height + "px";
  return html("figure", { class: wide && "wide" }, html("figcaption", {}, caption), plot);
}

const tip = (text) => svg("title", {}, text);
