// The list of tasks, and the page of one.

const OF_EACH_KIND = 6;

function tasksView(parameters) {
  if (!data.tasks.length) return [heading("Tasks", quiet("No task has a note yet."))];
  const lastDay = (task) => notesOfTask(task.id)[0]?.date ?? "";
  const tasks = [...data.tasks].reverse().sort((a, b) => lastDay(b).localeCompare(lastDay(a)));
  const most = Math.max(...tasks.map((task) => notesOfTask(task.id).length));
  function draw(words) {
    const found = tasks.filter((task) => hasWords(`${task.id} ${task.title} ${task.status}`.toLowerCase(), words));
    const row = (task) =>
      h(
        "div.row.task",
        null,
        link("task", { id: task.id }, h("span.path", null, task.id), h("span", null, prose(task.title, words))),
        h("span.quiet", null, task.status),
        h("span.quiet", null, lastDay(task)),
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

function filesOfTask(notes) {
  const counts = tally(notes.flatMap((note) => note.places), (place) => place.path);
  const row = ([path, count]) => pathRow(path, counted(count, "note"));
  return counts.size > 0 && section("Its files", null, windowed([...counts].sort((a, b) => b[1] - a[1]), row, 12));
}

function taskView(parameters) {
  const [task] = tasksWithId(parameters.get("id"));
  if (!task) return missing("task");
  const notes = [...notesOfTask(task.id)].sort((a, b) => a.inferred - b.inferred);
  const card = (note) => noteCard(note, { withTask: false, withFiles: !note.inferred });
  const group = (title, some) =>
    some.length > 0 && section(title, h("span.quiet", null, number(some.length)), windowed(some, card, OF_EACH_KIND));
  const side = (one) => (typeof one === "string" ? noteOrName(one) : noteBrief(one));
  const pairs = successions(notes).map(([earlier, later]) =>
    h("div.succession", null, side(earlier), h("span.quiet", null, "superseded by"), side(later)),
  );
  const body = [
    [...KINDS].map(([kind, title]) => group(title, notes.filter((note) => holds(note) && note.kind === kind))),
    pairs.length > 0 && section("What superseded what", null, pairs),
    group("Ended otherwise", notes.filter((note) => note.ended && note.ended.cause !== "superseded")),
  ];
  return [
    heading(prose(task.title || task.id), facts(task.id, task.status, counted(notes.length, "note"), task.path)),
    h("div.columns", null, h("div", null, body), h("aside", null, filesOfTask(notes))),
  ];
}
