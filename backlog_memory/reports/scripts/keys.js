// The keyboard: "/" searches, and "j" and "k" go along a list.

const STOPS = "a.own, .row a, summary";
const isInSight = (element) => !element.closest("details:not([open]) > .branch");

/** Move the focus along some elements, if the key is one of those that have a direction. */
function step(event, directions, elements) {
  const direction = directions[event.key];
  if (!direction || event.altKey) return;
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const beyond = [...elements].filter((one) => document.activeElement.compareDocumentPosition(one) & side);
  beyond.at(direction > 0 ? 0 : -1)?.focus();
  event.preventDefault();
}

function focusSearch() {
  if (!main.querySelector("[type=search]")) {
    history.pushState(null, "", address("notes"));
    route();
  }
  main.querySelector("[type=search]").focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input")) {
    if (event.key !== "Enter" || event.target.type !== "search") return;
    event.preventDefault();
    main.querySelector(".results a")?.focus();
  } else if (event.key === "/") {
    event.preventDefault();
    focusSearch();
  } else if (!event.target.matches("select")) {
    step(event, { j: 1, k: -1 }, [...main.querySelectorAll(STOPS)].filter(isInSight));
  }
}
