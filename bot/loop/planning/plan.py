"""`/humanize plan`: the reviewer critiques, the builder writes, and they converge. What is left becomes DEC-n."""

import re

from bot.loop.model import journal
from bot.loop.model.events import Commanded
from bot.loop.model.note import note
from bot.loop.model.planning import Work
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Turn
from bot.loop.parse.flags import leading_flags
from bot.loop.planning import shared
from bot.loop.turns import budget
from bot.loop.turns.turn import settle
from gates.plan import read_plan, writer
from gates.plan.answers import ChallengeAnswer, CritiqueAnswer, Dispute, PlanAnswer
from gates.protocol.result import Result
from gates.text.safe import inert

SHARE = 0.25  # of the budget; once a plan has cost this much, it is written as it stands
MOST = 12  # questions or changes taken from one answer


def plan(step: Step, command: Commanded) -> None:
    flags, guidance = leading_flags(command.text, "plan")
    start(step, guidance, direct="direct" in flags, alone="single-model" in flags)


def start(step: Step, guidance: str = "", direct: bool = False, alone: bool = False) -> None:
    shared.begin(step, guidance).rounds_left = 0 if direct or alone else step.loop.config.planning_rounds
    shared.set_next_step(step, "plan" if alone else "critique")


def critiqued(step: Step, turn: Turn, answer: CritiqueAnswer, result: Result) -> None:
    settle(step, turn)
    if not answer.relevant:
        step.reply(note("planning.not_relevant", reason=answer.reason))
        shared.end(step)
        return
    job = shared.current(step)
    job.critique = answer
    job.questions = {f"Q-{number}": text for number, text in enumerate(answer.questions[:MOST], 1) if text.strip()}
    shared.set_next_step(step, "plan")


def drafted(step: Step, turn: Turn, answer: PlanAnswer, result: Result) -> None:
    """Takes the first candidate, and each revision of it."""
    job, text = shared.current(step), shared.publishable(answer.plan)
    if faults := read_plan(text).problems:
        shared.reject(step, turn, faults)
        return
    settle(step, turn)
    job.unchanged = job.unchanged + 1 if text.split() == job.candidate.split() else 0
    job.candidate = text
    _take_questions(job, turn, answer)
    _take_responses(job, answer)
    if job.rounds_left and job.unchanged < 2 and _may_spend(step.loop, job):
        job.rounds_left -= 1
        shared.set_next_step(step, "challenge")


def challenged(step: Step, turn: Turn, answer: ChallengeAnswer, result: Result) -> None:
    settle(step, turn)
    job = shared.current(step)
    again = {_key(change.topic) for change in answer.required_changes + answer.unresolved}
    job.resolved = [each for each in job.resolved + job.disputed if _key(each.topic) not in again]
    job.disputed = [Dispute(topic=c.topic, reviewer_position=c.position) for c in answer.required_changes[:MOST]]
    job.challenge, job.converged = answer, not answer.required_changes
    if job.disputed and _may_spend(step.loop, job):
        shared.set_next_step(step, "revise")


def finish(step: Step) -> None:
    """Ends planning with the candidate.

    Also where a failed `challenge` or `revise` ends, so that the candidate that was paid for is kept.
    """
    job = shared.current(step)
    own = read_plan(job.candidate).decisions
    undecided = _undecided(job)
    converged = job.converged and not undecided and not any(each.pending for each in own)
    status = "converged" if converged else "partially_converged"
    agreed = job.challenge.agreements[:MOST] if job.challenge else []
    first = max((int(each.id.removeprefix("DEC-")) for each in own), default=0) + 1
    ours = f"{writer.deliberation(agreed, job.resolved, status)}\n\n{writer.pending_decisions(undecided, first)}"
    step.record(journal.Planned(status=status, decisions=len(undecided)))
    report = note("planning.written", status=status, critiqued=bool(job.critique), challenged=bool(job.challenge))
    shared.send_to_issue(step, f"{job.candidate}\n\n{inert(ours)}".strip(), report)


def _take_questions(job: Work, turn: Turn, answer: PlanAnswer) -> None:
    for settled in answer.settled:
        if question := job.questions.pop(f"Q-{_number(settled.question)}", None):
            job.resolved.append(Dispute(topic=question, builder_position=settled.answer))
    job.questions |= {f"{turn.id}/{index}": text for index, text in enumerate(answer.questions[:MOST]) if text.strip()}


def _take_responses(job: Work, answer: PlanAnswer) -> None:
    """Sorts the requested changes into resolved and disputed.

    A change that the builder passes over in silence counts as refused.
    """
    responses = {_number(response.change): response for response in answer.responses}
    changes, job.disputed = job.disputed, []
    for number, change in enumerate(changes, 1):
        response = responses.get(str(number))
        change.builder_position = response.note if response else ""
        (job.resolved if response and response.action == "taken" else job.disputed).append(change)


def _undecided(job: Work) -> list[Dispute]:
    asked = [Dispute(topic=text) for text in job.questions.values()]
    unresolved = job.challenge.unresolved[:MOST] if job.challenge else []
    return list({_key(each.topic): each for each in asked + job.disputed + unresolved}.values())


def _may_spend(loop: Loop, job: Work) -> bool:
    spent, before, config = loop.spent, job.spent_before, loop.config
    within_share = spent.usd - before.usd < config.budget_usd * SHARE
    within_tokens = spent.unpriced_tokens - before.unpriced_tokens < config.max_tokens * SHARE
    usd, tokens = budget.left(loop)
    return within_share and within_tokens and usd > config.budget_usd * budget.CRUMBS and tokens > 0


def _key(topic: str) -> str:
    return " ".join(topic.casefold().split())


def _number(id: str) -> str:
    return re.sub(r"\D", "", id)
