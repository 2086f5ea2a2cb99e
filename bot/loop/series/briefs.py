"""What a series asks of each part. All of it follows from the approved plan and the parts' reports."""

import json
from typing import NamedTuple

from bot.loop.model.note import Note, note
from bot.loop.model.plan_text import digest
from bot.loop.model.planning import Planning
from bot.loop.model.records import PlanVersion
from bot.loop.model.series import Brief, Ground, Member, PartReport, Series
from bot.loop.model.state import Loop
from gates.config.keys import Config
from gates.plan import Plan
from gates.protocol.evidence import Replay
from gates.protocol.result import Usage


def grounds(series: Series, base_branch: str) -> dict[int, Ground]:
    """The ground of each part that has any, by its id. A part stands on the nearest below it that is not merged."""
    found, changes = dict[int, Ground](), list[str]()
    branch, after = base_branch, ""
    for member in series.parts:
        token, report = digest(" ".join([branch, *changes])), member.report
        found[member.id] = Ground(branch=branch, after=after, is_lowest=branch == base_branch, token=token)
        if report is None or not _can_be_built_on(report, token):
            break
        changes.append(report.change)
        if not report.merged:
            branch, after = report.branch, "" if report.released else report.head
        elif branch == base_branch and not report.merged_into:
            after = report.merged_as or after
    return found


def _can_be_built_on(report: PartReport, token: str) -> bool:
    """Whether the part is done on its present ground. A fix below must reach it before any part above it moves."""
    return report.merged or report.released or (report.is_done and report.token == token)


def brief_for(loop: Loop, member: Member) -> Brief:
    series, approved = loop.series, loop.approved
    assert series and approved
    place = series.parts.index(member) + 1 if member in series.parts else 0
    plan = version_for(approved, member.title)
    edited = version_for(loop.proposed, member.title) if loop.proposed else plan
    asked = {
        "place": place,
        "titles": [each.title for each in series.parts],
        "ended": _why_ended(loop, is_dropped=not place),
        "is_paused": bool(loop.paused_by or loop.has_its_own_halt),
        "resumes": series.resumes,
        "config": _config_for(loop.config, is_last=place == len(series.parts)),
        "options": loop.options,
    }
    last_note = loop.guidance[-1].number if loop.guidance else 0
    return Brief(
        **asked,
        series=loop.id,
        plan=plan,
        edited=edited if edited.digest != plan.digest else None,
        ground=grounds(series, loop.base_branch).get(member.id),
        resumed_by=series.resumed_by,
        notes=loop.guidance,
        urgent_note=series.urgent_note,
        proofs=_proofs(series.parts[: max(place - 1, 0)]),
        elsewhere=_elsewhere(loop, series, member),
        trusted=loop.trusted,
        planning=Planning(**loop.planning.model_dump(include={"outcomes", "analyses", "proven"})),
        signs=loop.signs,
        linear=loop.linear,
        base_branch=loop.base_branch,
        base_sha=loop.base.sha,
        news=digest(json.dumps([asked, plan.digest, edited.digest, last_note], default=dict, sort_keys=True)),
    )


def version_for(whole: PlanVersion, title: str) -> PlanVersion:
    """The plan as one part is held to it. Its digest covers the part's own lines, and those of no part."""
    part = next((each for each in whole.plan.parts if each.title == title), None)
    if part is None:
        return whole.model_copy(update={"title": title, "plan": Plan()})
    covered = " ".join([part.digest, part.shared, whole.file.named_in if whole.file else ""])
    return whole.model_copy(update={"title": title, "plan": whole.plan.of_part(part), "digest": digest(covered)})


def parts_changed(loop: Loop) -> list[int]:
    """The places of the unmerged parts that the edit on display changes."""
    parts = enumerate(loop.series.parts if loop.series else [], 1)
    return [place for place, member in parts if not member.is_merged and brief_for(loop, member).edited]


def _why_ended(loop: Loop, is_dropped: bool) -> Note | None:
    if is_dropped:
        return note("series.dropped", number=loop.number)
    return note("series.ended", number=loop.number) if loop.outcome == "cancel" else None


def _config_for(config: Config, is_last: bool) -> Config:
    """The config of a part. A metric's target is the whole plan's, so only the last part must reach it."""
    if is_last or config.metric is None:
        return config
    return config.model_copy(update={"metric": config.metric.model_copy(update={"target": None})})


def _proofs(below: list[Member]) -> dict[str, Replay]:
    """The proofs of those parts, the nearest first, since a loop runs only so many."""
    return {id: proof for each in reversed(below) if each.report for id, proof in each.report.proofs.items()}


def _elsewhere(loop: Loop, series: Series, member: Member) -> Usage:
    others = (each.report for each in series.members if each is not member and each.report)
    return sum((each.spent + each.reserved for each in others), loop.spent + loop.reserved)


class Waking(NamedTuple):
    number: int
    occasion: str  # a part is woken once for each


def wakings(loop: Loop, series: Series) -> list[Waking]:
    """The parts that have yet to act on their briefs. The others cost nothing, however many they are."""
    found = []
    for member in (each for each in series.members if not each.is_merged):
        brief = brief_for(loop, member)
        if member.number and _is_behind(member.report, brief):
            found.append(Waking(member.number, digest(f"{brief.news} {brief.ground} {member.report}")))
    return found


def _is_behind(report: PartReport | None, brief: Brief) -> bool:
    if report is None:
        return brief.ended is None
    if report.outcome == "cancel" or report.released:
        return False
    has_new_ground = brief.ground is not None and (report.token != brief.ground.token or report.awaits_ground)
    return report.news != brief.news or has_new_ground
