"""Everything that `init` and `uninstall` do."""
