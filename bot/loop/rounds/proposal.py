"""The builder's patch for protected paths: read by the reviewer, offered to a maintainer, and pushed or declined."""

from bot.loop.model import journal
from bot.loop.model.note import Note, note
from bot.loop.model.records import Proposal, Rejection
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Turn
from bot.loop.rounds import stalls
from bot.loop.turns.turn import settle
from gates.protocol.answers import BuildAnswer, PatchAnswer
from gates.protocol.diff import ProposedPatch
from gates.protocol.result import Result
from gates.text.safe import clip


def take(step: Step, patch: ProposedPatch | None, answer: BuildAnswer | None) -> None:
    """Records an attempt's patch in place of any other. It rests on none of the commits, so it outlasts their fate."""
    loop, earlier = step.loop, step.loop.proposal
    if patch is None:
        return
    reason = answer.proposal if answer else None
    loop.proposal = Proposal(round=loop.round, patch=patch, reason=clip(reason or "", 2000))
    if not (earlier and earlier.patch == patch):
        loop.rounds[-1].tree_is = "new"
    if reason:
        step.record(journal.PatchProposed(paths=patch.paths))
    else:
        drop(loop, note("patches.unfinished"))


def is_fresh(loop: Loop) -> bool:
    """Whether the present round has proposed a patch, which then answers for whatever that round could not do."""
    return loop.pending_patch is not None and loop.pending_patch.round == loop.round


def read(step: Step, turn: Turn, answer: PatchAnswer, result: Result) -> None:
    """Offers the patch to the maintainer, or turns its round back."""
    loop = step.loop
    settle(step, turn)
    assert loop.proposal
    if answer.decision == "PUSH":
        step.record(journal.PatchRead(summary=clip(answer.summary, 500)))
        loop.proposal = loop.proposal.replace(status="offered", review=clip(answer.summary, 3000))
        return
    drop(loop, note("patches.objected", why=clip(answer.summary, 3000)))
    loop.rejection = Rejection(note=note("patches.sent_back"))
    step.record(journal.GateFired(gate="patch-review", reason=clip(answer.summary, 500)))
    loop.rounds[-1].turned_back = ["patch-review"]
    stalls.judge_round(step)


def pushed(step: Step) -> None:
    """Ends the wait, since a person's push has changed a file of the patch. The next review judges what they pushed."""
    loop = step.loop
    if loop.pending_patch and step.facts.branch and step.facts.branch.patched:
        loop.proposal = loop.pending_patch.replace(status="pushed")
        step.record(journal.PatchPushed())


def drop(loop: Loop, why: Note) -> None:
    """Withdraws the patch that is pending, if one is. It is kept for the builder, who may want to make it again."""
    if loop.pending_patch:
        loop.proposal = loop.pending_patch.replace(status="dropped", dropped_for=why)
