- id: backlog-memory
  name: backlog-memory
  description: Keeps each task's memory in step with it, and checks for secrets, conflict markers and broken rules.
  entry: backlog-memory hook entry all
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: backlog-memory-lifecycle
  name: backlog-memory lifecycle
  description: Creates, archives, restores and removes memories as their tasks change.
  entry: backlog-memory hook entry lifecycle
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: backlog-memory-scan
  name: backlog-memory scan
  description: Stops a commit that brings a secret into the backlog or a decision record, or personal data into memory.
  entry: backlog-memory hook entry scan
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: backlog-memory-stamp
  name: backlog-memory stamp
  description: Gives a memory that was edited by hand a fresh Last Updated.
  entry: backlog-memory hook entry stamp
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: backlog-memory-conflicts
  name: backlog-memory conflicts
  description: Stops a commit that brings conflict markers into memory.
  entry: backlog-memory hook entry conflicts
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: backlog-memory-rules
  name: backlog-memory rules
  description: Checks what changed against the project's rules.
  entry: backlog-memory hook entry rules
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: backlog-memory-review
  name: backlog-memory review
  description: Prints the reasons for the lines that a commit changes. It stops the commit only with --check.
  entry: backlog-memory hook review
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
