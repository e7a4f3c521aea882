// The page of one note.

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
  const replaced = replacedBy(note);
  const places = [...note.places].sort((a, b) => isQuoted(b) - isQuoted(a)).map((one) => placeView(one, fileLink(one.path)));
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
