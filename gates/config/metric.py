"""A number that a loop must better, and how two readings of it compare."""

import math
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gates.config.agents import Lower
from gates.model import Typed

_NUMBER = re.compile(r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d+)?")
_GOES_ON = re.compile(r"[A-Za-z_.]+\d")  # `1m30s`, `1_204_000`
_DECIMAL_COMMA = re.compile(r"-?0\d*,")
_MINUS = str.maketrans("\u2212\u2013", "--")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def _size_or_share(value: float | str) -> float | str:
    written = str(value).replace(" ", "")
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?%?", written, re.IGNORECASE):
        raise ValueError("must be a number that is not negative, or a share such as `5%`")
    return written if written.endswith("%") else float(written)


class Metric(Typed):
    run: str = Field(pattern=r"\S", description="A shell command. The last line of its output holds the number.")
    direction: Annotated[Literal["lower", "higher"], Lower] = Field(description="Which way is better.")
    margin: Annotated[float | str, AfterValidator(_size_or_share)] = Field(
        0.0, description="A change no larger than this is noise: a number, or a share such as `5%`."
    )
    target: float | None = Field(None, description="The loop cannot complete short of this, and need not go beyond it.")

    def gain(self, value: float, over: float) -> float:
        return value - over if self.direction == "higher" else over - value

    def betters(self, value: float, record: float) -> bool:
        return self.gain(value, record) > self._noise(record)

    def falls_behind(self, value: float, record: float) -> bool:
        return self.gain(value, record) < -self._noise(record)

    def _noise(self, around: float) -> float:
        margin = self.margin
        return abs(around) * float(margin.replace("%", "")) / 100 if isinstance(margin, str) else margin


def read_number(output: str) -> float | None:
    """The one number on the last line. With two, as in `12 ms over 5 runs`, a guess could reward the wrong one."""
    line = _COLOUR.sub("", output).strip().rpartition("\n")[2].translate(_MINUS)
    numbers = list(_NUMBER.finditer(line))
    if len(numbers) != 1 or _GOES_ON.match(line, numbers[0].end()) or _DECIMAL_COMMA.match(numbers[0][0]):
        return None
    value = float(numbers[0][0].replace(",", ""))
    return value if math.isfinite(value) else None
