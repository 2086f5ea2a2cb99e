"""A loop on someone's own pull request: code review and fix rounds, with no plan."""

from bot.loop.model import journal
from bot.loop.model.events import Changed, Commanded, Event, Labelled
from bot.loop.model.facts import Facts
from bot.loop.model.note import note
from bot.loop.model.records import AdoptedPull, Base, EarlierReview, Options, PlanVersion, Simplification, Tip
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.next_task import is_next
from bot.loop.parse.flags import refuse_misplaced, with_flags
from bot.loop.rounds import phases, pushers
from bot.loop.turns import preflight
from gates.plan import Plan
from gates.protocol.order import Push
from gates.text.hidden import without_invisible
from gates.text.safe import visible

NEED_A_PLAN = ("idea", "plan", "refine", "approve", "defer")


def asks_for_one(event: Event) -> bool:
    if isinstance(event, Changed):
        return event.lost
    return event.on_pull and (isinstance(event, Labelled) or (isinstance(event, Commanded) and event.name == "review"))


def starts(previous: Loop | None, event: Event) -> bool:
    """Whether the event starts a loop on a pull request. An issue's loop keeps its own, even after `cancel`."""
    if isinstance(event, Changed):
        return event.lost and (previous is None or previous.released is not None)
    return asks_for_one(event) and (previous is None or (previous.over and previous.adopted is not None))


def may_have_a_builders_commits(previous: Loop | None, facts: Facts) -> bool:
    """Whether an earlier loop may have pushed to the branch. A new loop must not take such commits as people's."""
    return facts.ahead is not None or bool(previous and not previous.released)


def start(previous: Loop | None, event: Event, facts: Facts) -> Step:
    """Starts a loop on the pull request, or raises `Refusal`. A label starts one even if work cannot begin."""
    pull, setup = facts.pull, facts.setup
    assert pull and setup
    sender = event.sender or pull.author  # nobody asks for the loop that stands in for a lost one
    if not pull.open or setup.base_sha is None:
        raise Refusal(note("pulls.not_open"))
    if facts.head_held_by not in (None, pull.number):
        raise Refusal(note("pulls.owned", number=facts.head_held_by))
    version = PlanVersion(
        title=without_invisible(pull.title),
        text=visible(pull.body),
        digest="",
        plan=Plan(),
        shown_at=facts.now,
        approved_by=sender,
    )
    loop = Loop(
        repo=event.repo,
        number=pull.number,
        generation=previous.generation + 1 if previous else 1,
        source=AdoptedPull(author=pull.author, branch=None if pull.branch == setup.default_branch else pull.branch),
        started_by=sender,
        started_at=facts.now,
        approved=version,
        base=Base(branch=setup.base_branch, sha=setup.base_sha, tip=setup.base_sha),
        tip=Tip(sha=pull.head, pushed=True),
        pushes=[Push(after=pull.head)] if pull.branch or pull.author_may_write else [],
        pull=pull.number,
        simplification=Simplification(begun=True),  # a person's code is not ours to tidy
    )
    if not loop.read_only and may_have_a_builders_commits(previous, facts):
        loop.pushes, loop.unattributed = pushers.inherited(previous)
    if facts.earlier_review:
        earlier = EarlierReview(**facts.earlier_review).model_copy(deep=True)
        loop.findings, loop.evidence.replays = earlier.findings, earlier.probes
    step = Step(loop, event, facts)
    step.record(journal.Started(by=sender))
    step.move("adopt")
    if isinstance(event, Commanded):
        refuse_misplaced(event.rest, event.more)  # `obey` would refuse only once the loop had begun to spend
        _load_config(step, event.rest)
    return step


def labelled(step: Step) -> None:
    """Takes the label on a pull request, new or put back, as a request to review the head that the labeller saw."""
    loop = step.loop
    if loop.adopted is None:  # the pull request is that of an issue's loop
        if loop.over:
            step.reply(note("replies.over", merged=loop.merged))
        return
    try:
        preflight.load_config(step)
    except Refusal as refusal:
        if loop.orders:
            step.reply(refusal.why)
            return
        loop.obstacle = refusal.why
    if step.event.sha == loop.head:
        loop.source = loop.adopted.replace(asked_about=loop.head)


def review(step: Step, command: Commanded) -> None:
    loop = step.loop
    if not loop.pushed:
        raise Refusal(note("pulls.no_code_yet"))
    idle = loop.outcome == "complete" or (not loop.halt and (loop.read_only or is_next(loop, "code_review")))
    if loop.turn or not idle:  # a review out of turn would wave through what a gate turned back
        raise Refusal(note("pulls.not_now"))
    _load_config(step, command.rest)
    if loop.adopted and loop.read_only:
        since = step.facts.head_since
        if since is None or command.written_at < since:
            step.reply(note("pulls.head_moved", head=loop.head))
            return
        loop.source = loop.adopted.replace(asked_about=loop.head)
    phases.withdraw_verdict(step)
    _forget_the_builders_work(loop)
    step.record(journal.ReviewAsked(by=step.sender, head=loop.head))


def follow_author(step: Step, head: str) -> None:
    """Takes the new head of a branch that the app cannot push to. A writer must ask for its review."""
    loop = step.loop
    if head == loop.head or loop.adopted is None:
        return
    loop.pushes = loop.pushes and [Push(after=head)]  # a stranger's fork has none
    loop.tip = Tip(sha=head, pushed=True)
    loop.brought = head
    _forget_the_builders_work(loop)
    loop.source = loop.adopted.replace(asked_about="")  # or pushing away and back would buy another review
    step.record(journal.PersonPushed(head=head))
    if not loop.over:
        phases.reopen(step)
        if loop.turn:
            step.supersede(loop.turn)


def _forget_the_builders_work(loop: Loop) -> None:
    """Drops what would have gone to a builder, where the reviewer is to look again first."""
    loop.rejection = loop.assessment = loop.retry = None
    loop.merging = loop.merging.replace(conflict=None)


def _load_config(step: Step, flags: str) -> None:
    if with_flags(Options(), flags).base_branch:
        raise Refusal(note("pulls.base_flag"))
    preflight.load_config(step, flags)
