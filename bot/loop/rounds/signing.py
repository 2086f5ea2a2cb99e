"""Where a rule demands signatures, the job sets its commits aside, and the app puts signed copies on the branch."""

from bot.loop.model.effects import Instruct, MoveBranch, Sign
from bot.loop.model.events import Signed
from bot.loop.model.step import Step
from bot.loop.model.turn import Turn
from gates.protocol.order import Instruction


def ref_of(turn: Turn) -> str:
    """Where the turn's unsigned commits go. It is no branch, so no rule applies to it and no CI runs."""
    return f"refs/humanize/{turn.id}"


def begin(step: Step, turn: Turn) -> None:
    assert turn.landing
    if not turn.landing.unsigned:
        turn.landing = turn.landing.replace(unsigned=turn.landing.head)
        step.do(Sign(order=turn.id, ref=ref_of(turn), head=turn.landing.head, commits=turn.landing.to_sign))


def signed(step: Step, turn: Turn, event: Signed) -> None:
    """Takes the signed copies, and moves the branch to them. The copies are the loop's before the branch shows them."""
    assert turn.landing and turn.landing.unsigned
    turn.landing = turn.landing.replace(head=event.copies[turn.landing.unsigned])
    step.do(Instruct(order=turn.id, instruction=Instruction(action="done"), commits=list(event.copies.values())))
    step.do(MoveBranch(order=turn.id, ref=ref_of(turn), sha=turn.landing.head))
    oracles = step.loop.oracles  # a merge's were read on the unsigned commit
    oracles.head = event.copies.get(oracles.head, oracles.head)
    for reading in oracles.readings:
        reading.head = event.copies.get(reading.head, reading.head)
    short = {old[:10]: new[:10] for old, new in event.copies.items()}
    for each in step.loop.rounds[-1:]:
        each.commits = [short.get(line[:10], line[:10]) + line[10:] for line in each.commits]
