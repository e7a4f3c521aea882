"""Git hooks, the entries for hook runners, the merge driver, and installing them."""
