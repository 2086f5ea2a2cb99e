"""When the conductor must run next. Waking costs a job, so timers that nothing waits for fire with the next event."""

from sqlalchemy import Connection, select

from bot.loop.model.state import Loop
from bot.store import loops, tables

PERSON_SECONDS = 86400  # for how long we look whether a person has mended a check


def next_deadline(db: Connection) -> float | None:
    deadlines = []
    for at, every, message in db.execute(select(*tables.timers.c["at", "every", "message"])).all():
        is_waking = "event" in message and not message["event"].get("order")
        saved = loops.load(db, message["loop_id"]) if message["loop_id"] and (every or is_waking) else None
        if (saved and _must_poll(saved.loop, at)) if every else (saved is None or _waits_for(saved.loop, at)):
            deadlines.append(at)
    return min(deadlines, default=None)


def awaiting_ci(db: Connection, now: float) -> list[Loop]:
    """Loops that have pushed, and whose CI has not shown itself yet."""
    live = (saved.loop for saved in loops.everything(db) if not saved.loop.halt)
    return [loop for loop in live if loop.ci and loop.ci.until > now and not loop.ci.awaited]


def _waits_for(loop: Loop, at: float) -> bool:
    """Whether the loop still needs this timer.

    A turn under way has a deadline of its own. A wait for CI leaves its timers behind when it ends early.
    """
    left_behind = loop.ci and at != loop.ci.until and at in loop.ci.timers
    return not (loop.over or loop.turn or left_behind)


def _must_poll(loop: Loop, at: float) -> bool:
    """Whether the loop must poll for its CI.

    The workflow cannot tell CI on someone's own pull request from CI that concerns no loop, and drops its end.
    And GitHub starts no workflow for another App's check on a commit that Actions has run on.
    """
    unsettled = loop.ci.named("pending", "red", "asks", "gated") if loop.ci else []
    if not (loop.adopted or (loop.ci and set(loop.ci.of_other_apps).intersection(unsettled))):
        return False
    if loop.halt:
        return loop.halt.lifts_when == "ci_mended" and at < loop.halt.at + PERSON_SECONDS
    return bool(loop.ci and loop.ci.until)
