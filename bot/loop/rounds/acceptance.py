"""Acceptance of the work, also by a review that missed only criteria which a maintainer has deferred."""

from bot.loop.model import journal
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.rounds import stalls


def accept(step: Step) -> None:
    step.move("accept")
    step.record(journal.Accepted())


def lacks_only_deferred(loop: Loop) -> bool:
    """Whether the head's review asks for nothing but criteria, and each of those is deferred."""
    assessment = loop.assessment_of(loop.head)
    return bool(assessment and assessment.for_criteria and not (loop.unmet or loop.turn or loop.rejection))


def take_the_rest(step: Step) -> None:
    """Lets that review stand for the other criteria. Acceptance turns nothing green, since the code review follows."""
    loop = step.loop
    loop.assess()
    loop.refusal = None
    stalls.start_afresh(loop)
    if loop.phase == "implementation" and not loop.blockers:
        accept(step)
