"""The tasks and commits behind a file, a line or a folder."""

import pytest

from tests import fakes
from tests.steps import change, code, done, lines, notes_for, origins, reasons, rewrite

REASON = "Chose a bucket because a window lets bursts through."


@pytest.fixture
def worked(bare):
    """task-1 wrote thirty lines of src/a.py, and task-2 three more."""
    done(bare, 1, f"- Updated the file.\n- {REASON}")
    done(bare, 2)
    change(bare, "TASK-001: begin", {"src/a.py": lines("first", 30)})
    change(bare, "task-2: go on", {"src/a.py": lines("second", 3)})
    return bare


def test_the_task_with_most_lines_leads_with_its_reason(worked):
    first, second = worked.json("why", "a.py", cwd="src")
    assert (first["task_id"], first["share"], first["snippet"]) == ("task-1", 0.909, REASON)
    assert [(note["source"], note["stale"]) for note in first["notes"]] == [("task", False)]
    assert (second["title"], second["snippet"], second["notes"]) == ("Job 2", "", [])


def test_the_text_says_where_to_read_on(worked):
    heading, note, further, _, other = worked.cli("why", "src/a.py").stdout.splitlines()
    assert heading.startswith("task-1 Job 1 (") and heading.endswith("91% of the file)")
    assert note.startswith(f"  {REASON} (lines 1-30; inferred) [task-1#")
    assert "Read on: backlog/tasks/task-1 - Job-1.md, git show " in further
    assert other.startswith("task-2 Job 2") and other.endswith(f"in {worked.git('rev-parse', 'HEAD').stdout[:7]})")


@pytest.mark.parametrize(
    ("typed", "first"),
    [("src/a.py:2", "task-1"), ("src/a.py:32", "task-2"), ("src/a.py:32:7:", "task-2"), ("src/a.py:30-99", "task-2")],
)
def test_a_line_puts_its_writer_first(worked, typed, first):
    assert origins(worked, typed)[0] == first


def test_lines_are_numbered_as_in_the_work_tree(worked):
    worked.write("src/a.py", lines("new", 10) + worked.read("src/a.py"))
    assert (origins(worked, "src/a.py:32")[0], origins(worked, "src/a.py:42")[0]) == ("task-1", "task-2")
    assert "not committed" in worked.cli("why", "src/a.py:1").stderr


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("src/a.py:34", "has 33 lines"),
        ("src:1", "is a folder"),
        ("src/a.py:9-2", "ends before"),
        ("../x", "not inside"),
    ],
)
def test_what_cannot_be_asked_is_explained(worked, typed, said):
    assert said in worked.cli("why", typed, status=2).stderr


def test_a_folder_has_the_work_on_all_its_files(worked):
    elsewhere = change(worked, "Write the manual", {"docs/a.md": "text\n"})
    below = change(worked, "Add a part", {"src/part/b.py": "pass\n"})
    assert set(origins(worked, "src/")) == {"task-1", "task-2", below}
    assert elsewhere in origins(worked, ".")


def test_an_ending_finds_the_only_file_that_has_it(worked):
    assert origins(worked, "a.py") == origins(worked, "a.py", cwd="backlog") == ["task-1", "task-2"]


def test_renames_are_followed_both_ways(worked):
    worked.git("mv", "src/a.py", "src/b.py")
    change(worked, "Move it", {"src/b.py": "one more\n"})
    assert reasons(worked, "src/b.py") == reasons(worked, "src/a.py") == [REASON]
    assert "src/a.py is now src/b.py" in worked.cli("why", "src/a.py").stderr


def test_a_new_file_does_not_inherit_from_one_that_had_its_name(worked):
    worked.git("mv", "src/a.py", "src/b.py")
    worked.commit()
    anew = change(worked, "Start anew", {"src/a.py": "pass\n"})
    assert origins(worked, "src/a.py") == [anew]


def test_a_deleted_file_keeps_its_story(worked):
    worked.remove("src/a.py")
    worked.commit()
    assert reasons(worked, "src/a.py") == [REASON]


@pytest.mark.parametrize("is_declared", [False, True])
def test_a_bulk_commit_gives_no_inferred_note(worked, is_declared):
    done(worked, 3)
    worked.replace("src/a.py", "number", "Number")
    others = {} if is_declared else {f"src/other{number}.py": "pass\n" for number in range(60)}
    change(worked, "task-3: format\n\nWe use capitals, because the old form was hard to read.", others)
    if is_declared:
        worked.write(".git-blame-ignore-revs", f"# format\n{worked.git('rev-parse', 'HEAD').stdout}")
    assert (origins(worked, "src/a.py:2"), reasons(worked, "src/a.py")) == (
        ["task-3", "task-1"][is_declared:],
        [REASON] * is_declared,
    )


