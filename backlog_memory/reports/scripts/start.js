history.scrollRestoration = "manual";
// Not "hashchange": typing can leave two steps of the history with one address.
addEventListener("popstate", route);
addEventListener("keydown", onKey);
route();
