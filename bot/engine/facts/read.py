"""Reads what a decision needs, and no more."""

from bot.engine.facts import exposure, pull, series
from bot.engine.inbox.route import is_stale
from bot.engine.mirror import restored
from bot.engine.services import Services
from bot.github import ci, issues, repos, runs
from bot.github.client import RepoApi
from bot.loop import start
from bot.loop.commands import obey, review
from bot.loop.model.events import (
    AnyEvent,
    Briefed,
    Changed,
    Claimed,
    Commanded,
    Delivered,
    EffectFailed,
    Labelled,
    RunEnded,
    Woke,
)
from bot.loop.model.facts import Ahead, Branch, Facts, OrderFacts
from bot.loop.model.ids import LoopId
from bot.loop.model.plan_text import digest
from bot.loop.model.series import PartFacts, SeriesFacts
from bot.loop.model.state import Loop
from bot.loop.planning.flow import READ_ADDITIONS
from bot.loop.turns import preflight
from bot.store import orders, slots
from bot.store.published import Published
from bot.store.repositories import rehearsal_config
from gates.plan.files import named_file
from gates.protocol.result import Result
from gates.text.safe import visible


def read_facts(services: Services, loop: Loop | None, event: AnyEvent, moved: bool = False) -> Facts:
    api = services.github.repo(event.repo)
    facts = series.first_facts(services, loop, event)
    facts.earlier_review = dict(services.earlier_review) if services.earlier_review else None
    if event.sender:
        facts.sender_may_write = _rehearses(services, event) or repos.may_write(api, event.sender)
        if not facts.sender_may_write:
            return facts
    facts.ahead = _ahead(services, loop, event)
    if start.starts_a_loop(loop, event):
        assert event.number
        facts.issue, facts.setup = repos.issue(api, event.number), repos.setup(api, None)
        facts.exposures = exposure.read(services, api, start.new_loop(loop, event, facts.now), facts)
    elif review.starts(loop, event):
        pull.add_for_start(services, api, loop, event, facts)
        loop = None  # the one before it is no concern of the rest
    elif loop:
        facts.default_branch = repos.default_branch(api) if moved else None
        _add_loop_facts(services, api, loop, event, facts)
    elif isinstance(facts, PartFacts) and event.number:
        facts.issue = repos.issue(api, event.number)
        facts.brief = facts.brief.replace(ground=None)  # its series wakes it again, and it then reads its base
    add_planning_facts(api, loop, event, facts)
    if not (loop and loop.slot == "taken"):
        facts.loops_ahead = slots.ahead(services.database, event.repo.id, loop.id if loop else None)
    if facts.setup:
        facts.setup.base_rules = repos.rules(api, facts.setup.base_branch) or []
        if rehearsal := rehearsal_config(services.database, event.repo.id, loop.number if loop else event.number):
            facts.setup.rehearsal, facts.setup.config_text = True, rehearsal
    if facts.setup and loop:
        facts.setup.branch_rules = pull.push_rules(api, loop)
        if not (loop.adopted or loop.pushed):
            facts.setup.branch_in_the_way = repos.branch_in_the_way(api, loop.branch)
        facts.setup.app_email = services.github.author(event.repo).email
    facts.now = services.clock()
    return facts


def _ahead(services: Services, loop: Loop | None, event: AnyEvent) -> Ahead | None:
    starts_a_part = loop is None and isinstance(event, Briefed)
    if event.number and (start.starts_a_loop(loop, event) or review.starts(loop, event) or starts_a_part):
        id = LoopId.of(event.repo.id, event.number, loop.generation + 1 if loop else 1)
        return restored.ahead_of(services, event.repo, id) or (Ahead(orders=0) if isinstance(event, Changed) else None)
    return restored.ahead_of(services, event.repo, loop.id) if loop and not (loop.over or loop.restored_at) else None


def _rehearses(services: Services, event: AnyEvent) -> bool:
    """Whether the event is a rehearsal's.

    `doctor` plays the maintainer as the App, on an issue that it has told us of.
    """
    by_a_bot = (event.sender or "").endswith("[bot]")
    announced = by_a_bot and rehearsal_config(services.database, event.repo.id, event.number)
    return bool(announced) and event.sender == services.github.login


