// The keyboard: "/" searches, and "j" and "k" go from note to note.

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
  if (!main.querySelector("input")) {
    history.pushState(null, "", address("notes"));
    route();
  }
  main.querySelector("input").focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input")) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    main.querySelector(".results a")?.focus();
  } else if (event.key === "/") {
    event.preventDefault();
    focusSearch();
  } else if (!event.target.matches("select")) {
    step(event, { j: 1, k: -1 }, main.querySelectorAll("a.own"));
  }
}
