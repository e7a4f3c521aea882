"""Made-up histories whose hashes are the same in every run."""

from tests.scratch import memory_text
from tests.steps import code

RECORD = """# 1. Keep amounts in cents

Date: 2025-01-03

## Status

Accepted

## Considered Options

- Whole cents
- Floats

## Decision

Chosen option: whole cents, because floats lost a penny on split invoices.
"""


class Story:
    """A repository in which each commit is a day after the one before."""

    def __init__(self, repo):
        self.repo, self.day = repo, 1

    def commit(self, message, files=(), *flags):
        for path, text in dict(files).items():
            self.repo.remove(path) if text is None else self.repo.write(path, text)
        self.day += 1
        moment = f"2025-01-{self.day:02}T12:00:00Z"
        self.repo.commit(*flags, message=message, GIT_AUTHOR_DATE=moment, GIT_COMMITTER_DATE=moment)
        return self.repo.git("rev-parse", "HEAD").stdout.strip()

    def memory(self, number, title, body, folder="backlog/memory"):
        self.repo.write(f"{folder}/task-{number}.md", memory_text(number, body, title))


def shop(repo):
    """Notes of every source, a finished task, a revert, a move, and a branch that undoes some of it."""
    story = Story(repo)
    parse, bill, guard, cache = code("parse", 8), code("bill", 6), code("guard", 4), code("cache", 5)
    story.commit("Record a decision", {"docs/adr/0001-cents.md": RECORD})
    story.commit(
        "Parse orders (#3)\n\nThe feed repeated rows, because the vendor resends a page after a timeout.",
        {"src/orders.py": parse},
    )
    notes = "## Implementation Notes\n\nWe round each bill total, because the tax office does so."
    repo.task(1, "In Progress", "Bill orders", body=f"Send bills.\n\n{notes}")
    memory = (
        "## Key Decisions\n\n- 2025-01-04 09:00 - One bill for each order.\n\n"
        "## Approaches Tried\n\n### Approach: Nightly batch\n**Result**: ❌ Rejected\n**Reason**: Bills came late.\n\n"
        "## Notes\n\n- 2025-01-04 09:05 - Constraint: the bank takes 64 bills a call\n"
        "- 2025-01-04 09:10 - Lesson: `src/orders.py` is slow to import.\n- 2025-01-04 09:15 - Halfway there.\n"
    )
    story.memory(1, "Bill orders", memory)
    story.commit("task-1: bill orders", {"src/orders.py": parse + bill, "src/money.py": "# See ADR-0001.\nCENT = 1\n"})
    repo.task(1, "Done", "Bill orders", body=f"Send bills.\n\n{notes}")
    repo.cli("sync")
    story.commit("task-1: finish")
    story.commit(
        "Skip empty baskets\n\nConstraint: the tax service rejects a zero total\nDecision: skip, and do not fail",
        {"src/orders.py": parse + bill + guard},
    )
    cached = story.commit("Cache prices per thread", {"src/orders.py": parse + bill + guard + cache})
    story.commit(
        f'Revert "Cache prices per thread"\n\nThis reverts commit {cached}.\n\nForked workers shared the cache.',
        {"src/orders.py": parse + bill + guard},
    )
    story.commit("Split the module", {"src/orders.py": parse + bill, "src/guard.py": guard})
    old = story.commit("Mail bills\n\nLimit: one relay\nLesson: the relay is slow", {"src/mail.py": code("mail", 4)})
    story.commit(f"Use two relays\n\nLimit: two relays\nSupersedes: {old[:7]}", {"src/mail.py": code("relay", 4)})
    story.commit("Poll\n\nDecision: poll each second", {"src/poll.py": code("poll", 4)})
    story.commit("Push", {"src/poll.py": code("poll", 1) + code("push", 3)})
    repo.git("switch", "-qc", "task-2")
    repo.task(
        2, "In Progress", "Bill faster", body="After task-1.\n\n## Acceptance Criteria\n\n- [ ] #1 Under a second"
    )
    story.memory(2, "Bill faster", "## Open Questions\n\n- 2025-01-14 09:00 - Is the bank's limit for each key?\n")
    story.commit(
        "task-2: cache prices\n\nDecision: trust the basket",
        {"src/orders.py": parse + code("bill", 4) + code("fast", 2) + cache, "src/guard.py": None},
    )
