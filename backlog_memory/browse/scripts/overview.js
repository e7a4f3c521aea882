// The first view: how much is known, what was decided lately, and what needs someone to look at it.

const [LATELY, OF_ONE_TASK, OF_EACH_CONCERN] = [6, 2, 3];

function firstSteps() {
  const trailer = 'git commit --trailer "Decision: Token bucket, so that bursts are allowed"';
  const append = 'backlog-memory append "Token bucket, so that bursts are allowed" --section "Key Decisions"';
  return section(
    "No notes yet",
    null,
    quiet("Give a reason in a commit, and it will be here the next time that this page is written."),
    h("p.command", null, trailer),
    data.has_backlog && [quiet("Or note it in the memory of the task that you are working on."), h("p.command", null, append)],
  );
}

function totals() {
  const count = (test) => current.filter(test).length;
  const files = data.files.filter((file) => file.exists && notesOfFile(file.path).some(holds)).length;
  const figures = [
    [count((note) => !note.inferred), "written", "notes", { source: "written" }],
    [count((note) => note.inferred), "inferred", "notes", { source: "inferred" }],
    [count((note) => note.state === "stale"), "stale", "notes", { state: "stale" }],
    [data.notes.length - current.length, "ended", "notes", { state: "ended" }],
    [files, `${files === 1 ? "file" : "files"} with reasons`, "files"],
  ];
  const figure = ([size, name, view, wishes]) => size > 0 && link(view, wishes, h("b", null, number(size)), ` ${name}`);
  return h("p.totals", null, figures.map(figure));
}

function concern(title, why, items, draw, all) {
  if (!items.length) return null;
  const size = all ? link("notes", all, `all ${number(items.length)}`) : h("span.quiet", null, number(items.length));
  const shown = all ? items.slice(0, OF_EACH_CONCERN).map(draw) : windowed(items, draw, OF_EACH_CONCERN);
  return h("div.concern", null, h("header", null, h("h3", null, title), size), quiet(why), shown);
}

function concerns() {
  // A stale inferred note reaches no agent, so the written ones matter more.
  const stale = matching({ state: "stale" }).sort((a, b) => a.inferred - b.inferred);
  const merged = ({ refs }) => h("div.merged", null, refs.flatMap(notesWithRef).map(noteBrief));
  return [
    concern("Decided on two branches", "Neither side saw the other. Do they agree?", data.merged_decisions, merged),
    concern("Open questions", "Asked, and not yet settled.", matching({ kind: "question" }), noteBrief, { kind: "question" }),
    concern("Stale notes", "The code that they explain has changed.", stale, noteBrief, { state: "stale" }),
  ].filter(Boolean);
}

/** Pick the newest decisions, so that no one task fills the list with what was inferred from it. */
function latest(decisions) {
  const picked = [];
  for (const note of decisions) {
    const ofItsTask = picked.filter((one) => one.task_id && one.task_id === note.task_id).length;
    if (picked.length < LATELY && !(note.inferred && ofItsTask >= OF_ONE_TASK)) picked.push(note);
  }
  return picked;
}

function overview() {
  if (!data.notes.length) return [heading("Overview"), firstSteps()];
  const [decisions, attention] = [matching({ kind: "decision", state: "live" }), concerns()];
  const all = decisions.length > 0 && link("notes", { kind: "decision", state: "live" }, `all ${number(decisions.length)}`);
  const lately = decisions.length ? latest(decisions).map(noteBrief) : quiet("No decision is live.");
  const calm = quiet("Nothing: no note is stale, no question is open, and no decisions met in a merge.");
  return [
    heading("Overview", totals()),
    chart(),
    h("div.columns", null, section("Decided lately", all, lately), section("Needs attention", null, attention.length ? attention : calm)),
  ];
}
