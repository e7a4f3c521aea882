"""The memory section of a pull request, and `verify`."""

import json
import re

import pytest

from tests.samples import class_rule, know
from tests.scratch import memory_text
from tests.steps import change, code

RELEASED = [
    "Governance Rules Applied",
    "Architecture Lessons Applied",
    "Historical Issues Reviewed",
    "Memory References",
]


def parts(repo, *arguments):
    """By heading, without the refs. `verify` must accept whatever is printed."""
    section = repo.cli("pr-section", *arguments).stdout
    repo.cli("verify", "-", stdin=section)
    pairs = (part.partition("\n") for part in section.split("### ")[1:])
    return {heading: re.sub(r" \[`.*`\]", "", body).strip() for heading, _, body in pairs}


@pytest.fixture
def branch(repo):
    repo.write("src/limit.py", "1\n")
    repo.task(9, "Done", "Choose a store")
    repo.earlier = repo.json("append", "9", "Decision: Counters live in Redis.")["ref"]
    know(repo, "fonts", "lesson")
    know(repo, "clock", "lesson", body="In `src/limit.py` wall time jumps.")
    repo.commit()
    repo.git("switch", "-qc", "task-1-limits")
    repo.task(1, "In Progress", "Limits")
    repo.cli("append", "1", "Token bucket.", "--section", "Key Decisions")
    repo.cli("append", "1", "Fixed window", "--result", "rejected", "--reason", "It doubles.")
    repo.cli("append", "1", "Admins too?", "--section", "Open Questions")
    repo.cli("append", "1", "Lesson: Count first.")
    repo.cli("append", "1", "Half way there.")
    repo.write("src/limit.py", "2\n")
    repo.commit(message=f"Count\n\nDecision: Counters live in memory.\nSupersedes: {repo.earlier}")
    return repo


def test_it_leads_with_the_branchs_reasons_and_lists_only_what_bears_on_the_change(branch):
    found = parts(branch, "--range", "main..HEAD")
    assert list(found) == ["Decisions", "Rejected", "Still Open", "Supersedes", "Learnt", *RELEASED]
    assert found["Decisions"] == "- Token bucket.\n- Counters live in memory."
    assert (found["Rejected"], found["Still Open"]) == ("- Fixed window — It doubles.", "- Admins too?")
    assert found["Supersedes"].startswith("- Counters live in Redis. (replaced by `")
    assert found["Architecture Lessons Applied"] == "- Clock: In `src/limit.py` wall time jumps. (about `src/limit.py`)"


def test_a_range_gives_the_reasons_of_all_its_tasks_however_many(repo):
    repo.git("switch", "-qc", "release")
    for number in range(1, 9):
        repo.task(number, "Done")
        repo.cli("append", str(number), f"Decision: Keep shelf {number}.")
        repo.commit(message=f"task-{number}: Keep a shelf")
    listed = repo.json("pr-section", "--range", "main..HEAD")["decisions"]
    assert [one["text"] for one in listed] == [f"Keep shelf {number}." for number in range(1, 9)]


def test_a_branch_that_finishes_its_task_gets_the_same_section(branch):
    before = branch.cli("pr-section", "--range", "main..HEAD").stdout
    branch.task(1, "Done", "Limits")
    branch.commit()
    assert branch.cli("pr-section").stdout == before
    branch.git("switch", "-q", "--detach")  # as in CI
    assert branch.cli("pr-section", "--range", "main..HEAD").stdout == before


def test_the_json_keeps_its_keys_and_verify_accepts_it(branch):
    printed = branch.cli("pr-section", "--format", "json").stdout
    assert {"memoryReferencesUsed", "governanceValidation", "notChecked", "lessons", "issues"} <= set(
        json.loads(printed)
    )
    branch.cli("verify", "-", stdin=printed)
    branch.cli("verify", "-", stdin=json.dumps({"memoryReferencesUsed": branch.json("context")["memoryReferences"]}))


def test_unmet_criteria_are_still_open(bare):
    bare.start(body="Text.\n\n## Acceptance Criteria\n- [x] Counts\n- [ ] #2 Refuses")
    assert parts(bare)["Still Open"] == "- Not yet met: Refuses"


def test_knowledge_written_for_the_task_is_shown_as_text_and_not_called_applied(bare):
    know(bare, "older", "lesson")
    bare.start()
    know(bare, "lists", "lesson", body="Return List<String> from `f<T>()`, @team.")
    bare.commit()
    found = parts(bare)
    assert found["Knowledge Written"] == "- Lists: Return List&lt;String> from `f<T>()`, @&#8203;team."
    assert found["Architecture Lessons Applied"] == ""


def test_another_tasks_lesson_about_a_file_that_the_memory_cites_is_applied_and_not_written(repo):
    repo.write("src/limit.py", "1\n")
    repo.commit()
    repo.start(1, note="Bucket in `src/limit.py`.", title="Limits")
    repo.start(2, note="Lesson: Test `src/limit.py` at the edges.", title="Coverage")
    repo.task(2, "Done", "Coverage")
    repo.commit()
    found = parts(repo, "1")
    assert list(found) == RELEASED and "at the edges. (the task names `src/limit.py`)" in found[RELEASED[1]]


