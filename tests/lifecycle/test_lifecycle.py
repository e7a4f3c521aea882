"""The main job, through real commits with plain hooks."""

import pytest

from tests import fakes
from tests.scratch import ACTIVE, ARCHIVED, CONFIG, memory_text


def test_start_finish_reopen_retire_and_restore(repo):
    path = repo.task(1, "In Progress", body="Why we do it.")
    repo.commit()
    assert "Why we do it." in repo.committed(ACTIVE)
    repo.cli("append", "Keep me.")
    for status, expected in [
        ("Done", ["archive/task-1.md"]),
        ("In Progress", ["task-1.md"]),
        ("To Do", ["task-1.md"]),
        ("Archived", []),
    ]:
        repo.task(1, status)
        repo.commit()
        assert (repo.memories(), repo.status()) == (expected, [])
    clone = repo.clone("other")
    for place in (repo, clone):
        place.cli("restore", "1")
        assert "Keep me." in place.read(ARCHIVED)
    repo.commit()
    assert (repo.memories(), repo.json("sync")) == (["archive/task-1.md"], [])
    clone.remove(ARCHIVED)
    clone.replace(path, "Archived", "In Progress")
    clone.cli("sync")
    assert "Keep me." in clone.read(ACTIVE)


@pytest.mark.parametrize(("status", "expected"), [("In Progress", ["archive/task-1.md"]), ("Done", [])])
def test_archiving_the_task_file(repo, status, expected):
    repo.remove(repo.start())
    repo.task(1, status, folder="archive/tasks")
    repo.commit()
    assert repo.memories() == expected


def test_a_memory_follows_title_number_prefix_and_drafts(repo):
    path = repo.start()
    steps = [
        (1, "task", "tasks"),
        (8, "task", "tasks"),
        (8, "back", "tasks"),
        (2, "draft", "drafts"),
        (9, "back", "tasks"),
    ]
    for number, prefix, folder in steps:
        repo.remove(path)
        path = repo.task(number, "In Progress", "New title", prefix=prefix, folder=folder, created="2025-01-01 10:01")
        repo.commit()
        assert repo.memories() == [f"{prefix}-{number}.md"]
        text = repo.committed(f"backlog/memory/{prefix}-{number}.md")
        assert "First note." in text and text.startswith(f"# Task Memory: {prefix}-{number}\n\n**Task**: New title\n")


def test_two_tasks_swap_ids(repo):
    for path in [repo.start(1, "Of one."), repo.start(2, "Of two.")]:
        repo.remove(path)
    repo.task(2, "In Progress", "Job 1", created="2025-01-01 10:01")
    repo.task(1, "In Progress", "Job 2", created="2025-01-01 10:02")
    repo.commit()
    assert "Of two." in repo.committed(ACTIVE) and "Of one." in repo.committed("backlog/memory/task-2.md")
    assert repo.status() == []


@pytest.mark.parametrize("old_task_is_archived", [True, False])
@pytest.mark.parametrize("appends_first", [True, False])
def test_a_reused_id_starts_empty_within_one_commit(repo, old_task_is_archived, appends_first):
    repo.remove(repo.start())
    if old_task_is_archived:
        repo.task(1, "In Progress", folder="archive/tasks")
    repo.task(1, "In Progress", "Something else", created="2025-06-06 06:06")
    if appends_first:
        repo.cli("append", "1", "Second task's note.")
    repo.commit()
    assert repo.memories() == ["task-1.md"]
    assert "First note." not in repo.committed(ACTIVE)
    assert ("Second task's" in repo.committed(ACTIVE)) == appends_first
    assert any(
        "First note." in file.read_text("utf-8") for file in (repo.root / ".git/backlog-memory").glob("*/trash/*")
    )


@pytest.mark.parametrize("change", ["unreadable", "deleted", "unlisted", "duplicate"])
def test_an_unknown_task_leaves_its_memory_alone(repo, change):
    path = repo.start()
    before = repo.read(ACTIVE)
    {
        "unreadable": lambda: repo.write(path, "status: Done\n"),
        "deleted": lambda: repo.remove(path),
        "unlisted": lambda: repo.task(1, "Blocked"),
        "duplicate": lambda: repo.task(1, "Done", "Twin", created="2025-02-02"),
    }[change]()
    repo.commit()
    assert (repo.memories(), repo.read(ACTIVE)) == (["task-1.md"], before)
    assert repo.json("doctor", status=1)["problems"]


