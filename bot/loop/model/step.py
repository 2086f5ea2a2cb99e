"""One decision in the making: a private copy of the loop, and the effects gathered so far."""

from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from bot.loop.model.effects import CancelRun, CloseOrder, Effect, Record, Reply
from bot.loop.model.events import Event
from bot.loop.model.facts import Facts
from bot.loop.model.note import Note
from bot.loop.model.records import Halt, HaltKind, Next, Turn
from bot.loop.model.state import Loop


class Refusal(Exception):
    """A command cannot be carried out. The loop stays as it was, and the sender is told why."""

    def __init__(self, why: Note) -> None:
        super().__init__(why.key)
        self.why = why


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

    def do(self, effect: Effect) -> None:
        self.effects.append(effect)

    def record(self, what: str, /, **data: Any) -> None:
        self.do(Record(what=what, round=self.loop.round, data=to_jsonable_python(data)))

    def reply(self, note: Note) -> None:
        self.do(Reply(number=self.event.number or self.loop.number, note=note, thread=self.event.thread))

    def owe(self, task: str, /, **data: Any) -> None:
        self.loop.next = Next(task=task, data=data)

    def halt(self, kind: HaltKind, why: Note) -> None:
        """What is owed stays owed, so that `resume` goes on from here."""
        self.loop.halt = Halt(kind=kind, why=why, at=self.now)
        self.loop.halts += 1
        self.record("halt", kind=kind, why=why)

    def supersede(self, turn: Turn) -> None:
        turn.superseded = True
        self.do(CloseOrder(order=turn.id))
        if turn.stage == "running" and turn.run_id:
            self.do(CancelRun(run_id=turn.run_id))
        elif turn.stage == "keeping":
            del self.loop.turns[turn.id]
