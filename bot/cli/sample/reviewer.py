"""The demo's reviewer. It has no model, but it does run the code that it judges."""

import json
import shlex
import subprocess
import sys
from typing import Any

EXAMPLES = {"AC-1": ("Hello,  World", "hello-world"), "AC-2": ("Crème brûlée", "creme-brulee")}
EMPTY_SLUG = {
    "priority": 1,
    "lane": "blocking",
    "title": "A title with no letters gives an empty slug",
    "body": "`slugify('???')` returns an empty string, so two such pages share one URL. Raise ValueError.",
    "path": "slug.py",
    "line": 8,
}
ANALYSIS = {
    "pressure": "evidence",
    "summary": "Round 2 claimed that accents were handled, on the strength of tests that held no accent.",
    "suggestions": [
        {
            "kind": "lesson",
            "category": "verification_gap",
            "title": "Test slugs with accented input",
            "why": "The claim of AC-2 in round 2 was false, and cost a round.",
            "lesson": {
                "scope": "slug.py",
                "problem": "Accented letters were dropped while every test passed.",
                "root_cause": "The tests held only ASCII.",
                "solution": "Normalise to NFKD first, and test with the plan's own examples.",
            },
        }
    ],
}
REFUSES_EMPTY = """try:
    slugify("???")
except ValueError:
    pass
else:
    raise SystemExit("It gave an empty slug.")"""
runs: list[bool] = []  # whether each passed


def holds(code: str) -> bool:
    """Runs Python on the change, as a command that stands alone and so can be cited."""
    command = f"{shlex.quote(sys.executable)} - <<'END'\nfrom slug import slugify\n{code}\nEND"
    runs.append(subprocess.run(["humanize-run", command], capture_output=True).returncode == 0)
    return runs[-1]


def rule_on(id: str) -> dict[str, Any]:
    title, wanted = EXAMPLES[id]
    if holds(f"assert slugify({title!r}) == {wanted!r}"):
        return {"id": id, "status": "MET", "evidence": f"It gives {wanted!r}.", "proved_by": len(runs)}
    return {"id": id, "status": "NOT_MET", "evidence": f"It does not give {wanted!r}."}


order = json.load(sys.stdin)
if order["task"] == "postmortem":
    json.dump(ANALYSIS, sys.stdout)
    sys.exit()
criteria = [rule_on(id) for id in order["criteria"]]
answer: dict[str, Any] = {"summary": "I ran the plan's examples.", "criteria": criteria, "findings": []}
if order["task"] != "code_review":
    done = all(each["status"] == "MET" for each in criteria)
    answer |= {"verdict": "ADVANCED", "decision": "COMPLETE" if done else "CONTINUE"}
elif holds(REFUSES_EMPTY):
    answer["earlier"] = [{"id": id, "status": "fixed"} for id in order["open_findings"]]
else:
    answer["findings"] = [EMPTY_SLUG | {"reproduced_by": len(runs)}]
json.dump(answer, sys.stdout)
