"""Gives each part of a series its sub-issue, and tells the series and its parts when the other has changed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from bot import templates
from bot.engine.mirror.publisher import Publisher
from bot.engine.services import Envelope
from bot.github import issues
from bot.github.client import Rejected
from bot.github.markers import marked
from bot.github.models import Posted
from bot.loop.model.events import Briefed, Changed
from bot.loop.model.ids import key_of
from bot.loop.model.plan_text import digest
from bot.loop.model.series import Member
from bot.loop.part import report_of
from bot.loop.series.briefs import wakings


def publish_parts(out: Publisher) -> None:
    """Opens and closes the sub-issues, and closes the plan's own issue once all that it asks for is merged."""
    loop, series = out.loop, out.loop.series
    if series is None or "issue" in loop.gone:
        return
    for place, member in enumerate([] if loop.over else series.parts, 1):
        if not member.is_merged:
            _ensure_issue(out, place, member)
    if any(not each.number and out.published.value(f"part:{each.id}") for each in series.members):
        out.services.tell(loop, Changed(id=f"{loop.id}-parts-{time.time_ns()}", repo=loop.repo))
    for member in series.members if loop.outcome == "cancel" else series.dropped:
        if member.number and (member.report is None or member.report.is_cancelled):
            _close(out, member.number, "not_planned")
    if loop.merged and loop.closes_its_issue:
        merged_aside = (each.number for each in series.parts if each.number and each.report and each.report.merged_into)
        for number in (*merged_aside, loop.number):  # GitHub has closed the other parts' issues
            _close(out, number, "completed")


def _ensure_issue(out: Publisher, place: int, member: Member) -> None:
    loop, api, name = out.loop, out.api, f"part:{member.id}"
    mark = f"{name}:{loop.id}"
    title = templates.title(f"Part {place}: {member.title}")
    body = marked(templates.page("sub_issue", loop, place=place), mark)
    out.ensure(
        name,
        {"title": title, "body": body},
        create=lambda: issues.create_under(api, _id_of_issue(out), title, body),
        update=lambda old: _edited(out, old, title, body),
        find=lambda: issues.find(api, mark),
    )


def _id_of_issue(out: Publisher) -> int:
    if (known := out.published.value("issue")) is None:
        out.published.put("issue", known := {"id": issues.id_of(out.api, out.loop.number)})
    return int(known["id"])


def _edited(out: Publisher, old: Posted, title: str, body: str) -> Posted:
    """Edits the sub-issue. One that is gone gets no other, since its loop is known by its number."""
    with _unless_gone():
        return issues.edit(out.api, old.number, title=title, body=body)
    return old


def _close(out: Publisher, number: int, reason: str) -> None:
    """Closes the issue, only once, so that people can undo it."""
    if out.published.value(f"closed:{number}") is None:
        with _unless_gone():
            issues.edit(out.api, number, state="closed", state_reason=reason)
        out.published.put(f"closed:{number}", {"done": True})


@contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except Rejected as error:
        if error.status not in (404, 410):
            raise


def wake_parts(out: Publisher) -> None:
    loop = out.loop
    if loop.series is None:
        return
    due = {f"woken:{each.number}": each for each in wakings(loop, loop.series)}
    for name in [name for name in out.published.known if name.startswith("woken:") and name not in due]:
        out.published.forget(name)
    for name, (number, occasion) in due.items():
        if out.is_new(name, occasion):
            id = f"{key_of(loop.repo.id, number)}-briefed-{time.time_ns()}"
            event = Briefed(id=id, repo=loop.repo, number=number, series=loop.id)
            out.services.inbox.send(Envelope(key=key_of(loop.repo.id, number), event=event))
            out.mark_done(name, occasion)


def tell_the_series(out: Publisher) -> None:
    loop, pull = out.loop, out.published.value("pull")
    if loop.part is None:
        return
    occasion = digest(report_of(loop, pull["number"] if pull else None).model_dump_json())
    if out.is_new("reported", occasion):
        series = loop.part.series
        event = Changed(id=f"{series}-part-{loop.number}-{time.time_ns()}", repo=loop.repo)
        out.services.inbox.send(Envelope(key=series.key, loop_id=series, event=event))
        out.mark_done("reported", occasion)
