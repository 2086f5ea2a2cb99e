"""The most that an eval can cost, and the user's consent to it."""

import sys
from collections.abc import Iterable

from bot.cli import output
from bot.cli.common import CannotStart
from bot.templates.terminal import words
from gates.config.keys import Config
from gates.config.prices import needs_token_cap
from gates.protocol.result import Usage


def most(config: Config, steps: Iterable[str]) -> Usage:
    """The most that these steps can cost.

    Each step is a loop, with the config's whole budget. `command` agents have no price.
    """
    total = Usage()
    for step in steps:
        roles = {"plan": [config.builder], "alone": [config.builder], "loop": [config.builder, config.reviewer]}
        unpriced = {needs_token_cap(each) for each in roles.get(step, [config.reviewer]) if each.agent != "command"}
        total += Usage(
            usd=config.budget_usd * (False in unpriced), unpriced_tokens=config.max_tokens * (True in unpriced)
        )
    return total


def uncounted(config: Config, reviewer_alone: bool) -> list[str]:
    """The roles whose spending nobody sees."""
    roles = (
        {"reviewer": config.reviewer} if reviewer_alone else {"builder": config.builder, "reviewer": config.reviewer}
    )
    return [role for role, agent in roles.items() if agent.agent == "command"]


def get_consent(tasks: int, bound: Usage, cap: float | None, uncounted: list[str], given: bool) -> None:
    """Shows the bound, and asks unless it is nothing. `cap` is what is left of the total cap."""
    usd = bound.usd if cap is None else max(min(bound.usd, cap), 0)
    output.progress.print(words("eval.most", tasks=tasks, usd=usd, bound=bound, uncounted=uncounted))
    if given or not (usd or bound.unpriced_tokens):
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise CannotStart(words("eval.no_terminal"))
    output.progress.print(words("eval.go_on"), end=" ", style="bold")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CannotStart(words("eval.declined"))
