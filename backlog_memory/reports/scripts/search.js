// All notes, searched and filtered. The address holds the search, so that it can be shared.

const FILTERS = new Map([
  ["kind", "Any kind"],
  ["source", "Any source"],
  ["state", "Not ended"],
  ["author", "Any author"],
]);
const LAST_DAYS = new Map([
  [7, "Last week"],
  [31, "Last month"],
  [365, "Last year"],
]);

function searchable(note) {
  const task = note.task_id && taskName(note.task_id);
  const parts = [note.text, note.subject, note.ref, note.author, note.task_id, task, ...note.places.map((one) => one.path)];
  return decomposed(parts.join("\n"));
}

const hasTerm = (note, term) =>
  term.pattern.test((note.searchable ??= searchable(note))) || note.places.some((place) => hasLines(place, term));

/** Find the notes that fit every wish. An ended note comes only when a state is asked for. */
function matching({ q = "", kind, source, state, author, from, to }) {
  const terms = termsOf(q);
  return (state ? data.notes : current).filter(
    (note) =>
      (!kind || note.kind === kind) &&
      (!source || [note.source, note.inferred ? "inferred" : "written"].includes(source)) &&
      (!state || [note.state, "any"].includes(state)) &&
      (!author || note.author === author) &&
      (!from || note.date >= from) &&
      (!to || (note.date && note.date <= to)) &&
      terms.every((term) => hasTerm(note, term)),
  );
}

function menu(name, options, chosen, choose) {
  const element = h("select", { "aria-label": name, change: () => choose(element.value) });
  fill(element, [...options].map(([value, label]) => h("option", { value }, label))).value = chosen;
  return element;
}

function filterMenu(name, chosen = "", choose) {
  const found = [...tally(data.notes, (note) => note[name])].sort((a, b) => b[1] - a[1]).map(([value]) => value);
  const extra = { source: ["written", "inferred"], state: ["any"] }[name] ?? [];
  const values = ["", ...(name === "author" ? found.sort() : found), ...extra, chosen];
  return menu(name, new Map(values.map((value) => [value, value || FILTERS.get(name)])), chosen, choose);
}

/** Offer periods that end on the day when the page was written, so that a link to one keeps its meaning. */
function periodMenu({ from = "", to }, choose) {
  const start = (days) => dayName(Date.parse(data.written) - days * 86_400_000);
  const options = new Map([["", "Any time"], ...[...LAST_DAYS].map(([days, label]) => [start(days), label])]);
  if (from && (to || !options.has(from))) options.set(from, `From ${from}`);
  return menu("period", options, from, choose);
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
    const [notes, terms] = [matching(wanted), termsOf(wanted.q ?? "")];
    const ended = wanted.state ? 0 : matching({ ...wanted, state: "ended" }).length;
    const days = (wanted.from || wanted.to) && `${wanted.from || "the start"} to ${wanted.to || "now"}`;
    const withEnded = ended > 0 && link("notes", { ...wanted, state: "any" }, `show ${number(ended)} ended`);
    const clear = Object.values(wanted).some(Boolean) && link("notes", {}, "clear");
    fill(summary, facts(counted(notes.length, "note"), days, withEnded, clear));
    const none = data.notes.length ? quiet("No note fits.") : firstSteps();
    fill(results, notes.length ? windowed(notes, (note) => noteCard(note, { terms, wanted }), 20) : none);
  }
  function choose(changes) {
    amendAddress("notes", Object.assign(wanted, changes));
    draw();
  }
  draw();
  const field = searchField("Search text, files and refs", wanted.q, (q) => choose({ q }));
  const menus = [...FILTERS.keys()].map((name) => filterMenu(name, wanted[name], (value) => choose({ [name]: value })));
  const period = periodMenu(wanted, (from) => choose({ from, to: "" }));
  return [heading("Notes"), h("div.tools", { role: "search" }, field, menus, period), summary, results];
}
