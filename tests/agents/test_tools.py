"""The files and lines of a tool call, and of a prompt."""

import json
import os

import pytest

from backlog_memory.agents.hosts import Payload
from backlog_memory.agents.tools import END, ToolCall, attached
from tests.agents.agent import recorded

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-see b.py\n+x\n*** Delete File: gone.py\n*** End Patch\n"


@pytest.fixture
def top(tmp_path):
    top = tmp_path.resolve() / "repo"
    (top / "src").mkdir(parents=True)
    for name in ("a.py", "b.py", "my file.py", "src/a.py", "../outside.py"):
        (top / name).touch()
    (top / "link.py").symlink_to("b.py")
    return top


def call_of(top, tool, given, result=None):
    payload = Payload(json.dumps({"tool_name": tool, "tool_input": given, "tool_response": result}).encode())
    return ToolCall(payload.tool, payload.tool_input, top, payload.overwritten)


def files_of(top, call):
    """The files in the repository that the call touched and that exist, and those that it edited."""
    names = [(os.path.relpath(os.path.realpath(file.path), top), file.is_edit) for file in call.mentions]
    touched = [name for name, _ in names if (top / name).is_file() and not name.startswith("..")]
    return list(dict.fromkeys(touched)), [name for name, is_edit in names if is_edit]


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
    assert files_of(top, call) == (touched, edited)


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
    assert files_of(top, call) == (touched, edited)


@pytest.mark.parametrize(
    ("command", "spans"),
    [
        ("cat a.py", [None]),
        ("sed -n 5,9p a.py", [(5, 9)]),
        ("sed -n '5p; 20,+2p;40,$p' a.py", [(5, 5), (20, 22), (40, END)]),
        ("sed -n -e 1,2p -e 8,9p a.py", [(1, 2), (8, 9)]),
        ("sed -n '1,2p;/x/p' a.py", [None]),
        ("sed 5,9p a.py", [None]),
        ("sed -n 5,9p a.py b.py", [None, None]),
        ("head a.py; tail -n +12 a.py", [None] * 2),
        ("nl -ba a.py | sed -n '10,80p'", [(10, 80)]),
        ("sed -n 10,20p a.py | head -50 | cat", [(10, 20)]),
        ("grep x a.py | head -5; git show HEAD:a.py | head -5", [None] * 2),
        ("cat a.py || head -5", [None]),
        ("bash -lc 'cat a.py; sed -n 1,3p b.py'", [None, (1, 3)]),
        (["bash", "-lc", "cat -n a.py | sed -n 2,3p"], [(2, 3)]),
        ("Get-Content a.py -Tail 8", [None]),
    ],
)
def test_the_lines_that_a_command_reads(top, command, spans):
    assert [file.lines for file in call_of(top, "Bash", {"command": command}).mentions] == spans


@pytest.mark.parametrize(
    ("tool", "given", "span"),
    [
        ("Read", {}, None),
        ("Read", {"offset": 5, "limit": 3}, (5, 7)),
        ("Read", {"offset": 0, "limit": "3"}, (1, 3)),
        ("Read", {"offset": 5}, (5, END)),
        ("Read", {"offset": -5}, None),
        ("Grep", {"offset": 5}, None),
        ("read_file", {"start_line": 5, "end_line": 7}, (5, 7)),
        ("read_file", {"end_line": 7}, (1, 7)),
        ("read_file", {"offset": 4, "limit": 3}, (5, 7)),
        ("view", {"view_range": [5, 7]}, (5, 7)),
        ("str_replace_editor", {"command": "view", "view_range": [5, -1]}, (5, END)),
    ],
)
def test_the_lines_that_a_tool_reads(top, tool, given, span):
    assert call_of(top, tool, {"path": "a.py", **given}).mentions == [(str(top / "a.py"), False, span, ())]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot"])
def test_each_hosts_recorded_edit_gives_its_old_and_new_text(top, host):
    payload = Payload(json.dumps(recorded(host)["edit"]).encode())
    (file,) = ToolCall(payload.tool, payload.tool_input, top, payload.overwritten).mentions
    assert file.is_edit and [(old.strip(), new.strip()) for old, new in file.replacements] == [
        ("VALUE = 1", "VALUE = 2")
    ]


@pytest.mark.parametrize(
    ("tool", "given", "result", "pairs"),
    [
        ("Edit", {"old_string": "a", "new_string": ""}, None, [("a", "")]),
        ("MultiEdit", {"edits": [{"old_string": "a", "new_string": "b"}] * 2}, None, [("a", "b")] * 2),
        ("Write", {"content": "b"}, {"type": "update", "originalFile": "a"}, [("a", "b")]),
        ("Write", {"content": "b"}, {"type": "create", "originalFile": None}, [("", "b")]),
        ("Write", {"content": "b"}, "{}", []),
        ("write_file", {"content": "b"}, {"returnDisplay": {"originalContent": "a"}}, [("a", "b")]),
        ("create", {"file_text": "b"}, None, [("", "b")]),
    ],
)
def test_the_text_that_a_tool_replaces(top, tool, given, result, pairs):
    (file,) = call_of(top, tool, {"path": "a.py", **given}, result).mentions
    assert (file.is_edit, file.lines, list(file.replacements)) == (True, None, pairs)


CODEX_PATCH = """\
*** Begin Patch
*** Update File: a.py
*** Move to: c.py
@@ def first():
 kept
-old
+++ new

@@
-last
*** End of File
*** Add File: new.py
+made
*** Delete File: b.py
*** End Patch
"""
UNIFIED_DIFF = """\
git apply <<'EOF'
diff --git a/a.py b/a.py
--- a/a.py
+++ b/a.py
@@ -1,2 +1,2 @@
 kept
--- old
\\ No newline at end of file
+new
--- a/b.py
+++ /dev/null
@@ -1 +0,0 @@
-gone
EOF
 echo done
"""
MOVED = [("kept\nold\n\n", "kept\n++ new\n\n"), ("last\n", "")]


@pytest.mark.parametrize(
    ("tool", "command", "expected"),
    [
        ("apply_patch", CODEX_PATCH, {"a.py": MOVED, "c.py": MOVED, "new.py": [("", "made\n")], "b.py": []}),
        ("Bash", UNIFIED_DIFF, {"a.py": [("kept\n-- old\n", "kept\nnew\n")], "b.py": [("gone\n", "")]}),
        ("Bash", "sed -i 1,2d a.py", {"a.py": []}),
    ],
)
def test_the_hunks_of_a_patch(top, tool, command, expected):
    edits = (file for file in call_of(top, tool, {"command": command}).mentions if file.is_edit)
    assert {os.path.basename(file.path): list(file.replacements) for file in edits} == expected


@pytest.mark.parametrize(
    ("prompt", "files"),
    [
        ("Fix @a.py, then (@src/a.py).", [("a.py", None), ("src/a.py", None)]),
        ('See @"my file.py" and @b.py\'s end', [("my file.py", None), ("b.py", None)]),
        ("See @my\\ file.py", [("my file.py", None)]),
        ("@a.py#L3-9 and @b.py:4.", [("a.py", (3, 9)), ("b.py", (4, 4))]),
        ("Mail me@a.py about a.py, @src and @missing.py", []),
    ],
)
def test_the_files_attached_to_a_prompt(top, prompt, files):
    assert [(os.path.relpath(file.path, top), file.lines) for file in attached(prompt, top)] == files
