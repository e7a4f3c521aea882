// Showing the view that the address names. Going back finds a view as it was left.

// Each view, and the tab that it belongs to.
const VIEWS = new Map([
  ["overview", [overview, "overview"]],
  ["notes", [notesView, "notes"]],
  ["note", [noteView, "notes"]],
  ["tasks", [tasksView, "tasks"]],
  ["task", [taskView, "tasks"]],
  ["files", [filesView, "files"]],
  ["file", [fileView, "files"]],
]);
const KEPT_VISITS = 20;

const main = document.querySelector("main");
const visits = new Map();
let visit;

/** Put a search in the address, without a step in the history for each letter. */
function amendAddress(view, parameters) {
  try {
    history.replaceState(history.state, "", address(view, parameters));
  } catch {
    // Safari refuses when this comes too often. The next letter makes up for it.
  }
}

function newVisit(content) {
  history.replaceState(Math.random(), "");
  visits.set(history.state, { element: h("div", null, content), scroll: 0, focus: main });
  if (visits.size > KEPT_VISITS) visits.delete(visits.keys().next().value);
  return visits.get(history.state);
}

function route() {
  const [, name, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [null, "overview", ""];
  const [view, tab] = VIEWS.get(name) ?? [() => missing("page")];
  if (visit) Object.assign(visit, { scroll: scrollY, focus: document.activeElement });
  visit = visits.get(history.state) ?? newVisit(view(new URLSearchParams(query)));
  fill(main, visit.element);
  const title = (main.querySelector(".whole .text") ?? main.querySelector("h1")).textContent;
  document.title = `${title.replace(/^(.{80}).+/su, "$1…")} · ${data.project}`;
  for (const one of document.querySelectorAll("nav a")) one.ariaCurrent = one.hash === address(tab) ? "page" : null;
  visit.focus.focus({ preventScroll: true });
  scrollTo(0, visit.scroll);
}
