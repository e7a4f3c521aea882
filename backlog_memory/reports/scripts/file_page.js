// The page of one file: each note beside the lines that it explains.

/** Say that a file has no reasons, as far as this page has looked. */
function noReasons(file) {
  if (!data.placed_cut) return quiet("No live note says why this file is as it is.");
  const text = "No live written note says why this file is as it is, and no recent inferred one. This reads further back:";
  return h("section", null, quiet(text), command(`why ${quoted(file.path)}`));
}

function fileView(parameters) {
  const [file] = filesAt(parameters.get("path"));
  if (!file) return missing("file");
  const linesOf = (note) => placeIn(file, note)?.lines ?? [];
  // Here a note is as stale as its part of this file.
  const here = (note) => (holds(note) ? { ...note, state: isStaleIn(file, note) ? "stale" : "live" } : note);
  const quotationOf = (note) => quotation({ path: file.path, lines: linesOf(note) });

  /** Group the notes that are about the very same lines, from the top of the file down. */
  function byLines(notes) {
    const sorted = [...notes].sort((a, b) => quotationOf(a).range[0] - quotationOf(b).range[0]);
    const keyOf = (note) => linesOf(note).join(" ");
    return [...new Set(sorted.map(keyOf))].map(indexed(notes, (note) => [keyOf(note)]));
  }
  function beside(notes) {
    const cards = windowed(notes, (note) => noteCard(note, { withFiles: false }), notes[0].inferred ? 3 : 30);
    return h("div.beside", null, h("div", null, cards), excerpt(placeIn(file, notes[0])));
  }
  function groupOf(note) {
    if (note.state !== "live") return note.state;
    return `${note.inferred ? "inferred" : "written"} ${quotationOf(note) ? "quoted" : "unquoted"}`;
  }
  const notesThatAre = indexed(notesOfFile(file).map(here), (note) => [groupOf(note)]);
  const card = (note) => noteCard(note, { withFiles: !placeIn(file, note), lines: linesOf(note) });
  const withCode = (title, notes) => notes.length > 0 && section(title, null, windowed(byLines(notes), beside));
  const without = (title, notes) => notes.length > 0 && section(title, null, windowed(notes, card));
  const stale = notesThatAre("stale");
  const sizes = facts(
    counted(reasonsFor(file).length, "live note"),
    stale.length > 0 && `${number(stale.length)} stale`,
    file.commits > 0 && `${counted(file.commits, "commit")}, through renames and without merges`,
    file.commits > file.changes && h("span", { title: RECENT_CHANGES }, counted(file.changes, "recent change")),
    !file.exists && "not in the work tree",
  );
  return [
    heading(h("span.path", null, file.path), sizes),
    !reasonsFor(file).length && noReasons(file),
    withCode("About its lines", notesThatAre("written quoted")),
    without("About the whole file", notesThatAre("written unquoted")),
    without("About code that has since changed", stale.filter((note) => !note.inferred)),
    withCode("Inferred, about its lines", notesThatAre("inferred quoted")),
    without("Inferred, from other work on it", notesThatAre("inferred unquoted")),
    without("Inferred, about code that has since changed", stale.filter((note) => note.inferred)),
    without("Ended", notesThatAre("ended")),
  ];
}
