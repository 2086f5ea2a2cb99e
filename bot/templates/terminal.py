"""What the command line says, from the macros in `cli/`."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.templates import lists
from bot.templates.filters import FILTERS

_TERMINAL = Environment(
    loader=PackageLoader("bot", "templates/cli"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
lists.offer_to(_TERMINAL)
_TERMINAL.filters |= {name: FILTERS[name] for name in ("cost", "day", "usd")}


def words(key: str, /, **data: Any) -> str:
    """Renders the macro that `key` names, as `file.macro`."""
    file, macro = key.split(".")
    return str(getattr(_TERMINAL.get_template(f"{file}.j2").module, macro)(**data)).strip()
