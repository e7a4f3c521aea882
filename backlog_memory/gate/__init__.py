"""Finding secrets and personal data. `scanner` runs the finders, `policy` adds a project's settings, `scope` git."""
