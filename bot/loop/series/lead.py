"""The series' own decision: which parts it has, and whether it is at work, halted, complete or merged.

It is stored with the loop of the plan's issue, which has done the planning and builds nothing itself.
"""

from bot.loop.model import journal
from bot.loop.model.note import Note, note
from bot.loop.model.records import CriterionState
from bot.loop.model.series import Member, Series, SeriesFacts
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.model.transitions import HaltKind
from gates.plan import Plan

FOR_A_PART = ("answer", "review", "fix", "waive", "defer", "decline", "release")
FOR_THE_SERIES = ("idea", "plan", "refine", "approve")


def is_due(loop: Loop) -> bool:
    """Whether the plan is to be built in parts. Work that has begun as one pull request stays one."""
    return bool(loop.approved and loop.approved.plan.parts and not (loop.rounds or loop.pushed))


def begin(step: Step) -> None:
    loop = step.loop
    assert loop.approved
    loop.series = rearranged(Series(), Plan(), loop.approved.plan)
    step.move("split")
    step.record(journal.Split(parts=len(loop.series.parts)))


def rearranged(series: Series, old: Plan, new: Plan) -> Series:
    """The series under an edited plan, or a refusal. A part is known by its title, or else by its place."""
    if not new.parts:
        raise Refusal(note("series.needs_parts"))
    result, titles = series.model_copy(deep=True), [each.title for each in new.parts]
    before, result.parts = result.parts, []
    for place, title in enumerate(titles):
        retitled = [each for each in before[place : place + 1] if each.title not in titles and not each.is_merged]
        member = next((each for each in before if each.title == title), next(iter(retitled), None))
        result.parts.append(member or Member(id=_free_id(before, result), title=title))
    result.dropped += [each for each in before if each not in result.parts]
    _refuse_what_cannot_be_built(before, result.parts, old, new)
    for member, title in zip(result.parts, titles, strict=True):
        member.title = title
    return result


def _free_id(before: list[Member], series: Series) -> int:
    return max((each.id for each in [*before, *series.members]), default=0) + 1


def _refuse_what_cannot_be_built(before: list[Member], after: list[Member], old: Plan, new: Plan) -> None:
    now = {each.title: each.digest for each in new.parts}
    for member, part in zip(before, old.parts, strict=True):
        if member.is_merged and now.get(part.title) != part.digest:
            raise Refusal(note("series.merged_part_edited", title=part.title))
    built = [each for each in before if each.report and each.report.head and each in after]
    if built != [each for each in after if each in built]:
        raise Refusal(note("series.reordered", titles=[each.title for each in built]))


def resume(step: Step, series: Series) -> None:
    """Has each halted or paused part go on. One that was cancelled starts afresh, in a new sub-issue."""
    series.resumes, series.resumed_by = series.resumes + 1, step.sender
    for place, member in enumerate(series.parts):
        if member.report and member.report.is_cancelled:
            series.dropped.append(member)
            series.parts[place] = Member(id=_free_id([], series), title=member.title)


def interrupt(loop: Loop) -> bool:
    """Has the part at work start its round again, with the last note. False if no part's builder is at work."""
    if loop.series is None:
        return False
    loop.series.urgent_note = loop.guidance[-1].number
    return any(each.who == "builder" for each in loop.series.reports)


def refuse_misplaced(loop: Loop, command: str) -> None:
    """Refuses a command on the series that is about one part's code, and one on a part that is about the plan."""
    if loop.series and command in FOR_A_PART:
        raise Refusal(note("series.for_a_part", name=command))
    if loop.part and command in FOR_THE_SERIES:
        raise Refusal(note("series.for_the_series", name=command))


def take_reports(step: Step) -> None:
    loop, facts = step.loop, step.facts
    if not (loop.series and isinstance(facts, SeriesFacts)):
        return
    for member in loop.series.members:
        member.number = facts.numbers.get(member.id, member.number)
        member.report = facts.reports.get(member.id, member.report)


def conclude(step: Step) -> None:
    """Gives the plan's issue the criteria and the halt that follow from its parts."""
    loop, series = step.loop, step.loop.series
    if series is None:
        return
    _gather(loop, series)
    if loop.over or loop.has_its_own_halt:
        return
    if is_merged := all(each.is_merged for each in series.parts):
        loop.paused_by = None
    wanted = halt_of(loop, series)
    if wanted != (loop.halt and (loop.halt.kind, loop.halt.why)):
        step.lift_halt()
        if wanted:
            step.halt(*wanted, cause="part")
    if is_merged:
        loop.merged = True
        step.record(journal.Merged())


def halt_of(loop: Loop, series: Series) -> tuple[HaltKind, Note] | None:
    """The halt of the lowest part that has one, or else completion. That lasts while parts only follow their bases."""
    reports = [each.report for each in series.parts]
    for place, (member, report) in enumerate(zip(series.parts, reports, strict=True), 1):
        if report is None or report.merged or report.released:
            continue
        if report.merged_into:
            return "stop", note("series.part_stranded", place=place, pull=report.pull, branch=report.merged_into)
        if report.is_cancelled:
            return "stop", note("series.part_cancelled", place=place, number=member.number)
        if report.outcome and report.outcome != "complete" and report.resumes == series.resumes:
            return report.outcome, note("series.part_halted", place=place, number=member.number, kind=report.outcome)
    was_complete = loop.outcome == "complete"
    is_complete = all(each and (each.is_done or (was_complete and each.is_cleared)) for each in reports)
    return ("complete", note("series.complete")) if is_complete and not loop.paused_by else None


def _gather(loop: Loop, series: Series) -> None:
    reports = [each.report for each in series.parts if each.report]
    loop.criteria = {id: CriterionState(status=status) for each in reports for id, status in each.criteria.items()}
    loop.deferred = {id: deferral for each in reports for id, deferral in each.deferred.items()}
    loop.evidence.replays = {id: proof for each in reports for id, proof in each.proofs.items()}
    loop.guidance = [each.replace(read=True) for each in loop.guidance]  # each part says what became of it there
