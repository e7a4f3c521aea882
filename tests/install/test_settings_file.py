"""`init --set`."""

import re
import shlex
import shutil

import pytest

from backlog_memory.install.settings_file import with_setting
from tests import fakes

SETTINGS = "backlog/memory/config.yml"
BLOCKED = "statuses.started=Blocked"


@pytest.mark.parametrize(
    ("before", "assignment", "after"),
    [
        ("", "stamp=false", "stamp: false\n"),
        ("# Ours.\npii: warn", "stamp=false", "# Ours.\npii: warn\nstamp: false\n"),
        ("Stamp: yes  # why\npii: warn\n", "stamp=false", "Stamp: false # why\npii: warn\n"),
        ("stamp:\npii: warn\n", "stamp=false", "stamp: false\npii: warn\n"),
        ("stamp: no\n", "stamp=false", "stamp: no\n"),
        ("# stamp: true\n", "stamp=false", "# stamp: true\nstamp: false\n"),
        ("", "statuses.finished=Won't: fix", 'statuses:\n  finished:\n  - "Won\'t: fix"\n'),
        ("statuses:\n", BLOCKED, 'statuses:\n  started:\n  - "Blocked"\n'),
        ("statuses:\n    waiting: [Idée]\n", BLOCKED, 'statuses:\n  waiting: [Idée]\n  started:\n  - "Blocked"\n'),
        ("statuses: {waiting: Idea}\n", BLOCKED, 'statuses: {waiting: Idea, started: ["Blocked"]}\n'),
        ("statuses:\n  started: [QA]  # ours\n", BLOCKED, 'statuses:\n  started: ["Blocked", QA] # ours\n'),
        ("statuses:\n  started:\n    - QA\n", BLOCKED, 'statuses:\n  started:\n    - "Blocked"\n    - QA\n'),
        ("statuses:\n  started:\n  - QA\n", BLOCKED, 'statuses:\n  started:\n  - "Blocked"\n  - QA\n'),
        ("statuses:\n  started: In QA\n", BLOCKED, 'statuses:\n  started:\n  - "Blocked"\n  - In QA\n'),
        ("statuses:\n  started: [Blocked]\n", BLOCKED, "statuses:\n  started: [Blocked]\n"),
        ("", "statuses.waiting=No", 'statuses:\n  waiting:\n  - "No"\n'),
    ],
)
def test_only_the_one_setting_changes(before, assignment, after):
    assert with_setting(before, *assignment.split("="), SETTINGS) == after


@pytest.mark.parametrize(
    ("settings", "assignment", "status", "said"),
    [
        ("", "stamp", 2, "KEY=VALUE"),
        ("", "stmp=false", 2, "one of these keys: wire"),
        ("", "patterns=x", 2, f"edit {SETTINGS}"),
        ("", "stamp=perhaps", 2, "true or false"),
        ("pii: warn\npii: off\n", "stamp=false", 1, "by hand"),
        ("statuses: {waiting: Blocked}\n", BLOCKED, 1, "under `statuses.waiting`"),
    ],
)
def test_a_bad_assignment_changes_nothing(bare, settings, assignment, status, said):
    bare.settings(settings)
    assert said in bare.cli("init", "--set", "eager=true", "--set", assignment, status=status).stderr
    assert bare.read(SETTINGS) == settings and not bare.exists(".git/hooks/pre-commit")


def test_each_setting_that_doctor_suggests_is_written_by_the_command_that_it_names(repo):
    repo.task(1, "On hold")
    repo.commit(message="Pool connections (#12)")
    commands = re.findall(r"`backlog-memory (init --set [^`]+)`", repo.cli("doctor", status=1).stdout)
    repo.cli(*shlex.split(commands[0]), "--dry-run")
    assert len(commands) == 1 and not repo.exists(SETTINGS)
    said = [repo.cli(*shlex.split(command)).said for command in commands]
    assert "--set" not in said[-1] + repo.cli("doctor").stdout


@pytest.mark.parametrize(("has_backlog", "file"), [(True, SETTINGS), (False, ".backlog-memory/config.yml")])
def test_a_setting_is_all_that_is_written_and_it_holds(bare, has_backlog, file):
    if not has_backlog:
        shutil.rmtree(bare.backlog)
    bare.commit()
    assert bare.json("init", "--set", "pii=off") == [{"action": "create", "path": file}]
    assert bare.status() == [f"?? {file}"] and not bare.exists(".git/hooks/pre-commit")
    bare.write("people.txt", fakes.address())
    assert bare.json("scan", "people.txt") == [] and bare.backlog.exists() == has_backlog


def test_without_a_backlog_doctor_recommends_what_works(bare):
    shutil.rmtree(bare.backlog)
    for command in re.findall(r"`backlog-memory ([^`]+)`", bare.cli("doctor", status=1).stdout):
        bare.cli(*command.replace("NAME", "codex").split())
    bare.remove(".git/hooks/commit-msg")
    assert bare.json("doctor", "--fix")["status"] == "healthy" and not bare.backlog.exists()
