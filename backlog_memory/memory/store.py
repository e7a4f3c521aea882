"""Writing memory files in the work tree. Callers hold the project's lock."""

from contextlib import suppress

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import check_size
from backlog_memory.base import clock
from backlog_memory.base.errors import GitError, RefusedError
from backlog_memory.base.text import byte_size, encode
from backlog_memory.git import refs
from backlog_memory.memory import conflicts, header, journal, layout, trash
from backlog_memory.memory.blocks import add_blocks
from backlog_memory.memory.entries import Entry
from backlog_memory.memory.layout import Place


def refuse_if_conflicted(project: Project, path: str, text: str) -> None:
    if conflicts.find(text):
        raise RefusedError(
            f"Nothing was written: {project.display(path)} is in conflict. Run `backlog-memory resolve`, or edit "
            "the file."
        )


def save(project: Project, path: str, text: str) -> None:
    check_size(project.display(path), byte_size(text))
    project.tree.write(path, header.stamped(text, clock.iso()) if may_stamp(project, path) else text)


def may_stamp(project: Project, path: str) -> bool:
    """Tell whether to rewrite a memory's `Last Updated` here.

    Two stamps conflict wherever no merge driver runs. So by default only one line of work stamps: the main branch, or
    a branch for as long as it alone has the memory.
    """
    repo, place = project.repo, layout.place_of(path)
    if project.settings.stamp is not None or not repo or not place:
        return project.settings.stamp is not False
    branch, local = repo.branch(), refs.tips(repo, refs.LOCAL)
    if branch == refs.trunks(repo, local)[0]:
        return True
    others = {tip for name, tip in local.items() if name != branch}
    others |= {tip for name, tip in refs.tips(repo, refs.FETCHED).items() if name.partition("/")[2] != branch}
    paths = {path, *(layout.new_path(project.tree, place.id, archived=archived) for archived in (False, True))}
    asked = "".join(f"{tip}:{project.display(one)}\n" for tip in others for one in paths)
    with suppress(GitError):  # no reason to turn a note away
        return "blob" not in repo.run("cat-file", "--batch-check=%(objecttype)", stdin=encode(asked)).splitlines()
    return False


def append(project: Project, place: Place, text: str, blocks: list[tuple[str, str]]) -> list[str]:
    """Write `text` with more entries, each given as its section and its block, and return their refs."""
    refuse_if_conflicted(project, place.path, text)
    save(project, place.path, add_blocks(text, blocks))
    # After the file, so that a refused or failed write is never offered back as a lost note.
    journal.record(project, place.id, header.read(text), blocks)
    return [f"{place.id}#{Entry(section, block, '').hash}" for section, block in blocks]


def clear(project: Project, place: Place, old: str, fresh: str) -> None:
    was = header.read(old)
    trash.put(project, place.id, old, "cleared")
    journal.forget(project, lambda row: header.same_task(row.header, was._replace(task_id=place.id)))
    fresh = header.with_field(fresh, header.CREATED, was.created) if was.created else fresh
    project.tree.write(place.path, header.parked(fresh, was.parked) if was.parked else fresh)
