"""The three tiers and the four modes."""

import sys

import pytest

from backlog_memory import MemoryManager
from backlog_memory.memory import fact_tiers

HOUR = 3600


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.mark.parametrize("tier", ["session", "working", "knowledge"])
def test_any_json_under_any_key(tmp_path, tier):
    keys = ["plain", "Plain", "../../up", "a/b", "CON", "nul", "日本", "x" * 900, "true", "12", "a\nb: c", "readme"]
    values = [None, 0, False, "", "```\n---\n<<<<<<< x", [1, {"é": 1.5}], "\u2028\x85\r\n"]
    manager = MemoryManager(tmp_path / "backlog")
    for at, key in enumerate(keys):
        assert manager.store(key, values[at % len(values)], tier) is True
    assert [manager.retrieve(key, default="absent") for key in keys] == [
        values[at % len(values)] for at in range(len(keys))
    ]
    assert {path.parent.name for path in tmp_path.rglob("*.md")} == ({"knowledge"} if tier == "knowledge" else set())


def test_nearest_first_update_archive_and_forget(tmp_path):
    manager = MemoryManager(tmp_path)
    manager.store("k", "far", "knowledge")
    manager.store("k", {"a": {"b": 1}}, "working")
    assert manager.update("k", {"a": {"c": 2}}, merge=True) and not manager.update("other", 1)
    assert (manager.retrieve("k"), manager.retrieve("k", "knowledge")) == ({"a": {"b": 1, "c": 2}}, "far")
    assert manager.archive("k", "working", "knowledge") and not manager.archive("k", "working", "session")
    assert MemoryManager(tmp_path).retrieve("k", "knowledge") == {"a": {"b": 1, "c": 2}}
    manager.store("k", 1)
    assert (manager.forget("k"), manager.forget("k"), manager.retrieve("k")) == (True, False, None)


def test_a_failed_archive_keeps_the_value(tmp_path):
    manager = MemoryManager(tmp_path)
    manager.store("k", 1, "working")
    (tmp_path / "memory/knowledge").write_text("in the way")
    with pytest.raises(OSError):
        manager.archive("k", "working", "knowledge")
    assert manager.retrieve("k", "working") == 1


def test_expiry(tmp_path):
    manager = MemoryManager(tmp_path, clock=(clock := Clock()))
    manager.store("brief", "soon gone", "working", ttl=60)
    manager.store("usual", 2, "working")
    for hours, expected in [(0, ["soon gone", 2]), (47, [None, 2]), (2, [None, None])]:
        clock.now += hours * HOUR
        assert [manager.retrieve("brief"), manager.retrieve("usual")] == expected
    assert b"soon gone" not in next(tmp_path.rglob("working.sqlite")).read_bytes()


def test_capacity(tmp_path, monkeypatch):
    monkeypatch.setattr(fact_tiers, "WORKING_BYTES", 100_000)
    for mode, tier, expected in [
        ("standard", "session", "ac"),
        ("high-performance", "session", "abc"),
        ("standard", "working", "bc"),
    ]:
        manager = MemoryManager(tmp_path, mode)
        for key in "abc":
            manager.store(key, "word " * 8000, tier)
            manager.retrieve("a")
        assert "".join(key for key in "abc" if manager.retrieve(key, tier)) == expected
    with pytest.raises(ValueError, match="Store a reference"):
        manager.store("big", "word " * 14_000)


def test_high_performance_batches_and_flushes_at_exit(bare):
    code = (
        "from backlog_memory import MemoryManager as M; M('backlog', 'high-performance').store('k', 1, "
        "'working'); print(M('backlog').retrieve('k'))"
    )
    assert bare.run(sys.executable, "-c", code).stdout == "None\n"
    assert MemoryManager(bare.backlog).retrieve("k") == 1


def test_privacy_writes_nothing(bare):
    before = set(bare.root.rglob("*"))
    with MemoryManager(bare.backlog, "privacy") as manager:
        for tier in ("session", "working", "knowledge"):
            manager.store(tier, 1, tier)
        assert manager.archive("session", "session", "knowledge") and manager.retrieve("session", "knowledge") == 1
    bare.cli("fact", "store", "k", "1", "--mode", "privacy")
    assert manager.retrieve("working") is None and set(bare.root.rglob("*")) == before


def test_learning_keeps_longer_and_promotes_what_is_read(tmp_path):
    clock = Clock()
    MemoryManager(tmp_path, "learning", clock=clock).store("k", 1)
    clock.now += 100 * HOUR
    for promoted in (None, None, 1):
        assert MemoryManager(tmp_path, "learning", clock=clock).retrieve("k") == 1
        assert MemoryManager(tmp_path, clock=clock).retrieve("k", "knowledge") == promoted


def test_the_fact_commands(bare):
    assert bare.json("fact", "store", "k", '{"a": 1}', "--tag", "t") == {
        "operation": "store",
        "key": "k",
        "tier": "working",
        "status": "success",
        "value": {"a": 1},
    }
    assert bare.json("fact", "update", "k", '{"b": null}', "--merge")["value"] == {"a": 1, "b": None}
    assert (
        "working: 0 entries, 0 bytes\nknowledge: 1 entry"
        in bare.cli("fact", "archive", "k", "--from", "working", "--to", "knowledge").stdout
    )
    assert [(row["key"], row["tags"]) for row in bare.json("fact", "list")] == [("k", ["t"])]
    assert [bare.json("fact", "forget", "k", status=status)["status"] for status in (0, 1)] == ["success", "not_found"]
    assert bare.json("fact", "store", "k", "word " * 14_000, status=1)["status"] == "error"
