"""One thing that an installation needs, and what a check of it finds."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from bot.cli.common import CannotStart
from bot.cli.installation.target import Site, say
from bot.templates.terminal import words

Level = Literal["ok", "warn", "FAIL"]
S = TypeVar("S", bound=Site)


@dataclass(frozen=True)
class Diagnosis:
    level: Level
    text: str


class Requirement(ABC, Generic[S]):
    stops_every_run = True  # if it fails, no probe or rehearsal is tried

    def __init__(self, site: S) -> None:
        self.site, self.api = site, site.api

    @abstractmethod
    def check(self) -> Iterator[Diagnosis]:
        """Says how it stands, and changes nothing."""

    def prepare(self) -> None:
        """Refuses, warns or asks, before `setup` has changed anything."""
        return

    def meet(self) -> None:
        """Adds what is missing, so it is safe to repeat."""
        return

    def remove(self) -> str | None:
        """Undoes `meet`, and returns what is left for the user to do."""
        return None


def refuse_or_warn(found: Iterable[Diagnosis]) -> None:
    for each in found:
        if each.level == "FAIL":
            raise CannotStart(each.text)
        if each.level == "warn":
            say("warning", text=each.text)


def finding(level: Level, macro: str, /, **data: Any) -> Diagnosis:
    return Diagnosis(level, words(f"doctor.{macro}", **data))


def either(good: bool, macro: str, /, **data: Any) -> Diagnosis:
    return finding("ok" if good else "FAIL", macro, good=good, **data)
