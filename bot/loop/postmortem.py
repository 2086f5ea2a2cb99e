"""The analysis that follows a halt, and `adopt`, which acts on one of its suggestions or on a waiver."""

import re
from datetime import UTC, datetime

from bot.loop.model import journal
from bot.loop.model.effects import Adopt
from bot.loop.model.events import Commanded
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.model.suggestions import Suggested
from bot.loop.model.turn import PendingTurn, PostmortemData, Turn
from bot.loop.parse.ids import ids_to_adopt
from bot.loop.turns import budget
from bot.loop.turns.turn import settle, start
from gates.config.edit import setting
from gates.lessons.file import is_blank, write_lesson
from gates.lessons.review_rules import rule_from_waiver
from gates.protocol.answers import Analysis, Suggestion
from gates.protocol.result import Result
from gates.protocol.tasks import TaskName
from gates.protocol.verdict import finding_id
from gates.text.safe import clip, visible

TASK: TaskName = "postmortem"
MOST_ANALYSES = 3
MOST_SUGGESTIONS = 3  # of one analysis
SHARE = 0.05  # of the budget


def analyse(step: Step) -> None:
    """Starts the analysis, once for each halt. A failed analysis is not tried again."""
    loop, state = step.loop, step.loop.postmortem
    if not loop.halt or state.halt == loop.halts:
        return
    state.halt = loop.halts
    pending = PendingTurn(task=TASK, data=PostmortemData(halt=loop.halts))
    if not _worth_analysing(loop) or budget.limit_reached(loop, pending):
        return
    state.analyses += 1
    if loop.series:
        loop.series.analysed_rounds = loop.series.rounds
    turn = start(step, pending)
    turn.sha = loop.trusted.sha  # it needs the config and the lessons, and none of the builder's files
    turn.allowance.usd = min(turn.allowance.usd, loop.config.budget_usd * SHARE)
    turn.allowance.unpriced_tokens = min(turn.allowance.unpriced_tokens, int(loop.config.max_tokens * SHARE) + 1)


def delivered(step: Step, turn: Turn, answer: Analysis, result: Result) -> None:
    state = step.loop.postmortem
    settle(step, turn)
    state.of_halt = turn.data_as(PostmortemData).halt
    state.pressure, state.summary = answer.pressure, clip(answer.summary, 3000)
    step.record(journal.Analysed(pressure=answer.pressure))
    for suggestion in answer.suggestions[:MOST_SUGGESTIONS]:
        new = _checked(step, suggestion)
        if not any(new.repeats(old) for old in state.suggestions):
            state.suggestions.append(new)
            step.record(journal.SuggestionMade(**dict(new)))


def adopt(step: Step, command: Commanded) -> None:
    known = {each.id: each for each in step.loop.postmortem.suggestions}
    ids, _ = ids_to_adopt(command.text or step.thread_finding or "")
    if ids and finding_id(ids[0]):
        for id in ids:
            _adopt_waiver(step, command, id)
        return
    if not ids or not set(ids) <= known.keys():
        raise Refusal(note("postmortems.unknown", known=list(known)))
    for id in ids:
        if known[id].kind == "advice":
            raise Refusal(note("postmortems.only_advice", id=id))
        known[id].adopted_by = step.sender
        step.record(journal.Adopted(id=id, by=step.sender))
        step.do(Adopt(number=command.number or step.loop.number, suggestion=id))


def _adopt_waiver(step: Step, command: Commanded, id: str) -> None:
    finding = step.loop.finding(id)
    ruling = finding.ruling if finding and finding.status == "waived" else None
    if not (finding and ruling) or finding_id(ruling.reason):  # an id alone names the rival that was preferred
        raise Refusal(note("postmortems.not_waived", id=id))
    rule = rule_from_waiver(finding.title, ruling.reason)
    step.record(journal.Adopted(id=id, by=step.sender))
    step.do(Adopt(number=command.number or step.loop.number, suggestion=id, rule=rule))


def is_settled(loop: Loop) -> bool:
    """Whether the work is merged, and the postmortem has nothing more to act on."""
    analysing = any(turn.task == TASK and not turn.superseded for turn in loop.turns.values())
    return loop.merged and not analysing and all(each.adopted_by for each in loop.postmortem.suggestions)


def _worth_analysing(loop: Loop) -> bool:
    """Whether the loop's halt gets an analysis. Whoever cancels wants the spending to stop."""
    if not loop.config.postmortem_analysis or loop.options.privacy or loop.config.quick or loop.outcome == "cancel":
        return False
    if loop.part or loop.cut_off or (loop.halt and loop.halt.cause == "exposed_workflow"):
        return False
    has_news = any(each.answer or each.head for each in loop.rounds)
    if loop.series:
        has_news = loop.series.rounds > loop.series.analysed_rounds and not loop.merged
    return loop.postmortem.analyses < MOST_ANALYSES and has_news


def _checked(step: Step, given: Suggestion) -> Suggested:
    loop = step.loop
    id = f"S-{len(loop.postmortem.suggestions) + 1}"
    new = Suggested(id=id, category=given.category, title=clip(given.title, 200), why=clip(given.why, 1000))
    if given.kind == "config":
        new.setting = setting(loop.config, (given.key or "").strip(), given.value or "")
    elif given.kind == "lesson":
        new.lesson = _entry(step, given, id)
    return new


def _entry(step: Step, given: Suggestion, id: str) -> str | None:
    if (lesson := given.lesson) is None:
        return None
    source = f"{step.loop.number}, round {step.loop.round}"
    values = [lesson.scope, lesson.problem, lesson.root_cause, lesson.solution, lesson.constraints or "-", given.why]
    if any(is_blank(visible(value)) for value in values[:4]):
        return None
    name = "-".join(re.findall(r"[a-z0-9]+", given.title.lower())[:6])[:60] or f"{step.loop.number}-{id}"
    lesson_id = f"BL-{datetime.fromtimestamp(step.now, UTC):%Y%m%d}-{name}"
    return write_lesson(lesson_id, *(clip(value, 600) or "-" for value in values), f"issue {source}")
