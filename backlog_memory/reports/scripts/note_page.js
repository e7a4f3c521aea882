// The page of one note.

const replacedBy = (note) => [...new Set([...notesEndedBy(note.ref), ...note.replaced.flatMap(notesWithRef)])];

function codeOf(note) {
  if (note.state === "unchecked") {
    return [quiet("It is too old for this page to have looked for its code. This finds it:"), command(`view ${quoted(note.ref)}`)];
  }
  const named = (place) => facts(fileLink(place.path), lineRanges(place.lines), staleTag(place));
  const excerpts = note.places.filter(quotation).map((place) => excerpt(place, fileLink(place.path)));
  return [...excerpts, ...note.places.filter((place) => !quotation(place)).map(named)];
}

function noteView(parameters) {
  const [note] = notesWithRef(parameters.get("ref"));
  if (!note) return missing("note");
  const details = [
    ["Author", note.author && link("notes", { author: note.author }, note.author)],
    ["Date", note.date],
    ["Task", note.task_id && [taskLink(note.task_id), " ", tasksWithId(note.task_id)[0]?.title]],
    ["Source", `${note.source}, ${note.inferred ? "inferred from prose" : "written as a note"}`],
    ["Written in", [note.origin, note.subject && `, “${note.subject}”`]],
    ["Landed by", pullLink(note)],
    ["Delivered", `${counted(note.delivered, "time")} in this clone`],
  ].filter(([, value]) => value);
  const [replaced, code] = [replacedBy(note), codeOf(note)];
  const labels = h("header", null, kindLabel(note.kind), tags(note));
  const body = [
    h("article.note.whole", noteMarks(note), labels, h("p.text", null, prose(note.text)), endingOf(note)),
    replaced.length > 0 && section("What it replaced", null, replaced.map((one) => noteCard(one))),
    code.length > 0 && section("Its code", null, code),
  ];
  const side = [
    h("dl", null, details.map(([name, value]) => [h("dt", null, name), h("dd", null, value)])),
    holds(note) && section("Wrong, or out of date?", null, retireForm(note)),
  ];
  return [heading(h("span.path", null, note.ref)), h("div.columns", null, h("div", null, body), h("aside", null, side))];
}
