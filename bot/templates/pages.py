"""What the dashboard and an eval's report share: templates that escape every value, and Markdown as safe HTML."""

import html
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from bot.templates import lists
from bot.templates.filters import FILTERS
from bot.templates.terminal import words
from gates.text.markdown import with_plain_code


def environment(folder: str, links: bool) -> Environment:
    """Returns the pages in a folder of `templates`.

    `markdown` and `inline` are for anyone's text, where a link's words could hide its address, so the address is
    shown. `our_markdown` is for the bot's own. Without `links`, a link in any of them shows only its words.
    """
    ours, theirs = (MarkdownIt("commonmark", {"html": False}).enable("table").disable("image") for _ in range(2))
    for reader in (theirs,) if links else (ours, theirs):
        reader.add_render_rule("link_open", lambda *_: "")
        reader.add_render_rule("link_close", _address if links else lambda *_: "")
    pages = Environment(
        loader=PackageLoader("bot", f"templates/{folder}"),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    lists.offer_to(pages)
    renderers = {"markdown": theirs.render, "inline": theirs.renderInline, "our_markdown": ours.render}
    pages.filters |= FILTERS | {name: partial(_html, render) for name, render in renderers.items()}
    pages.globals["words"] = words
    return pages


def _html(render: Callable[[str], str], text: str) -> Markup:
    return Markup(render(with_plain_code(text)))


def _address(_: Any, tokens: Sequence[Token], end: int, *__: Any) -> str:
    """What follows a link's words: its address, as the link."""
    start = next(tokens[at] for at in range(end, -1, -1) if tokens[at].type == "link_open")
    address = html.escape(str(start.attrs["href"]))
    return "" if start.markup == "autolink" else f' (<a href="{address}">{address}</a>)'
