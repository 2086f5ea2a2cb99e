"""Gates on a round's lesson delta. The simplifying pass owes none."""

from gates.lessons.file import LESSON_ID, LESSONS_PATH, is_blank
from gates.protocol.answers import LessonDelta
from gates.protocol.diff import Spot
from gates.rules.registry import Objection, Submission, gate, listed


@gate("lesson-delta", remedy="Give `none` with no ids, or `add` or `update` with ids and notes that say why.")
def lesson_delta(turn: Submission) -> Objection | None:
    """A lesson delta of `none` names no lesson. One of `add` or `update` names some, and has real notes."""
    if (delta := _delta(turn)) is None:
        return None
    ids = _ids(delta)
    if delta.action == "none":
        return _objection(f"The lesson delta is `none`, but names {listed(ids)}.") if ids else None
    if not ids:
        return _objection(f"The lesson delta is `{delta.action}`, but names no lesson.")
    return _objection("The lesson delta's notes are blank or a placeholder.") if is_blank(delta.notes) else None


@gate("lesson-entries", remedy=f"Write each entry in full in `{LESSONS_PATH}`, or take its id out of the delta.")
def lesson_entries(turn: Submission) -> Objection | None:
    """Each lesson that the delta names has a well-formed id, is complete in the file, and really changed."""
    if (delta := _delta(turn)) is None or delta.action == "none":
        return None
    faults = [f"{id} {fault}" for id in _ids(delta) if (fault := _fault(turn, id))]
    return _objection(f"The lesson {listed(faults, between='; ')}.") if faults else None


@gate("lesson-required", remedy=f"Record a first lesson in `{LESSONS_PATH}`, and name it in the delta.")
def lesson_required(turn: Submission) -> Objection | None:
    """With `require_lesson`, a delta of `none` is refused while the repository has no lesson at all."""
    delta = _delta(turn)
    if delta and delta.action == "none" and turn.config.require_lesson and not turn.facts.lessons.missing:
        return _objection("The lesson delta is `none`, and there is no lesson yet (`require_lesson`).")
    return None


def _delta(turn: Submission) -> LessonDelta | None:
    return turn.answer.lesson_delta if turn.answer and turn.task != "finalize" else None


def _ids(delta: LessonDelta) -> list[str]:
    names = (name.strip(" `") for given in delta.ids for name in given.split(","))
    return [name for name in dict.fromkeys(names) if name.upper() not in ("", "NONE")]


def _fault(turn: Submission, id: str) -> str | None:
    facts = turn.facts.lessons
    if not LESSON_ID.fullmatch(id):
        return "has no id of the form BL-YYYYMMDD-short-name"
    if id not in facts.missing:
        return "is not in the file"
    if facts.missing[id]:
        return f"lacks {listed(facts.missing[id])}"
    # After a refused delta the entry may be pushed already, with only the words about it left to mend.
    changed = facts.changed + (facts.changed_in_pull if LESSONS_PATH in turn.flagged else [])
    return None if id in changed else "did not change in this round"


def _objection(reason: str) -> Objection:
    return Objection(reason, [Spot(path=LESSONS_PATH)])
