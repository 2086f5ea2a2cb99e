"""Template filters. Those that return `Markup` have made their input inert themselves."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup

from gates.text.safe import clip, inert, tail


def as_text(value: Any) -> Markup:
    """Applied to every value that a GitHub template prints. Our own words, from a macro, pass as they are."""
    return value if isinstance(value, Markup) else Markup(inert("" if value is None else str(value)))


def line(value: Any, limit: int = 200) -> str:
    return clip(" ".join(str(value or "").split()), limit)


def cell(value: Any, limit: int = 200) -> Markup:
    return Markup(
        " ".join(as_text(value).split()) if isinstance(value, Markup) else inert(line(value, limit)).replace("|", "\\|")
    )


def code(value: Any) -> Markup:
    text = inert(line(value, 300))
    ticks = "`" * (_longest_ticks(text) + 1)
    return Markup(f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`")


def fenced(value: Any, language: str = "text", limit: int = 6000) -> str:
    text = tail(str(value).strip("\n"), limit)
    ticks = "`" * max(3, _longest_ticks(text) + 1)
    return f"{ticks}{language}\n{text}\n{ticks}"


def quoted(value: Any, limit: int = 4000) -> str:
    """A quote also ends any code fence that its text left open."""
    return "\n".join(f"> {each}".rstrip() for each in clip(str(value).strip(), limit).splitlines())


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)


FILTERS: dict[str, Callable[..., Any]] = {
    "line": line,
    "cell": cell,
    "code": code,
    "fenced": fenced,
    "quoted": quoted,
    "clip": clip,
    "duration": duration,
    "day": lambda at: f"{datetime.fromtimestamp(at, UTC):%-d %b %Y}",
    "time": lambda at: f"{datetime.fromtimestamp(at, UTC):%H:%M}",
    "usd": lambda amount: f"${amount:,.2f}",
    "figure": lambda value: f"{value:.10g}",
    "thousands": lambda count: f"{count:,}",
    "minutes": lambda seconds: f"{seconds / 60:.1f}",
}
