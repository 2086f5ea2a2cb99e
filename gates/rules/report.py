"""Gates on what the builder says about its round."""

import re

from gates.plan import criterion_id
from gates.protocol.answers import BuildAnswer
from gates.rules.registry import Objection, Submission, gate, listed

_TEMPLATE = re.compile(r"<[^<>]*>|\[[^\[\]]*\](?!\()|\{+[^{}]*\}+|^#+ .*(?=\n)|^[\w ]{1,30}:[ \t]*$", re.MULTILINE)
_LESSON_DELTA = re.compile(r"^[-* ]*(action|lesson id\(s\)|notes):.*", re.IGNORECASE | re.MULTILINE)
_FILLER = re.compile(
    r"[\W_]*((todo|tbd|n/?a|null|string|placeholder|(your )?(summary|objective)( (goes )?here)?)[\W_]*)*"
)


@gate("summary", remedy="Give the round's one objective, and say what changed and what you ran.")
def summary(turn: Submission) -> Objection | None:
    """The round has an objective and a summary, and neither is blank or template text."""
    unfilled = [name for name in ("objective", "summary") if turn.answer and _unfilled(turn.answer, name)]
    return Objection(f"Blank, or only template text: the {' and the '.join(unfilled)}.") if unfilled else None


def _unfilled(answer: BuildAnswer, name: str) -> bool:
    text = getattr(answer, name).strip()
    own_words = _TEMPLATE.sub("", _LESSON_DELTA.sub("", text)).replace(
        BuildAnswer.model_fields[name].description or "", ""
    )
    return bool(_FILLER.fullmatch(own_words.lower()))


@gate("known-criteria", remedy="Use only the ids that the plan lists.")
def known_criteria(turn: Submission) -> Objection | None:
    """Claims and targets name criteria that the plan has."""
    if turn.answer is None:
        return None
    named = [*turn.answer.target_criteria, *(claim.criterion for claim in turn.answer.claims)]
    unknown = sorted({name for name in named if criterion_id(name) not in turn.criteria})
    return Objection(f"The plan has no criterion {listed(unknown)}.") if unknown else None
