name: backlog-memory scan
description: Fails if a commit of this pull request or push brings a secret into a backlog, a decision record or its message.

inputs:
  range:
    description: The commits to scan, as A..B. By default those that the event brings.
    default: ""
  sarif:
    description: A file to which all that is still in the checkout's files is written, as SARIF 2.1.0.
    default: ""
  review:
    description: With `true`, also says what the change may undo, in notices and the job's summary. That never fails it.
    default: "false"
  python:
    description: The Python that installs and runs the scanner, 3.10 or later.
    default: python3

outputs:
  range:
    description: The range that was scanned.
    value: ${{ steps.commits.outputs.range }}

runs:
  using: composite
  steps:
    - name: Install backlog-memory
      id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      # -I keeps the checkout, which may be a stranger's, off the import path.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/backlog-memory"
        scripts=$RUNNER_TEMP/backlog-memory/bin
        [ -d "$scripts" ] || scripts=$RUNNER_TEMP/backlog-memory/Scripts
        "$scripts/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "program=$scripts/backlog-memory" >>"$GITHUB_OUTPUT"

    - name: Choose and fetch the commits
      id: commits
      shell: bash
      env:
        RANGE: ${{ inputs.range }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        nothing=0000000000000000000000000000000000000000
        fetch() { git fetch --quiet --no-tags --no-recurse-submodules "$@"; }
        obtain() { git cat-file -e "$1^{commit}" 2>/dev/null || fetch origin "$1"; }

        head=$(git rev-parse HEAD)
        [ "$(git rev-parse --is-shallow-repository)" = false ] || fetch --unshallow origin "$head"

        if [ -n "$RANGE" ]; then
          range=$RANGE
        elif [ -n "$PULL_BASE" ]; then
          obtain "$PULL_BASE"
          obtain "$PULL_HEAD"
          range=$PULL_BASE..$PULL_HEAD
        elif [ -n "$QUEUE_BASE" ]; then
          range=$QUEUE_BASE..$head
        elif git merge-base --is-ancestor "${BEFORE:-$nothing}" "$head" 2>/dev/null; then
          range=$BEFORE..$head
        elif [ -n "$DEFAULT_BRANCH" ] && [ "$GITHUB_REF" != "refs/heads/$DEFAULT_BRANCH" ]; then
          # A new branch, a tag or a forced push: whatever the default branch lacks.
          fetch origin "refs/heads/$DEFAULT_BRANCH"
          range=$(git rev-parse FETCH_HEAD)..$head
        elif [ "${BEFORE:-$nothing}" != "$nothing" ] && obtain "$BEFORE" 2>/dev/null; then
          range=$BEFORE..$head
        else
          range=$nothing..$head
        fi

        # The scanner never uses the network, so have a partial clone fetch the files that these commits change.
        if git config remote.origin.promisor >/dev/null; then
          git log --shortstat --no-renames --diff-merges=separate --end-of-options "${range#"$nothing"..}" -- >/dev/null
        fi
        echo "range=$range" >>"$GITHUB_OUTPUT"

    - name: Scan
      id: scan
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        RANGE: ${{ steps.commits.outputs.range }}
        SARIF: ${{ inputs.sarif }}
      run: |
        if [ -n "$SARIF" ]; then
          mkdir -p "$(dirname "$SARIF")"
          # Code scanning closes each alert that a report lacks, so this one is of the files and not of the range.
          # A scan that fails leaves no report, since it is not a clean one.
          CI=false "$PROGRAM" scan --format sarif >"$SARIF" || [ -s "$SARIF" ] || rm "$SARIF"
        fi
        "$PROGRAM" scan --range="$RANGE" --format github

    - name: Review
      id: review
      if: ${{ !cancelled() && inputs.review == 'true' && steps.commits.outputs.range }}
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        RANGE: ${{ steps.commits.outputs.range }}
      run: |
        if "$PROGRAM" review --range="$RANGE" --format github; then
          "$PROGRAM" review --range="$RANGE" --format markdown >>"$GITHUB_STEP_SUMMARY"
        else
          echo "::warning::backlog-memory could not review this change. The log above has the cause."
        fi
