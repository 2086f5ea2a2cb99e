"""A small job needs no plan: with `quick`, the issue's own words are its one criterion."""

import re

from bot.loop.model.step import Step
from bot.loop.planning import shared
from gates.plan import Criterion, Plan
from gates.text.safe import clip

_UNANSWERED = re.compile(r"(?m)^#+ .*\s+_No response_\s*$")  # a field of an issue form


def show_as_criterion(step: Step) -> bool:
    """True if the text on display has just become the criterion. That is a new thing to approve."""
    shown = step.loop.proposed
    if not (step.loop.config.quick and shown) or shown.plan.attempted:
        return False
    body = " ".join(re.sub(r"(?m)^#+ ", "", _UNANSWERED.sub("", shown.text)).split())
    text = body if shown.title in body else shown.title if body in shown.title else f"{shown.title}: {body}"
    plan = Plan(criteria=[Criterion(id="AC-1", text=clip(text, 2000))], decisions=shown.plan.decisions, verbatim=True)
    read_at = step.facts.issue and step.facts.issue.read_at
    step.loop.proposed = shown.model_copy(update={"plan": plan, "shown_at": max(shown.shown_at, read_at or step.now)})
    return True


def stop_planning(step: Step) -> None:
    """Calls off planning.

    The label starts planning on an issue with no criteria, which is what `--quick` is there to spare.
    """
    if step.loop.phase == "planning":
        for turn in shared.running(step.loop, shared.TASKS):
            step.supersede(turn)
        step.lift_halt()
        shared.end(step)
