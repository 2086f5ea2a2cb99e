"""Reads a loop's state as any earlier version of the app stored it."""

from collections.abc import Callable
from typing import Any

from bot.loop.model.state import STATE_VERSION, Loop
from bot.store.upgrades import v1, v2

State = dict[str, Any]

# A new field with a default needs nothing here. For any other change, raise STATE_VERSION, and add the function
# under `upgrades/` that takes a state of the version before it to the new one.
UPGRADES: dict[int, Callable[[State], State]] = {1: v1.upgraded, 2: v2.upgraded}


class TooNew(Exception):
    """A newer app wrote it. Reading it anyway would drop what this one does not know."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} comes from a newer humanize-bot. Run that version again, or restore a backup.")


def read_loop(state: State, version: int = STATE_VERSION) -> Loop:
    if state["version"] > version:
        raise TooNew(f"The loop of {state['repo']['name']}#{state['number']} (version {state['version']})")
    for old in range(state["version"], version):
        state = UPGRADES[old](state) | {"version": old + 1}
    return Loop.model_validate(state)
