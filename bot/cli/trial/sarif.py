"""A review's findings as SARIF 2.1.0, which editors and code scanning read."""

from typing import Any
from urllib.parse import quote

from bot.loop.model.records import Finding
from bot.loop.model.state import Loop


def log_of(loop: Loop, root: str) -> dict[str, Any]:
    """The findings that are still there. `root` is the URI of the work tree.

    A review that gave no verdict is marked as unsuccessful, or its lack of findings would look like a clearance.
    """
    found = [each for each in loop.findings if each.blocks or each.status == "queued"]
    rules = [{"id": f"P{priority}"} for priority in sorted({each.priority for each in found})]
    run = {
        "tool": {"driver": {"name": "humanize-bot", "rules": rules}},
        "invocations": [{"executionSuccessful": loop.outcome == "complete" or bool(loop.opening_review or found)}],
        "originalUriBaseIds": {"%SRCROOT%": {"uri": f"{root}/"}},
        "results": [_result(each) for each in found],
    }
    return {"version": "2.1.0", "runs": [run]}


def _result(finding: Finding) -> dict[str, Any]:
    words = "\n\n".join(filter(None, [f"{finding.id}: {finding.title}", finding.body, finding.seen_in]))
    result: dict[str, Any] = {
        "ruleId": f"P{finding.priority}",
        "level": "error" if finding.blocks else "note",
        "message": {"text": words},
        "properties": {"id": finding.id, "command": finding.seen_in},
    }
    if finding.path:
        place: dict[str, Any] = {"artifactLocation": {"uri": quote(finding.path), "uriBaseId": "%SRCROOT%"}}
        if finding.line and finding.line > 0:
            place["region"] = {"startLine": finding.line}
        result["locations"] = [{"physicalLocation": place}]
    return result
