"""`/humanize answer DEC-1 ...`: settles a plan's decisions, and writes them into the issue."""

from bot.loop.model import journal
from bot.loop.model.effects import RewriteIssue
from bot.loop.model.facts import Issue
from bot.loop.model.note import note
from bot.loop.model.plan_text import digest
from bot.loop.model.planning import Outcome, OwnEdit
from bot.loop.model.step import Refusal, Step
from bot.loop.parse.comments import AGAIN
from bot.loop.planning import refine, work
from gates.plan import Decision
from gates.plan.spelling import answered_decision, leading_decision
from gates.plan.writer import with_outcome
from gates.text import pasteable
from gates.text.safe import visible


def is_meant(step: Step, text: str) -> bool:
    """Whether the text answers a decision. With no id, it does so only if no agent's question is open."""
    loop = step.loop
    waiting = loop.proposed and loop.planning.undecided(loop.proposed.plan) and not loop.open_questions
    return bool(leading_decision(text) or waiting)


def answer(step: Step, text: str) -> None:
    loop = step.loop
    work.refuse_if_busy(loop)
    known = {each.id: each for each in loop.proposed.plan.decisions} if loop.proposed else {}
    undecided = [each.id for each in loop.planning.undecided(loop.proposed.plan)] if loop.proposed else []
    given = _answers(text, undecided[0] if len(undecided) == 1 else "")
    for id, outcome in given.items():
        if id not in known:
            raise Refusal(note("planning.no_such_decision", id=id, open=undecided))
        if not outcome:
            raise Refusal(note("replies.empty_answer", id=id))
        loop.planning.outcomes[id] = Outcome(topic=known[id].topic, text=outcome, by=step.sender)
        step.record(journal.Answered(id=id, by=step.sender))
    if step.facts.issue:
        refine.work_in_decisions(step, _write_down(step, step.facts.issue, [known[id] for id in given]))


def _answers(text: str, only_open: str) -> dict[str, str]:
    """The text's answers, by decision. One comment may settle several, each on a line that starts with its id."""
    id, given = only_open, dict[str, str]()
    for line in text.split("\n"):
        line = line.removeprefix(AGAIN)
        if label := answered_decision(line):
            id, line = label.id, f"{label.note} {label.text}"
        given[id] = f"{given.get(id, '')}\n{line}".strip()
    return given


def _write_down(step: Step, shown: Issue, decisions: list[Decision]) -> Issue:
    """Writes the outcomes into the issue, and returns it as it will be. They count even if the write fails."""
    loop = step.loop
    if shown.file or loop.approved:
        return shown
    body = shown.body
    for decision in sorted(decisions, key=lambda each: -each.line):  # from the bottom, so that line numbers hold
        outcome = loop.planning.outcomes[decision.id]
        body = with_outcome(body, decision, pasteable.line(f"{outcome.text} ({outcome.by})"))
    if body == shown.body or len(body.encode()) > work.BODY_BYTES:
        return shown
    loop.planning.own_edit = OwnEdit(before=digest(visible(shown.body)), after=digest(visible(body)))
    step.do(RewriteIssue(before=shown.body, after=body))
    return shown.model_copy(update={"body": body})
