"""The files of a tool call."""

import json

import pytest

from backlog_memory.agents.payload import Payload
from backlog_memory.agents.tools import MAX_FILES, ToolCall

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-see b.py\n+x\n*** Delete File: gone.py\n*** End Patch\n"


@pytest.fixture
def top(tmp_path):
    top = tmp_path.resolve() / "repo"
    (top / "src").mkdir(parents=True)
    for name in ("a.py", "b.py", "my file.py", "src/a.py", "../outside.py"):
        (top / name).touch()
    (top / "link.py").symlink_to("b.py")
    return top


def call_of(top, tool, given):
    payload = Payload(json.dumps({"tool_name": tool, "tool_input": given}).encode())
    return ToolCall(payload.tool, payload.tool_input, top)


@pytest.mark.parametrize(
    ("command", "touched", "edited"),
    [
        ("cat a.py b.py a.py missing.py ../outside.py src", ["a.py", "b.py"], []),
        ("nl -ba ./a.py|sed -n '1,9p';tail <b.py", ["a.py", "b.py"], []),
        ("cat 'my file.py'", ["my file.py"], []),
        ("cat my\\ file.py \\\n  a.py # and b.py", ["my file.py", "a.py"], []),
        ("cd src && cat a.py ../b.py", ["src/a.py", "b.py"], []),
        ("LANG=C /bin/bash -lc 'cat \"src/a.py\"'", ["src/a.py"], []),
        ("cat src/*.py link.py", ["src/a.py", "b.py"], []),
        ("git show HEAD:a.py; pytest b.py::test_it --config=src/a.py", ["a.py", "b.py", "src/a.py"], []),
        ('echo "$(date)" a.py; ls b.py; git add a.py; git commit -m "Fix b.py"', [], []),
        ("backlog-memory why a.py", [], []),
        ("cat a.py 2>&1 >>b.py", ["b.py", "a.py"], ["b.py"]),
        ("cat >a.py <<'END'\ncat b.py isn't run\nEND\ncat src/a.py", ["a.py", "src/a.py"], ["a.py"]),
        (f"apply_patch <<'EOF'\n{PATCH}EOF", ["a.py"], ["a.py", "gone.py"]),
        ("git apply <<EOF\n--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\nEOF", ["b.py"], ["b.py"]),
        ("sed -Ei s/x/y/ a.py; date | tee b.py", ["a.py", "b.py"], ["a.py", "b.py"]),
        ("cat a.py 'unclosed", ["a.py"], []),
        (["bash", "-lc", "cat a.py"], ["a.py"], []),
    ],
)
def test_shell_commands(top, command, touched, edited):
    call = call_of(top, "Bash", {"command": command})
    assert (call.files(top), call.edited_files(top)) == (touched, edited)


@pytest.mark.parametrize(
    ("tool", "given", "touched", "edited"),
    [
        ("Read", {"file_path": "a.py"}, ["a.py"], []),
        ("Write", {"file_path": "a.py", "content": "b.py"}, ["a.py"], ["a.py"]),
        ("NotebookEdit", {"notebook_path": "a.py"}, ["a.py"], ["a.py"]),
        ("Grep", {"pattern": "a.py", "path": "src"}, [], []),
        ("view", '{"path": "a.py"}', ["a.py"], []),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, ["a.py"], []),
        ("read_many_files", {"include": ["a.py", "b.py", 3]}, ["a.py", "b.py"], []),
        ("run_shell_command", {"command": "cat a.py", "dir_path": "src"}, ["src/a.py"], []),
        ("apply_patch", {"command": PATCH}, ["a.py"], ["a.py", "gone.py"]),
        ("apply_patch", PATCH.replace("\n", "\r\n"), ["a.py"], ["a.py", "gone.py"]),
    ],
)
def test_other_tools(top, tool, given, touched, edited):
    call = call_of(top, tool, given)
    assert (call.files(top), call.edited_files(top)) == (touched, edited)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rg x | head && git --no-pager log", False),
        ("sed -n 1p a.py", False),
        ("sed -i s/a/b/ a.py", True),
        ("make", True),
    ],
)
def test_only_a_program_that_is_not_known_to_read_may_have_edited(top, command, expected):
    assert call_of(top, "Bash", {"command": command}).may_have_edited is expected


def test_a_command_over_many_files_is_cut_short(top):
    for number in range(50):
        (top / f"{number}.txt").touch()
    command = "cat " + " ".join(f"{number}.txt" for number in range(50))
    assert len(call_of(top, "Bash", {"command": command}).files(top)) == MAX_FILES
