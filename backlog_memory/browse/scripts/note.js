// One note as the lists show it, and its code.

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
  const rows = lines.map((line, at) => h("span", { "data-line": first + at }, line.slice(indent)));
  return lines.length ? h("pre.code", null, rows) : null;
}

/** Show the code that a note is about in one file. */
function placeView(place, title) {
  const staleness = place.stale && tag("stale", "This code has been rewritten or removed");
  return h("figure", null, h("figcaption", null, facts(title, lineRanges(place), staleness)), place.code?.map(excerpt));
}

/** Link to a few of a note's files: those that were searched for, and then those with most of its code. */
function mainFiles(note, words) {
  const weight = (place) => 2 * words.some((word) => place.path.toLowerCase().includes(word)) + isQuoted(place);
  const places = [...note.places].sort((a, b) => weight(b) - weight(a));
  const others = places.splice(FILES_IN_A_LIST).length;
  const links = places.map((place) => fileLink(place.path, words));
  return links.length > 0 && h("p.files", null, links, others > 0 && noteLink(note, `${others} more`));
}

function noteCard(note, { words = [], withFiles = true, withTask = true } = {}) {
  const own = h("a.own.path", { href: address("note", { ref: note.ref }) }, marked(note.ref, words));
  return h(
    "article.note",
    { "data-state": note.state },
    h("header", null, labels(note), own),
    h("p.text", null, prose(note.text, words)),
    endingOf(note),
    withFiles && mainFiles(note, words),
    facts(
      note.date,
      note.author && link("notes", { author: note.author }, marked(note.author, words)),
      withTask && note.task_id && taskLink(note.task_id),
      h("span", { title: note.origin }, note.source),
      knowsDeliveries && (note.delivered ? `delivered ${counted(note.delivered, "time")}` : "never delivered"),
    ),
    holds(note) && retireButton(note),
  );
}

/** Show a note in a few lines, all of which link to its page. */
function noteBrief(note) {
  const text = h("a.text.own", { href: address("note", { ref: note.ref }) }, prose(note.text));
  const about = facts(note.date, note.author, note.task_id && taskLink(note.task_id), note.inferred && "inferred");
  return h("article.brief", null, text, about);
}
