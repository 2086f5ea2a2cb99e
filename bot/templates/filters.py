"""Template filters for figures and lengths. Those that frame text are in `escaping.py`."""

from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from bot.templates.escaping import line as line
from gates.protocol.samples import with_spread
from gates.text.hidden import spelled_out
from gates.text.safe import clip


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def cost(usd: float, known: bool) -> str:
    """Dollars in words. Where some spending has no price, they are only a floor."""
    return f"${usd:,.2f}" if known else f"at least ${usd:,.2f}" if usd else "unknown"


FILTERS: dict[str, Callable[..., Any]] = {
    "line": line,
    "clip": clip,
    "spelled_out": spelled_out,
    "duration": duration,
    "day": lambda at: f"{datetime.fromtimestamp(at, UTC):%-d %b %Y}",
    "time": lambda at: f"{datetime.fromtimestamp(at, UTC):%H:%M}",
    "cost": cost,
    "usd": lambda amount: f"${amount:,.2f}",
    "figure": lambda value: f"{value:.10g}",
    "decimal": lambda value: f"{Decimal(f'{value:.10g}'):f}",  # Mermaid reads no exponent
    "spread": with_spread,
    "thousands": lambda count: f"{count:,}",
    "minutes": lambda seconds: f"{seconds / 60:.1f}",
}