def test_only_rules_that_cover_the_change_are_listed(bare):
    class_rule(bare)
    know(bare, "log-what-failed", "rule", "enforcement: strict")
    know(bare, "advice", "rule")
    bare.start()
    listed = []
    for path in ("docs/a.md", "src/a.tsx"):
        bare.write(path, "fine\n")
        bare.commit()
        listed.append(parts(bare, "--range", "HEAD^..HEAD")["Governance Rules Applied"])
    prose = "- Not checked by a pattern: Log-What-Failed"
    assert listed == [prose, f"- ✓ No class components (strict): Nothing that changed breaks it\n{prose}"]


def test_verify_refuses_an_invented_reference(bare):
    bare.start()
    section = "# Title\r\n\r\n" + bare.cli("pr-section").stdout
    for invented in ("invented", "task-1#00000000", "abcdef0#00000000", "task-8"):
        assert invented in bare.cli("verify", "-", stdin=f"{section}- `{invented}`\n", status=1).stdout


def test_a_strict_rule_that_the_branch_broke_fails_verify(bare):
    class_rule(bare)
    bare.start()
    clean = bare.cli("pr-section").stdout
    bare.git("switch", "-qc", "task-1")
    bare.write("src/a.tsx", "extends Component\n")
    bare.commit()
    rules = bare.cli("rules", "--range", "main..HEAD", "--format", "json", status=1).stdout
    for failing in (bare.cli("pr-section").stdout, rules):
        assert "No class components" in bare.cli("verify", "-", stdin=failing, status=1).stdout
    bare.cli("verify", "-", "--range", "main..HEAD", stdin=clean, status=1)


def test_a_change_of_mind_is_listed_only_if_the_old_decision_was_there_before_the_branch(bare):
    bare.start()
    merged = bare.json("append", "Decision: Use Redis.")["ref"]
    bare.commit()
    bare.git("switch", "-qc", "task-1")
    passing = bare.json("append", "Decision: Use files.", "--supersedes", merged)["ref"]
    bare.commit()
    bare.cli("append", "Decision: Use SQLite.", "--supersedes", passing)
    bare.commit()
    found = parts(bare)
    assert (found["Decisions"], found["Supersedes"]) == ("- Use SQLite.", "- Use Redis.")


def test_a_range_that_is_not_checked_out_gets_its_own_task_and_trailers(branch):
    branch.git("switch", "-qc", "task-9", "main")
    assert parts(branch, "--range", "main..task-1-limits")["Decisions"] == "- Counters live in memory."


def test_the_section_has_what_review_found_and_no_ref_twice(bare):
    change(bare, "Count\n\nRejected: a global lock | it stalls", {"a.py": code("count", 5)})
    bare.git("switch", "-qc", "tidy")
    change(bare, "Tidy\n\nDecision: Fewer steps.", {"a.py": code("tidy", 2)})
    section = bare.cli("pr-section", "--range", "main..tidy").stdout
    refs = re.findall(r"[0-9a-f]{7}#[0-9a-f]{8}", section)
    assert "a global lock" in parts(bare, "--range", "main..tidy")["What This Change May Undo"]
    assert len(refs) == len(set(refs)) == 2 and section.endswith("".join(f"### {name}\n" for name in RELEASED))


def test_a_range_is_for_the_tasks_whose_memories_it_writes_and_not_for_those_that_it_moves(bare):
    for number in (1, 2):
        bare.task(number, "Done")
        bare.write(f"backlog/memory/task-{number}.md", memory_text(number, f"## Key Decisions\n\n- Shelf {number}.\n"))
    bare.commit()
    (bare.backlog / "memory/archive").mkdir()
    bare.git("mv", "backlog/memory/task-1.md", "backlog/memory/archive")
    bare.add("backlog/memory/task-2.md", "- Painted.\n")
    bare.commit()
    assert parts(bare, "--range", "HEAD~..HEAD")["Decisions"] == "- Shelf 2.\n- Painted."


@pytest.mark.parametrize(("count", "last"), [(25, "- Shelf 24."), (27, "- and 2 more")])
def test_a_long_list_is_cut_and_the_rest_is_counted(bare, count, last):
    bare.task(1, "In Progress")
    decisions = "".join(f"- Shelf {number}.\n" for number in range(count))
    bare.write("backlog/memory/task-1.md", memory_text(1, f"## Key Decisions\n\n{decisions}"))
    bare.commit()
    assert parts(bare)["Decisions"].splitlines()[-1] == last


def test_an_earlier_rejection_on_its_files_is_an_issue_unless_the_branch_says_it_too(bare):
    change(bare, "Begin\n\nRejected: a set | it reorders\nRejected: a heap | it is slow\nLimit: one", {"a.py": "1\n"})
    bare.git("switch", "-qc", "side")
    bare.write("a.py", "1\n2\n")
    bare.commit(message="Go on\n\nRejected: a heap | it is slow")
    issues = bare.json("pr-section")["issues"]
    assert [(one["text"], one["remarks"]) for one in issues] == [("a set — it reorders", ["about `a.py`"])]
