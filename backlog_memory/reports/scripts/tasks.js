// The list of tasks, and the page of one.

const OF_EACH_KIND = 6;
const GROUPS = new Map([
  ["decision", "Decisions"],
  ["rejected", "What was tried"],
  ["constraint", "Constraints"],
  ["lesson", "Lessons"],
  ["question", "Open questions"],
  ["note", "Other notes"],
  ["inferred", "Inferred"],
]);

function noTasks() {
  if (data.has_backlog) return firstSteps("No task has a note yet");
  const text = "Tasks come from Backlog.md, which `backlog init` sets up. Without it, a trailer in a commit does the same job.";
  return [section("This project has no backlog", null, quiet(prose(text))), firstSteps("Writing a note")];
}

function tasksView(parameters) {
  if (!data.tasks.length) return [heading("Tasks"), noTasks()];
  const lastDay = (task) => (task.lastDay ??= notesOfTask(task.id).map((note) => note.date).sort().at(-1));
  const tasks = [...data.tasks].reverse().sort((a, b) => lastDay(b).localeCompare(lastDay(a)));
  const most = Math.max(...tasks.map((task) => notesOfTask(task.id).length));
  function draw(terms) {
    const found = tasks.filter((task) => hasTerms(`${task.id} ${task.name} ${task.title} ${task.status}`, terms));
    const row = (task) =>
      h(
        "div.row.task",
        null,
        link("task", { id: task.id }, h("span.path", null, task.name), h("span", null, prose(task.title, terms))),
        h("span.quiet", null, task.status),
        h("span.quiet", null, lastDay(task)),
        meter(notesOfTask(task.id), most),
      );
    const names = columnNames("task", "Task", "Status", "Last note", "Notes");
    return found.length ? [names, windowed(found, row, 100)] : quiet("No task fits.");
  }
  return [heading("Tasks", quiet(`${counted(tasks.length, "task")} with notes`)), searchedList("tasks", parameters, draw)];
}

/** Pair each replaced note with its successor, where either is among these notes. A commit may have left none. */
function successions(notes) {
  const pairs = new Map(notes.flatMap((note) => replacedBy(note).map((earlier) => [earlier, note])));
  for (const note of notes.filter((one) => one.ended && !pairs.has(one))) {
    const [later] = [...notesWithRef(note.ended.by), ...notesReplacing(note.ref)];
    if (later || note.ended.cause === "superseded") pairs.set(note, later);
  }
  return pairs;
}

function succession([earlier, later]) {
  const ender = () => h("p", null, enderOf(earlier.ended), earlier.ended.reason && [": ", prose(earlier.ended.reason)]);
  return h("div.succession", null, noteBrief(earlier), h("span.quiet", null, "superseded by"), later ? noteBrief(later) : ender());
}

function filesOfTask(notes) {
  const counts = tally(notes.flatMap((note) => note.places), (place) => place.path);
  const row = ([path, count]) => pathRow(path, counted(count, "note"));
  return counts.size > 0 && section("Its files", null, windowed([...counts].sort((a, b) => b[1] - a[1]), row, 12));
}

function taskView(parameters) {
  const [task] = tasksWithId(parameters.get("id"));
  if (!task) return missing("task");
  const notes = notesOfTask(task.id);
  const card = (note) => noteCard(note, { withTask: false, withFiles: !note.inferred });
  const group = (title, some) =>
    some.length > 0 && section(title, h("span.quiet", null, number(some.length)), windowed(some, card, OF_EACH_KIND));
  const groupOf = (note) => (note.inferred ? "inferred" : note.worked ? "rejected" : note.kind);
  const pairs = successions(notes);
  const body = [
    [...GROUPS].map(([name, title]) => group(title, notes.filter((note) => holds(note) && groupOf(note) === name))),
    pairs.size > 0 && section("What superseded what", null, [...pairs].map(succession)),
    group("Ended otherwise", notes.filter((note) => note.ended && !pairs.has(note))),
  ];
  return [
    heading(prose(task.title || task.name), facts(task.name, task.status, counted(notes.length, "note"), task.path)),
    h("div.columns", null, h("div", null, body), h("aside", null, filesOfTask(notes))),
  ];
}
