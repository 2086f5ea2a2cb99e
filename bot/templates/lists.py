"""The ways in which a template shortens a list. Each says how much it has left out."""

from collections.abc import Callable, Iterable
from typing import Any

from jinja2 import Environment, pass_environment
from markupsafe import Markup


def at_most(
    most: int, items: Iterable[Any], caller: Callable[[Any], str], total: int = 0, last: bool = False
) -> Markup:
    """For `{% call(each) at_most(5, items) %}`: the block for each of the first items, or of the last.

    `total` is the length of a list that was cut before it was stored.
    """
    listed = list(items)
    shown = listed[-most:] if last else listed[:most]
    body, left = "".join(map(caller, shown)), max(total, len(listed)) - len(shown)
    if not left:
        return Markup(body)
    if last:
        return Markup(f"({left:,} earlier {'is' if left == 1 else 'are'} not listed.)\n\n{body}")
    return Markup(f"{body}\n({left:,} more {'is' if left == 1 else 'are'} not listed.)\n\n")


@pass_environment
def few(environment: Environment, items: Iterable[Any], most: int) -> Any:
    """A filter: the first items within a sentence, as in "a, b and 3 more"."""
    listed = list(items)
    shown = environment.call_filter("join", listed[:most], [", "])
    return shown + f" and {len(listed) - most:,} more" if listed[most:] else shown


def last_lines(log: str, most: int) -> str:
    """A filter: the end of a log, for a terminal."""
    return str(at_most(most, log.strip().splitlines(), "{}\n".format, last=True)).rstrip()


def offer_to(environment: Environment) -> None:
    environment.globals["at_most"] = at_most
    environment.filters |= {"few": few, "last_lines": last_lines}
