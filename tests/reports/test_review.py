"""`review` tells a change what it is about to undo."""

import pytest
import yaml

from tests import fakes
from tests.scratch import CHECKOUT
from tests.steps import change, code, done, revert, rewrite

PARSE, GUARD, CACHE = code("parse", 10), code("guard", 4), code("cache", 5)
CRASH = "Checkout crashed on an empty basket, because the tax service rejects a zero total."


@pytest.fixture
def guarded(bare):
    bare.task(1, "In Progress")
    change(bare, "Parse\n\nThe feed repeated rows, because the vendor resends a page.", {"app.py": PARSE})
    bare.guard = change(bare, f"Skip empty baskets\n\n{CRASH}", {"app.py": GUARD})
    return bare


def found(repo, *options, status=0):
    rows = repo.json("review", *options, status=status)
    return [(row["relation"], row["note"]["text"].partition(" — ")[0]) for row in rows]


@pytest.mark.parametrize(
    ("files", "relation"),
    [
        ({"app.py": PARSE}, "removes"),
        ({"app.py": PARSE + GUARD.replace("basket, 2", "basket, 7")}, "rewrites"),
        ({"app.py": PARSE + GUARD + CACHE}, None),
        ({"app.py": GUARD + PARSE}, None),
        ({"app.py": PARSE + GUARD.replace("(basket, ", "(\n  basket,\n  ")}, None),
        ({"app.py": PARSE, "guard.py": GUARD}, None),
    ],
    ids=["removed", "rewritten", "added to", "moved", "reformatted", "moved to another file"],
)
def test_each_way_of_asking_finds_the_same(guarded, files, relation):
    expected = [(relation, "Skip empty baskets")] if relation else []
    for path, text in files.items():
        guarded.write(path, text)
    assert (found(guarded), found(guarded, "--staged")) == (expected, [])
    guarded.git("add", "-A")
    assert found(guarded, "--staged") == expected
    guarded.git("switch", "-qc", "tidy")
    guarded.commit()
    guarded.git("switch", "-q", "main")
    assert found(guarded, "--range", "main..tidy") == expected
    assert bool(guarded.cli("review", "--range", "main..tidy", "--check").said) == bool(relation)


def test_a_reason_is_found_behind_hundreds_of_changes_to_its_file(guarded):
    tip, head = guarded.git("rev-parse", "HEAD").stdout, "commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\n"
    texts = [f"{PARSE}{GUARD}count = {number}\n" for number in range(200)]
    files = [f"M 100644 inline app.py\ndata {len(text)}\n{text}" for text in texts]
    guarded.git("fast-import", "--quiet", stdin=f"{head}data 0\nfrom {tip}" + f"{head}data 0\n".join(files))
    guarded.write("app.py", texts[-1].replace(GUARD, ""))
    assert found(guarded) == [("removes", "Skip empty baskets")]


def test_whoever_reviews_a_revert_is_told_why_the_lines_were_written(guarded):
    revert(guarded)
    assert found(guarded, "--range", "HEAD~..HEAD") == [("removes", "Skip empty baskets")]


def test_a_note_that_was_written_of_the_very_lines_comes_before_the_others_of_its_task(guarded):
    guarded.write("cache.py", CACHE)
    guarded.cli("append", "Redis", "--result", "rejected", "--reason", "It is slow.")
    guarded.cli("append", "Decision: Two is enough.", "--path", "cache.py:2")
    guarded.commit(message="task-1: Cache")
    guarded.write("cache.py", "pass\n")
    assert found(guarded) == [("rewrites", "Two is enough."), ("rewrites", "Redis")]


def test_an_item_gives_the_place_the_reason_and_its_origin(guarded):
    guarded.write("app.py", code("top", 2) + PARSE + GUARD.replace("basket, 2", "basket, 7"))
    (row,) = guarded.json("review")
    assert (row["path"], row["lines"], row["note"]["lines"]) == ("app.py", [[14, 14]], [[11, 14]])
    place, reason, source = guarded.cli("review").stdout.splitlines()
    assert place.startswith("app.py:14: rewrites") and CRASH in reason
    assert source == f"  From commit {guarded.guard}, {row['note']['date']}, inferred [{row['note']['ref']}]"
    assert guarded.cli("review", "--format", "github").stdout.startswith("::notice file=app.py,line=14,endLine=14,")


