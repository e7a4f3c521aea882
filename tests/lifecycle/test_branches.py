"""Merging with real git: the driver, `resolve`, and clones without either."""

import pytest

from tests.scratch import ACTIVE, ARCHIVED

JOINS = {"merge": ["merge", "--no-edit"], "rebase": ["rebase"], "cherry-pick": ["cherry-pick"]}
SECOND = "backlog/memory/task-2.md"
GROWTH = "".join(f"- Measurement {n} came out at {n * 37} milliseconds.\n" for n in range(70))


def diverge(repo, theirs, ours, *flags):
    repo.git("switch", "-qc", "side")
    theirs()
    repo.commit(*flags, message="theirs")
    repo.git("switch", "-q", "main")
    ours()
    repo.commit(*flags, message="ours")


def note(repo, text, *options):
    return lambda: repo.cli("append", "1", text, *options)


def grow_and_finish(repo):
    return lambda: (
        repo.add(ACTIVE, GROWTH),
        repo.replace(ACTIVE, "First note.", "First note, amended."),
        repo.task(1, "Done"),
    )


def finish(repo, join):
    repo.git(*{"merge": ["commit", "--no-edit"]}.get(join, [join, "--continue"]))


def without_driver(repo):
    repo.remove(".git/info/attributes")


def by_union(repo):
    repo.write(".git/info/attributes", "*.md merge=union\n")


@pytest.mark.parametrize("way", ["pull", "rebase", "squash", "stash"])
def test_two_clones_and_a_remote(repo, way):
    repo.start()
    remote = repo.clone("remote.git", "--bare")
    one, two = remote.clone("one"), remote.clone("two")
    for clone, text in ((one, "From one."), (two, "From two.")):
        clone.cli("init")
        clone.cli("append", text)
    one.commit()
    one.git("push", "-q")
    two.git("stash") if way == "stash" else two.commit()
    two.git(
        "pull",
        "-q",
        *{"pull": ["--no-rebase"], "rebase": ["--rebase"], "squash": ["--no-rebase", "--squash"], "stash": []}[way],
    )
    if way == "stash":
        two.git("stash", "pop")
    two.commit()
    text = two.committed(ACTIVE)
    assert [text.count(part) for part in ("From one.", "From two.", "First note.", "**Last Updated**")] == [1, 1, 1, 1]


def test_without_stamps_plain_git_merges_different_sections(repo):
    repo.settings("stamp: false\n")
    repo.start()
    repo.write(".git/info/attributes", "* merge=text\n")
    diverge(repo, note(repo, "Decided.", "--section", "Key Decisions"), note(repo, "Tried.", "--result", "success"))
    repo.git("merge", "--no-edit", "side")
    assert "Decided." in repo.read(ACTIVE) and "Tried." in repo.read(ACTIVE)


@pytest.mark.parametrize("uninstalled", [False, True])
def test_a_clash_is_explained_and_never_reaches_an_agent(repo, uninstalled):
    repo.start()
    diverge(repo, lambda: repo.replace(ACTIVE, "First", "Their"), lambda: repo.replace(ACTIVE, "First", "Our"))
    if uninstalled:
        repo.remove(".git/backlog-memory/backlog-memory")
    repo.git("merge", "side", status=1)
    assert "<<<<<<< ours" in repo.read(ACTIVE)
    repo.cli("init")
    for command in ("view", "context", "doctor"):
        said = repo.cli(command, status=None).said
        assert "conflict" in said and "<<<<<<<" not in said and "=======" not in said
    assert "not settled" in repo.cli("resolve", status=1).said
    repo.cli("append", "1", "More.", status=1)
    refusal = repo.commit(status=1).said
    assert all(part in refusal for part in (ACTIVE, "lines", "Our note.", "Their note.", "backlog-memory resolve"))


@pytest.mark.parametrize("join", JOINS)
@pytest.mark.parametrize("we_moved", [False, True])
def test_resolve_joins_a_grown_archive_with_a_new_note(repo, join, we_moved):
    repo.start()
    sides = [grow_and_finish(repo), note(repo, "Late note.")]
    diverge(repo, *(sides[::-1] if we_moved else sides))
    assert "modify/delete" in repo.git(*JOINS[join], "side", status=1).said
    repo.cli("resolve")
    finish(repo, join)
    text = repo.committed(ARCHIVED)
    assert (repo.memories(), repo.status()) == (["archive/task-1.md"], [])
    assert GROWTH in text and (text.count("Late note."), text.count("First note")) == (1, 1)


@pytest.mark.parametrize("join", ["merge", "cherry-pick"])  # `rebase --continue` runs no pre-commit hook
@pytest.mark.parametrize("deleted", [ACTIVE, ARCHIVED])
def test_deleting_one_whole_copy_keeps_its_new_entries(repo, join, deleted):
    repo.start()
    diverge(repo, grow_and_finish(repo), note(repo, "Late note."))
    repo.git(*JOINS[join], "side", status=1)
    repo.git("rm", "-qf", deleted)
    repo.git("add", "-A")
    finish(repo, join)
    repo.commit()
    assert repo.memories() == ["archive/task-1.md"]
    assert "Late note." in repo.committed(ARCHIVED) and "Measurement 69" in repo.committed(ARCHIVED)