@pytest.mark.parametrize("ending", ["append", "restore", "status"])
def test_parking_lasts_until_someone_acts(repo, ending):
    repo.start()
    repo.cli("archive", "1")
    repo.task(1, "In Progress", body="Edited.")
    repo.git("commit", "-qam", "park")
    assert (repo.memories(), repo.status()) == (["archive/task-1.md"], [])
    {
        "append": lambda: repo.cli("append", "1", "Back."),
        "restore": lambda: repo.cli("restore", "1"),
        "status": lambda: repo.task(1, "To Do"),
    }[ending]()
    repo.commit()
    assert repo.memories() == ["task-1.md"] and "Parked" not in repo.read(ACTIVE)


def test_a_hand_edit_is_stamped_and_an_unstaged_one_stays_unstaged(repo):
    repo.task(1, "In Progress")
    repo.write(ACTIVE, memory_text())
    repo.commit()
    assert repo.committed(ACTIVE) == memory_text()
    repo.add(ACTIVE, "- Staged.\n")
    repo.git("add", ACTIVE, repo.task(1, "Done"))
    repo.add(ACTIVE, "- Unstaged.\n")
    repo.git("commit", "-qm", "finish")
    assert "**Last Updated**: 2025-01-02" not in repo.committed(ARCHIVED)
    assert repo.read(ARCHIVED) == repo.committed(ARCHIVED) + "- Unstaged.\n"


def test_without_stamping_the_header_never_changes(repo):
    repo.settings("stamp: false\n")
    repo.task(1, "In Progress")
    repo.write(ACTIVE, memory_text())
    repo.commit()
    repo.cli("append", "Note.")
    repo.commit(GIT_COMMITTER_DATE="2025-05-05T05:05:05Z")
    assert "**Last Updated**: 2025-01-02T00:00:00Z" in repo.committed(ACTIVE)
    assert repo.json("view")["updated"] == "2025-05-05T05:05:05Z"


def test_the_staged_task_decides_what_is_committed(repo):
    repo.start()
    repo.git("add", repo.task(1, "Done"))
    repo.task(1, "In Progress", body="Reopened, but not staged.")
    repo.git("commit", "-qm", "finish")
    assert repo.memories() == ["archive/task-1.md"] and repo.exists(ACTIVE)


@pytest.mark.parametrize("flags", [["-a"], ["-a", "--amend"], ["-i", "backlog/tasks"]])
@pytest.mark.parametrize("synced", [False, True])
def test_ways_to_commit_that_carry_the_move(repo, flags, synced):
    repo.start()
    repo.task(1, "Done")
    if synced:
        repo.cli("sync", "1")
    repo.git("commit", "-qm", "finish", *flags)
    assert (repo.memories(), repo.status()) == (["archive/task-1.md"], [])


@pytest.mark.parametrize(
    ("flags", "env"), [(["backlog/tasks"], {}), (["--no-verify"], {}), ([], {"SKIP": "x,backlog-memory"})]
)
def test_what_a_commit_cannot_carry_lands_in_the_next(repo, flags, env):
    repo.start()
    repo.git("add", repo.task(1, "Done"), repo.task(2, "In Progress"))
    repo.git("commit", "-qm", "finish", *flags, **env)
    assert (repo.memories(), repo.status()) == (["task-1.md"], [])
    assert [row["task_id"] for row in repo.json("list", "--archived")] == ["task-1"]
    repo.write("code.py", "")
    repo.commit()
    assert (repo.memories(), repo.status()) == (["archive/task-1.md", "task-2.md"], [])


