// The file tree, and the busy files that have no reasons.

const BUSY_FILES = 12;
const RECENT_CHANGES =
  `Recent changes are a file's edits in the last ${counted(data.recent_commits, "commit")}, through renames. ` +
  `Merges, mere moves and commits of more than ${data.bulk_files} files are left out.`;

/** Arrange the files as folders. Each node counts a note once, however many of its files the note is about. */
function fileTree(files) {
  const node = (name) => ({ name, children: new Map(), notes: new Set(), unexplained: 0 });
  const root = node("");
  for (const file of files) {
    const [notes, unexplained] = [reasonsFor(file), isUnexplained(file)];
    let at = root;
    for (const name of file.path.split("/").filter(Boolean)) {
      at = at.children.get(name) ?? at.children.set(name, node(name)).get(name);
      for (const note of notes) at.notes.add(note);
      at.unexplained += unexplained;
    }
    at.file = file;
  }
  return root;
}

function fileRow(file, name, most) {
  const notes = reasonsFor(file);
  const title = h("span", null, link("file", { path: file.path }, name), !file.exists && tag("gone", "Not in the work tree"));
  const reasons = isUnexplained(file) ? h("span.gap", null, "no reasons") : notes.length > 0 && meter(notes, most);
  return h("div.row.file", null, title, h("span.quiet", null, file.changes || ""), reasons);
}

/** Draw a folder, whose rows are made when it is first opened. A folder that holds only a folder shares its row. */
function folderRow(folder, most, name = folder.name) {
  const [only] = folder.children.values();
  if (folder.children.size === 1 && only.children.size && !folder.file) return folderRow(only, most, `${name}/${only.name}`);
  const gaps = folder.unexplained > 0 && h("span.gap", null, `${number(folder.unexplained)} with no reasons`);
  const reasons = folder.notes.size > 0 && meter([...folder.notes], most);
  const summary = h("summary.row.file", null, h("span", null, `${name}/`, gaps), h("span"), reasons);
  const details = h("details", null, summary);
  summary.addEventListener("click", () => details.append(h("div.branch", null, treeRows(folder, most))), { once: true });
  return details;
}

function treeRows(folder, most) {
  const nodes = [...folder.children.values()].sort((a, b) => !a.children.size - !b.children.size);
  const draw = (node) => (node.children.size ? folderRow(node, most) : fileRow(node.file, node.name, most));
  return [folder.file && fileRow(folder.file, "the folder itself", most), windowed(nodes, draw, 200)];
}

function filesView(parameters) {
  // A search finds the others.
  const root = fileTree(data.files.filter((file) => file.exists && (isUnexplained(file) || reasonsFor(file).length)));
  const advice = !data.files.some((file) => reasonsFor(file).length) && firstSteps("No file has a live note");
  if (!root.children.size && !data.files.some((file) => file.notes.length)) return [heading("Files"), advice];
  const most = Math.max(0, ...[...root.children.values()].map((node) => node.notes.size));
  function draw(terms) {
    const found = data.files.filter((file) => hasTerms(file.path, terms));
    const row = (file) => fileRow(file, marked(file.path, terms), most);
    const rows = terms.length ? windowed(found, row, 100) : treeRows(root, most);
    return (terms.length ? found.length : root.children.size) ? [columnNames("file", "Path", "Changes", "Live notes"), rows] : quiet("No file fits.");
  }
  const busy = unexplainedFiles();
  const busyRow = (file) => pathRow(file.path, counted(file.changes, "change"));
  const caveat = data.placed_cut && quiet("Older inferred notes are not counted. ", h("code", null, "backlog-memory why"), " reads them.");
  const gone = data.files.filter((file) => !file.exists && notesOfFile(file).some(holds));
  const goneRow = (file) => pathRow(file.path, counted(notesOfFile(file).filter(holds).length, "note"));
  const side = [
    busy.length > 0 && section("Busy, with no reasons", null, caveat, windowed(busy, busyRow, BUSY_FILES)),
    gone.length > 0 && section("Gone, but still with notes", null, windowed(gone, goneRow, BUSY_FILES)),
  ];
  return [
    heading("Files", facts(RECENT_CHANGES)),
    advice,
    h("div.columns", null, h("div", null, searchedList("files", parameters, draw)), h("div", null, side)),
  ];
}
