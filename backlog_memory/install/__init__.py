"""`init`, `uninstall` and `doctor`."""
