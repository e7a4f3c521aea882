// The list of tasks, and the page of one.

/** Show how many notes there are, with a bar that is full at `most`. */
function meter(notes, most) {
  // By square root, or one crowded row would flatten all the others.
  const bar = sized(h("span.bar", null, strips(notes)), Math.sqrt(notes.length / (most || 1)));
  return h("span.meter", { title: counted(notes.length, "note") }, h("span", null, number(notes.length)), h("span", null, bar));
}

const columnNames = (row, ...names) => h(`div.row.names.${row}`, null, names.map((name) => h("span", null, name)));

/** Build a search field and the results that it redraws. */
function searchedList(view, parameters, draw) {
  const results = h("div.results", null, draw(wordsOf(parameters.get("q") ?? "")));
  const field = searchField(`Search ${view}`, parameters.get("q"), (q) => {
    amendAddress(view, { q });
    fill(results, draw(wordsOf(q)));
  });
  return [h("div.tools", { role: "search" }, field), results];
}

function tasksView(parameters) {
  if (!data.tasks.length) return [heading("Tasks", quiet("No task has a note yet."))];
  const latest = (task) => notesOfTask(task.id)[0]?.date ?? "";
  const tasks = [...data.tasks].reverse().sort((a, b) => latest(b).localeCompare(latest(a)));
  const most = Math.max(...tasks.map((task) => notesOfTask(task.id).length));
  function draw(words) {
    const found = tasks.filter((task) => hasWords(`${task.id} ${task.title} ${task.status}`.toLowerCase(), words));
    const row = (task) =>
      h(
        "div.row.task",
        null,
        link("task", { id: task.id }, h("span.path", null, task.id), h("span", null, prose(task.title, words))),
        h("span.quiet", null, task.status),
        h("span.quiet", null, latest(task)),
        meter(notesOfTask(task.id), most),
      );
    const names = columnNames("task", "Task", "Status", "Last note", "Notes");
    return found.length ? [names, windowed(found, row, 100)] : quiet("No task fits.");
  }
  return [heading("Tasks", quiet(`${counted(tasks.length, "task")} with notes`)), searchedList("tasks", parameters, draw)];
}

/** Pair each superseded note with the one that replaced it, where either is among these notes. */
function successions(notes) {
  const pairs = new Map(notes.flatMap((note) => replacedBy(note).map((earlier) => [earlier, note])));
  for (const note of notes.filter((one) => one.ended?.cause === "superseded")) {
    pairs.set(note, noteNamed(note.ended.by) ?? note.ended.by);
  }
  return [...pairs];
}

function taskView(parameters) {
  const [task] = tasksWithId(parameters.get("id"));
  if (!task) return missing("task");
  const notes = notesOfTask(task.id);
  const group = (title, some) =>
    some.length > 0 && section(title, null, windowed(some, (note) => noteCard(note, { withTask: false })));
  const side = (one) => (typeof one === "string" ? noteOrName(one) : noteBrief(one));
  const pairs = successions(notes).map(([earlier, later]) =>
    h("div.succession", null, side(earlier), h("span.quiet", null, "superseded by"), side(later)),
  );
  return [
    heading(prose(task.title || task.id), facts(task.id, task.status, counted(notes.length, "note"), task.path)),
    [...KINDS].map(([kind, title]) => group(title, notes.filter((note) => holds(note) && note.kind === kind))),
    pairs.length > 0 && section("What superseded what", null, pairs),
    group("Ended otherwise", notes.filter((note) => note.ended && note.ended.cause !== "superseded")),
  ];
}
