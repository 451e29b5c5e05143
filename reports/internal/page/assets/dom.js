// Elements are only ever built from nodes and text, so users' words stay words.

const report = JSON.parse(document.getElementById("report").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// sized holds what draw(width) gives, and draws it again when the width changes.
function sized(draw) {
  const box = html("div");
  let width = 0;
  new ResizeObserver(() => {
    if (box.clientWidth === width || box.clientWidth === 0) return;
    width = box.clientWidth;
    requestAnimationFrame(() => box.replaceChildren(draw(width)));
  }).observe(box);
  return box;
}

// folded builds its content when it is first opened.
function folded(attributes, summary, build) {
  const details = html("details", attributes, html("summary", {}, summary));
  const open = () => details.open && details.children.length === 1 && fill(details, {}, [build()]);
  details.addEventListener("toggle", open);
  open();
  return details;
}

function table(head, rows) {
  return html("div", { class: "scroll" }, html("table", {},
    html("tr", {}, head.map((text) => html("th", {}, text))),
    rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell))))));
}

const variantColor = (index) => `var(--v${index % 8})`;
const stateColor = (state) => `var(--${report.states[state].key})`;
const swatch = (color) => html("span", { class: "swatch", style: `background:${color}` });
const legend = (...entries) => html("div", { class: "legend" }, entries.flat().map((entry) => entry && html("span", {}, entry.sign, entry.text)));
const stateLegend = (states) => states.map((state) => ({ sign: swatch(stateColor(state)), text: report.states[state].text }));
const variantLegend = (variants) => variants.map((v) => ({ sign: swatch(v.color), text: v.label }));
