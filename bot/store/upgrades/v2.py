"""State 2 to state 3: notes get today's keys, and every loop has a record of writers' pushes."""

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
    return state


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
