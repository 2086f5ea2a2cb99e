"""Which loop an event belongs to."""

from sqlalchemy import Connection

from bot.engine.services import Envelope
from bot.loop.commands import review
from bot.loop.model.events import AccessChanged, AnyEvent, Changed, Commanded, Commented, HeadSeen, Reviewed
from bot.loop.model.ids import LoopId, OrderId, key_of
from bot.loop.model.state import Loop
from bot.store import loops, ownership


def route(db: Connection, event: AnyEvent) -> Envelope | None:
    """Addresses the event to its loop. None for an event that concerns no loop and cannot start one."""
    if isinstance(event, HeadSeen):
        return Envelope(key=event.key, event=event)
    if isinstance(event, AccessChanged):
        return Envelope(key=f"installation-{event.repo.installation}", event=event)
    if loop_id := _owner(db, event):
        if event.order and not ((saved := loops.load(db, loop_id)) and not is_stale(saved.loop, event)):
            return None
        return Envelope(key=LoopId(loop_id).key, loop_id=loop_id, event=event)
    if event.number is None:
        return None
    key = key_of(event.repo.id, event.number)
    needs_a_loop = isinstance(event, Reviewed | Commented) or (isinstance(event, Changed) and not event.labelled)
    if needs_a_loop and loops.newest_id(db, key) is None:
        return None
    return Envelope(key=key, event=event)


def followers(db: Connection, event: AnyEvent) -> list[Envelope]:
    """The further events that this one causes.

    A push to a base concerns the finished loops and held heads that wait on it. A review's command follows it.
    """
    if isinstance(event, Reviewed) and event.command:
        return [envelope] if (envelope := route(db, event.command)) else []
    ids = ownership.based_on(db, event.repo.id, event.branch) if isinstance(event, Changed) and event.branch else []
    told = [
        Envelope(key=LoopId(id).key, loop_id=id, event=Changed(id=f"{event.id}-{id}", repo=event.repo)) for id in ids
    ]
    return told + [Envelope(key=seen.key, event=seen) for seen in _heads_to_judge_again(db, event)]


def _heads_to_judge_again(db: Connection, event: AnyEvent) -> list[HeadSeen]:
    """The heads that this event may change.

    A held head may be free once its base moves or a pull request leaves it. A rewound base can hold any.
    """
    if not isinstance(event, Changed | HeadSeen):
        return []
    base = event.branch if isinstance(event, Changed) else None
    heads: list[str | None] = [*ownership.unhold_heads(db, event.repo.id, base, event.number)]
    if isinstance(event, Changed) and event.forced and ownership.any_loop(db, event.repo.id):
        heads.append(None)
    return [HeadSeen(id=f"{event.id}-{sha}", repo=event.repo, sha=sha, base=base, repeated=True) for sha in heads]


def is_stale(loop: Loop, event: AnyEvent) -> bool:
    """Whether the event is about an order that is settled, as most deadlines and run endings are."""
    return event.order is not None and event.order not in loop.turns


def _owner(db: Connection, event: AnyEvent) -> str | None:
    if event.order:  # a run's title is anyone's to choose, so it may name only its own repository's orders
        return OrderId(event.order).loop if OrderId(event.order).is_in(event.repo.id) else None
    if isinstance(event, Commanded) and (filed_by := ownership.owner(db, event.repo.id, "postmortem", event.number)):
        return filed_by
    if event.number:
        return _of_pull(db, event)
    return ownership.owner(db, event.repo.id, "commit", event.sha) or ownership.owner(
        db, event.repo.id, "branch", event.branch
    )


def _of_pull(db: Connection, event: AnyEvent) -> str | None:
    """The issue's loop that opened it. A loop on the pull request itself is found by its key, like an issue's."""
    id = ownership.owner(db, event.repo.id, "number", event.number)
    if id is None or LoopId(id).number == event.number:
        return None
    loop = ownership.loop_of(db, event.repo.id, "number", event.number) if review.asks_for_one(event) else None
    return None if loop and loop.released else id
