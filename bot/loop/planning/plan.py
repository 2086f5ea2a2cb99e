"""`/humanize plan`: the reviewer critiques, the builder writes, and they converge. What is left becomes DEC-n."""

import re
from typing import TypeVar

from bot.loop.model import journal
from bot.loop.model.effects import Reply
from bot.loop.model.events import Commanded
from bot.loop.model.note import note
from bot.loop.model.planning import Work
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Turn
from bot.loop.parse.flags import leading_flags
from bot.loop.planning import work
from bot.loop.turns import budget
from bot.loop.turns.turn import settle
from gates.plan import read_plan, writer
from gates.plan.answers import ChallengeAnswer, CritiqueAnswer, Dispute, PlanAnswer
from gates.protocol.result import Result
from gates.text import pasteable

SHARE = 0.25  # of the budget; once a plan has cost this much, it is written as it stands
MOST = 12  # questions or changes taken from one answer
Point = TypeVar("Point")


def plan(step: Step, command: Commanded) -> None:
    flags, guidance = leading_flags(command.text, "plan")
    start(step, guidance, direct="direct" in flags, alone="single-model" in flags)


def start(step: Step, guidance: str = "", direct: bool = False, alone: bool = False) -> None:
    work.begin(step, guidance).rounds_left = 0 if direct or alone else step.loop.config.planning_rounds
    work.set_next_step(step, "plan" if alone else "critique")


def critiqued(step: Step, turn: Turn, answer: CritiqueAnswer, result: Result) -> None:
    settle(step, turn)
    if not answer.relevant:
        step.reply(note("planning.not_relevant", reason=answer.reason))
        work.end(step)
        return
    run = work.current(step)
    run.critique = answer
    run.questions = {
        f"Q-{number}": text for number, text in enumerate(_first(run, answer.questions), 1) if text.strip()
    }
    work.set_next_step(step, "plan")


def drafted(step: Step, turn: Turn, answer: PlanAnswer, result: Result) -> None:
    """Takes the first candidate, and each revision of it."""
    run, text = work.current(step), work.publishable(answer.plan)
    if faults := read_plan(text).problems:
        work.reject(step, turn, faults)
        return
    settle(step, turn)
    run.unchanged = run.unchanged + 1 if text.split() == run.candidate.split() else 0
    run.candidate = text
    _take_questions(run, turn, answer)
    _take_responses(run, answer)
    if run.rounds_left and run.unchanged < 2 and _may_spend(step.loop, run):
        run.rounds_left -= 1
        work.set_next_step(step, "challenge")


def challenged(step: Step, turn: Turn, answer: ChallengeAnswer, result: Result) -> None:
    settle(step, turn)
    run = work.current(step)
    again = {_key(change.topic) for change in answer.required_changes + answer.unresolved}
    run.resolved = [each for each in run.resolved + run.disputed if _key(each.topic) not in again]
    run.disputed = [Dispute(topic=c.topic, reviewer_position=c.position) for c in _first(run, answer.required_changes)]
    run.challenge = answer
    run.converged = not answer.required_changes
    run.advice = list(dict.fromkeys(run.advice + [each for each in answer.improvements if each.strip()]))
    if run.disputed and _may_spend(step.loop, run):
        work.set_next_step(step, "revise")


def finish(step: Step) -> None:
    """Ends planning with the candidate, also after a failed `challenge` or `revise`, so that paid work is kept."""
    run = work.current(step)
    own = read_plan(run.candidate).decisions
    undecided = _undecided(run)
    converged = run.converged and not undecided and not any(each.pending for each in own)
    status = "converged" if converged else "partially_converged"
    agreed = _first(run, run.challenge.agreements) if run.challenge else []
    first = max((int(each.id.removeprefix("DEC-")) for each in own), default=0) + 1
    ours = f"{writer.deliberation(agreed, run.resolved, status)}\n\n{writer.pending_decisions(undecided, first)}"
    step.record(journal.Planned(status=status, decisions=len(undecided)))
    if run.advice:
        step.do(Reply(number=step.loop.number, note=note("planning.advice", advice=run.advice)))
    if run.left_out:
        step.do(Reply(number=step.loop.number, note=note("planning.left_out", count=run.left_out, most=MOST)))
    report = note("planning.written", status=status, critiqued=bool(run.critique), challenged=bool(run.challenge))
    work.send_to_issue(step, f"{run.candidate}\n\n{pasteable.document(ours)}".strip(), report)


def _first(run: Work, points: list[Point]) -> list[Point]:
    """The points of one answer that are taken. The rest are counted, for the maintainer to be told."""
    run.left_out += len(points[MOST:])
    return points[:MOST]


def _take_questions(run: Work, turn: Turn, answer: PlanAnswer) -> None:
    for settled in answer.settled:
        if question := run.questions.pop(f"Q-{_number(settled.question)}", None):
            run.resolved.append(Dispute(topic=question, builder_position=settled.answer))
    run.questions |= {
        f"{turn.id}/{index}": text for index, text in enumerate(_first(run, answer.questions)) if text.strip()
    }


def _take_responses(run: Work, answer: PlanAnswer) -> None:
    """Sorts the requested changes into resolved and disputed. One that the builder passes over counts as refused."""
    responses = {_number(response.change): response for response in answer.responses}
    changes, run.disputed = run.disputed, []
    for number, change in enumerate(changes, 1):
        response = responses.get(str(number))
        change.builder_position = response.note if response else ""
        (run.resolved if response and response.action == "taken" else run.disputed).append(change)


def _undecided(run: Work) -> list[Dispute]:
    asked = [Dispute(topic=text) for text in run.questions.values()]
    unresolved = _first(run, run.challenge.unresolved) if run.challenge else []
    return list({_key(each.topic): each for each in asked + run.disputed + unresolved}.values())


def _may_spend(loop: Loop, run: Work) -> bool:
    spent, before, config = loop.spent, run.spent_before, loop.config
    within_share = spent.usd - before.usd < config.budget_usd * SHARE
    within_tokens = spent.unpriced_tokens - before.unpriced_tokens < config.max_tokens * SHARE
    usd, tokens = budget.left(loop)
    return within_share and within_tokens and usd > config.budget_usd * budget.CRUMBS and tokens > 0


def _key(topic: str) -> str:
    return " ".join(topic.casefold().split())


def _number(id: str) -> str:
    return re.sub(r"\D", "", id)
