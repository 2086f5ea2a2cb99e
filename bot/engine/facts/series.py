"""What a series reads of its parts, and a part of its series. Both come from the store."""

from functools import partial

from bot.engine.facts.pull import add_base as add_own_base
from bot.engine.services import Services
from bot.github import pulls, repos
from bot.github.client import RepoApi, settled
from bot.loop.model.events import AnyEvent, Briefed
from bot.loop.model.facts import Branch, Facts, Pull
from bot.loop.model.series import Ground, PartFacts, PartReport, Series, SeriesFacts
from bot.loop.model.state import Loop
from bot.loop.part import report_of
from bot.loop.series.briefs import brief_for
from bot.store import loops
from bot.store.published import Published
from gates.protocol.result import Usage


def first_facts(services: Services, loop: Loop | None, event: AnyEvent) -> Facts:
    """The facts to which those from GitHub are added."""
    now = services.clock()
    if loop and loop.series:
        return _of_parts(services, loop, loop.series)
    id = loop.part.series if loop and loop.part else event.series if isinstance(event, Briefed) else None
    saved, number = loops.load(services.database, id) if id else None, loop.number if loop else event.number
    members = saved.loop.series.members if saved and saved.loop.series else []
    member = next((each for each in members if each.number == number), None)
    return PartFacts(now=now, brief=brief_for(saved.loop, member)) if saved and member else Facts(now=now)


def _of_parts(services: Services, loop: Loop, series: Series) -> SeriesFacts:
    facts, published = SeriesFacts(now=services.clock()), Published(services.database, loop.id)
    for member in series.members:
        if issue := published.value(f"part:{member.id}"):
            facts.numbers[member.id] = issue["number"]
        last = member.report
        is_final = last and last.merged and not last.merged_into and last.reserved == Usage()
        saved = loops.load(services.database, loop.id_of(member)) if member.number and not is_final else None
        if saved and saved.loop.part:
            pull = None if saved.loop.pull else Published(services.database, saved.loop.id).value("pull")
            facts.reports[member.id] = report_of(saved.loop, pull["number"] if pull else None)
    return facts


def add_to_series(api: RepoApi, loop: Loop, event: AnyEvent, facts: SeriesFacts) -> None:
    """Adds what a series needs from GitHub. It has no code, so its base matters only to a command, or once lost."""
    assert loop.series
    is_missed = "base" in loop.gone or any(each.what in ("base", "restore") for each in facts.reports.values())
    if event.sender or is_missed:
        add_own_base(api, loop, event, facts)
    below: dict[str, PartReport] = {}
    for member in loop.series.members:
        if report := facts.reports.get(member.id, member.report):
            if report.merged_into and not _will_land(api, loop, report, below.get(report.merged_into)):
                report = facts.reports[member.id] = report.as_stranded()
            below[report.branch] = report


def _will_land(api: RepoApi, loop: Loop, report: PartReport, host: PartReport | None) -> bool:
    """Whether a part that was merged into another branch is in `host`, whose branch that is, or in the series' base."""
    refs = [host.head if host.merged else host.branch] if host and not host.is_cancelled else []
    return any(pulls.compare(api, ref, report.merged_as) == {} for ref in [*refs, loop.base_branch])


def add_base(api: RepoApi, loop: Loop, facts: PartFacts) -> None:
    """Adds the facts on a part's base. The series says what that is, whatever the pull request shows."""
    ground = facts.brief.ground
    if ground:
        facts.new_base = ground.branch
        read = partial(repos.branch, api, ground.branch)
        facts.base = settled(read, lambda found: _is_doubtful(loop, ground, facts.pull, found))
        facts.base_is_ready = _is_ready(api, ground, facts.base)
    elif loop.pushed:
        facts.new_base, facts.base = loop.base_branch, repos.branch(api, loop.base_branch)
    if loop.pushed and not loop.over:
        _add_what_has_moved(api, loop, facts)


def _is_doubtful(loop: Loop, ground: Ground, pull: Pull | None, found: Branch) -> bool:
    """Whether the branch may be shown as it was before the push that the series has told of."""
    if found.head is None and pull and not pull.open:
        return False  # its deletion closed the pull request
    is_needed = not loop.halt or bool(loop.part and loop.part.token != ground.token)
    return is_needed and not ground.is_lowest and ground.after not in ("", found.head)


def _is_ready(api: RepoApi, ground: Ground, base: Branch) -> bool:
    if base.head is None:
        return False
    if ground.after in ("", base.head):
        return True
    return ground.is_lowest and pulls.compare(api, base.head, ground.after) == {}


def _add_what_has_moved(api: RepoApi, loop: Loop, facts: PartFacts) -> None:
    assert loop.part
    tip, head, debt = facts.base and facts.base.head, facts.branch and facts.branch.head, loop.part.debt
    if tip and tip != loop.base.tip and facts.new_base == loop.base_branch:
        facts.base_rewound = pulls.compare(api, tip, loop.base.tip) != {}
    if debt and head and head != debt.head:
        facts.has_what_it_owes = pulls.compare(api, head, debt.base) == {}
    if (pull := facts.pull) and not (pull.open or pull.merged):
        old_tip = tip if pull.base == facts.new_base else repos.branch(api, pull.base).head
        facts.pull_base_is_gone = old_tip is None
