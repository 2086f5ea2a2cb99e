"""Renders the dashboard. Every value is escaped, and the browser is told to load and run nothing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from bot import templates
from bot.loop.model.note import note
from bot.loop.model.state import Loop, whose_move
from bot.stats.all_loops import name_of
from bot.store.loops import Entry
from bot.templates.filters import FILTERS
from bot.templates.terminal import words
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


def timeline(loop: Loop, journal: Sequence[Entry]) -> dict[int, list[tuple[Entry, str]]]:
    """The entries worth showing, with their words, by round."""
    rounds = defaultdict(list)
    for entry in journal:
        if text := templates.say(note("journal.line", what=entry.what, round=entry.round, data=entry.data), loop):
            rounds[entry.round].append((entry, text.replace(JOINER, "").removeprefix(f"Round {entry.round}: ")))
    return rounds


def _status(loop: Loop) -> Markup:
    """The status comment's own words."""
    return Markup(_MARKDOWN.render(templates.say(note("replies.status"), loop)))


_PAGES = Environment(
    loader=PackageLoader("bot", "templates/dashboard"),
    undefined=StrictUndefined,
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters |= {name: FILTERS[name] for name in ("line", "usd", "thousands", "minutes", "duration")}
_PAGES.filters["moment"] = lambda at: datetime.fromtimestamp(at, UTC)
_PAGES.globals |= {"words": words, "whose_move": whose_move, "name_of": name_of, "status": _status}
