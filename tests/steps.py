"""Steps that build a history."""

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.context.for_file import for_files


def lines(word, count):
    return "".join(f"{word} number {number}\n" for number in range(count))


def done(repo, number, notes="", **options):
    """A finished task, in a commit of its own."""
    repo.task(number, "Done", body=f"A job.\n\n## Implementation Notes\n\n{notes}", **options)
    repo.commit(message="Keep the books")


def change(repo, message, files):
    """Adds to each file, and returns the commit's short hash."""
    for path, text in files.items():
        repo.write(path, (repo.read(path) if repo.exists(path) else "") + text)
    repo.commit(message=message)
    return repo.git("rev-parse", "HEAD").stdout[:7]


def origins(repo, *arguments, **options):
    return [story["task_id"] for story in repo.json("why", *arguments, **options)]


def reasons(repo, *arguments):
    return [note["text"] for story in repo.json("why", *arguments) for note in story["notes"]]


def notes_for(repo, path):
    return [note["text"] for note in repo.json("context", "--path", path)["notes"]]


def file_notes(repo, paths, given=(), wait=True):
    return index.query(Project(repo.backlog), lambda opened: for_files(opened, paths, given), wait=wait)
