"""A small job needs no plan: with `quick`, the issue's own words are its one criterion."""

import re

from bot.loop.model.step import Step
from bot.loop.planning import work
from gates.plan import Criterion, Plan
from gates.text.safe import clip

_UNANSWERED = re.compile(r"(?m)^#+ .*\s+_No response_\s*$")  # a field of an issue form


def show_as_criterion(step: Step) -> None:
    """Makes the text on display the one criterion of a quick loop with no plan. That is a new thing to approve."""
    shown = step.loop.proposed
    if not (step.loop.config.quick and shown) or shown.plan.attempted:
        return
    body = " ".join(re.sub(r"(?m)^#+ ", "", _UNANSWERED.sub("", shown.text)).split())
    text = body if shown.title in body else shown.title if body in shown.title else f"{shown.title}: {body}"
    plan = Plan(criteria=[Criterion(id="AC-1", text=clip(text, 2000))], decisions=shown.plan.decisions, verbatim=True)
    read_at = step.facts.issue and step.facts.issue.read_at
    step.loop.proposed = shown.model_copy(update={"plan": plan, "shown_at": max(shown.shown_at, read_at or step.now)})


def stop_planning(step: Step) -> None:
    """Calls off the planning that the label starts on an issue with no criteria, since `--quick` is to spare it."""
    if step.loop.phase == "planning":
        for turn in work.running(step.loop, work.TASKS):
            step.supersede(turn)
        step.lift_halt()
        work.end(step)
