"""What the dashboard and an eval's report share: templates that escape every value, and Markdown as safe HTML."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from bot.templates import lists
from bot.templates.filters import FILTERS
from bot.templates.terminal import words
from gates.text.markdown import with_plain_code


def environment(folder: str, links: bool) -> Environment:
    """Returns the pages in a folder of `templates`. Without `links`, a link in Markdown shows only its words."""
    reader = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    if not links:
        reader.add_render_rule("link_open", lambda *_: "")
        reader.add_render_rule("link_close", lambda *_: "")
    pages = Environment(
        loader=PackageLoader("bot", f"templates/{folder}"),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    lists.offer_to(pages)
    pages.filters |= FILTERS | {"markdown": lambda text: Markup(reader.render(with_plain_code(text)))}
    pages.globals["words"] = words
    return pages
