// The file tree, and the busy files that have no reasons.

const BUSY_FILES = 12;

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
  if (!data.files.length) return [heading("Files", quiet("No file has a note or a recent change."))];
  // A search finds the others.
  const root = fileTree(data.files.filter((file) => file.exists && (isUnexplained(file) || reasonsFor(file).length)));
  const most = Math.max(0, ...[...root.children.values()].map((node) => node.notes.size));
  function draw(words) {
    const found = data.files.filter((file) => hasWords(file.path.toLowerCase(), words));
    const row = (file) => fileRow(file, marked(file.path, words), most);
    const rows = words.length ? windowed(found, row, 100) : treeRows(root, most);
    return found.length ? [columnNames("file", "Path", "Changes", "Notes"), rows] : quiet("No file fits.");
  }
  const busy = unexplainedFiles();
  const busyRow = (file) => pathRow(file.path, counted(file.changes, "change"));
  const gaps = busy.length ? windowed(busy, busyRow, BUSY_FILES) : quiet("Every file that keeps changing has a note.");
  const gone = data.files.filter((file) => !file.exists && reasonsFor(file).length);
  const goneRow = (file) => pathRow(file.path, counted(reasonsFor(file).length, "note"));
  const side = [
    section("Busy, with no reasons", null, gaps),
    gone.length > 0 && section("Gone, but still with notes", null, windowed(gone, goneRow, BUSY_FILES)),
  ];
  const scope = `Changes are counted over the last ${counted(data.recent_commits, "commit")}.`;
  return [
    heading("Files", quiet(scope)),
    h("div.columns", null, h("div", null, searchedList("files", parameters, draw)), h("div", null, side)),
  ];
}