def _add_loop_facts(services: Services, api: RepoApi, loop: Loop, event: AnyEvent, facts: Facts) -> None:
    if isinstance(event, Claimed) or is_stale(loop, event):
        return  # no turn starts on these, so they need nothing from GitHub
    published = Published(services.database, loop.id)
    facts.issue = None if loop.adopted else repos.issue(api, loop.number)
    if loop.merged and facts.issue and isinstance(event, Changed):
        return  # nothing undoes a merge
    if loop.approved and not (loop.read_only or loop.series):
        facts.branch = pull.branch(api, loop, event)  # before the pull request, whose merge may be why it is gone
    if number := loop.pull or (published.value("pull") or {}).get("number"):
        facts.pull = pull.current(repos.pull(api, number), facts.branch)
        facts.branch = facts.branch or Branch(head=facts.pull.head)
        pull.add_for_feedback(api, loop, event, published, facts)
    if isinstance(facts, PartFacts):
        series.add_base(api, loop, facts)
    elif isinstance(facts, SeriesFacts):
        series.add_to_series(api, loop, event, facts)
    elif loop.approved:
        pull.add_base(api, loop, event, facts)
    facts.order = order_facts(services, event)
    result = facts.order.result if facts.order else None
    pushes_next = isinstance(event, Delivered) and result and _has_new_commits(loop, event, result)
    ci_counts = not (pushes_next or (facts.pull and not facts.pull.open))
    if facts.branch and facts.branch.head and _may_start_a_turn(loop, event, facts.branch.head) and ci_counts:
        first_look, expected = not (loop.ci and loop.ci.known), list(loop.ci.checks) if loop.ci else []
        facts.ci = ci.read(api, facts.branch.head, _bases(loop, facts), first_look, expected)
    if isinstance(event, Labelled) or (isinstance(event, Commanded) and event.name in obey.READ_CONFIG):
        flags = event.rest if isinstance(event, Commanded) else ""
        facts.setup = repos.setup(api, facts.new_base or preflight.wanted_base(loop, flags))
    head = (facts.branch and facts.branch.head) or loop.head
    if _may_start_a_turn(loop, event, head) or (event.sender and not loop.over):
        facts.exposures = exposure.read(services, api, loop, facts)
    lost_work = bool(result and result.failure and result.failure.kind == "lost")
    if facts.order and event.order and (lost_work or not isinstance(event, Delivered)):
        queued = loop.turns[event.order].queued_run if event.order in loop.turns else None
        run_id = facts.order.run_id or (event.run_id if isinstance(event, RunEnded) else queued)
        dispatched = (published.value(f"run:{event.order}") or {}).get("id")
        facts.order.run = runs.facts(api, event.order, run_id or dispatched, lost_work)


def _bases(loop: Loop, facts: Facts) -> list[str]:
    """The base's tip, the last of its commits that the head has, and the one that the head's CI merged it with."""
    tested = loop.ci.base if loop.ci and loop.ci.head == loop.head else ""
    tip = (facts.base and facts.base.head) or loop.base.tip
    return [tip, loop.tip.merge_base or loop.base.sha, tested or loop.base.tip]


def order_facts(services: Services, event: AnyEvent) -> OrderFacts | None:
    if not (event.order and isinstance(event, Delivered | RunEnded | Woke | EffectFailed)):
        return None
    with services.database.begin() as db:
        status = orders.status(db, event.order)
        return OrderFacts(run_id=status.run_id if status else None, result=orders.result(db, event.order))


def _has_new_commits(loop: Loop, event: AnyEvent, result: Result) -> bool:
    """Whether the result brings commits. Then the next turn waits for the push, and CI on the old head is of no use."""
    turn = loop.turn if loop.turn and loop.turn.id == event.order else None
    return bool(turn and turn.kind.writes and not result.failure and result.facts and result.facts.head != turn.sha)


def _may_start_a_turn(loop: Loop, event: AnyEvent, head: str) -> bool:
    return not (loop.over or loop.series) and (loop.turn is None or loop.turn.id == event.order or head != loop.head)


def add_planning_facts(api: RepoApi, loop: Loop | None, event: AnyEvent, facts: Facts) -> None:
    issue, live = facts.issue, loop if loop and not loop.over else None
    if issue is None or isinstance(facts, PartFacts) or (live.adopted if live else event.on_pull):
        return
    command = event.name if isinstance(event, Commanded) else None
    if not (_is_pinned(live, issue.body) and command != "approve") and (path := named_file(issue.body)):
        issue.file = issues.plan_file(api, path)
    wanted = command in (*READ_ADDITIONS, "approve") or isinstance(event, Labelled)
    if wanted and event.number and not (live and live.approved):
        facts.additions = issues.additions(api, event.number, issue.file.text if issue.file else visible(issue.body))


def _is_pinned(loop: Loop | None, body: str) -> bool:
    """Whether the approved plan file still stands.

    Once approved, the file is read again only if the issue is edited or a maintainer approves again.
    """
    if loop is None or loop.approved is None or loop.proposed:
        return False
    return loop.approved.file is not None and loop.approved.file.named_in == digest(visible(body))
