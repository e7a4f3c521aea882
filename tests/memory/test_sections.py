"""Which section a typed name means."""

import pytest

from backlog_memory.memory.document import parse, section_meant_by

MEMORY = parse("# Task Memory: task-1\n\n## Key Decisions\n\n## Rollout Phase 1\n\n## Test Plan\n\n## Option A\n")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("decisions", "Key Decisions"),
        ("Decision", "Key Decisions"),
        ("Key Decisons", "Key Decisions"),
        ("decisons", "Key Decisions"),
        ("Key Decisions:", "Key Decisions"),
        ("questions", "Open Questions"),
        ("approach", "Approaches Tried"),
        ("note", "Notes"),
        ("test plans", "Test Plan"),
        ("Design Decisions", "Design Decisions"),
        ("Rollout Phase 2", "Rollout Phase 2"),
        ("Option B", "Option B"),
        ("Votes", "Votes"),
        ("Plan", "Plan"),
        ("🔥", "🔥"),
    ],
)
def test_a_near_miss_finds_the_section_and_another_name_stays(typed, meant):
    assert section_meant_by(MEMORY, typed) == meant
