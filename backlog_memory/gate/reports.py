"""Findings for people, scripts, code-scanning dashboards and GitHub's annotations. None tells anything of a value."""

from typing import Any

from backlog_memory import __version__
from backlog_memory.base.annotations import annotation
from backlog_memory.base.console import runnable
from backlog_memory.gate.scope import MESSAGE, Hit


def subject(hit: Hit) -> str:
    return f"{'a secret' if hit.finding.category == 'secret' else 'personal data'} ({hit.finding.kind})"


def advice(hit: Hit) -> str:
    rotate = " Rotate it if it was shared." if hit.finding.category == "secret" else ""
    if hit.path == MESSAGE:
        return f"Reword commit {hit.commit[:10]} (git rebase -i).{rotate}" if hit.commit else rotate.strip()
    rewrite = f" and rewrite commit {hit.commit[:10]} (git rebase -i)" if hit.commit else ""
    return f"Run `backlog-memory redact`{rewrite}.{rotate}"


def message(hit: Hit) -> str:
    return f"{'' if hit.blocks else 'warning: '}{subject(hit)}. {advice(hit)}"


def as_line(hit: Hit) -> str:
    return f"{hit.path}:{hit.finding.line}: {message(hit)}"


def _in_full(hit: Hit) -> str:
    return f"{as_line(hit)} Fingerprint: {hit.fingerprint}"


def as_text(hits: list[Hit]) -> str:
    return runnable("\n".join(map(_in_full, hits)))


def as_json(hits: list[Hit]) -> list[dict[str, Any]]:
    return [_json_row(hit) for hit in hits]


def _json_row(hit: Hit) -> dict[str, Any]:
    found = hit.finding
    row = {
        "path": hit.path,
        "line": found.line,
        "class": found.category,
        "kind": found.kind,
        "fingerprint": hit.fingerprint,
    }
    return row | {"commit": hit.commit} if hit.commit else row


def as_github(hits: list[Hit]) -> str:
    return "\n".join(map(_annotation, hits))


def _annotation(hit: Hit) -> str:
    """Write a finding as a workflow command. The log shows only its message, so that names the place again."""
    place = {} if hit.path == MESSAGE else {"file": hit.path, "line": hit.finding.line}
    return annotation(_level(hit), _in_full(hit), **place, title=hit.finding.kind)


def as_sarif(hits: list[Hit]) -> dict[str, Any]:
    rules = [_sarif_rule(hit) for _, hit in sorted({hit.finding.kind: hit for hit in hits}.items())]
    driver = {"name": "backlog-memory", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": [_sarif_result(hit) for hit in hits]}],
    }


def _sarif_rule(hit: Hit) -> dict[str, Any]:
    return {
        "id": hit.finding.kind,
        "shortDescription": {"text": f"Found {subject(hit)}"},
        "fullDescription": {"text": f"A backlog, a decision record or a commit message holds {subject(hit)}."},
        "help": {"text": "Rotate a secret that was shared, then take the value out with `backlog-memory redact`."},
    }


def _sarif_result(hit: Hit) -> dict[str, Any]:
    from urllib.parse import quote

    line = hit.finding.line
    # One character, since the true end would give the value's length away.
    region = {"startLine": line, "startColumn": hit.column, "endLine": line, "endColumn": hit.column + 1}
    place = {"artifactLocation": {"uri": quote(hit.path, errors="replace")}, "region": region}
    return {
        "ruleId": hit.finding.kind,
        "level": _level(hit),
        "message": {"text": f"{message(hit)} Fingerprint: {hit.fingerprint}"},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"place/v1": hit.fingerprint},
    }


def _level(hit: Hit) -> str:
    return "error" if hit.blocks else "warning"
