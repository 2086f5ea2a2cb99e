"""State 2 to state 3: notes get today's keys, and every loop has a record of writers' pushes and of each check."""

from typing import Any

State = dict[str, Any]
MOVED_NOTES = {
    "busy.conflicts": "merge.conflicts",
    "busy.history_check": "ci.history_check",
    "busy.merge_refused": "merge.refused",
    "busy.red_ci": "ci.red",
    "busy.ruleset": "obstacles.ruleset",
    "busy.waiting_for_ci": "ci.waiting",
}


def upgraded(old: State) -> State:
    state: State = with_moved_notes(old)
    state.pop("older_action", None)
    if state.get("pushes") is None:
        state["pushes"] = []
        if state.get("tip", {}).get("pushed"):  # GitHub's record must account for the whole branch
            state["unattributed"] = {"since": ""}
    if halt := state.get("status", {}).get("halt"):
        by_ci = "ci_mended" if halt["why"]["key"] == "ci.for_a_person" else None
        halt["lifts_when"] = "pushed" if halt.pop("ends_on_push", False) else by_ci
    names = state.pop("ci_names", None)
    if state.get("ci"):
        state["ci"] = _ci_watch(state["ci"], names)
    return state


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
