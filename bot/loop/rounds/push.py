"""The way of adopted commits to the branch: the job's report of its push, signed copies, and GitHub's refusals."""

from bot.loop.model.effects import Instruct, MoveBranch, Sign, Timer
from bot.loop.model.events import PushReported, Signed
from bot.loop.model.note import note
from bot.loop.model.records import Rejection
from bot.loop.model.step import Step
from bot.loop.model.turn import PendingTurn, Turn
from bot.loop.rounds import build, merge_base, phases, race, unfinished
from bot.loop.turns.turn import retry, settle
from gates.protocol.order import Carry, Instruction

REPLAYS = 3
LAG_SECONDS = 5


def reported(step: Step, turn: Turn, event: PushReported) -> None:
    landing = turn.landing
    if landing is None:
        return
    carry = Carry(order=turn.id, start=turn.sha, head=landing.unsigned or landing.head) if event.kept else None
    if turn.superseded:
        settle(step, turn)
    elif turn.interrupted:
        unfinished.start_again(step, turn, carry)
    elif turn.racer:
        race.kept(step, turn, carry)
    elif landing.is_withheld:
        build.withheld(step, turn, carry)
    elif event.error or turn.stage == "keeping":
        _not_pushed(step, turn, event, carry)
    elif landing.to_sign:
        _sign(step, turn)
    elif step.loop.head != turn.sha:  # it landed, and a person has pushed on top since
        build.landed(step, turn)
    else:
        step.do(Timer(at=step.now + LAG_SECONDS))  # the API can lag behind git


def _not_pushed(step: Step, turn: Turn, event: PushReported, carry: Carry | None) -> None:
    """Records a push that failed. The commits are paid for, so they are kept and pushed later, with no agent."""
    loop = step.loop
    settle(step, turn)
    merge_base.follow(step)
    if event.too_large and turn.has_a_builders_work:
        build.too_large(step, event.error or "", carry)
        return
    if carry and turn.has_a_builders_work:
        loop.rejection = Rejection(carry=carry)
        loop.retry = PendingTurn(task="replay", attempt=turn.attempt + 1 if turn.task == "replay" else 0)
    else:
        retry(step, turn, attempt=turn.attempt)
    overtaken = loop.head != turn.sha or (turn.stage == "keeping" and not event.error)
    if overtaken and loop.retry and loop.retry.attempt < REPLAYS:
        return
    if event.edits_workflows and turn.task == "merge" and loop.merging.due != loop.base.tip:
        loop.merging = loop.merging.replace(due=loop.base.tip)  # the workflows that the merge carried are outdated
        loop.retry = None
    elif event.edits_workflows and (loop.merging.conflict or turn.task == "merge"):
        step.halt("blocked", note("merge.refused", base=loop.base_branch, branch=loop.branch), lifts_when="pushed")
    else:
        step.halt("blocked", note("halts.push_refused", error=event.error or "non-fast-forward"))


def pull_refused(step: Step, words: str) -> None:
    """Halts, since GitHub would not open the pull request. Nothing more is paid for until people can see the work."""
    loop = step.loop
    if loop.over or loop.pull or loop.outcome not in (None, "complete"):
        return
    if loop.outcome == "complete":
        phases.reopen(step)
    step.halt("blocked", note("refusals.pull", words=words, branch=loop.branch))


def _sign(step: Step, turn: Turn) -> None:
    """Asks once for signed copies of the commits that the job has set aside."""
    assert turn.landing
    if not turn.landing.unsigned:
        turn.landing = turn.landing.replace(unsigned=turn.landing.head)
        step.do(Sign(order=turn.id, ref=turn.unsigned_ref, head=turn.landing.head, commits=turn.landing.to_sign))


def signed(step: Step, turn: Turn, event: Signed) -> None:
    """Takes the signed copies, and moves the branch to them. The copies are the loop's before the branch shows them."""
    assert turn.landing and turn.landing.unsigned
    turn.landing = turn.landing.replace(head=event.copies[turn.landing.unsigned])
    step.do(Instruct(order=turn.id, instruction=Instruction(action="done"), commits=list(event.copies.values())))
    step.do(MoveBranch(order=turn.id, ref=turn.unsigned_ref, sha=turn.landing.head))
    oracles = step.loop.oracles  # a merge's were read on the unsigned commit
    oracles.head = event.copies.get(oracles.head, oracles.head)
    for reading in oracles.readings:
        reading.head = event.copies.get(reading.head, reading.head)
    short = {old[:10]: new[:10] for old, new in event.copies.items()}
    for each in step.loop.rounds[-1:]:
        each.commits = [short.get(line[:10], line[:10]) + line[10:] for line in each.commits]
