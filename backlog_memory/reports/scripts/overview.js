// The first view: how much is known, what was decided lately, and what needs someone to look at it.

const [LATELY, OF_ONE_TASK, OF_EACH_CONCERN] = [6, 2, 3];

function firstSteps(title = "No notes yet") {
  const trailer = 'git commit --trailer "Decision: Token bucket, so that bursts are allowed"';
  const append = 'append "Token bucket, so that bursts are allowed" --section "Key Decisions"';
  return section(
    title,
    null,
    quiet("Give a reason in a commit, and it will be here the next time that this page is written."),
    h("p.command", null, trailer),
    data.has_backlog && [quiet("Or note it in the memory of the task that you are working on."), command(append)],
  );
}

function totals() {
  const count = (test) => current.filter(test).length;
  const files = data.files.filter((file) => file.exists && reasonsFor(file).length).length;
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

const allLink = (wishes) => link("notes", wishes, `all ${number(matching(wishes).length)}`);

function concern(title, why, items, draw, all) {
  if (!items.length) return null;
  const size = all ? allLink(all) : h("span.quiet", null, number(items.length));
  const shown = all ? items.slice(0, OF_EACH_CONCERN).map(draw) : windowed(items, draw, OF_EACH_CONCERN);
  return h("div.concern", null, h("header", null, h("h3", null, title), size), quiet(why), shown);
}

function concerns() {
  const questions = matching({ kind: "question" });
  // A stale inferred note reaches no agent, so it asks nothing of anyone.
  const wishes = { state: "stale", source: "written" };
  const stale = matching(wishes).filter((note) => !questions.includes(note));
  const merged = (numbers) => h("div.merged", null, numbers.map((at) => noteBrief(data.notes[at])));
  return [
    concern("Decided on two branches", "Neither side saw the other. Do they agree?", data.merged_decisions, merged),
    concern("Open questions", "Asked, and not yet settled.", questions, noteBrief, { kind: "question" }),
    concern("Stale notes", "The code that they explain has changed.", stale, noteBrief, wishes),
  ].filter(Boolean);
}

/** Show the newest notes that fit, but so that no one task fills the list with what was inferred from it. */
function lately(title, wishes) {
  const picked = [];
  for (const note of matching(wishes)) {
    const ofItsTask = picked.filter((one) => one.task_id && one.task_id === note.task_id).length;
    if (picked.length < LATELY && !(note.inferred && ofItsTask >= OF_ONE_TASK)) picked.push(note);
  }
  return picked.length > 0 && section(title, allLink(wishes), picked.map(noteBrief));
}

function overview() {
  if (!data.notes.length) return [heading("Overview"), firstSteps()];
  const decided = lately("Decided lately", { kind: "decision" });
  const news = h("div", null, decided, lately("Inferred lately", { source: "inferred" }), !decided && firstSteps("No written decisions"));
  const attention = concerns();
  const calm = quiet("Nothing: no written note is stale, no question is open, and no decisions met in a merge.");
  return [
    heading("Overview", totals()),
    chart(),
    h("div.columns", null, news, section("Needs attention", null, attention.length ? attention : calm)),
  ];
}
