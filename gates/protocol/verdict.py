"""Says what in a reviewer's verdict is not understood. A verdict with any such doubt may block, but never pass."""

import re
from collections.abc import Iterator
from typing import Any

from gates.model import Model
from gates.plan.spelling import criterion_id, leading_criterion, plain
from gates.protocol.answers import CodeReviewAnswer, ReviewAnswer

DOUBTS_KEY = "not_understood"  # holds a job's doubts. No schema has this key, so the app doubts the verdict too
_FINDING = re.compile(r"[\W_]*F[-_ #]{0,3}(\d{1,6})[\W_]*", re.IGNORECASE)
_NOTE = re.compile(r"[\W_]*N[-_ #]{0,3}(\d{1,6})[\W_]*", re.IGNORECASE)
_OPENING = re.compile(r'\{(?=\s*")')
_ID = re.compile(r'"id"\s*:\s*"([^"]{1,40})"')
_OBJECTION = re.compile(
    r'"(?:(status)|decision|verdict|priority)"\s*:\s*"?P??'
    r"(\d|NOT.MET|PARTIAL|DEFERRED|BLOCKED|OPEN|CONTINUE|STOP|REGRESSED)\b",
    re.IGNORECASE,
)


class Terms(Model):
    """The ids that an order gives its reviewer, and what is sure to block."""

    criteria: list[str] = []
    findings: list[str] = []  # the whole ledger
    notes: list[int] = []  # their numbers
    required: list[str] = []
    priority: int = 1  # a finding this severe blocks wherever it lies
    lenient: bool = True  # false for the simplifying pass, whose revert can turn a block into a pass


def schema_of(shape: type[Model], terms: Terms) -> dict[str, Any]:
    """The JSON Schema of an answer. A verdict's allows only the order's ids."""
    schema = shape.model_json_schema()
    if issubclass(shape, CodeReviewAnswer):
        notes = [f"N-{number}" for number in terms.notes]
        for key, ids in (("criteria", terms.criteria), ("earlier", terms.findings), ("notes", notes)):
            rulings = schema["properties"][key]
            if ids:
                schema["$defs"][rulings["items"]["$ref"].removeprefix("#/$defs/")]["properties"]["id"]["enum"] = ids
            else:  # an enum may not be empty
                rulings["maxItems"] = 0
    return schema


def whole_criterion_id(text: str) -> str:
    """`ac2` and `**AC-02**` are AC-2. Empty for anything but one whole id."""
    found = leading_criterion(plain(text))
    return found.id if found and not (found.part or found.note or found.text) else ""


def finding_id(text: str | None) -> str:
    """`f1` and `**F-01**` are F-1. Empty for anything but one whole id."""
    found = text and _FINDING.fullmatch(plain(text))
    return f"F-{int(found[1])}" if found else ""


def note_number(text: str) -> int:
    """`n1` and `**N-01**` are 1. Zero for anything but one whole id."""
    found = _NOTE.fullmatch(plain(text))
    return int(found[1]) if found else 0


def doubts(written: dict[str, Any], verdict: CodeReviewAnswer, terms: Terms | None) -> list[str]:
    """A sentence for each unknown key and id. `verdict` was parsed from `written`."""
    found = [f"The schema has no key `{key[:40]}`." for key in _unknown_keys(written, verdict)]
    if terms:
        found += [f"The order gave no id `{id[:40]}`." for id in _unknown_ids(verdict, terms)]
    return found


def objections(text: str) -> set[str]:
    """The priorities, and the rulings with their ids, that count against a change, in JSON that may be broken."""
    found = set()
    for piece in _OPENING.split(text):
        named = _ID.search(piece)
        for is_ruling, word in _OBJECTION.findall(piece):
            about = [finding_id(named[1]) or criterion_id(named[1])] if is_ruling and named else []
            found.add(" ".join([*about, re.sub(r"\W", "_", word.upper())]))
    return found


def surely_blocks(verdict: CodeReviewAnswer, terms: Terms) -> bool:
    """Whether a job can tell, without the ledger, that the verdict will not pass."""
    met = {whole_criterion_id(each.id) for each in verdict.criteria if each.status == "MET"}
    severe = any(each.priority <= terms.priority for each in verdict.findings)
    return terms.lenient and (withholds(verdict) or severe or not met.issuperset(terms.required))


def withholds(verdict: CodeReviewAnswer) -> bool:
    """Whether the verdict's decision alone keeps it from passing."""
    if isinstance(verdict, ReviewAnswer):
        return verdict.decision != "COMPLETE" or verdict.verdict == "REGRESSED"
    return verdict.decision in ("STOP", "BLOCKED")


def _unknown_keys(written: Any, parsed: Any) -> Iterator[str]:
    if isinstance(parsed, list):
        for index, each in enumerate(parsed):
            yield from _unknown_keys(written[index], each)
    elif isinstance(parsed, Model):
        for key, value in written.items():
            if key in type(parsed).model_fields:
                yield from _unknown_keys(value, getattr(parsed, key))
            else:
                yield key


def _unknown_ids(verdict: CodeReviewAnswer, terms: Terms) -> list[str]:
    criteria = [each.id for each in verdict.criteria if whole_criterion_id(each.id) not in terms.criteria]
    pointers = [id for each in verdict.findings for id in (each.repeats, each.reverses) if id]
    findings = [each.id for each in verdict.earlier] + pointers
    newest = max(terms.notes, default=0)  # an older one may have been dropped since the order
    notes = [each.id for each in verdict.notes if not 0 < note_number(each.id) <= newest]
    return criteria + [id for id in findings if finding_id(id) not in terms.findings] + notes
