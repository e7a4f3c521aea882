"""How much we say in a real project: about its files, about its commits, and to an agent that redoes them.

The notes that were drawn at random are printed, for a reader to judge.
"""

import json
import random
import re
import statistics
from pathlib import Path

from benchmarks.harness import cloned, print_table
from tests.scratch import Scratch

SOURCE = re.compile(r"(?!.*(?:test|spec)).*\.(?:py|tsx?|js|go|rs|sh|c|h|rb)$")
FILES, REVIEWED, SESSIONS, DRAWN = 20, 100, 50, 12


def _commits(repo: Scratch, count: int) -> list[str]:
    return repo.git("rev-list", "--min-parents=1", "--max-parents=1", f"-n{count}", "HEAD").stdout.split()


def _file_notes(repo: Scratch) -> list[list[str]]:
    changed = repo.git("log", "--no-merges", "-n150", "--name-only", "--format=").stdout.splitlines()
    paths = sorted({path for path in changed if SOURCE.match(path) and repo.exists(path)})
    drawn = random.Random(1).sample(paths, min(FILES, len(paths)))
    return [[f"{path}: {note['text']}" for note in repo.json("context", "--path", path)["notes"]] for path in drawn]


def _review(repo: Scratch, commit: str) -> list[str]:
    items = repo.json("review", "--range", f"{commit}~..{commit}", "--limit", "999")
    return [f"{commit[:7]} {item['relation']} {item['path']}: {item['note']['text']}" for item in items]


def _hook(repo: Scratch, session: str, tool: str, given: dict[str, str]) -> int:
    payload = json.dumps({"session_id": session, "cwd": str(repo.root), "tool_name": tool, "tool_input": given})
    reply = json.loads(repo.cli("context", "--host", "claude", "--on", "file", stdin=payload).stdout)
    return len(reply.get("hookSpecificOutput", {}).get("additionalContext", "").encode())


def _session_bytes(repo: Scratch, commit: str) -> int:
    """Read each file that a commit changed, and then write it as the commit did."""
    repo.git("checkout", "-qf", f"{commit}~")
    paths = repo.git("diff", "-z", "--name-only", "--diff-filter=M", "HEAD", commit).stdout.split("\0")[:-1]
    total = 0
    for path in paths[:FILES]:
        repo.cli("context", "--path", path)  # so that no note is held back for an index that is not ready
        total += _hook(repo, commit, "Read", {"file_path": path})
        repo.git("restore", "--source", commit, "--", f":(literal){path}")
        total += _hook(repo, commit, "Write", {"file_path": path})
    return total


def run(folder: Path, source: Path) -> None:
    repo = cloned(source, folder)
    by_file, by_commit = _file_notes(repo), [_review(repo, commit) for commit in _commits(repo, REVIEWED)]
    sessions, counts = [_session_bytes(repo, commit) for commit in _commits(repo, SESSIONS)], list(map(len, by_commit))
    figures = {
        "Files with a note": f"{sum(map(bool, by_file))} of {len(by_file)}",
        "Items of `review`: median, mean": f"{statistics.median(counts):g}, {statistics.mean(counts):.1f}",
        "Bytes to a session: median, most": f"{statistics.median(sessions):,.0f}, {max(sessions):,}",
    }
    print_table(list(figures), [figures.values()])
    for said in (by_file, by_commit):
        texts = [text for own in said for text in own[:10]]
        print(*random.Random(1).sample(texts, min(DRAWN, len(texts))), "", sep="\n")
