"""`/humanize decline`, by which a maintainer refuses the builder's patch."""

from bot.loop.model import journal
from bot.loop.model.events import Commanded
from bot.loop.model.note import note
from bot.loop.model.step import Refusal, Step
from bot.loop.rounds import build, proposal
from gates.text.safe import clip


def decline(step: Step, command: Commanded) -> None:
    """Drops the patch. The builder goes next, since its code may rest on that patch."""
    loop, reason = step.loop, clip(command.with_above(command.text), 4000)
    if not loop.pending_patch:
        raise Refusal(note("patches.none_waits"))
    if not reason:
        raise Refusal(note("patches.needs_reason"))
    proposal.drop(loop, note("patches.declined", by=step.sender, why=reason))
    step.record(journal.PatchDeclined(by=step.sender, reason=clip(reason, 500)))
    if loop.turn and loop.turn.task == "patch_review":
        step.supersede(loop.turn)
    if build.has_a_round_left(loop):
        loop.assess(wants_more=True)
