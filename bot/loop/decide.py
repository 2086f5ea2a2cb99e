"""Decides what one event does to a loop. Nothing here does any I/O."""

from bot.loop import part, postmortem, restore, results, start
from bot.loop.advance import advance
from bot.loop.commands import fix_waive, obey, plain_comments, review
from bot.loop.model.effects import Effect, Recheck, Reply
from bot.loop.model.events import (
    AnyEvent,
    Briefed,
    Changed,
    Claimed,
    Commanded,
    Commented,
    Delivered,
    EffectFailed,
    Labelled,
    PushReported,
    Reviewed,
    RunEnded,
    Signed,
    Woke,
)
from bot.loop.model.facts import Facts
from bot.loop.model.note import note
from bot.loop.model.series import PartFacts
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.model.turn import Turn
from bot.loop.planning import flow as planning
from bot.loop.rounds import findings, phases, push, race
from bot.loop.series import lead
from bot.loop.sync import observe
from bot.loop.turns import recovery, slots
from bot.loop.turns.turn import claimed


def decide(state: Loop | None, event: AnyEvent, facts: Facts) -> tuple[Loop | None, list[Effect]]:
    """Returns the new state, or None where there is no loop, and the effects. `state` is never changed."""
    if event.sender and not facts.sender_may_write:
        return state, start.turn_away(event)
    if start.is_overtaken(state, event, facts.dismissed_at):
        return state, []
    if start.starts_a_loop(state, event) and facts.issue and facts.issue.open:
        step = start.start(state, event, facts)
    elif review.starts(state, event) and facts.pull:
        try:
            step = review.start(state, event, facts)
        except Refusal as refusal:
            return state, [Reply(number=facts.pull.number, note=refusal.why, thread=event.thread)]
    elif state is None and isinstance(event, Briefed) and isinstance(facts, PartFacts):
        step = part.start(event, facts)
    elif state is None:
        return None, start.without_a_loop(event)
    else:
        step = Step(state.model_copy(deep=True), event, facts)
    step.loop.repo = event.repo
    lead.take_reports(step)
    observe(step)
    restore.notice(step, is_new=state is None or state.id != step.loop.id)
    _handle(step, event)
    race.wind_up(step)
    findings.raise_queued(step, state)
    phases.drop_what_is_outdated(step)
    recovery.revive(step)
    planning.proceed(step)
    restore.keep_halted(step)
    advance(step)
    lead.conclude(step)
    if not step.loop.restored_at:
        postmortem.analyse(step)
    slots.give_back(step)
    return step.loop, step.effects


def _handle(step: Step, event: AnyEvent) -> None:
    if isinstance(event, Commanded):
        obey.carry_out(step, event)
    elif isinstance(event, Commented):
        plain_comments.commented(step, event)
    elif isinstance(event, Reviewed):
        fix_waive.reviewed(step, event)
    elif isinstance(event, Changed) and event.recheck:
        step.do(Recheck(anew=event.recheck == "anew"))
    elif isinstance(event, Labelled) and event.on_pull:
        review.labelled(step)
    elif isinstance(event, Labelled) and step.loop.part and step.loop.over:
        step.reply(note("replies.over", merged=step.loop.merged))
    elif isinstance(event, EffectFailed) and event.effect == "open_pull":
        push.pull_refused(step, event.error)
    elif isinstance(event, Woke) and step.loop.cut_off:
        return  # no deadline passes while we cannot see the run
    elif isinstance(event, Labelled) and step.loop.obstacle:
        start.check_setup(step)
    elif turn := step.loop.turns.get(event.order or ""):  # an event about a settled order is stale
        _handle_for_turn(step, turn, event)


def _handle_for_turn(step: Step, turn: Turn, event: AnyEvent) -> None:
    match event:
        case Claimed():
            claimed(step, turn, event)
        case Delivered():
            results.delivered(step, turn)
        case PushReported():
            push.reported(step, turn, event)
        case Signed():
            push.signed(step, turn, event)
        case RunEnded():
            recovery.run_ended(step, turn, event)
        case Woke():
            recovery.woke(step, turn)
        case EffectFailed():
            recovery.effect_failed(step, turn, event)
