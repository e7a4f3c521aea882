// The page of one file: each note beside the lines that it explains.

/** Group notes by the lines that are quoted for them, from the top of the file down. Those of one task often share them. */
function byExcerpt(notes, placeOf) {
  const firstLine = (note) => placeOf(note).code[0].first;
  const notesAt = indexed(notes, (note) => [firstLine(note)]);
  return [...new Set(notes.map(firstLine))].sort((a, b) => a - b).map(notesAt);
}

function fileView(parameters) {
  const [file] = filesAt(parameters.get("path"));
  if (!file) return missing("file");
  const placeOf = (note) => note.places.find((place) => place.path === file.path);
  const card = (note) => noteCard(note, { withFiles: false });
  function beside(notes) {
    const place = placeOf(notes[0]);
    return h("div.beside", null, h("div", null, windowed(notes, card, 3)), place.lines.length > 0 && placeView(place));
  }
  const group = (title, rows) => rows.length > 0 && section(title, null, windowed(rows, beside, 20));
  const apart = (notes) => notes.map((note) => [note]);
  const notes = reasonsFor(file);
  const notesThatAre = indexed(notes, (note) => {
    const place = placeOf(note);
    if (place.stale || (note.inferred && note.state === "stale")) return ["stale"];
    return [isQuoted(place) ? "quoted" : place.lines.length ? "unquoted" : "whole"];
  });
  const changes = `${counted(file.changes, "change")} in the last ${counted(data.recent_commits, "commit")}`;
  return [
    heading(h("span.path", null, file.path), facts(counted(notes.length, "note"), changes, !file.exists && "not in the work tree")),
    !notes.length && quiet("No note says why this file is as it is."),
    group("About its lines", byExcerpt(notesThatAre("quoted"), placeOf)),
    group("About the whole file", apart(notesThatAre("whole"))),
    group("Mainly about other files", apart(notesThatAre("unquoted"))),
    group("About code that has since changed", apart(notesThatAre("stale"))),
    group("Ended", apart(notesOfFile(file.path).filter((note) => !holds(note)))),
  ];
}
