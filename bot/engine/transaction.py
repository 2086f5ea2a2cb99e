"""Decides one event, and saves the new state and its effects together or not at all."""

import hashlib
import logging

from sqlalchemy import Connection

from bot.engine import strangers
from bot.engine.facts import access
from bot.engine.inbox.timers import changed, wake
from bot.engine.outbox.order import order_for
from bot.engine.services import Envelope, Services
from bot.loop.decide import decide
from bot.loop.invariants import check_invariants
from bot.loop.model.effects import CloseOrder, Dispatch, Effect, Instruct, Record, Stored, Timer
from bot.loop.model.events import Commanded, Labelled, Woke
from bot.loop.model.facts import Facts
from bot.loop.model.ids import LoopId, OrderId
from bot.loop.model.state import Loop
from bot.loop.model.turn import Turn
from bot.stats.all_loops import for_prompt
from bot.stats.series import as_one
from bot.store import cursors, loops, orders, outbox, ownership, repositories, slots, timers
from gates.protocol.order import Order

log = logging.getLogger(__name__)


def load(db: Connection, envelope: Envelope) -> loops.Saved | None:
    loop_id = envelope.loop_id or loops.newest_id(db, envelope.key)
    return loops.load(db, loop_id) if loop_id else None


def decide_and_save(services: Services, envelope: Envelope) -> Loop | None:
    try:
        return _decide_and_save(services, envelope)
    except (slots.Taken, loops.Stale):  # nothing was saved, and a second look finds what came in between
        return _decide_and_save(services, envelope)


def _decide_and_save(services: Services, envelope: Envelope) -> Loop | None:
    event = envelope.event
    with services.database.begin() as db:
        saved = load(db, envelope)
        new_ids = loops.unapplied(db, [event.id, *envelope.repeats])
    before = saved.loop if saved else None
    if not new_ids:
        return before
    event = event.model_copy(update={"id": new_ids[0]})
    event, facts = access.look(services, before, event)
    if event.withheld and facts.sender_may_write:
        event, facts = access.look(services, before, strangers.with_its_text(services, event))
    if isinstance(event, Labelled) and not before:
        facts.dismissed_at = cursors.read(services.database, cursors.cancelled(event.repo.id, event.number))
    loop, effects = decide(before, event, facts)
    loop = loop and loops.as_stored(loop)
    if loop and (broken := check_invariants(loop, facts.now)):
        log.error("Loop %s is in a state that cannot be: %s. Please report this.", loop.id, "; ".join(broken))
    turns = [loop.turns[effect.order] for effect in effects if loop and isinstance(effect, Dispatch)]
    new_orders = [_order(services, loop, turn) for turn in turns if loop]
    with services.database.begin() as db:
        loops.mark_applied(db, event.id, facts.now)
        loops.note_all(db, new_ids[1:], facts.now)
        _check_order(db, event.order, facts, effects)
        if effects and event.sender and not (facts.sender_may_write or strangers.may_be_answered(db, event, facts.now)):
            effects = []
        if isinstance(event, Labelled):
            cursors.move(db, cursors.labelled(event.repo.id, event.number), facts.now)
        if isinstance(event, Commanded) and event.name == "cancel" and facts.sender_may_write and not loop:
            cursors.move(db, cursors.cancelled(event.repo.id, event.number), event.written_at)
        if loop and loop != before:
            _save_loop(db, loop, saved, facts.now)
            changed(db, before, loop, facts.now, services.settings.reconcile_seconds)
            save_slot(db, before, loop, event.id, facts.now)
        for order in new_orders:
            orders.add(db, OrderId(order.id).loop, order)
        for index, effect in enumerate(effects):
            _save_effect(db, envelope, loop, mark_of(event.id, index), effect, facts.now)
    return loop


def _order(services: Services, loop: Loop, turn: Turn) -> Order:
    author, learned = services.github.author(loop.repo), repositories.hosts(services.database, loop.repo.id)
    if loop.series:
        loop, _ = as_one(services.database, loop)
    return order_for(loop, turn, author, learned, **for_prompt(services.database, loop, turn))


def _check_order(db: Connection, id: str | None, facts: Facts, effects: list[Effect]) -> None:
    """Raises `Stale` if an order that is being closed has changed.

    An order must not be closed as lost in the moment in which a job claims it, or delivers.
    """
    closes = id is not None and CloseOrder(order=id) in effects
    if id and closes and (seen := facts.order) and not orders.is_still(db, id, seen.run_id, seen.result is not None):
        raise loops.Stale(id)


def _save_loop(db: Connection, loop: Loop, saved: loops.Saved | None, now: float) -> None:
    is_new = saved is None or saved.loop.id != loop.id
    loops.save(db, loop, None if saved is None or is_new else saved.revision, now)
    ownership.record_what_it_owns(db, loop, is_new)
    ownership.follow_base(db, loop)


def _save_effect(db: Connection, envelope: Envelope, loop: Loop | None, mark: str, effect: Effect, now: float) -> None:
    if not isinstance(effect, Stored):
        outbox.queue_effect(db, envelope.key, loop.id if loop else None, mark, effect)
        return
    assert loop
    match effect:
        case Record():
            loops.append(db, loop.id, effect, now)
        case Timer():
            wake(db, loop, mark, effect)
        case CloseOrder():
            orders.close(db, effect.order)
        case Instruct():
            orders.instruct(db, effect.order, effect.instruction)
            ownership.take_commits(db, loop, effect.commits)  # before the push, so that they never get a free pass


def mark_of(event_id: str, index: int) -> str:
    return hashlib.sha256(f"{event_id}/{index}".encode()).hexdigest()[:24]


def save_slot(db: Connection, before: Loop | None, loop: Loop, event_id: str, now: float) -> None:
    if loop.slot == (before.slot if before else None):
        return
    slots.save(db, loop, now)
    for other in slots.waiting(db, loop.repo.id) if loop.slot is None else []:
        woke = Woke(id=f"{event_id}-place-{other}", repo=loop.repo)
        envelope = Envelope(key=LoopId(other).key, loop_id=other, event=woke)
        timers.put(db, woke.id, now, envelope.message)