def test_a_line_deleted_after_resolve_stays_deleted(repo):
    repo.start()
    diverge(repo, grow_and_finish(repo), note(repo, "Late note."))
    repo.git("merge", "side", status=1)
    repo.cli("resolve")
    repo.write(ARCHIVED, "".join(line for line in repo.read(ARCHIVED).splitlines(True) if "Late note." not in line))
    repo.commit()
    assert "Measurement 69" in repo.committed(ARCHIVED) and "Late note." not in repo.committed(ARCHIVED)


def test_retired_against_appended(repo):
    repo.start()
    diverge(repo, lambda: repo.task(1, "Archived"), note(repo, "Late note."))
    repo.git("merge", "side", status=1)
    assert "restore task-1" in repo.cli("resolve").said
    repo.commit()
    assert repo.memories() == []
    for place in (repo, repo.clone("other")):
        place.cli("restore", "1")
        assert "Late note." in place.read(ARCHIVED)


def test_an_active_and_an_archived_copy_become_one(repo):
    repo.task(1, "To Do")
    repo.commit()
    diverge(repo, lambda: (repo.task(1, "Done"), note(repo, "Theirs.")()), note(repo, "Ours."))
    repo.git("merge", "--no-edit", "side")
    repo.cli("resolve")
    repo.git("commit", "-qm", "join")
    assert (
        repo.memories() == ["archive/task-1.md"] and "Ours." in repo.read(ARCHIVED) and "Theirs." in repo.read(ARCHIVED)
    )


def _lure_rename_detection(repo):
    """Task 1 grows and moves while a fresh task 2 appears, so git takes task 2's file for the old one renamed."""
    body = "Both tasks were written from one long template. " * 6
    repo.task(1, "In Progress", body=body)
    repo.settings("stamp: false\n")
    repo.commit()
    diverge(
        repo,
        lambda: (repo.add(ACTIVE, GROWTH), repo.task(1, "Done"), repo.task(2, "In Progress", body=body)),
        note(repo, "Only of one.", "--section", "Key Decisions"),
    )


@pytest.mark.parametrize("join", JOINS)
def test_the_driver_refuses_to_mix_tasks(repo, join):
    _lure_rename_detection(repo)
    assert "two different tasks" in repo.git(*JOINS[join], "side", status=1).said
    repo.cli("resolve")
    finish(repo, join)
    assert "Only of one." in repo.committed(ARCHIVED) and "Only of one." not in repo.committed(
        "backlog/memory/task-2.md"
    )


def holders(repo, *command):
    return [number for number in "12" if "Only of one." in repo.cli(*command, number).stdout]


@pytest.mark.parametrize("join", ["merge", "rebase", "squash"])
def test_a_carried_note_goes_to_its_own_task_and_the_next_commit_puts_it_back(repo, join):
    _lure_rename_detection(repo)
    without_driver(repo)
    if join == "squash":
        repo.git("switch", "-q", "side")
        repo.git("merge", "--squash", "main")
        repo.commit("--no-verify")
        repo.git("switch", "-q", "main")  # and back, as after a pull
        repo.git("switch", "-q", "side")
    else:
        assert "git carried a note of task-1" in repo.git(*JOINS[join], "side").said
    assert "Only of one." in repo.read(SECOND) and repo.status() == []
    assert [number for number in "12" if f"[task-{number}#" in line_of(repo, number)] == ["1"]
    assert holders(repo, "view") == ["1"]
    repo.add(SECOND, "- Unstaged.\n")
    repo.git("commit", "-q", "--allow-empty", "-m", "next")
    assert ["Only of one." in repo.committed(path) for path in (ARCHIVED, SECOND)] == [True, False]
    assert holders(repo, "view") == ["1"] and repo.status() == [f" M {SECOND}"]


def line_of(repo, number):
    return next((line for line in repo.cli("context", number).stdout.splitlines() if "Only of one." in line), "")


@pytest.mark.parametrize("how", ["doctor", "init"])
def test_a_clone_that_merged_without_hooks_gets_the_note_put_back_too(repo, how):
    _lure_rename_detection(repo)
    mate = repo.clone("mate")
    mate.git("merge", "--no-edit", "origin/side")
    assert "misfiled" in [problem["kind"] for problem in mate.json("doctor", status=1)["problems"]]
    if how == "doctor":
        mate.cli("doctor", "--fix", status=1)
    else:
        mate.cli("init")
        mate.commit()
    assert holders(mate, "view") == ["1"]


def test_a_note_that_a_person_moved_stays_where_it_was_put(repo):
    _lure_rename_detection(repo)
    repo.git("merge", "side", status=1)
    repo.cli("resolve")
    finish(repo, "merge")
    (line,) = (line for line in repo.read(ARCHIVED).splitlines(keepends=True) if "Only of one." in line)
    repo.replace(ARCHIVED, line, "")
    repo.add(SECOND, f"\n{line}")
    for number in (3, 4):
        repo.task(number, "To Do")
        repo.commit()
    assert holders(repo, "view") == ["2"]


