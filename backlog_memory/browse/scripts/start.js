history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
route();
