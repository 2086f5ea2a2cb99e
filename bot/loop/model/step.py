"""One decision in the making: a private copy of the loop, and the effects gathered so far."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bot.loop.model import journal
from bot.loop.model.effects import CancelRun, CloseOrder, Effect, Record, Reply
from bot.loop.model.events import Event
from bot.loop.model.facts import Facts
from bot.loop.model.note import Note
from bot.loop.model.state import Loop
from bot.loop.model.transitions import Halt, HaltCause, HaltKind, LiftsWhen, Trigger
from bot.loop.model.turn import Turn
from gates.protocol.result import Result


class Refusal(Exception):
    """A command cannot be carried out. The loop stays as it was, and the sender is told why."""

    def __init__(self, why: Note, gate: str | None = None) -> None:
        super().__init__(why.key)
        self.why = why
        self.gate = gate  # its id in the catalog, for the journal


class FlagRefusal(Refusal):
    """A command's flag is unknown, misplaced or malformed."""

    def __init__(self, why: Note) -> None:
        super().__init__(why, gate="config")


@dataclass
class Step:
    loop: Loop
    event: Event
    facts: Facts
    effects: list[Effect] = field(default_factory=list)

    @property
    def now(self) -> float:
        return self.facts.now

    @property
    def sender(self) -> str:
        return self.event.sender or ""

    @property
    def thread_finding(self) -> str | None:
        """The id of the finding, the reviewer's or a person's, in whose thread the event was written."""
        theirs = (each.id for each in self.loop.findings if self.event.thread and each.thread == self.event.thread)
        return self.facts.thread_finding or next(theirs, None)

    def do(self, effect: Effect) -> None:
        self.effects.append(effect)

    def record(self, entry: journal.JournalFact) -> None:
        data = entry.model_dump(mode="json", exclude_unset=True)
        self.do(Record(what=entry.what, round=self.loop.round, data=data))

    def reply(self, note: Note) -> None:
        self.do(Reply(number=self.event.number or self.loop.number, note=note, thread=self.event.thread))

    def move(self, trigger: Trigger) -> None:
        self.loop.status = self.loop.status.after(trigger)

    def halt(
        self, kind: HaltKind, why: Note, lifts_when: LiftsWhen | None = None, cause: HaltCause | None = None
    ) -> None:
        halt = Halt(kind=kind, why=why, at=self.now, lifts_when=lifts_when, cause=cause)
        self.loop.status = self.loop.status.halted(halt)
        self.record(journal.Halted(kind=kind, why=why))

    def lift_halt(self) -> None:
        self.loop.status = self.loop.status.lifted()

    def supersede(self, turn: Turn) -> None:
        turn.superseded = True
        self.do(CloseOrder(order=turn.id))
        if turn.stage == "running" and turn.run_id:
            self.do(CancelRun(run_id=turn.run_id))
        elif turn.stage == "keeping":
            del self.loop.turns[turn.id]


ResultHandler = Callable[[Step, Turn, Any, Result], None]  # given the answer in its task's shape, or None
