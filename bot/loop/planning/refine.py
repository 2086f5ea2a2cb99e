"""`/humanize refine`: every comment on the plan gets exactly one row in the QA ledger, or nothing is written."""

import re
from collections import Counter

from bot.loop.model import journal
from bot.loop.model.events import Commanded
from bot.loop.model.facts import Issue
from bot.loop.model.note import note
from bot.loop.model.plan_text import difference
from bot.loop.model.planning import Work
from bot.loop.model.step import Refusal, Step
from bot.loop.model.turn import RefineData, Turn
from bot.loop.parse.flags import leading_flags
from bot.loop.planning import work
from bot.loop.turns.turn import settle
from gates.plan import Plan, read_plan
from gates.plan.answers import RefineAnswer
from gates.plan.comments import PlanComment, ScanError, has_markers, scan
from gates.plan.lines import read_lines
from gates.plan.sections import title_of
from gates.protocol.result import Result
from gates.text.safe import visible

_OF_SCOPE = re.compile(r"(?<![a-z])(?:AC-?\d|criteri(?:on|a)\b|(?:in|of|the) scope\b)|验收标准", re.IGNORECASE)


def refine(step: Step, command: Commanded) -> None:
    flags, guidance = leading_flags(command.text, "refine")
    run, shown = work.begin(step, guidance), step.facts.issue
    assert shown and step.loop.proposed
    if not step.loop.proposed.plan.criteria:
        raise Refusal(note("planning.nothing_to_refine"), gate="plan-comments")
    try:
        _gather_comments(step, run, shown.file.text if shown.file else shown.body)
    except ScanError as error:
        raise Refusal(note("planning.bad_comment", problem=str(error)), gate="plan-comments") from error
    if not run.comments:
        raise Refusal(note("planning.no_comments"), gate="plan-comments")
    work.set_next_step(step, "refine", RefineData(direct="direct" in flags))


def work_in_decisions(step: Step, issue: Issue) -> None:
    """Refines the plan once its last decision is made, if a decision or its answer speaks of the criteria or scope."""
    loop, shown = step.loop, step.loop.proposed
    if not shown or not shown.plan.ok or loop.approved or loop.obstacle or loop.planning.undecided(shown.plan):
        return
    decided = loop.planning.not_worked_in(shown.plan)
    bearing = [id for id, each in decided.items() if _OF_SCOPE.search(f"{each.topic} {each.text}")]
    if not bearing:
        return
    run = Work(title=shown.title, text=shown.text if issue.file else visible(issue.body), spent_before=loop.spent)
    try:
        _gather_comments(step, run, issue.file.text if issue.file else issue.body)
    except ScanError as error:
        step.reply(note("planning.bad_comment", problem=str(error)))
        return
    work.enter(step, run)
    work.set_next_step(step, "refine", RefineData(direct=True))
    step.reply(note("planning.working_in", ids=bearing))


def _gather_comments(step: Step, run: Work, plan: str) -> None:
    """Gives the run the comments in the plan, the replies to it, and the decisions that it has yet to take in."""
    assert step.loop.proposed
    found = scan(plan)
    decided = step.loop.planning.not_worked_in(step.loop.proposed.plan)
    replies = [(each.by, each.text) for each in run.additions]
    replies += [(each.by, f"{id} ({each.topic}): {each.text}") for id, each in decided.items()]
    numbered = enumerate(replies, len(found.comments) + 1)
    run.comments = found.comments + [PlanComment(id=f"CMT-{n}", text=text, by=by) for n, (by, text) in numbered]
    run.commented = found.plan


def refined(step: Step, turn: Turn, answer: RefineAnswer, result: Result) -> None:
    run, text = work.current(step), work.publishable(answer.plan)
    for row in answer.ledger:
        row.id = re.sub(r"(?i)^\W*cmt\W?0*(\d+)\W*$", r"CMT-\1", row.id)
    if faults := ledger_faults(run, answer) + plan_faults(run.commented, text):
        work.reject(step, turn, faults)
        return
    settle(step, turn)
    rows = {row.id: row for row in answer.ledger}
    entries = [{"comment": comment, "row": rows[comment.id]} for comment in run.comments]
    step.record(journal.Refined(comments=len(entries)))
    report = note("planning.ledger", summary=answer.summary, entries=entries, diff=difference(run.commented, text))
    work.send_to_issue(step, text, report, replaces=work.plan_digest(run.text))


def ledger_faults(run: Work, answer: RefineAnswer) -> list[str]:
    rows, known = Counter(row.id for row in answer.ledger), [comment.id for comment in run.comments]
    faults = [f"{id} has {rows[id]} rows in the ledger, and needs exactly one." for id in known if rows[id] != 1]
    return faults + [f"The ledger has a row for {id[:40]}, which is no comment." for id in rows if id not in known]


def plan_faults(before: str, after: str) -> list[str]:
    old, new = read_plan(before), read_plan(after)
    faults = list(new.problems)
    dangled = {id for _, id in old.dangling}
    faults += [f"{task.id} refers to {id}, which is not there." for task, id in new.dangling if id not in dangled]
    if has_markers(after):
        faults.append("A comment marker is left in the plan.")
    pending = {decision.id: decision.pending for decision in new.decisions}
    for decision in old.decisions:
        if decision.id not in pending or (pending[decision.id] and not decision.pending):
            faults.append(f"{decision.id} was dropped or reopened.")
    kept = _sections(after, new)
    return faults + [f'The section "{title}" is gone.' for title in _sections(before, old) if title not in kept]


def _sections(text: str, plan: Plan) -> list[str]:
    """The second-level headings, but for those that are criteria or decisions."""
    entries = {each.line for each in plan.criteria} | {each.line for each in plan.decisions}
    return [title_of(line) for line in read_lines(text) if line.level == 2 and line.number not in entries]
