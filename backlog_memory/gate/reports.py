"""Findings for people, scripts, code-scanning dashboards and GitHub's annotations. None holds a value."""

from typing import Any

from backlog_memory import __version__
from backlog_memory.base.annotations import annotation
from backlog_memory.base.console import runnable
from backlog_memory.gate.scope import Hit


def subject(hit: Hit) -> str:
    return f"{'a secret' if hit.finding.category == 'secret' else 'personal data'} ({hit.finding.kind})"


def advice(hit: Hit) -> str:
    rewrite = f" and rewrite commit {hit.commit[:10]} (git rebase -i)" if hit.commit else ""
    rotate = " Rotate it if it was shared." if hit.finding.category == "secret" else ""
    return f"Run `backlog-memory redact`{rewrite}.{rotate}"


def message(hit: Hit) -> str:
    return f"{'' if hit.blocks else 'warning: '}{subject(hit)}. {advice(hit)}"


def as_line(hit: Hit) -> str:
    return f"{hit.path}:{hit.finding.line}: {message(hit)}"


def as_text(hits: list[Hit]) -> str:
    return runnable("\n".join(f"{as_line(hit)} Fingerprint: {hit.finding.fingerprint}" for hit in hits))


def as_json(hits: list[Hit]) -> list[dict[str, Any]]:
    return [_json_row(hit) for hit in hits]


def _json_row(hit: Hit) -> dict[str, Any]:
    found = hit.finding
    row = {
        "path": hit.path,
        "line": found.line,
        "class": found.category,
        "kind": found.kind,
        "fingerprint": found.fingerprint,
    }
    return row | {"commit": hit.commit} if hit.commit else row


def as_github(hits: list[Hit]) -> str:
    return "\n".join(
        annotation(_level(hit), message(hit), file=hit.path, line=hit.finding.line, title=hit.finding.kind)
        for hit in hits
    )


def as_sarif(hits: list[Hit]) -> dict[str, Any]:
    kinds = sorted({hit.finding.kind for hit in hits})
    rules = [{"id": kind, "shortDescription": {"text": f"{kind} in task memory"}} for kind in kinds]
    driver = {"name": "backlog-memory", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": [_sarif_result(hit) for hit in hits]}],
    }


def _sarif_result(hit: Hit) -> dict[str, Any]:
    from urllib.parse import quote

    place = {"artifactLocation": {"uri": quote(hit.path, errors="replace")}, "region": {"startLine": hit.finding.line}}
    return {
        "ruleId": hit.finding.kind,
        "level": _level(hit),
        "message": {"text": message(hit)},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"value/v1": hit.finding.fingerprint},
    }


def _level(hit: Hit) -> str:
    return "error" if hit.blocks else "warning"
