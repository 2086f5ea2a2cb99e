"""The reviewer's word on whether each of the maintainers' notes was followed. It blocks nothing."""

from bot.loop.model.records import Guidance
from bot.loop.model.state import Loop
from gates.protocol.answers import NoteRuling
from gates.protocol.verdict import note_number
from gates.text.safe import clip

EVIDENCE_CHARS = 600


def take_rulings(loop: Loop, rulings: list[NoteRuling]) -> None:
    """Records the rulings on the notes that the reviewer had. Of two on one note, the objection stands."""
    if loop.undo or (loop.phase == "finalize" and loop.simplification.outcome == "failed"):
        return  # they are about code that is being reverted
    objections_last = sorted(rulings, key=lambda each: each.status == "not_followed")
    ruled = {note_number(each.id): each for each in objections_last}
    loop.guidance = [_ruled(each, ruled.get(each.number)) if each.read else each for each in loop.guidance]


def _ruled(guidance: Guidance, ruling: NoteRuling | None) -> Guidance:
    """The note with its new status. Silence lifts no objection, and carries no approval over to newer code."""
    if ruling:
        return guidance.replace(status=ruling.status, evidence=clip(ruling.evidence, EVIDENCE_CHARS))
    return guidance.replace(status=None, evidence="") if guidance.status == "followed" else guidance
