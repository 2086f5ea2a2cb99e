"""State 1 to state 2: the flat fields are nested in records, and each verdict gets its basis."""

import hashlib
import json
from copy import deepcopy
from typing import Any

State = dict[str, Any]
MEASURED_TASKS = ("build", "fix", "finalize", "review", "alignment", "code_review", "revert", "merge", "replay")
METRIC_DEFAULTS = {"margin": 0.0, "target": None}
RENAMED = {"next": "pending", "setback": "rejection", "place": "slot", "origin": "source"}
NESTED = {
    "phase": ("status", "phase"),
    "halt": ("status", "halt"),
    "halts": ("status", "halts"),
    "default_branch": ("trusted", "branch"),
    "trusted_sha": ("trusted", "sha"),
    "base_branch": ("base", "branch"),
    "base_sha": ("base", "sha"),
    "base_tip": ("base", "tip"),
    "head": ("tip", "sha"),
    "pushed": ("tip", "pushed"),
    "tree": ("tip", "tree"),
    "verified": ("review", "verified"),
    "first_reviewed": ("review", "first"),
    "simplified": ("simplification", "begun"),
    "simplified_lines": ("simplification", "lines"),
    "conflict": ("merging", "conflict"),
    "merge_tried": ("merging", "tried"),
    "mergeable_asks": ("merging", "asks"),
    "weakened_tests": ("suspects", "weakened_tests"),
    "said_generated": ("suspects", "said_generated"),
}


def upgraded(flat: State) -> State:
    """State 1 as state 2. What the release did not store about a verdict is filled from the rest of the state."""
    flat = deepcopy(flat)
    state = {RENAMED.get(name, name): value for name, value in flat.items() if name not in (*NESTED, "cleared")}
    for name, (record, field) in NESTED.items():
        if name in flat:
            state.setdefault(record, {})[field] = flat[name]
    state["source"] = {"kind": "pull", **state["source"]} if state.get("source") else {"kind": "issue"}
    if halt := flat.get("halt"):
        halt.setdefault("ends_on_push", halt["why"]["key"] == "busy.merge_refused")
    _drop_unapproved_work(state)
    _fill_verdict(state, flat.get("cleared"))
    return state


def _drop_unapproved_work(state: State) -> None:
    """Calls off work on a plan that awaits approval.

    The release could send a plan back for approval while a person's push to its branch was being reviewed.
    """
    if state.get("approved") or state.get("status", {}).get("phase") != "approval":
        return
    state |= {"pending": None, "tip": {}} if state.get("tip", {}).get("pushed") else {}
    for turn in state.get("turns", {}).values():
        turn["superseded"] = turn.get("superseded") or turn["task"] in MEASURED_TASKS


def _fill_verdict(state: State, cleared: State | None) -> None:
    approved, review, tip = state.get("approved") or {}, state.setdefault("review", {}), state.setdefault("tip", {})
    basis = _basis(approved.get("digest", ""), state.get("config", {}), state.get("questions", []))
    review["verified_by"] = basis["commands"]
    if cleared:
        readings = state.get("oracles", {}).get("readings")
        criteria = approved.get("plan", {}).get("criteria", [])
        review["clearance"] = cleared | {
            "basis": basis | {"plan": cleared["plan"]},
            "met": [each["id"] for each in criteria if not each.get("optional")],  # nothing was cleared with less
            "metric": readings[-1]["value"] if readings else None,
        }
        tip["patch_id"] = cleared["patch_id"] if tip.get("tree") == cleared["tree"] else None
    for turn in state.get("turns", {}).values():
        turn.setdefault("basis", basis)
        if landing := turn.get("landing"):
            _fill_landing(landing, cleared)


def _fill_landing(landing: State, cleared: State | None) -> None:
    keeps_verdict = landing.pop("keeps_verdict", False)
    same_diff = cleared and (keeps_verdict or landing["tree"] == cleared["tree"])
    landing.setdefault("patch_id", cleared["patch_id"] if cleared and same_diff else "")
    landing.setdefault("clean_merge_of", cleared["head"] if cleared and keeps_verdict else None)


def _basis(plan: str, config: State, questions: list[State]) -> State:
    metric = config.get("metric")
    metric = metric and {key: value for key, value in metric.items() if (key, value) not in METRIC_DEFAULTS.items()}
    commands = [config.get("setup", []), config.get("verify", [])]
    rules = [*commands, metric, config.get("protected", []), config.get("block_at", "P2")]
    answers = {each["id"]: each["answer"] for each in questions if each.get("answer")}
    return {"plan": plan, "rules": _digest(rules), "commands": _digest(commands), "answers": _digest(answers)}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
