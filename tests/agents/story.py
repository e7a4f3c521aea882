"""A small project with a finished, a started and a waiting task, each with one note that is easy to count."""

LIMIT, PLAIN = "src/limit.py", "src/plain.py"
ABOUT_LIMIT = "Hourglass counters"  # rejected in finished task-1
OF_STARTED = "Teal suits the banner"  # in task-2
OF_WAITING = "Invoices round half up"  # in task-3


def tell(repo):
    for path in (LIMIT, PLAIN):
        repo.write(path, "VALUE = 1\n")
    repo.task(1, "In Progress", "Throttle requests")
    repo.commit()
    repo.cli("append", "1", f"{ABOUT_LIMIT} in `{LIMIT}`", "--result", "rejected", "--reason", "They drift.")
    repo.task(1, "Done", "Throttle requests")
    repo.task(2, "In Progress", "Paint the banner")
    repo.task(3, "To Do", "Export invoices")
    repo.cli("append", "2", OF_STARTED, "--section", "Key Decisions")
    repo.cli("append", "3", OF_WAITING, "--section", "Key Decisions")
    repo.commit()


def set_up(repo, *hosts):
    repo.cli("init", *(word for host in hosts for word in ("--agent", host)))
    repo.commit()
