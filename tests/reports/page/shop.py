"""A small project with one of everything that the page shows."""

from tests.scratch import Scratch
from tests.steps import lines

BUCKET = "Token bucket, so that bursts are allowed."
REDIS = "Counters live in Redis."
PROCESS = "Counters live in the process."
WINDOW = "Fixed window"
QUESTION = "Should admins be exempt?"
BOUNDED = "The queue holds at most 64 jobs."
POLLING = "Poll the mailbox each minute."
JUNK = "Marmalade is orange."
PER_KEY, PER_HOST = "Count for each key.", "Count for each host."


def commit_on(repo, day, message, author="Ann"):
    date = f"{day}T12:00:00Z"
    repo.commit(message=message, GIT_AUTHOR_NAME=author, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)


def decide(repo, number, text, *options):
    return repo.json("append", str(number), text, "--section", "Key Decisions", *options)["ref"]


def build(root):
    repo = Scratch.create(root)
    repo.cli("init", "--hooks", "plain")
    _write_code(repo)
    _limit_rates(repo)
    _decide_on_two_branches(repo)
    return repo


def _write_code(repo):
    repo.write("src/queue.py", lines("queue", 4))
    commit_on(repo, "2025-01-06", f"Bound the queue\n\nConstraint: {BOUNDED}", author="Bo")
    repo.write("src/mail.py", lines("poll", 4))
    commit_on(repo, "2025-02-03", f"Read the mail\n\nDecision: {POLLING}", author="Bo")
    repo.write("src/mail.py", "listen(socket)\n")
    for count in (1, 2, 3):
        repo.write("src/busy.py", lines("busy", count))
        commit_on(repo, f"2025-03-0{count}", "Tidy")


def _limit_rates(repo):
    repo.task(1, "In Progress", "Add rate limiting")
    repo.write("src/limit.py", lines("limit", 9))
    commit_on(repo, "2025-04-01", "Start")
    decide(repo, 1, BUCKET, "--path", "src/limit.py:3-4")
    decide(repo, 1, PROCESS, "--supersedes", decide(repo, 1, REDIS))
    repo.cli("append", "1", WINDOW, "--result", "rejected", "--reason", "Twice the limit at an edge.")
    repo.cli("append", "1", QUESTION, "--section", "Open Questions")
    repo.cli("retire", repo.json("append", "1", JUNK)["ref"], "--reason", "It is beside the point.")
    commit_on(repo, "2025-04-02", "Note what was learnt")


def _decide_on_two_branches(repo):
    repo.start(2, title="Count requests")
    repo.git("branch", "other")
    for branch, text in (("other", PER_KEY), ("main", PER_HOST)):
        repo.git("switch", "-q", branch)
        decide(repo, 2, text)
        repo.commit()
    repo.git("merge", "-q", "--no-edit", "other")
