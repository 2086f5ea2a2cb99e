"""The text that an approval binds to, and how two such texts compare."""

import difflib
import hashlib
import re

from bot.loop.model.facts import Issue
from gates.plan import Plan, read_plan
from gates.plan.files import unreadable
from gates.text.credentials import mask


def digest(text: str) -> str:
    """A hash of the plan. Ticking a checkbox, or a change of line endings, is no edit. Nor is the store's masking."""
    unticked = re.sub(r"(?m)^([^\S\n]*[-*+] )\[[xX]\]", r"\1[ ]", mask(text))
    return hashlib.sha256("\n".join(line.rstrip() for line in unticked.strip().splitlines()).encode()).hexdigest()


def difference(old: str, new: str) -> str:
    return "\n".join(list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=1))[2:])


def plan_in(issue: Issue, earlier: Plan | None = None) -> Plan:
    if issue.file and issue.file.trouble:
        return unreadable(issue.file.path, issue.file.trouble)
    return read_plan(issue.file.text if issue.file else issue.body, earlier)
