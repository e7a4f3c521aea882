"""Our place in the tracked files of husky and lefthook, which holds in every clone and outlives regenerated hooks."""

from backlog_memory.git.repo import Repo
from backlog_memory.install import husky, lefthook, managers
from backlog_memory.install.edits import Edits


def register(repo: Repo, edits: Edits) -> None:
    hooks_folder = repo.hooks_folder()
    if folder := managers.husky_folder(repo.root, hooks_folder):
        husky.register(folder, edits)
    if config := managers.lefthook_config(repo.root):
        if not edits.dry_run and not managers.lefthook_extends_us(config):
            lefthook.warn_of_displaced(hooks_folder)
        lefthook.register(repo.root, config, edits)


def unregister(repo: Repo, edits: Edits) -> None:
    if folder := managers.husky_folder(repo.root, repo.hooks_folder()):
        husky.unregister(folder, edits)
    if config := managers.lefthook_config(repo.root):
        lefthook.unregister(repo.root, config, edits)
