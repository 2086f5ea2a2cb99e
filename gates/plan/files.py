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
    r"|(?:\[[^\]]*\]\()?<?(?P<bare>[^\s()`<]+\.(?:md|markdown|txt))(?:[?#][^\s)>]*)?[)>]?\.?$",
    re.IGNORECASE,
)


def named_file(body: str) -> str | None:
    """The path or the link of the plan file that the issue names.

    From `Plan file: PATH`, or the issue form's field of that name. An issue with criteria is its own plan.
    """
    if not re.search(r"\.(?:md|markdown|txt)\b", body, re.IGNORECASE):
        return None
    lines = [line.text for line in read_lines(body)]
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if (label := _LABEL.match(fold(line))) and (match := _PATH.match(line[label.end() :] or below)):
            path = (match["code"] or unquote(match["bare"])).replace("\\", "/")
            return None if read_plan(body).criteria else path if is_link(path) else _normal(path)
    return None


def is_link(named: str) -> bool:
    return "://" in named


def linked_path(link: str, repo: str, default_branch: str) -> str | None:
    """The path of the file that a link shows, or None if that is not on this repository's default branch."""
    here = re.fullmatch(rf"\w+://[^/]+/(?i:{re.escape(repo)})/blob/(?:{re.escape(default_branch)}|HEAD)/(.+)", link)
    return _normal(here[1]) if here else None


def unreadable(path: str, trouble: str) -> Plan:
    problems = {
        "large": TOO_LARGE,
        "missing": f"The issue names the plan file `{path}`, which the default branch does not have. Commit it there.",
        "elsewhere": f"The plan file `{path}` is in another repository, branch or commit. Only this repository's "
        "default branch is read: commit the plan there, and name its path.",
    }
    return Plan(problems=[problems[trouble]])


def _normal(path: str) -> str:
    return posixpath.normpath(f"/{path}").lstrip("/")
