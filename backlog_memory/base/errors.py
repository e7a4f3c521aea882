"""Mistakes that a user can fix. Each message names the cause and the next step."""


class UserError(Exception):
    exit_status = 1


class UsageError(UserError, ValueError):
    exit_status = 2


class RefusedError(UserError, ValueError):
    """The request was understood, and turned down before anything changed."""


class BusyError(RefusedError):
    """Another process holds a lock."""


class NotFoundError(UserError, FileNotFoundError):
    pass


class ExistsError(UserError, FileExistsError):
    pass


class FileInUseError(UserError, OSError):
    """Windows neither replaces nor removes a file that another program has open."""


class GitError(UserError):
    pass


class MissingObjectError(GitError):
    """As in a partial clone. Only a caller that can do without the object, and says so, may catch this."""


def explain(error: Exception) -> str:
    """Give one line for an error that is not a bug of ours."""
    if isinstance(error, OSError) and not isinstance(error, UserError):
        where = f" at {error.filename}" if error.filename else ""
        return f"{error.strerror or error}{where}. Check the path, its permissions and the free space, then try again."
    return str(error)
