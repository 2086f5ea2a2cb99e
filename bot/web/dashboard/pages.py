"""Renders the dashboard. Every value is escaped, and the browser may load nothing and run only our one script."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from fastapi import HTTPException
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from bot import templates
from bot.loop.model.journal import Approved, Merged, Released
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.loop.rounds.tried import Tried, tried
from bot.stats.one_loop import ended_at
from bot.stats.standing import state_of
from bot.store.loops import Entry
from bot.templates import pages
from gates.rules import GATES
from gates.text.markdown import with_plain_code
from gates.text.safe import JOINER

SCRIPT = files("bot.templates").joinpath("dashboard/refresh.js").read_text()
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'sha256-{_SCRIPT_HASH}'; connect-src 'self'; style-src 'unsafe-inline'; "
        "img-src data:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def page(name: str, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(_PAGES.get_template(f"{name}.html.j2").render(context), headers=HEADERS)


def refusal(error: HTTPException, root: str, refresh: int) -> HTMLResponse:
    """The page for a refusal.

    The error's detail names the words. `root` leads from the address that was asked for to the list of loops.
    """
    headers = HEADERS | dict(error.headers or {})
    again = refresh if error.status_code >= 500 else None
    text = _PAGES.get_template("refusal.html.j2").render(
        why=error.detail, wait=headers.get("Retry-After"), root=root, refresh=again
    )
    return HTMLResponse(text, error.status_code, headers)


def milestones(loop: Loop, journal: Sequence[Entry]) -> dict[str, float]:
    first = {entry.what: entry.at for entry in reversed(journal)}
    halted = loop.halt and (loop.outcome == "complete" or not (loop.merged or loop.released))
    ending = {"complete": "Completed", "cancel": "Cancelled"}.get(loop.outcome or "", "Halted")
    dates = {
        "Started": loop.started_at,
        "Approved": first.get(Approved.what),
        ending: ended_at(loop, journal) if halted else None,
        "Released": first.get(Released.what),
        "Merged": first.get(Merged.what),
    }
    return {name: at for name, at in dates.items() if at is not None}


def timeline(loop: Loop, journal: Sequence[Entry]) -> dict[int, list[tuple[Entry, str]]]:
    """The entries worth showing, with their words, by round. One that has no round stays with those before it."""
    rounds, number = defaultdict(list), 0
    for entry in journal:
        number = entry.round or number
        if text := templates.say(note("journal.line", what=entry.what, round=entry.round, data=entry.data), loop):
            rounds[number].append(
                (entry, with_plain_code(text).replace(JOINER, "").removeprefix(f"Round {entry.round}: "))
            )
    return rounds


def _status(loop: Loop) -> str:
    """The status comment's own words."""
    return templates.say(note("replies.status"), loop)


def _describe(row: Tried, loop: Loop) -> str:
    return with_plain_code(templates.say(note("search.line", row=row._asdict()), loop)).replace(JOINER, "")


_PAGES = pages.environment("dashboard", links=True)
_PAGES.globals |= {"state_of": state_of, "status": _status, "tried": tried, "describe": _describe}
_PAGES.globals |= {"gates": GATES, "script": Markup(SCRIPT), "root": "./"}
