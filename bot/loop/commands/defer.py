"""`/humanize defer`, which takes criteria out of what the loop must meet."""

import re

from bot.loop import clearance
from bot.loop.model import journal
from bot.loop.model.events import Commanded
from bot.loop.model.note import note
from bot.loop.model.records import Deferral
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.parse.ids import leading_ids
from bot.loop.rounds import acceptance, finalize
from gates.text.safe import clip

_REST_OF_AN_ID = re.compile(r"[.\-–]\d|(?:to|through|[-–]|\.\.+) ?AC-?\d", re.IGNORECASE)  # of a part, or a range


def defer(step: Step, command: Commanded) -> None:
    loop = step.loop
    ids, reason = _named(loop, command)
    for id in ids:
        loop.deferred[id] = Deferral(by=step.sender, reason=clip(reason, 1000))
        step.record(journal.Deferred(id=id, by=step.sender, reason=clip(reason, 500)))
    if acceptance.lacks_only_deferred(loop):
        acceptance.take_the_rest(step)
        if clearance.take_deferral(step):
            finalize.begin_if_wanted(step)
    if loop.halt and loop.halt.cause == "blocked_criteria" and not loop.blocked_criteria:
        step.lift_halt()
    is_halted = loop.halt is not None and loop.outcome != "complete"
    step.reply(note("deferrals.taken", ids=ids, halted=is_halted, blockers=[each.id for each in loop.blockers]))


def _named(loop: Loop, command: Commanded) -> tuple[list[str], str]:
    """The criteria that the command starts with, and its reason. One that the plan lacks refuses them all."""
    if not loop.approved:
        raise Refusal(note("deferrals.too_early"))
    ids, rest = leading_ids(re.sub(r"(?i)\bAC (?=\d)", "AC-", command.text, count=1), "AC")
    if not ids or _REST_OF_AN_ID.match(rest) or not set(ids) <= set(loop.approved.plan.ids):
        raise Refusal(note("deferrals.which", known=loop.approved.plan.ids))
    if not (reason := command.with_above(rest)):
        raise Refusal(note("deferrals.needs_reason", ids=ids))
    if loop.required and set(loop.required) <= set(ids):
        raise Refusal(note("deferrals.nothing_left"))
    return ids, reason