@pytest.mark.parametrize(("before", "after"), [("To Do", "In Progress"), ("In Progress", "Done"), ("Done", "Archived")])
def test_taking_a_change_back_after_another_hook_rejected_the_commit(repo, before, after):
    path = repo.task(1, before)
    if before != "To Do":
        repo.cli("append", "1", "Lesson: Keep it simple.")
    repo.commit()
    repo.script(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n")
    repo.task(1, after)
    repo.commit(status=1)
    repo.remove(".git/hooks/commit-msg")
    repo.git("checkout", "HEAD", "--", path)
    repo.git("commit", "-q", "--allow-empty", "-m", "nothing")
    assert (repo.git("diff", "HEAD^", "--name-status").stdout, repo.status()) == ("", [])


def test_old_tasks_get_no_memory_unasked(bare):
    for number in range(1, 30):
        bare.task(number, "In Progress")
    bare.commit()
    bare.cli("init")
    bare.task(30, "In Progress")
    bare.commit()
    assert bare.memories() == ["task-30.md"]
    assert len(bare.json("sync", "--check", status=1)) == len(bare.json("sync")) == 29


def test_the_first_commit_and_a_deletion_only_commit(bare):
    bare.cli("init")
    bare.task(1, "In Progress")
    bare.commit()
    assert bare.memories() == ["task-1.md"]
    bare.git("rm", "-q", ACTIVE)
    bare.git("commit", "-qm", "delete")
    assert (bare.memories(), bare.status()) == ([], [])


def test_several_backlogs_below_the_root(bare):
    bare.remove("backlog/config.yml")
    for base in ("one/backlog", "two x/.backlog"):
        bare.write(f"{base}/config.yml", CONFIG)
    bare.cli("init")
    for base in ("one/backlog", "two x/.backlog"):
        bare.task(1, "In Progress", base=base)
    bare.commit()
    assert bare.memories("one/backlog") == bare.memories("two x/.backlog") == ["task-1.md"]
    assert "several backlogs" in bare.cli("list", status=1).said
    assert bare.json("doctor", cwd="two x")["status"] == "healthy"


def test_a_linked_worktree_and_a_branch_without_a_backlog(repo):
    repo.start()
    repo.git("worktree", "add", "-q", "-b", "side", "../side")
    side = type(repo)(repo.root.parent / "side", repo.env)
    side.task(1, "Done")
    side.commit()
    assert (side.memories(), repo.memories()) == (["archive/task-1.md"], ["task-1.md"])
    side.git("switch", "-q", "--orphan", "pages")
    side.write("memory/index.md", "")
    assert side.commit().said == "" and not side.exists("backlog")


@pytest.mark.parametrize("eager", [False, True])
def test_a_pull_from_someone_without_hooks(repo, eager):
    repo.settings(f"eager: {eager}\n")
    repo.start()
    other = repo.clone("other")
    other.task(1, "Done")
    other.task(2, "In Progress")
    other.commit()
    assert "task-1 archived" in repo.git("pull", "-q", str(other.root), "main").said
    assert (repo.json("list"), repo.json("view", "1")["state"]) == ([], "archived")
    assert (repo.exists(ARCHIVED), bool(repo.status())) == (eager, eager)
    repo.git("commit", "-q", "--allow-empty", "-m", "next")
    assert (repo.memories(), repo.status()) == (["archive/task-1.md"], [])


def test_a_secret_in_a_description_is_masked_in_the_new_memory(repo):
    repo.task(1, "In Progress", f"Mail {fakes.address()}", body=f"## Steps\n\n{'word ' * 115}{fakes.token()}")
    repo.commit(status=1)  # for the task's own file
    repo.git("commit", "-qm", "step", "--no-verify")
    assert fakes.token()[:12] not in repo.committed(ACTIVE) and fakes.address() not in repo.committed(ACTIVE)
    assert repo.json("sync") == []


def test_broken_settings_warn_but_the_gate_holds(repo):
    repo.start()
    repo.settings("pii: [\n")
    assert "config.yml" in repo.commit().said
    repo.add(ACTIVE, f"- {fakes.token()}\n")
    repo.commit(status=1)


def test_a_commit_of_code_alone_does_not_start_python(repo):
    repo.start()
    repo.task(1, "Done")
    repo.commit()
    repo.script(".git/backlog-memory/backlog-memory", "#!/bin/sh\necho started >&2\n")
    repo.write("code.py", "")
    assert repo.commit().said == ""
    repo.write("backlog/memory/knowledge/rule.md", "---\nkind: rule\nforbid: x\n---\n")
    repo.commit()
    repo.write("more.py", "")
    assert repo.commit().said == "started\n"


def test_autocrlf_keeps_the_tree_clean(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.start()
    repo.remove(ACTIVE)
    repo.git("checkout", ACTIVE)
    repo.cli("append", "More.")
    repo.task(1, "Done")
    repo.commit()
    assert repo.read(ARCHIVED).count("\r\n") == repo.read(ARCHIVED).count("\n") and repo.status() == []


def test_tasks_without_a_date_are_told_apart_by_title(repo):
    def write(number, title):
        repo.write(f"backlog/tasks/task-{number}.md", f"---\ntitle: {title}\nstatus: In Progress\n---\n")

    write(1, "Old")
    repo.cli("append", "1", "Of the old one.")
    repo.commit()
    write(2, "Old")
    write(1, "New")
    repo.commit()
    assert "Of the old one." in repo.committed("backlog/memory/task-2.md") and "old" not in repo.committed(ACTIVE)


def test_a_task_whose_title_and_date_are_both_edited_keeps_its_memory(repo):
    path = repo.start()
    repo.replace(path, "title: Job 1", "title: Better")
    repo.replace(path, "2025-01-01", "2024-12-31")
    repo.commit()
    assert "First note." in repo.committed(ACTIVE) and "**Task Created**: 2024-12-31 10:01" in repo.committed(ACTIVE)
