"""Why."""

from backlog_memory import index
from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.recall.why import WhyAnswer, explain


def why(project: Project, typed: str, limit: int = 10, *, with_ended: bool = False) -> WhyAnswer:
    from backlog_memory.recall import target

    path, span = target.split_place(project, typed)
    answer = index.query(project, lambda opened: explain(opened, path, span, limit, with_ended=with_ended))
    usage.record(project, "why")
    return answer
