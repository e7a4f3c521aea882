// What the list of tasks and the file tree share.

/** Show how many notes there are, with a bar that is full at `most`. */
function meter(notes, most) {
  // By square root, or one crowded row would flatten all the others.
  const bar = sized(h("span.bar", null, strips(notes)), Math.sqrt(notes.length / (most || 1)));
  return h("span.meter", { title: counted(notes.length, "note") }, h("span", null, number(notes.length)), h("span", null, bar));
}

const columnNames = (row, ...names) => h(`div.row.names.${row}`, null, names.map((name) => h("span", null, name)));

/** Build a search field and the results that it redraws. */
function searchedList(view, parameters, draw) {
  const results = h("div.results", null, draw(termsOf(parameters.get("q") ?? "")));
  const field = searchField(`Search ${view}`, parameters.get("q"), (q) => {
    amendAddress(view, { q });
    fill(results, draw(termsOf(q)));
  });
  return [h("div.tools", { role: "search" }, field), results];
}

const pathRow = (path, count) => h("div.row.count", null, fileLink(path), h("span.quiet", null, count));
