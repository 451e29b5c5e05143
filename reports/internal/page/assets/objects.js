// The story of an object, as `ctrlsim explain` tells it.

// storyFolds gives a fold for each object of a run that goes by a name. The run's story may be missing.
function storyFolds(story, name) {
  return (story?.objects ?? []).filter((o) => o.object === name || o.names?.includes(name))
    .map((o) => folded({ class: "object-story" }, `The story of ${o.object}`, () => objectStory(o)));
}

function objectStory(o) {
  const line = (l) => html("div", { class: "line" },
    html("span", { class: "faint" }, l.at), html("span", { class: l.amiss ? "bad" : "faint" }, l.label), html("pre", { class: l.amiss ? "bad" : false }, l.text));
  return html("div", {},
    o.entries.map((entry) => html("div", { class: "entry" },
      html("span", { class: "faint" }, entry.at ?? "…"),
      html("div", {},
        html(entry.at ? "b" : "span", { class: entry.amiss ? "bad" : !entry.at && "faint" }, entry.text),
        entry.fields && html("pre", {}, entry.fields.join("\n")),
        entry.within && html("p", { class: "faint" }, entry.within),
        (entry.lines ?? []).map(line)))),
    (o.notes ?? []).map((text) => html("p", { class: "faint" }, text)));
}

// objectSection lists the first objects that fit a filter.
function objectSection(story) {
  const shown = 12, list = html("div", { class: "objects" });
  function show(filter) {
    const fitting = story.objects.filter((o) => o.object.toLowerCase().includes(filter.toLowerCase()));
    list.replaceChildren();
    fill(list, {}, [
      fitting.slice(0, shown).map((o) => folded({ class: "object-story" }, o.object, () => objectStory(o))),
      fitting.length > shown && html("p", { class: "faint" }, `And ${count(fitting.length - shown, "other")}; type a part of a name.`),
    ]);
  }
  show("");
  return story.objects.length > 0 && [
    html("h3", {}, "Objects"),
    html("input", { type: "search", placeholder: "kind or name", "aria-label": "object", input: (event) => show(event.target.value) }),
    list,
  ];
}
