"""The earlier home of what is now in `review`."""

from backlog_memory.context.review.markdown import as_markdown
from backlog_memory.context.review.section import pr_section
from backlog_memory.context.review.verify import verify

__all__ = ["as_markdown", "pr_section", "verify"]
