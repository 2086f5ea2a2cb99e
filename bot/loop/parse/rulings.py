"""Sorts the rulings in an agent's answer by their ids. Of two rulings on one thing, the worse stands."""

from collections.abc import Iterable

from gates.plan import criterion_id
from gates.protocol.answers import CriterionRuling, EarlierRuling, Response
from gates.protocol.verdict import finding_id, whole_criterion_id

_CRITERIA = ("MET", "PARTIAL", "DEFERRED", "NOT_MET", "BLOCKED")  # each from best to worst, since the last one stands
_FINDINGS = ("fixed", "withdrawn", "open")
_RESPONSES = ("fixed", "queued", "disputed")


def on_criteria(rulings: Iterable[CriterionRuling]) -> dict[str, CriterionRuling]:
    """The ruling on each criterion. One on a part, such as `AC-2.1`, can lower the whole but never meet it."""
    ordered = sorted(rulings, key=lambda each: _CRITERIA.index(each.status))
    return {(whole_criterion_id if each.status == "MET" else criterion_id)(each.id): each for each in ordered}


def on_findings(rulings: Iterable[EarlierRuling]) -> dict[str, EarlierRuling]:
    return {finding_id(each.id): each for each in sorted(rulings, key=lambda each: _FINDINGS.index(each.status))}


def responses(given: Iterable[Response]) -> dict[str, Response]:
    return {finding_id(each.finding): each for each in sorted(given, key=lambda each: _RESPONSES.index(each.action))}
