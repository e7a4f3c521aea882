"""A task's page, and what replaced what."""

import pytest
from playwright.sync_api import expect

from tests.reports.page import shop
from tests.reports.page.pages import card, expect_notes, section, written


@pytest.mark.parametrize("later_task", [1, 2])
def test_a_superseded_constraint_and_its_successor_are_one_row_once_the_task_is_done(visit, repo, later_task):
    repo.start(1)
    old = repo.json("append", "1", "Constraint: 64 jobs at most")["ref"]
    repo.task(1, "In Progress" if later_task == 1 else "Done")
    repo.task(later_task, "In Progress")
    repo.commit()
    repo.cli("append", str(later_task), "Constraint: 128 jobs at most", "--supersedes", old)
    repo.commit()
    repo.task(later_task, "Done")
    repo.commit()
    file = written(repo)
    for number in {1, later_task}:
        page = visit(file, f"task?id=task-{number}")
        expect(page.locator(".succession")).to_have_count(1)
        expect(page.locator(".succession .text")).to_have_text(["64 jobs at most", "128 jobs at most"])
        expect(card(page, "64 jobs").locator(".text")).to_have_count(1)


@pytest.mark.parametrize(
    ("trailers", "reason"),
    [
        ("", "Count locally"),
        ("Lesson: Marmalade is orange\n", "Count locally"),
        ("Decision: Marmalade is orange\nDecision: Jam is red\n", "Count locally"),
        (f"Decision: {shop.PROCESS}\nLesson: Marmalade is orange\n", shop.PROCESS),
    ],
)
def test_a_note_that_a_commit_superseded_shows_its_successor_or_else_the_subject(visit, bare, trailers, reason):
    bare.task(1, "In Progress")
    old = shop.decide(bare, 1, shop.REDIS)
    bare.commit()
    bare.commit(message=f"Count locally\n\n{trailers}Supersedes: {old}")
    assert bare.json("view", old)["ended"]["reason"] == reason
    page = visit(written(bare), "task?id=task-1")
    expect(page.locator(".succession > :last-child")).to_contain_text([reason])
    page.get_by_role("link", name=shop.REDIS).click()
    expect(page.locator(".ending")).to_contain_text(reason)
    expect(page.locator("main")).not_to_contain_text("Marmalade")


def test_what_was_tried_has_what_worked_too(visit, bare):
    bare.task(1, "In Progress")
    shop.decide(bare, 1, shop.PROCESS)
    bare.cli("append", "1", shop.WINDOW, "--result", "rejected", "--reason", "Twice the limit.")
    bare.cli("append", "1", "Sliding window", "--result", "success", "--reason", "It is smooth.")
    page = visit(written(bare), "task?id=task-1")
    expect_notes(section(page, "What was tried"), shop.WINDOW, "Sliding window")
    expect(page.locator(".tag")).to_have_text(["worked"])
    expect_notes(section(page, "Decisions"), shop.PROCESS)


def test_an_id_keeps_its_zeros_and_is_found_by_them(visit, bare):
    bare.add("backlog/config.yml", "task_prefix: hab\n")
    bare.task("0002", "In Progress", "Count", prefix="hab")
    bare.commit(message=f"HAB-0002: Count\n\nDecision: {shop.PROCESS}")
    file = written(bare)
    expect(card(visit(file, "notes?q=HAB-0002"), shop.PROCESS).get_by_role("link", name="hab-0002")).to_be_visible()
    page = visit(file, "tasks?q=HAB-0002")
    page.get_by_role("link", name="hab-0002").click()
    expect(page.locator(".heading .facts span").first).to_have_text("hab-0002")
