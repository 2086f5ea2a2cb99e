"""The first release's `Loop` was flat. Its stored states, its arguments and its attributes lead to today's records."""

from importlib import import_module
from typing import Any

from pydantic_core import to_jsonable_python

from bot.loop.model.records import Basis, FromIssue, Question
from gates.config.keys import Config
from gates.plan import Plan
from gates.protocol.tasks import TASKS

State = dict[str, Any]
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
FLAT = {*RENAMED, *NESTED, "cleared"}


def nested(flat: State) -> State:
    """State 1 as state 2. What the release did not store about a verdict is filled from the rest of the state."""
    flat = to_jsonable_python(flat)
    state = {RENAMED.get(name, name): value for name, value in flat.items() if name not in (*NESTED, "cleared")}
    for name, (record, field) in NESTED.items():
        if name in flat:
            state.setdefault(record, {})[field] = flat[name]
    state["source"] = {"kind": "pull", **state["source"]} if state.get("source") else {"kind": "issue"}
    if halt := flat.get("halt"):
        halt.setdefault("ends_on_push", halt["why"]["key"] == "busy.merge_refused")
    _drop_unapproved_work(state)
    _fill_verdict(state, flat.get("cleared"))
    return state | {"version": 2}


def _drop_unapproved_work(state: State) -> None:
    """Calls off work on a plan that awaits approval.

    The release could send a plan back for approval while a person's push to its branch was being reviewed.
    """
    if state.get("approved") or state.get("status", {}).get("phase") != "approval":
        return
    state |= {"pending": None, "tip": {}} if state.get("tip", {}).get("pushed") else {}
    for turn in state.get("turns", {}).values():
        turn["superseded"] = turn.get("superseded") or TASKS[turn["task"]].measures


def _fill_verdict(state: State, cleared: State | None) -> None:
    approved, review, tip = state.get("approved") or {}, state.setdefault("review", {}), state.setdefault("tip", {})
    questions = [Question.model_validate(each) for each in state.get("questions", [])]
    basis = Basis.of(approved.get("digest", ""), Config.model_validate(state.get("config", {})), questions).model_dump()
    review["verified_by"] = basis["commands"]
    if cleared:
        readings = state.get("oracles", {}).get("readings")
        review["clearance"] = cleared | {
            "basis": basis | {"plan": cleared["plan"]},
            "met": Plan.model_validate(approved.get("plan", {})).required,  # the release cleared nothing with less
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


def read(loop: Any, name: str) -> Any:
    if name == "head_is_cleared":
        return import_module("bot.loop.clearance").why_not_green(loop) is None  # a layer above this one
    if name in NESTED:
        return getattr(getattr(loop, NESTED[name][0]), NESTED[name][1])
    return loop.adopted if name == "origin" else getattr(loop, RENAMED[name])


def write(loop: Any, name: str, value: Any) -> None:
    if name in NESTED:
        record, field = NESTED[name]
        setattr(loop, record, getattr(loop, record).replace(**{field: value}))
    elif name == "cleared":
        loop.review = loop.review.replace(clearance=value, carries=[])
    else:
        setattr(loop, RENAMED[name], value or FromIssue() if name == "origin" else value)
