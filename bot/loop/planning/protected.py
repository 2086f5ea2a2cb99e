"""Criteria that seem to need a change which the builder may not make."""

import re

from gates.config.keys import Config
from gates.plan import Plan
from gates.rules.protected_paths import Protection

_PATH = re.compile(r"`([^`\s]{1,200})`|([\w./*-]{1,200})")
_WORKFLOW = re.compile(r"\bCI\b|(?i:GitHub Actions|\bworkflows?\b|\brelease (?:job|matrix|pipeline)|issue template)")


def needs_protected(plan: Plan, config: Config) -> dict[str, str]:
    """The first protected path that each criterion names, by the criterion's id."""
    protection, found = Protection(config.protected, {}), {}
    for criterion in plan.criteria:
        words = ((code, word.rstrip(".")) for code, word in _PATH.findall(criterion.text))
        paths = [(code or word).removeprefix("./") for code, word in words if code or re.search("[./]", word)]
        paths += [".github/"] if _WORKFLOW.search(criterion.text) else []
        if path := next((each for each in paths if protection.breach(each)), None):
            found[criterion.id] = path
    return found
