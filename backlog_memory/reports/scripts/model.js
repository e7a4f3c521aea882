// The data, and the ways of looking it up. Keys are people's text, so they go in maps and never in objects.

// Its notes are in the order of every list: the written before the inferred, and then the newest first.
const data = JSON.parse(document.getElementById("data").textContent);

const KINDS = ["decision", "rejected", "constraint", "lesson", "question", "note", "reason"];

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
const notesEndedBy = indexed(data.notes, (note) => (note.ended ? [note.ended.by] : []));
const notesReplacing = indexed(data.notes, (note) => note.replaced);
const notesOfTask = indexed(data.notes, (note) => [note.task_id]);
const tasksWithId = indexed(data.tasks, (task) => [task.id]);
const filesAt = indexed(data.files, (file) => [file.path]);

const taskName = (id) => tasksWithId(id)[0]?.name ?? id;
const notesOfFile = (file) => file.notes.map((at) => data.notes[at]);

/** Find a note's part of a file. It has none if it is about a folder, a pattern or a record that the file names. */
const placeIn = (file, note) => note.places.find((place) => place.path === file.path);
const isStaleIn = (file, note) => placeIn(file, note)?.stale ?? false;
const reasonsFor = (file) => (file.reasons ??= notesOfFile(file).filter((note) => holds(note) && !isStaleIn(file, note)));

/** Tell whether a file keeps changing with no note to explain it. */
const isUnexplained = (file) => file.exists && file.changes > 1 && !reasonsFor(file).length;
const unexplainedFiles = () => data.files.filter(isUnexplained).sort((a, b) => b.changes - a.changes);

/** Quote the start of a place's longest range. The result is null if the page does not have those lines. */
function quotation({ path, lines: ranges }) {
  if (!ranges.length) return null;
  const range = ranges.reduce((longest, one) => (one[1] - one[0] > longest[1] - longest[0] ? one : longest));
  const [code, length] = [filesAt(path)[0]?.code ?? {}, Math.min(range[1] - range[0] + 1, data.quoted_lines)];
  const lines = Array.from({ length }, (_, at) => code[range[0] + at]);
  return lines.includes(undefined) ? null : { range, lines };
}
