// One note as the lists show it, and its code.

const [FILES_IN_A_LIST, RANGES_NAMED] = [3, 4];
// A code span, or bold type. The stars of `**kwargs` and of a pattern are neither.
const MARKUP = /(`[^`\n]+`|\B\*\*(?![\s*/.])(?:`[^`\n]+`|[^*`\n])*?(?:`[^`\n]+`|[^\s*/`])\*\*\B)/;

function inline(text, terms) {
  return text.split(MARKUP).map((part, at) => {
    if (at % 2 === 0) return marked(part, terms);
    return part[0] === "`" ? h("code", null, marked(part.slice(1, -1), terms)) : h("b", null, inline(part.slice(2, -2), terms));
  });
}

/** Set a note's text, with the subject that stands before a dash in bold. */
function prose(text, terms = []) {
  const subject = text.match(/^((?:[^`\n*]|`[^`\n]*`){1,120}?) — /)?.[1];
  return subject ? [h("b", null, inline(subject, terms)), inline(text.slice(subject.length), terms)] : inline(text, terms);
}

const noteLink = (note, ...children) => link("note", { ref: note.ref }, children);
const taskLink = (id) => link("task", { id }, taskName(id));
const fileLink = (path, terms = []) => h("a.path", { href: address("file", { path }) }, marked(path, terms));
const pullLink = ({ url }) => url && h("a.pull", { href: url, rel: "noreferrer" }, `pull request ${url.split("/").at(-1)}`);
const kindLabel = (kind) => h("span.kind", { "data-kind": kind }, kind);
const tag = (text, title) => h("span.tag", { "data-tag": text, title }, text);
const noteMarks = (note) => ({ "data-state": note.state, "data-inferred": note.inferred && "" });

function tags(note) {
  return [
    note.inferred && tag("inferred", "A guess, picked out of prose: nobody recorded it as a note"),
    note.worked && tag("worked", "It was tried, with success"),
    note.state === "stale" && tag("stale", "The code that it explains has been rewritten or removed"),
    note.ended && tag(note.ended.cause, "No agent gets this note any more"),
  ];
}

/** Name what ended a note: another note, a commit, or the file of a retirement. */
function enderOf({ by }) {
  const [later] = notesWithRef(by);
  return later ? noteLink(later, by) : /^[0-9a-f]{7,}$/.test(by) ? `commit ${by}` : by;
}

function endingOf({ ended }) {
  if (!ended) return null;
  const by = ended.by && [ended.cause === "retired" ? " in " : " by ", enderOf(ended)];
  return h("p.ending", null, ended.cause, by, ended.reason && [": ", prose(ended.reason)]);
}

function lineRanges(lines) {
  const ranges = lines.slice(0, RANGES_NAMED).map(([first, last]) => (first === last ? first : `${first}–${last}`));
  const isOne = lines.length === 1 && lines[0][0] === lines[0][1];
  const rest = lines.length > RANGES_NAMED ? ` and ${counted(lines.length - RANGES_NAMED, "more range")}` : "";
  return lines.length ? `${isOne ? "line" : "lines"} ${ranges.join(", ")}${rest}` : "";
}

/** Quote a place under the range that is quoted, and say what is left out. */
function excerpt(place, title) {
  const { range, lines } = quotation(place);
  const indent = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  const rows = lines.map((line, at) => h("span", { "data-line": range[0] + at }, line.slice(indent)));
  const [cut, others] = [range[1] - range[0] + 1 - lines.length, place.lines.filter((one) => one !== range)];
  const rest = [cut > 0 && `… ${counted(cut, "more line")}`, others.length > 0 && `also ${lineRanges(others)}`];
  const caption = h("figcaption", null, facts(title, lineRanges([range]), staleTag(place)));
  return h("figure", null, caption, h("pre.code", null, rows), rest.some(Boolean) && facts(rest));
}

const staleTag = (place) => place.stale && tag("stale", "This code has been rewritten or removed");

/** Link to a few of a note's files: those that were searched for, and then those that are quoted. */
function mainFiles(note, terms) {
  const isWanted = (place) => terms.some((term) => hasLines(place, term) || hasTerms(place.path, [term]));
  const weight = (place) => 2 * isWanted(place) + Boolean(quotation(place));
  const places = [...note.places].sort((a, b) => weight(b) - weight(a));
  const others = places.splice(FILES_IN_A_LIST).length;
  const links = places.map((place) => fileLink(place.path, terms));
  return links.length > 0 && h("p.files", null, links, others > 0 && noteLink(note, `${others} more`));
}

// Whether a text is cut depends on the width of the window.
const cutTexts = new ResizeObserver((entries) => {
  const cuts = entries.map(({ target }) => [target, target.scrollHeight > target.clientHeight + 1]);
  for (const [text, isCut] of cuts) text.nextSibling.hidden = !isCut && !text.classList.contains("open");
});

/** Follow a text with the button that opens it, which shows only if the text is cut. */
function openable(text) {
  function click() {
    button.ariaExpanded = text.classList.toggle("open");
    button.textContent = text.classList.contains("open") ? "Show less" : "Show all";
  }
  const button = h("button.unfold", { click, hidden: "", "aria-expanded": "false" }, "Show all");
  cutTexts.observe(text);
  return [text, button];
}

/** Show a note in a list. `wanted` is the search that found it, and `lines` are its own in the file at hand. */
function noteCard(note, { terms = [], wanted = {}, lines = [], withFiles = true, withTask = true } = {}) {
  const own = h("a.own.path", { href: address("note", { ref: note.ref }) }, marked(note.ref, terms));
  return h(
    "article.note",
    noteMarks(note),
    h("header", null, kindLabel(note.kind), tags(note), own),
    openable(h("p.text", null, prose(note.text, terms))),
    note.subject ? h("p.subject", null, "In “", inline(note.subject, terms), "”") : null,
    endingOf(note),
    withFiles && mainFiles(note, terms),
    facts(
      lineRanges(lines),
      note.date,
      note.author && link("notes", { ...wanted, author: note.author }, marked(note.author, terms)),
      withTask && note.task_id && taskLink(note.task_id),
      h("span", { title: note.origin }, note.source),
      pullLink(note),
      knowsDeliveries && (note.delivered ? `delivered ${counted(note.delivered, "time")}` : "never delivered"),
    ),
    holds(note) && retireButton(note),
  );
}

/** Show a note in a few lines, all of which link to its page. */
function noteBrief(note) {
  const text = h("a.text.own", { href: address("note", { ref: note.ref }) }, prose(note.text));
  const about = facts(tags(note), note.date, note.author, note.task_id && taskLink(note.task_id), pullLink(note));
  return h("article.brief", noteMarks(note), openable(text), about);
}