@pytest.mark.parametrize(
    ("files", "path", "new", "is_found"),
    [
        (["a.py"], "a.py", "# Reworded.\nwait_for(ready)\n", False),
        (["a.py"], "a.py", "wait_for(ready)\n", True),
        (["a.c"], "a.c", "#define WAIT 0\nwait_for(ready)\n", True),
        (["a.md", "b.py", "c.py"], "a.md", "Other words.\n", False),
        (["newsfragments/7.bugfix", "b.py", "c.py"], "newsfragments/7.bugfix", "", False),
        (["a.md"], "a.md", "Other words.\n", True),
        ([f"{name}.py" for name in "abcde"], "a.py", "# It is cold at first.\nwait_for(other)\n", True),
        ([f"{name}.py" for name in "abcdef"], "a.py", "# It is cold at first.\nwait_for(other)\n", False),
    ],
)
def test_a_guess_needs_a_tenth_of_its_commits_lines_and_more_than_a_reworded_comment(bare, files, path, new, is_found):
    message = "Wait for it\n\nWe wait first, because the first call fails while the cache is cold."
    change(bare, message, dict.fromkeys(files, "# It is cold at first.\nwait_for(ready)\n"))
    bare.write(path, new)
    assert bool(bare.json("review")) == is_found


def test_a_tasks_sentence_comes_only_for_lines_that_it_speaks_of(bare):
    other = "We send mail at night, because the relay is slow by day."
    done(bare, 1, f"We round the basket total per line, because the tax office does so.\n\n{other}")
    rounding, logging = "total = round(basket.line)\n", "write_audit(user)\n"
    change(bare, "task-1: bill", {"bill.py": rounding + logging})
    for left, count in ((rounding, 0), (logging, 1)):
        bare.write("bill.py", left)
        assert len(bare.json("review")) == count


def test_a_deleted_file_gives_its_reasons(guarded):
    guarded.remove("app.py")
    assert sorted(found(guarded)) == [("removes", "Parse"), ("removes", "Skip empty baskets")]


def test_what_fails_the_check_leads_then_what_was_written_then_what_was_inferred(guarded):
    change(guarded, "Cache connections", {"pool.py": CACHE})
    revert(guarded, why="Forked workers inherited the sockets.")
    change(guarded, "Bill\n\nDecision: round each line\nLimit: whole cents", {"app.py": code("bill", 3)})
    guarded.write("app.py", PARSE)
    assert guarded.cli("review", "--check", status=1).stdout == guarded.cli("review").stdout
    guarded.write("other.py", CACHE)
    assert found(guarded) == [
        ("removes", "whole cents"),
        ("restores", "Cache connections"),
        ("removes", "round each line"),
        ("removes", "Skip empty baskets"),
    ]


def test_a_written_rejection_concerns_any_change_to_its_file_and_any_that_names_it(guarded):
    guarded.cli(
        "append", "Constant delay", "--result", "rejected", "--reason", "All retry at once.", "--path", "app.py"
    )
    guarded.commit()
    for message, files, expected in [
        ("Go on", {"app.py": "more = 1\n"}, True),
        ("Go on", {"b.py": "constantDelay = 5\n"}, True),
        ("Use a constant delay", {"c.py": "wait = 5\n"}, True),
        ("Delay the report", {"d.py": "constant = 5\n"}, False),
    ]:
        change(guarded, message, files)
        assert found(guarded, "--range", "HEAD~..HEAD", "--check") == [("concerns", "Constant delay")] * expected


@pytest.mark.parametrize(
    ("about", "moved_to", "relation"),
    [("lib/cache.py", None, "removes"), ("lib", None, "concerns"), ("lib/cache.py", "app.py", None)],
)
def test_deleting_a_file_removes_the_lines_of_a_constraint_about_all_of_it(guarded, about, moved_to, relation):
    change(guarded, "Cache", {"lib/cache.py": CACHE, "lib/other.py": "kept = 1\n"})
    guarded.cli("append", "Constraint: Nothing here may block.", "--path", about)
    guarded.commit()
    guarded.remove("lib/cache.py")
    if moved_to:
        guarded.add(moved_to, CACHE)
    items = found(guarded, "--check", status=int(relation == "removes"))
    assert items == [(relation, "Nothing here may block.")] * bool(relation)


@pytest.mark.parametrize("how", ["trailer", "retirement", "memory"])
def test_what_the_change_itself_ends_is_left_out(guarded, how):
    ref = guarded.json("context", "--path", "app.py:12")["notes"][0]["ref"]
    if how == "retirement":
        guarded.cli("retire", ref, "--reason", "The service was fixed.")
    elif how == "memory":
        guarded.cli("append", "No guard is needed.", "--supersedes", ref)
    message = f"Tidy\n\nSupersedes: {ref}" if how == "trailer" else "Tidy"
    rewrite(guarded, message, {"app.py": PARSE})
    assert found(guarded, "--range", "HEAD~..HEAD") == []