def test_doctor_parts_two_tasks_that_union_joined(repo):
    def start(title):
        return lambda: (
            repo.task(1, "In Progress", title, created=f"2025-02-0{len(title)}"),
            note(repo, f"Of {title}.")(),
        )

    diverge(repo, start("Theirs"), start("Ours"))
    by_union(repo)
    repo.git("merge", "--no-edit", "side")
    repo.replace("backlog/tasks/task-1 - Theirs.md", "TASK-1", "TASK-2")
    repo.cli("doctor", "--fix")
    assert "Of Ours." in repo.read(ACTIVE) and "Of Theirs." not in repo.read(ACTIVE)
    assert "Of Theirs." in repo.read("backlog/memory/task-2.md")


def test_without_the_driver_git_stops_and_resolve_keeps_a_deleted_note_deleted(repo):
    repo.start()
    (line,) = (line for line in repo.read(ACTIVE).splitlines(keepends=True) if "First note." in line)
    diverge(repo, lambda: repo.replace(ACTIVE, line, ""), note(repo, "Second note."))
    mate = repo.clone("mate")
    mate.git("merge", "origin/side", status=1)
    mate.cli("resolve")
    finish(mate, "merge")
    assert [text in mate.committed(ACTIVE) for text in ("First note.", "Second note.", "<<<")] == [False, True, False]


@pytest.mark.parametrize("trigger", ["init", "commit"])
def test_our_old_union_lines_are_replaced_and_the_teams_own_stay(repo, trigger):
    path = "backlog/memory/.gitattributes"
    current, patterns = repo.read(path), ("*-[0-9]*.md", "[0-9][0-9]*/*.md", "archive/**/*.md")
    comment = "# For clones without backlog-memory's merge driver, which overrides this.\n"
    repo.write(path, comment + "".join(f"/{pattern} merge=union\n" for pattern in patterns) + "*.png binary\n")
    repo.commit("--no-verify")
    if trigger == "init":
        repo.cli("init")
    repo.commit(*(["--no-verify"] if trigger == "init" else []))
    assert (repo.committed(path), repo.status()) == (current + "*.png binary\n", [])


def test_the_next_commit_heals_a_union_merge(repo):
    repo.start()

    def stamp(year):
        return lambda: (
            note(repo, f"Of {year}.")(),
            repo.replace(ACTIVE, "**Last Updated**: 20", f"**Last Updated**: {year}"),
        )

    diverge(repo, stamp(21), stamp(22), "--no-verify")
    by_union(repo)
    repo.git("merge", "--no-edit", "side")
    assert repo.read(ACTIVE).count("**Last Updated**") == 2
    repo.commit()
    assert [repo.committed(ACTIVE).count(part) for part in ("**Last Updated**", "Of 21.", "Of 22.")] == [1, 1, 1]


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
def test_picking_one_side_of_two_tasks_with_one_id_keeps_the_other_too(repo, side):
    def start(title):
        return lambda: (repo.task(1, "In Progress", title), note(repo, f"Of {title}.")())

    diverge(repo, start("Theirs"), start("Ours"))
    repo.git("merge", "side", status=1)
    repo.git("checkout", side, ACTIVE)
    assert "kept" in repo.commit().said
    repo.replace("backlog/tasks/task-1 - Theirs.md", "TASK-1", "TASK-2")
    repo.commit()
    assert (repo.memories(), repo.status()) == (["task-1.md", "task-2.md"], [])
    assert "Of Ours." in repo.read(ACTIVE) and "Of Theirs." in repo.read("backlog/memory/task-2.md")


def test_resolve_leaves_an_unstaged_note_unstaged(repo):
    repo.start()
    repo.git("switch", "-qc", "side")
    repo.cli("append", "1", "Timings: " + ", ".join(f"{n} ms" for n in range(200)))
    repo.task(1, "Done")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.cli("append", "1", "From main.")
    repo.commit()
    repo.git("switch", "-q", "side")
    repo.cli("append", "1", "Not ready.")
    repo.git("merge", "main", status=1)
    repo.cli("resolve")
    repo.git("commit", "-qm", "merge")
    assert "From main." in repo.committed(ARCHIVED) and "Not ready." not in repo.committed(ARCHIVED)
    assert "From main." in repo.read(ARCHIVED) and "Not ready." in repo.read(ARCHIVED)


@pytest.mark.parametrize("kept", ["main", "side"])
def test_the_title_follows_whichever_task_file_is_kept(repo, kept):
    path = repo.start()
    repo.git("branch", "side")
    for branch in ("side", "main"):
        repo.git("switch", "-q", branch)
        repo.replace(path, "title: Job 1", f"title: Title of {branch}")
        repo.commit()
    repo.git("merge", "side", status=1)
    assert repo.git("diff", "--name-only", "--diff-filter=U").stdout.splitlines() == [path]
    repo.git("checkout", kept, "--", path)
    repo.commit()
    assert f"**Task**: Title of {kept}\n" in repo.committed(ACTIVE)
