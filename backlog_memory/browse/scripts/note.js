// One note: in a list, beside its code, and on its own page.

const FILES_IN_A_LIST = 3;

function marked(text, words) {
  if (!words.length) return text;
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");
  return text.split(pattern).map((part, at) => (at % 2 ? h("mark", null, part) : part));
}

/** Set a note's text, with its code spans, and with the subject that stands before a dash in bold. */
function prose(text, words = []) {
  const spans = (part) =>
    part.split(/`([^`\n]+)`/).map((bit, at) => (at % 2 ? h("code", null, marked(bit, words)) : marked(bit, words)));
  const subject = text.match(/^((?:[^`\n]|`[^`\n]*`){1,120}?) — /)?.[1];
  return subject ? [h("b", null, spans(subject)), spans(text.slice(subject.length))] : spans(text);
}

const noteLink = (note, ...children) => link("note", { ref: note.ref }, children);
const taskLink = (id) => link("task", { id }, id);
const fileLink = (path, words = []) => h("a.path", { href: address("file", { path }) }, marked(path, words));
const kindLabel = (kind) => h("span.kind", { "data-kind": kind }, kind);
const tag = (text, title) => h("span.tag", { "data-tag": text, title }, text);

function labels(note) {
  return [
    kindLabel(note.kind),
    note.state === "stale" && tag("stale", "The code that it explains has been rewritten or removed"),
    note.ended && tag(note.ended.cause, "No agent gets this note any more"),
    note.inferred && tag("inferred", "Picked out of prose: nobody recorded it as a note"),
  ];
}

function endingOf({ ended }) {
  if (!ended) return null;
  const later = ended.by && noteNamed(ended.by);
  const by = ended.by && [ended.cause === "retired" ? " in " : " by ", later ? noteLink(later, ended.by) : ended.by];
  return h("p.ending", null, ended.cause, by, ended.reason && [": ", prose(ended.reason)]);
}

function lineRanges({ lines }) {
  const ranges = lines.slice(0, 4).map(([first, last]) => (first === last ? first : `${first}–${last}`));
  const isOne = lines.length === 1 && lines[0][0] === lines[0][1];
  return lines.length ? `${isOne ? "line" : "lines"} ${ranges.join(", ")}${lines.length > 4 ? ", …" : ""}` : "";
}

function excerpt({ first, lines }) {
  const indent = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  const rows = lines.map((line, at) => h("span", { "data-line": first + at }, line.slice(indent), "\n"));
  return lines.length ? h("pre.code", null, rows) : null;
}

/** Show the code that a note is about in one file. */
function placeView(place, title) {
  const staleness = place.stale && tag("stale", "This code has been rewritten or removed");
  return h("figure", null, h("figcaption", null, facts(title, lineRanges(place), staleness)), place.code?.map(excerpt));
}

function noteCard(note, { words = [], withFiles = true, withTask = true } = {}) {
  const others = note.places.length - FILES_IN_A_LIST;
  const files = note.places.slice(0, FILES_IN_A_LIST).map((place) => fileLink(place.path, words));
  const own = h("a.own", { href: address("note", { ref: note.ref }), title: note.ref }, note.date || "undated");
  return h(
    "article.note",
    { "data-state": note.state },
    h("header", null, labels(note), own, holds(note) && retireButton(note)),
    h("p.text", null, prose(note.text, words)),
    endingOf(note),
    withFiles && files.length > 0 && facts(files, others > 0 && noteLink(note, `${others} more`)),
    facts(
      note.author && link("notes", { author: note.author }, note.author),
      withTask && note.task_id && taskLink(note.task_id),
      h("span.origin", { title: note.origin }, note.origin),
      note.delivered ? `delivered ${counted(note.delivered, "time")}` : "never delivered",
    ),
  );
}

/** Show a note in a few lines, all of which link to its page. */
function noteBrief(note) {
  const text = h("a.text.own", { href: address("note", { ref: note.ref }) }, prose(note.text));
  const about = facts(note.date, note.author, note.task_id && taskLink(note.task_id), note.inferred && "inferred");
  return h("article.brief", null, text, about);
}

/** List what a note replaced: the notes, and the names for which the page has none. */
function replacedBy(note) {
  const notes = notesEndedBy(note.ref);
  return notes.length ? notes : note.supersedes.map((name) => noteNamed(name) ?? name);
}

const noteOrName = (one) => (typeof one === "string" ? quiet(`${one} is not on this page.`) : noteCard(one));

function noteView(parameters) {
  const [note] = notesWithRef(parameters.get("ref"));
  if (!note) return missing("note");
  const details = [
    ["Author", note.author && link("notes", { author: note.author }, note.author)],
    ["Date", note.date],
    ["Task", note.task_id && [taskLink(note.task_id), " ", tasksWithId(note.task_id)[0]?.title]],
    ["Source", `${note.source}, ${note.inferred ? "inferred from prose" : "written as a note"}`],
    ["Written in", note.origin],
    ["Delivered", `${counted(note.delivered, "time")} in this clone`],
  ].filter(([, value]) => value);
  const [replaced, places] = [replacedBy(note), note.places.map((place) => placeView(place, fileLink(place.path)))];
  const body = [
    h("article.note.whole", null, h("header", null, labels(note)), h("p.text", null, prose(note.text)), endingOf(note)),
    replaced.length > 0 && section("What it replaced", null, replaced.map(noteOrName)),
    places.length > 0 && section("Its code", null, places),
  ];
  const side = [
    h("dl", null, details.map(([name, value]) => [h("dt", null, name), h("dd", null, value)])),
    holds(note) && section("Wrong, or out of date?", null, h("p.command", null, retireCommand(note.ref)), retireButton(note)),
  ];
  return [heading(h("span.path", null, note.ref)), h("div.columns", null, h("div", null, body), h("aside", null, side))];
}
