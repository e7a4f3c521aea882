// All notes, searched and filtered. The address holds the search, so that it can be shared.

const FILTERS = new Map([
  ["kind", "Any kind"],
  ["source", "Any source"],
  ["state", "Live or stale"],
  ["author", "Any author"],
]);

function searchable(note) {
  const parts = [note.text, note.ref, note.author, note.task_id, ...note.places.map((one) => one.path)];
  return (note.searchable ??= parts.join("\n").toLowerCase());
}

/** Find the notes that fit every wish. An ended note comes only when a state is asked for. */
function matching({ q = "", kind, source, state, author, from, to }) {
  const words = wordsOf(q);
  return (state ? data.notes : current).filter(
    (note) =>
      (!kind || note.kind === kind) &&
      (!source || [note.source, note.inferred ? "inferred" : "written"].includes(source)) &&
      (!state || [note.state, "any"].includes(state)) &&
      (!author || note.author === author) &&
      (!from || note.date >= from) &&
      (!to || (note.date && note.date <= to)) &&
      (!words.length || hasWords(searchable(note), words)),
  );
}

function filterMenu(name, chosen = "", choose) {
  const found = [...tally(data.notes, (note) => note[name])].sort((a, b) => b[1] - a[1]).map(([value]) => value);
  const extra = { source: ["written", "inferred"], state: ["any"] }[name] ?? [];
  const values = [...new Set(["", ...(name === "author" ? found.sort() : found), ...extra, chosen])];
  const options = values.map((value) => h("option", { value }, value || FILTERS.get(name)));
  const menu = h("select", { "aria-label": name, change: () => choose(menu.value) }, options);
  menu.value = chosen;
  return menu;
}

function searchField(label, query, search) {
  const field = h("input", { type: "search", placeholder: label, "aria-label": label, value: query, spellcheck: "false" });
  field.addEventListener("input", () => search(field.value));
  return field;
}

function notesView(parameters) {
  const wanted = Object.fromEntries(parameters);
  const [summary, results] = [h("div", { role: "status" }), h("div.results")];
  function draw() {
    const [notes, words] = [matching(wanted), wordsOf(wanted.q ?? "")];
    const ended = wanted.state ? 0 : matching({ ...wanted, state: "ended" }).length;
    const days = (wanted.from || wanted.to) && `${wanted.from ?? "the start"} to ${wanted.to ?? "now"}`;
    const withEnded = ended > 0 && link("notes", { ...wanted, state: "any" }, `show ${number(ended)} ended`);
    const clear = Object.values(wanted).some(Boolean) && link("notes", {}, "clear");
    fill(summary, facts(counted(notes.length, "note"), days, withEnded, clear));
    const none = data.notes.length ? quiet("No note fits.") : firstSteps();
    fill(results, notes.length ? windowed(notes, (note) => noteCard(note, { words }), 20) : none);
  }
  const setter = (name) => (value) => {
    wanted[name] = value;
    amendAddress("notes", wanted);
    draw();
  };
  draw();
  const field = searchField("Search text, files and refs", wanted.q, setter("q"));
  const menus = [...FILTERS.keys()].map((name) => filterMenu(name, wanted[name], setter(name)));
  return [heading("Notes"), h("div.tools", { role: "search" }, field, menus), summary, results];
}
