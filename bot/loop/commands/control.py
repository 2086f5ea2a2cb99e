"""Commands that steer a loop: `pause`, `resume`, `cancel` and `release`."""

from bot.loop.model import journal
from bot.loop.model.events import Commanded
from bot.loop.model.note import Note, note
from bot.loop.model.records import Release
from bot.loop.model.step import Refusal, Step
from bot.loop.model.turn import PendingTurn
from bot.loop.next_task import next_task
from bot.loop.rounds import stalls
from bot.loop.series import lead
from bot.loop.turns import budget, preflight
from gates.text.safe import clip, visible


def pause(step: Step, command: Commanded) -> None:
    """Marks the loop as paused. The turn under way is paid for, so it may finish. No other starts."""
    if step.loop.halt:
        raise Refusal(note("replies.already_halted", kind=step.loop.outcome))
    step.loop.paused_by = step.sender
    step.record(journal.Paused(by=step.sender))


def resume(step: Step, command: Commanded) -> None:
    loop = step.loop
    if loop.outcome == "complete":
        raise Refusal(note("replies.already_halted", kind="complete"))
    has_a_paused_part = loop.series and any(each.what == "resume" for each in loop.series.reports)
    if not (loop.halt or loop.paused_by or loop.obstacle or command.rest or has_a_paused_part):
        raise Refusal(note("replies.not_halted", waiting_for=loop.waiting_for))
    preflight.load_config(step, command.rest)
    task = PendingTurn(task="build") if loop.series and loop.outcome == "budget" else next_task(loop)
    pending = task if isinstance(task, PendingTurn) else None
    preflight.require_no_exposure(step, pending.kind if pending else None)
    can_halt = loop.phase != "finalize"  # a limit only ends that pass
    if loop.halt and pending and can_halt and (limit := budget.limit_reached(loop, pending)):
        raise Refusal(note("replies.still_at_limit", why=limit[1]))
    if loop.series:
        lead.resume(step, loop.series)
    go_on(step, step.sender)


def go_on(step: Step, by: str) -> None:
    """Lifts a halt or a pause."""
    loop = step.loop
    if loop.halt:
        stalls.start_afresh(loop)
    if loop.halt and loop.retry:
        loop.retry.not_before = 0
    if (loop.halt or loop.paused_by or loop.part) and loop.retry:  # whoever paused may also have cancelled the run
        loop.retry.attempt = 0
    step.lift_halt()
    if loop.restored_at and loop.adopted:
        loop.started_by = by  # the check names who asked for a review with no plan
    loop.paused_by = loop.restored_at = None
    step.record(journal.Resumed(by=by))


def cancel(step: Step, command: Commanded) -> None:
    step.loop.dismissed_at = command.written_at
    end(step, note("halts.cancelled", by=step.sender, reason=clip(command.text, 1000)))


def end(step: Step, why: Note) -> None:
    for turn in list(step.loop.turns.values()):
        if not turn.superseded:
            step.supersede(turn)
    step.halt("cancel", why)


def release(step: Step, command: Commanded) -> None:
    loop, reason = step.loop, visible(f"{command.rest}\n{command.more}").strip()
    if loop.released:
        raise Refusal(note("pulls.released", release=loop.released))
    if not loop.pushed:
        raise Refusal(note("pulls.nothing_to_release"))
    if not reason:
        raise Refusal(note("pulls.release_needs_reason"))
    loop.released = Release(by=step.sender, reason=reason)
    loop.dismissed_at = command.written_at
    step.record(journal.Released(by=step.sender, reason=reason, head=loop.head))
    if loop.outcome not in ("complete", "cancel"):
        end(step, note("pulls.released", release=loop.released))
