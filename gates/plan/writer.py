"""Writes the parts of a plan that code owns, in the form that the reader reads."""

import re

from gates.plan.answers import Dispute
from gates.plan.decisions import status_start
from gates.plan.lines import DRAFT_END, DRAFT_START, draft_range, read_lines, with_newlines
from gates.plan.model import Decision
from gates.text.markdown import fenced_lines, one_line

_NOT_AGREED = "not fully agreed (a decision is open, or the reviewer has not agreed to this text)"


def split_draft(text: str) -> tuple[str, str | None]:
    """The plan, and the draft that is appended to it, if one is."""
    lines, draft = with_newlines(text).split("\n"), draft_range(text)
    if not draft:
        return text.strip(), None
    inner = "\n".join(lines[draft.start : draft.stop - 1]).removesuffix(DRAFT_END)
    return "\n".join(lines[: draft.start - 1] + lines[draft.stop - 1 :]).strip(), inner.strip("\n")


def with_draft(plan: str, draft: str) -> str:
    return f"{plan.rstrip()}\n\n{DRAFT_START}\n\n{draft}\n\n{DRAFT_END}\n"


def unwrapped(text: str) -> str:
    """The text without the code fence that models like to put around a whole document."""
    match = re.fullmatch(r"\s*(`{3,})(?:markdown|md)\n(.*)\n\1\s*", text, re.DOTALL)
    return match[2] if match else text


def ends_in_code(text: str) -> bool:
    """Whether a fence is left open, which would swallow whatever is appended."""
    return text.count("\n") + 3 in fenced_lines(f"{text}\n\nnext")


def deliberation(agreed: list[str], resolved: list[Dispute], status: str) -> str:
    lines = ["## Deliberation"]
    said = status if status == "converged" else _NOT_AGREED
    if agreed:
        lines += ["", "### Agreements", "", *(f"- {one_line(each)}" for each in agreed)]
    if resolved:
        lines += ["", "### Resolved Disagreements", ""]
    for dispute in resolved:
        lines += [f"- {one_line(dispute.topic)}", *_positions(dispute)]
    return "\n".join([*lines, "", "### Convergence Status", "", f"- Final Status: {said}"])


def pending_decisions(disputes: list[Dispute], first: int) -> str:
    lines = ["## Pending User Decisions", ""] if disputes else []
    for number, dispute in enumerate(disputes, first):
        lines += [f"- DEC-{number}: {one_line(dispute.topic)}", *_positions(dispute), "  - Decision Status: PENDING"]
    return "\n".join(lines)


def with_outcome(text: str, decision: Decision, outcome: str) -> str:
    """The plan with only the decision's status changed. A decision in a table is left as it is."""
    lines, number = with_newlines(text).split("\n"), decision.status_line or decision.line
    if any(line.cells for line in read_lines(text) if line.number == number):
        return text
    line, settled = lines[number - 1], f"RESOLVED: {one_line(outcome)}"
    if decision.status_line is None:
        indent = re.match(r"\s*(?:[-*+] |\d+[.)] )?", line)
        lines.insert(number, f"{' ' * len(indent[0] if indent else '')}- Decision Status: {settled}")
    elif (start := status_start(line, has_topic=number == decision.line)) is not None:
        remark = re.sub(r"^[\s`*_]*pending[`*_]*", "", line[start:], flags=re.IGNORECASE).strip()
        gap = " " if line[:start][-1:].strip() else ""
        lines[number - 1] = f"{line[:start]}{gap}{settled}" + (f" (was: {remark})" if remark else "")
    return "\n".join(lines)


def _positions(dispute: Dispute) -> list[str]:
    named = {
        "Reviewer Position": dispute.reviewer_position,
        "Builder Position": dispute.builder_position,
        "Tradeoff Summary": dispute.tradeoff,
    }
    return [f"  - {name}: {one_line(text)}" for name, text in named.items() if text.strip()]
