"""The loop's status comment, and the call that follows it when a maintainer is needed."""

from bot import templates
from bot.engine.mirror.publisher import Publisher
from bot.github import issues
from bot.github.markers import marked
from bot.loop.whose_move import call_for
from bot.store import reports


def publish_status(out: Publisher) -> None:
    loop, earlier = out.loop, []
    if "issue" in loop.gone:  # GitHub would redirect it to the issue's new home
        return
    if loop.waiting_for == "approval" and not loop.approved:
        earlier = reports.costs_of_completed(out.services.database, loop.repo.id)
    out.comment("status", earlier_costs=earlier)


def publish_call(out: Publisher) -> None:
    """Posts the comment that calls on a person. It is never edited, so `ensure` has no fields to compare."""
    if (call := call_for(out.loop)) is None:
        return
    name, number = f"call:{call.about}:{call.occasion}", out.loop.number
    mark, links = f"{name}:{out.loop.id}", {"pull": out.published.value("pull")}
    out.ensure(
        name,
        {},
        create=lambda: issues.comment(
            out.api, number, marked(templates.page("call", out.loop, links=links, about=call.about), mark)
        ),
        update=lambda found: found,
        find=lambda: issues.find_comment(out.api, number, mark),
    )
