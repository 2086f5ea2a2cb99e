"""Keeps a part on the one below it, and moves it down once that is merged.

Whatever happens below, the part's own diff is moved to the new base by a merge, which git tries first and unpaid.
Until then the part is in debt to its base, and is not green.
"""

from bot.loop.model import journal
from bot.loop.model.effects import Retarget, Timer
from bot.loop.model.events import EffectFailed
from bot.loop.model.facts import Pull
from bot.loop.model.note import note
from bot.loop.model.records import Tip
from bot.loop.model.series import Debt, Ground, Part, PartFacts, Wait
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Finish, PendingTurn
from bot.loop.rounds import phases

LOOK_AGAIN_SECONDS = (5, 60, 300)  # GitHub may show a branch as it was, and sends no webhook once it has caught up


def observe(step: Step) -> None:
    """Records what the part stands on now, and what it must wait for."""
    loop, part, facts = step.loop, step.loop.part, step.facts
    if not (part and isinstance(facts, PartFacts) and facts.issue):
        return
    if facts.pull and facts.pull.merged:
        part.merged_into = "" if facts.pull.base == facts.brief.base_branch else facts.pull.base
    if loop.over:
        return
    _follow_the_head(loop, part, facts)
    ground, tip = facts.brief.ground, facts.base and facts.base.head
    if ground and tip and facts.base_is_ready:
        _stand_on(step, part, ground, tip)
    elif tip and facts.base_rewound:
        _owe(step, part, tip)
    part.waits = _wait(loop, facts)
    if loop.outcome == "complete" and (part.debt or is_astray(loop, facts.pull)):
        phases.reopen(step)
    _end_the_wait(step, part, facts)


def is_astray(loop: Loop, pull: Pull | None) -> bool:
    """Whether a part's pull request has another base, or is closed while GitHub may have closed it by itself."""
    if loop.part is None or pull is None or pull.merged:
        return False
    return pull.base != loop.base_branch or not (pull.open or loop.part.is_lowest)


def comes_first(loop: Loop, pending: PendingTurn | Finish) -> bool:
    """Whether the debt must be paid before `pending`. A round that has begun goes on, or its work would be lost."""
    if not (loop.part and loop.part.debt and loop.pushed):
        return False
    if isinstance(pending, Finish):
        return True
    has_begun = pending.is_retry or loop.merging.conflict or (loop.rejection and loop.rejection.carry)
    return not (pending.kind.role == "none" or (pending.kind.is_round and has_begun))


def _follow_the_head(loop: Loop, part: Part, facts: PartFacts) -> None:
    """Notes where the head's own change starts. A person, or a builder at a conflict, may have paid the debt."""
    if part.debt and facts.has_what_it_owes and loop.tip.merge_base != part.rests_on:
        part.rests_on, part.debt = part.debt.base, None
    part.rests_on = loop.tip.merge_base or part.rests_on


def _stand_on(step: Step, part: Part, ground: Ground, tip: str) -> None:
    loop = step.loop
    if not part.token:
        step.record(journal.PartBegun(place=part.place, title=loop.title))
    elif ground.branch != loop.base_branch:
        step.record(journal.BaseChanged(old=loop.base_branch, new=ground.branch))
    loop.base = loop.base.replace(branch=ground.branch, tip=tip)
    if not (loop.pushed or loop.turn):
        loop.base, loop.tip = loop.base.replace(sha=tip), Tip(sha=tip)
        part.rests_on, part.debt = tip, None
    elif ground.token != part.token or step.facts.base_rewound:
        _owe(step, part, tip)
    part.token, part.is_lowest = ground.token, ground.is_lowest


def _owe(step: Step, part: Part, tip: str) -> None:
    loop = step.loop
    if part.debt and part.debt.base == tip:
        return
    part.debt = None if tip == part.rests_on else Debt(base=tip, head=loop.head)
    loop.merging = loop.merging.replace(due="")
    if loop.turn and loop.turn.task == "merge":
        step.supersede(loop.turn)


def _wait(loop: Loop, facts: PartFacts) -> Wait | None:
    pull = facts.pull
    if not facts.base_is_ready:
        return "base" if facts.brief.ground else "below"
    if pull and is_astray(loop, pull):
        return "retarget" if pull.base != loop.base_branch and (pull.open or facts.pull_base_is_gone) else "reopen"
    return "series_paused" if facts.brief.is_paused else None


def _end_the_wait(step: Step, part: Part, facts: PartFacts) -> None:
    """Has the pull request moved, or looks again at what GitHub may yet show otherwise."""
    loop, event = step.loop, step.event
    was_refused = isinstance(event, EffectFailed) and event.effect == "retarget"
    if part.waits == "retarget" and isinstance(event, EffectFailed) and was_refused and not loop.halt:
        step.halt("blocked", note("series.not_retargeted", words=event.error))
    elif part.waits == "retarget" and facts.pull and not was_refused:
        deleted_base = None if facts.pull.open else facts.pull.base
        step.do(Retarget(pull=facts.pull.number, base=loop.base_branch, deleted_base=deleted_base))
    is_at_rest = loop.outcome == "complete" and facts.brief.ground and facts.brief.ground.token == part.token
    is_certain = part.waits == "base" and facts.pull_base_is_gone
    if part.waits not in ("base", "reopen") or is_at_rest or is_certain:
        part.looks = 0
    elif part.looks < len(LOOK_AGAIN_SECONDS):
        step.do(Timer(at=step.now + LOOK_AGAIN_SECONDS[part.looks]))
        part.looks += 1
