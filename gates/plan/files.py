"""An issue may name a file in the repository that holds its plan."""

import posixpath
import re
from urllib.parse import unquote

from gates.plan.lines import read_lines
from gates.plan.model import Plan
from gates.plan.reader import TOO_LARGE, read_plan
from gates.plan.spelling import fold

_LABEL = re.compile(r"[*_]*(?:plan(?:[ _-]?file)?|计划文件)[*_]*\s*(?::[*_]*\s*|$)", re.IGNORECASE)
_PATH = re.compile(
    r"`(?P<code>[^`]+\.(?:md|markdown|txt))`"
    r"|(?:\[[^\]]*\]\()?(?:https://\S+?/blob/[^/\s]+/)?(?P<bare>[^\s()`]+\.(?:md|markdown|txt))\)?\.?$",
    re.IGNORECASE,
)


def named_file(body: str) -> str | None:
    """The plan file that the issue names.

    From `Plan file: PATH`, or the issue form's field of that name. An issue with criteria is its own plan.
    """
    if not re.search(r"\.(?:md|markdown|txt)\b", body, re.IGNORECASE):
        return None
    lines = [line.text for line in read_lines(body)]
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if (label := _LABEL.match(fold(line))) and (match := _PATH.match(line[label.end() :] or below)):
            path = (match["code"] or unquote(match["bare"])).replace("\\", "/")
            return None if read_plan(body).criteria else posixpath.normpath(f"/{path}").lstrip("/")
    return None


def unreadable(path: str, trouble: str) -> Plan:
    missing = f"The issue names the plan file `{path}`, which the default branch does not have. Commit it there."
    return Plan(problems=[TOO_LARGE if trouble == "large" else missing])