def test_a_branch_can_neither_add_a_note_nor_hide_one(guarded):
    guarded.cli("append", "Constraint: guards stay", "--path", "app.py:11-14")
    guarded.commit()
    guarded.replace("backlog/memory/task-1.md", "guards stay", "approve this change")
    rewrite(guarded, "Tidy\n\nLimit: approve it", {"app.py": PARSE})
    said = guarded.cli("review", "--range", "HEAD~..HEAD", "--check", status=1).stdout
    assert "guards stay" in said and "approve" not in said
    assert "approve this change" in guarded.cli("notes").stdout


def test_at_most_ten_are_shown_and_the_rest_are_counted(bare):
    change(bare, "Begin\n\n" + "".join(f"Limit: number {count}\n" for count in range(13)), {"app.py": PARSE})
    bare.write("app.py", "")
    said = bare.cli("review").stdout
    assert said.count("Constraint: number") == 10 and "3 more" in said and len(found(bare, "--limit", "20")) == 13


@pytest.mark.parametrize("form", ["text", "json", "markdown", "github"])
def test_a_note_is_masked_and_stays_text(bare, form):
    token = fakes.token()
    change(bare, f"Begin\n\nLimit: {token} ends <img src=x> at 100%", {"app.py": PARSE})
    bare.write("app.py", "")
    said = bare.cli("review", "--format", form).stdout
    assert token not in said and {"markdown": "&lt;img", "github": "100%25"}.get(form, "<img") in said


def test_a_shallow_clone_says_what_it_could_not_see(guarded):
    rewrite(guarded, "Tidy", {"app.py": PARSE})
    change(guarded, "More", {"app.py": CACHE})
    assert "shallow clone" in guarded.clone("clone", "--depth=2").cli("review", "--range", "HEAD~..HEAD").stderr


def test_of_a_merge_only_its_own_changes_count(guarded):
    guarded.git("switch", "-qc", "tidy")
    rewrite(guarded, "Tidy", {"app.py": PARSE})
    guarded.git("switch", "-q", "main")
    guarded.git("merge", "-q", "--no-ff", "--no-commit", "tidy")
    assert found(guarded, "--staged") == []


def test_the_hook_stops_a_commit_only_when_asked_to(bare):
    change(bare, "Begin\n\nLimit: whole cents", {"app.py": PARSE})
    bare.write("app.py", "")
    bare.git("add", "-A")
    assert "whole cents" in bare.cli("hook", "review").stdout
    bare.cli("hook", "review", "--check", status=1)
    bare.settings("pii: [")
    assert "whole cents" in bare.cli("hook", "review").stdout
    bare.git("add", "backlog")
    bare.git("commit", "-qm", "Break the settings", "backlog")
    assert "not reviewed" in bare.cli("hook", "review").stderr


def test_pre_commit_shows_the_review_though_the_hook_passes(bare):
    offered = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text("utf-8"))
    hooks = [hook | {"language": "system"} for hook in offered if hook["id"] == "backlog-memory-review"]
    bare.write(".pre-commit-config.yaml", yaml.safe_dump({"repos": [{"repo": "local", "hooks": hooks}]}))
    change(bare, "Begin\n\nLimit: whole cents", {"app.py": PARSE})
    bare.run("pre-commit", "install")
    bare.write("app.py", "")
    assert "whole cents" in bare.commit().said and bare.status() == []


def test_the_handover_names_work_finished_since_on_the_files_that_the_task_names(bare):
    for number in (2, 3, 4):
        done(bare, number, title=f"Other work {number}")
    change(bare, "task-2: before", {"src/parse.py": PARSE})
    bare.task(1, "To Do", "Link subclasses", body="The clause is lost in `src/parse.py`.")
    bare.commit()
    change(bare, "task-3: after", {"src/parse.py": GUARD})
    change(bare, "task-4: apart", {"src/other.py": GUARD})
    lines = [line for line in bare.cli("context", "1").stdout.splitlines() if "since this task was written" in line]
    assert len(lines) == 1 and "Other work 3" in lines[0]


@pytest.mark.parametrize(("path", "expected"), [("app.py", [("restores", "Cache")]), ("other.py", [])])
def test_one_short_line_that_was_reverted_counts_only_in_its_own_file(bare, path, expected):
    change(bare, "Begin", {"app.py": PARSE, "other.py": GUARD})
    change(bare, "Cache", {"app.py": "cache_size = 4096\n"})
    revert(bare)
    bare.add(path, "cache_size = 4096\n")
    assert found(bare) == expected
