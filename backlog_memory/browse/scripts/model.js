// The data, and the ways of looking it up. Keys are people's text, so they go in maps and never in objects.

const data = JSON.parse(document.getElementById("data").textContent);

const KINDS = new Map([
  ["decision", "Decisions"],
  ["rejected", "What was tried"],
  ["constraint", "Constraints"],
  ["lesson", "Lessons"],
  ["question", "Open questions"],
  ["note", "Other notes"],
]);

/** Group items under each of their keys, and return the function that looks a key up. */
function indexed(items, keysOf) {
  let groups;
  const build = () => {
    groups = new Map();
    for (const item of items) {
      for (const key of keysOf(item)) (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
    }
    return groups;
  };
  return (key) => (groups ?? build()).get(key) ?? [];
}

function tally(items, keyOf) {
  const counts = new Map();
  for (const key of items.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

const holds = (note) => note.state !== "ended";
const current = data.notes.filter(holds);
// A page that was written in CI knows of no delivery, and should not call every note unused.
const knowsDeliveries = data.notes.some((note) => note.delivered);

const notesWithRef = indexed(data.notes, (note) => [note.ref]);
const notesOfOwner = indexed(data.notes, (note) => [note.ref.split("#")[0]]);
const notesEndedBy = indexed(data.notes, (note) => (note.ended ? [note.ended.by] : []));
const notesOfTask = indexed(data.notes, (note) => [note.task_id]);
const notesOfFile = indexed(data.notes, (note) => note.places.map((place) => place.path));
const tasksWithId = indexed(data.tasks, (task) => [task.id]);
const filesAt = indexed(data.files, (file) => [file.path]);

const isQuoted = (place) => Boolean(place.code?.[0].lines.length);

/** Find the note that a ref names, or else the first of the commit or record that it names. */
const noteNamed = (name) => notesWithRef(name)[0] ?? notesOfOwner(name)[0];
const reasonsFor = (file) => notesOfFile(file.path).filter(holds);

/** Tell whether a file keeps changing with no note to explain it. */
const isUnexplained = (file) => file.exists && file.changes > 1 && !notesOfFile(file.path).some(holds);
const unexplainedFiles = () => data.files.filter(isUnexplained).sort((a, b) => b.changes - a.changes);

// A ref may be pasted as we print it, in brackets.
const wordsOf = (query) => query.toLowerCase().replace(/\[(\S+#\w+)\]/g, "$1").split(/\s+/).filter(Boolean);
const hasWords = (lowerCase, words) => words.every((word) => lowerCase.includes(word));