def test_a_bulk_commits_written_note_goes_with_the_lines_that_it_added(bare):
    change(bare, "Begin", {"src/old.py": code("old", 3)})
    bare.write("src/old.py", code("old", 2))
    change(bare, "Port\n\nLimit: keep the old API", {f"src/m{number}.py": "pass\n" for number in range(60)})
    assert (reasons(bare, "src/m7.py"), reasons(bare, "src/old.py")) == (["keep the old API"], [])


def test_a_missing_file_of_ignored_commits_stops_nothing(worked):
    worked.git("config", "blame.ignoreRevsFile", "absent")
    assert origins(worked, "src/a.py:32")[0] == "task-2"


@pytest.mark.parametrize("message", ["Merge branch 'task-2-more'", "Merge pull request #4 from a/more\n\nTASK-2 more"])
def test_a_commit_belongs_to_the_merge_that_landed_it(worked, message):
    worked.git("switch", "-qc", "more")
    own = change(worked, "Add b", {"src/b.py": "pass\n"})
    assert origins(worked, "src/b.py") == [own]
    worked.git("switch", "-q", "main")
    worked.git("merge", "-q", "--no-ff", "more", "-m", f"{message}\n\nLimit: one at a time")
    assert (origins(worked, "src/b.py"), reasons(worked, "src/b.py")) == (["task-2"], ["one at a time"])


def test_merging_main_into_a_task_branch_gives_the_task_nothing(worked):
    worked.git("branch", "task-2")
    own = change(worked, "Add b", {"src/b.py": "pass\n"})
    worked.git("switch", "-q", "task-2")
    worked.git("merge", "-q", "--no-ff", "main", "-m", "Merge branch 'main' into task-2")
    assert origins(worked, "src/b.py") == [own]


def test_a_squash_belongs_to_the_tasks_that_it_gathered(worked):
    worked.git("switch", "-qc", "more")
    change(worked, "task-2: add b\n\nRejected: a lock | it stalls", {"src/b.py": "pass\n"})
    worked.git("switch", "-q", "main")
    worked.git("merge", "-q", "--squash", "more")
    worked.git("commit", "-q", "--no-edit")
    assert (origins(worked, "src/b.py"), reasons(worked, "src/b.py")) == (["task-2"], ["a lock — it stalls"])


@pytest.mark.parametrize(
    ("status", "subject", "is_its"),
    [
        ("Done", "Add b", True),
        ("In Progress", "Add b (#4)", True),
        ("In Progress", "Add b", False),
        ("To Do", "Add b (#4)", False),
    ],
)
def test_code_that_is_committed_with_a_task(worked, status, subject, is_its):
    worked.task(3, status)
    own = change(worked, subject, {"src/b.py": "pass\n"})
    assert origins(worked, "src/b.py") == ["task-3" if is_its else own]


def test_an_old_commit_belongs_to_the_task_that_had_the_id_then(bare):
    bare.task(1, "Done", "The old one", folder="archive/tasks", created="2020-01-01")
    bare.task(1, "Done", "The new one", created="2024-01-01")
    bare.write("a.py", "pass\n")
    bare.commit(message="task-1: begin", GIT_COMMITTER_DATE="2020-02-01T00:00:00Z")
    assert [(story["title"], story["reused"]) for story in bare.json("why", "a.py")] == [("The old one", True)]
    assert "reused" in bare.cli("why", "a.py").stdout


def test_a_task_that_wrote_much_of_a_file_gives_its_reason_though_no_word_ties_them(bare):
    done(bare, 1, REASON)
    change(bare, "task-1: all", {f"src/m{number}.py": "pass\n" for number in range(20)})
    assert reasons(bare, "src/m1.py") == notes_for(bare, "src/m1.py") == [REASON]


def test_a_task_gives_what_its_memory_decided(worked):
    worked.cli("append", "2", "Three lines will do.", "--section", "Key Decisions")
    worked.cli("append", "2", "Halfway there.")
    assert set(reasons(worked, "src/a.py")) == {REASON, "Three lines will do."}


def test_a_task_that_only_names_the_file_counts_once_it_is_begun(worked):
    worked.task(3, "Done", extra="modified_files: [src/a.py]\n")
    worked.task(4, "To Do", body="Rewrite src/a.py.")
    assert origins(worked, "src/a.py") == ["task-1", "task-2", "task-3"]


def test_subjects_and_trailers_pass_the_gate(bare):
    token = fakes.token()
    change(bare, f"Use {token}\n\nLimit: {token} ends in March", {"a.py": "pass\n"})
    said = bare.cli("why", "a.py").said + bare.cli("context", "--path", "a.py").said + bare.cli("search", "March").said
    assert said.count("ends in March") == 3 and token not in said


