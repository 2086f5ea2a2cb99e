"""Renders the dashboard. Every value is escaped, and the browser is told to load and run nothing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fastapi import HTTPException
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from bot import templates
from bot.loop.model.journal import Approved, Merged, Released
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.loop.rounds.tried import Tried, tried
from bot.stats.all_loops import name_of
from bot.stats.overview import state_of
from bot.store.loops import Entry
from bot.templates import lists
from bot.templates.filters import FILTERS
from bot.templates.terminal import words
from gates.text.markdown import with_plain_code
from gates.text.safe import JOINER

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def page(name: str, **context: Any) -> HTMLResponse:
    return HTMLResponse(_PAGES.get_template(f"{name}.html.j2").render(context), headers=HEADERS)


def refusal(error: HTTPException, root: str) -> HTMLResponse:
    """The page for a refusal.

    The error's detail names the words. `root` leads from the address that was asked for to the list of loops.
    """
    headers = HEADERS | dict(error.headers or {})
    text = _PAGES.get_template("refusal.html.j2").render(why=error.detail, wait=headers.get("Retry-After"), root=root)
    return HTMLResponse(text, error.status_code, headers)


def milestones(loop: Loop, journal: Sequence[Entry]) -> dict[str, float]:
    first = {entry.what: entry.at for entry in reversed(journal)}
    halted = loop.halt and (loop.outcome == "complete" or not (loop.merged or loop.released))
    ending = {"complete": "Completed", "cancel": "Cancelled"}.get(loop.outcome or "", "Halted")
    dates = {
        "Started": loop.started_at,
        "Approved": first.get(Approved.what),
        ending: loop.halt.at if loop.halt and halted else None,
        "Released": first.get(Released.what),
        "Merged": first.get(Merged.what),
    }
    return {name: at for name, at in dates.items() if at is not None}


def timeline(loop: Loop, journal: Sequence[Entry]) -> dict[int, list[tuple[Entry, str]]]:
    """The entries worth showing, with their words, by round."""
    rounds = defaultdict(list)
    for entry in journal:
        if text := templates.say(note("journal.line", what=entry.what, round=entry.round, data=entry.data), loop):
            rounds[entry.round].append(
                (entry, with_plain_code(text).replace(JOINER, "").removeprefix(f"Round {entry.round}: "))
            )
    return rounds


def _status(loop: Loop) -> Markup:
    """The status comment's own words."""
    return Markup(_MARKDOWN.render(with_plain_code(templates.say(note("replies.status"), loop))))


def _describe(row: Tried, loop: Loop) -> str:
    return with_plain_code(templates.say(note("search.line", row=row._asdict()), loop)).replace(JOINER, "")


_PAGES = Environment(
    loader=PackageLoader("bot", "templates/dashboard"),
    undefined=StrictUndefined,
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
lists.offer_to(_PAGES)
_PAGES.filters |= {name: FILTERS[name] for name in ("line", "usd", "thousands", "minutes", "duration", "day", "time")}
_PAGES.globals |= {"words": words, "state_of": state_of, "name_of": name_of, "status": _status, "root": "./"}
_PAGES.globals |= {"tried": tried, "describe": _describe}
