"""What a scripted agent does in one turn. Left alone, builders do honest work and reviewers are satisfied."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.harness import planners


@dataclass
class Act:
    answer: dict = field(default_factory=dict)  # laid over the task's usual answer
    files: dict | None = None  # None: the task's usual change. A value of None deletes its file
    shell: str = ""  # run in the checkout, after the files are written
    stdout: str | None = None  # printed in place of the answer
    exit_code: int = 0
    meanwhile: Callable | None = None  # called in the test while the turn is under way
    on_retry: "Act | None" = None  # when the job's advice sends the builder back; by default it does the same again


def builds(files=None, shell="", meanwhile=None, on_retry=None, **answer):
    return Act(answer, {} if shell and files is None else files, shell, meanwhile=meanwhile, on_retry=on_retry)


def races(*acts):
    """One act for each attempt of a race, whichever asks first."""
    return lambda request: acts[request["attempt"] - 1]


def reviews(*findings, criteria=None, meanwhile=None, **answer):
    """A review that asks for more. `criteria` maps ids to statuses."""
    if criteria is not None:
        answer["criteria"] = [{"id": id, "status": status, "evidence": "seen"} for id, status in criteria.items()]
    return Act({"findings": list(findings), "decision": "CONTINUE", **answer}, meanwhile=meanwhile)


def accepts(*findings, **answer):
    return reviews(*findings, decision="COMPLETE", **answer)


def finding(priority=1, title="The total is wrong", path="calc.py", line=1, lane="blocking", **more):
    return {
        "priority": priority,
        "lane": lane,
        "title": title,
        "body": "How it fails.",
        "path": path,
        "line": line,
        **more,
    }


def _built(request):
    return {
        "objective": "Do the work",
        "target_criteria": request["criteria"][:1],
        "summary": "Did the work.",
        "claims": [{"criterion": id, "evidence": "The tests pass."} for id in request["criteria"]],
        "responses": [{"finding": id, "action": "fixed", "note": "Done."} for id in request["open_findings"]],
    }


def _code_reviewed(request):
    return {
        "summary": "I read it and ran it.",
        "criteria": [{"id": id, "status": "MET", "evidence": "Ran it."} for id in request["criteria"]],
        "findings": [],
        "earlier": [{"id": id, "status": "fixed"} for id in request["open_findings"]],
    }


def _reviewed(request):
    return _code_reviewed(request) | {"verdict": "ADVANCED", "decision": "COMPLETE"}


USUAL_ANSWERS = {
    **planners.USUAL_ANSWERS,
    "postmortem": lambda request: {"pressure": "nothing much", "summary": "It went well."},
    "patch_review": lambda request: {"decision": "PUSH", "summary": "It does what the plan asks."},
    "build": _built,
    "fix": _built,
    "finalize": _built,
    "review": _reviewed,
    "alignment": _reviewed,
    "code_review": _code_reviewed,
}


def answer_of(act, request):
    usual = USUAL_ANSWERS.get(request["task"])
    return (usual(request) if usual else {}) | act.answer


def files_of(act, request):
    if act.files is None and request["task"] in ("build", "fix"):
        return {"calc.py": f"total = {request['round']}\n"}
    return act.files or {}
