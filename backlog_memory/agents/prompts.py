"""What a person said in a prompt, as opposed to what the host put there, and the files that they attached."""

import os
from pathlib import Path

from backlog_memory.agents.tools import MAX_FILES, Mention
from backlog_memory.base.lazy import regex

REMINDER_OPENING = "This session changed files for "

# A host wraps its own words in a tag, such as <task-notification> or <system_reminder>.
_NOTICE = regex(
    r"(?s)<((?:[a-z]+[-_])+(?:notification|reminder)|(?:teammate|agent)-message|hook_(?:context|prompt))"
    r"(?: [^<>]{0,500})?>.*?(?:</\1>|\Z)"
    r"|--- Content from referenced files ---.*"  # Gemini CLI puts the attached files after the prompt
)
_ATTACHED = regex(r"""(?<![\w@./-])@(?:"([^"\n]+)"|((?:\\ |\S)+))""")
_LINES = regex(r"(.+?)(?:#L?|:)(\d{1,9})(?:-L?(\d{1,9}))?")


def own_words(prompt: str) -> str:
    """Return a prompt without the host's notices. Some hosts also send our reminder back as a prompt."""
    return "" if prompt.lstrip().startswith(REMINDER_OPENING) else _NOTICE.sub(" ", prompt).strip()


def attached(words: str, folder: Path) -> list[Mention]:
    """List the files that exist and are named as `@path`, `@"a path"` or `@path#L3-9`."""
    names = (quoted or bare.replace("\\ ", " ") for quoted, bare in _ATTACHED.findall(words))
    return [mention for name in dict.fromkeys(names) if (mention := _file_named(name, folder))][:MAX_FILES]


def _file_named(name: str, folder: Path) -> Mention | None:
    for spelling in (name, name.rstrip(".,;:!?)]}'\"`").removesuffix("'s")):
        if os.path.isfile(path := os.path.join(folder, spelling)):
            return Mention(path)
        if (part := _LINES.fullmatch(spelling)) and os.path.isfile(path := os.path.join(folder, part[1])):
            first = max(int(part[2]), 1)
            return Mention(path, lines=(first, max(first, int(part[3] or 0))))
    return None
