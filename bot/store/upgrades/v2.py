"""State 2 to state 3: notes get today's keys, and a loop stores facts about pushes, checks and its next turn."""

from typing import Any

from bot.store.upgrades.v1 import MEASURED_TASKS

State = dict[str, Any]
MOVED_NOTES = {
    "busy.conflicts": "merge.conflicts",
    "busy.history_check": "ci.history_check",
    "busy.merge_refused": "merge.refused",
    "busy.red_ci": "ci.red",
    "busy.ruleset": "obstacles.ruleset",
    "busy.waiting_for_ci": "ci.waiting",
}
HALT_CAUSES = {"halts.environment": "failed_turn", "halts.retries": "failed_turn", "halts.unproven": "silent_reviewer"}


def upgraded(old: State) -> State:
    state: State = with_moved_notes(old)
    state.pop("older_action", None)
    state["diff_notes"] = state.pop("suspects", {})
    if state.get("merged") and state.get("approved"):
        state["proposed"] = None
    if state.get("slot") == "held":
        state["slot"] = "taken"
    for run in (state.get("rejection") or {}).get("ci", []) + (state.get("ci") or {}).get("was_red", []):
        run["state"] = "asks" if run["state"] == "held" else run["state"]
    if state.get("pushes") is None:
        state["pushes"] = []
        if state.get("tip", {}).get("pushed"):  # GitHub's record must account for the whole branch
            state["unattributed"] = {"since": ""}
    if halt := state.get("status", {}).get("halt"):
        by_ci = "ci_mended" if halt["why"]["key"] == "ci.for_a_person" else None
        halt["lifts_when"] = "pushed" if halt.pop("ends_on_push", False) else by_ci
        halt["cause"] = HALT_CAUSES.get(halt["why"]["key"])
    for number, guidance in enumerate(state.get("guidance", []), 1):
        guidance["number"] = number
    asking = state.get("planning", {}).get("asking", {})
    asking |= {order: {"number": number} for order, number in asking.items()}
    names = state.pop("ci_names", None)
    if state.get("ci"):
        state["ci"] = _ci_watch(state["ci"], names)
    _store_reasons_for(state.pop("pending", None), state)
    return state


def _store_reasons_for(pending: State | None, state: State) -> None:
    """Stores the facts from which the turn that was scheduled, or is under way, follows."""
    live = (each for each in state.get("turns", {}).values() if not each.get("superseded"))
    turn: State = next((each for each in live if each["task"] in MEASURED_TASKS), pending or {"task": "finish"})
    task, data = turn["task"], turn.get("data", {})
    if turn == pending and (turn.get("counted") or task == "replay"):
        state["retry"] = turn | {"is_retry": turn.get("counted", False)}
    elif turn == pending and (work := state.get("planning", {}).get("work")):
        work["next_step"] = turn
    if task == "merge":
        state.setdefault("merging", {})["due"] = data["base"]
        task = data["then"]
    if task in ("review", "alignment", "code_review"):
        state["rejection"] = None
    elif state.get("tip", {}).get("pushed"):
        state["assessment"] = _assessment(state, is_the_builders=task in ("build", "fix"))
    if state.get("status", {}).get("phase") == "finalize":
        outcome = {"revert": "failed", "finish": "ended"}.get(task)
        halt = [data["halt"], data["why"]] if data.get("halt") else None
        state.setdefault("simplification", {}).update(outcome=outcome, halt=halt)


def _assessment(state: State, is_the_builders: bool) -> State | None:
    if state.get("rejection"):  # the head may never have been reviewed
        return None
    landed = [each["number"] for each in state.get("rounds", []) if each.get("head") and each["task"] != "finalize"]
    has_blockers = any(each["status"] in ("open", "contested") for each in state.get("findings", []))
    wants_more = is_the_builders and not has_blockers
    return {"head": state["tip"]["sha"], "round": max(landed, default=0), "wants_more": wants_more}


def _ci_watch(wait: State, names: list[str] | None) -> State:
    """One record for each check, from a list of names for each state. An excuse must be earned again."""
    since, until = wait["since"], wait.get("until", 0)
    checks: State = {name: {"state": "absent"} for name in names or []}
    states = {"passed": "green", "excused": "outdated"}
    for listed in ("passed", "cancelled", "gated", "excused", "pending", "endless"):
        checks |= {name: {"state": states.get(listed, listed), "since": since} for name in wait.get(listed, [])}
    for run in wait.get("was_red", []):
        record = checks.setdefault(run["name"], {"state": "red", "since": since})
        record |= {"was_red": run, "reruns": dict.fromkeys(wait.get("reruns", []), until)}
    kept = {name: wait[name] for name in ("head", "since", "base", "until", "refusal") if name in wait}
    return kept | {"checks": checks, "known": names is not None, "timers": [until] if until else []}


def with_moved_notes(value: Any) -> Any:
    """A copy of stored JSON in which each note, at any depth, has its new key."""
    if isinstance(value, list):
        return [with_moved_notes(each) for each in value]
    if not isinstance(value, dict):
        return value
    copy = {name: with_moved_notes(each) for name, each in value.items()}
    if copy.keys() == {"key", "data"} and isinstance(copy["key"], str):
        copy["key"] = MOVED_NOTES.get(copy["key"], copy["key"])
    return copy