@pytest.mark.parametrize(
    ("option", "remark", "expected"),
    [
        ("--depth=2", "shallow", ["task-2"]),
        ("--filter=blob:none", "partial", ["task-2", "task-1"]),
        ("--filter=tree:0", "partial", []),
    ],
)
def test_an_incomplete_clone_says_so_and_fetches_nothing(worked, option, remark, expected):
    worked.git("config", "uploadpack.allowFilter", "true")
    clone = worked.clone("clone", option)
    packs = sorted((clone.root / ".git/objects/pack").iterdir())
    assert origins(clone, "src/a.py") == expected
    assert f"{remark} clone" in clone.cli("why", "src/a.py:2").stderr
    assert sorted((clone.root / ".git/objects/pack").iterdir()) == packs


def test_an_unknown_path_is_named(bare):
    done = bare.cli("why", "nowhere.py", status=1)
    assert (done.stdout, done.stderr) == ("", "There is no nowhere.py, here or in the history. Check the path.\n")


def test_a_line_shows_its_commits_body_in_any_language(bare):
    body = "Der Server trennt ruhende Verbindungen nach einer Minute."
    change(bare, f"Neu verbinden\n\n{body}\n\nSigned-off-by: T <t@example.com>", {"a.py": "pass\n"})
    assert [bare.json("why", target)[0]["snippet"] for target in ("a.py:1", "a.py")] == [body, ""]
    assert body in bare.cli("why", "a.py:1").stdout


def test_a_commit_that_gives_a_reason_leads_a_later_one_that_gives_none(bare):
    first = change(bare, f"Limit\n\n{REASON}", {"a.py": lines("one", 5)})
    second = change(bare, "Go on\n\n- Added more lines", {"a.py": lines("two", 9)})
    assert (origins(bare, "a.py"), reasons(bare, "a.py")) == ([first, second], [f"Limit — {REASON}"])


def test_a_line_gets_its_own_history_newest_first_and_no_other_work(bare):
    first = change(bare, "Run\n\nIt is plain. The vendor wants quiet.", {"app.py": "output = run(vendor, 'quiet')\n"})
    change(bare, "Other work\n\nWe batch, because the vendor limits each call.", {"app.py": code("other", 3)})
    second = rewrite(bare, "Retry", {"app.py": "output = run(vendor, 'quiet', retry)\n" + code("other", 3)})
    rewrite(bare, "Format", {"app.py": code("other", 3) + 'output = run( vendor, "quiet", retry )\n'})
    found = [(entry["commits"], entry["body"], entry["notes"]) for entry in bare.json("why", "app.py:4")]
    assert found == [([second], "", []), ([first], "The vendor wants quiet.", [])]


def test_an_entry_links_its_pull_request(bare):
    bare.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    change(bare, "Bill (#4)", {"app.py": code("bill", 2)})
    assert [entry["url"] for entry in bare.json("why", "app.py:1")] == ["https://github.com/acme/shop/pull/4"]


def test_a_merges_description_speaks_for_a_commit_that_says_nothing(bare):
    change(bare, "Begin", {"app.py": code("parse", 2)})
    bare.git("switch", "-qc", "bill")
    commit = change(bare, "Bill\n\nSigned-off-by: T <t@example.com>", {"app.py": code("bill", 2)})
    bare.git("switch", "-q", "main")
    reason = "The totals were wrong, because floats lost a penny."
    bare.git("merge", "-q", "--no-ff", "bill", "-m", f"Merge pull request #4 from a/bill\n\nBill\n\n{reason}")
    assert [(one["commits"], one["snippet"]) for one in bare.json("why", "app.py:3")] == [
        ([commit], f"Bill — {reason}")
    ]


def test_an_edit_that_was_taken_back_is_in_a_lines_history(bare):
    first = change(bare, "Begin", {"app.py": "retries = count(3)\n"})
    second = rewrite(bare, "Try more", {"app.py": "retries = count(9)\n"})
    third = rewrite(bare, "Go back", {"app.py": "retries = count(3)\n"})
    assert origins(bare, "app.py:1") == [third, second, first]


@pytest.mark.parametrize(("line", "quoted"), [(1, "Quinces come first."), (2, "Medlars come last.")])
def test_a_line_is_given_the_sentence_that_shares_a_rare_word_with_it(bare, line, quoted):
    text = f"quinces = basket(1)\nmedlars = basket(2)\n{code('other', 9)}"
    change(bare, "Sort\n\nEach basket is weighed. Quinces come first. Medlars come last.", {"app.py": text})
    assert [entry["body"] for entry in bare.json("why", f"app.py:{line}")] == [quoted]
