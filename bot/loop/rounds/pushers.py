"""Whose pushes moved the branch. Only one that GitHub lists as a person's may change what is protected or frozen."""

from bot.loop.model.effects import Timer
from bot.loop.model.note import Note, note
from bot.loop.model.records import Unattributed
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from gates.protocol.diff import DiffFacts
from gates.protocol.order import Push

ASK_AGAIN_SECONDS = (5, 25, 90)  # GitHub's record can be late, and sends no webhook


def moved(loop: Loop) -> None:
    """Records that the branch has moved by unknown pushes. The loop must still have its old head."""
    loop.unattributed = Unattributed(since=loop.unattributed.since if loop.unattributed else loop.head)


def inherited(previous: Loop | None) -> tuple[list[Push], Unattributed]:
    """The pushes that the pull request's last loop took as people's, and from where GitHub must account for more."""
    pushes = list(previous.pushes) if previous else []
    return pushes, Unattributed(since=pushes[-1].after if pushes else "")


def attribute(step: Step) -> None:
    loop, branch, wait = step.loop, step.facts.branch, step.loop.unattributed
    if wait is None or branch is None:
        return
    if not branch.unlisted or (step.now >= wait.again_at and wait.asks == len(ASK_AGAIN_SECONDS)):
        loop.pushes = [*loop.pushes, *(branch.pushes or [])]
        loop.unattributed = None
    elif step.now >= wait.again_at:
        loop.unattributed = wait.replace(asks=wait.asks + 1, again_at=step.now + ASK_AGAIN_SECONDS[wait.asks])
        step.do(Timer(at=loop.unattributed.again_at))


def another_apps_change(loop: Loop, facts: DiffFacts, after_a_round: bool = False) -> Note | None:
    """The halt for another App's change under `.github/`. That App would only make it again."""
    the_builders = {*loop.flagged, *(facts.touched if after_a_round else [])}
    paths = [spot.path for spot in facts.guarded.breached if spot.path not in the_builders]
    theirs = [path for path in paths if path.startswith(".github/")]
    if not (theirs and loop.brought) or loop.read_only:
        return None
    may_ask_again = bool(loop.adopted and not loop.rounds)
    return note("merge.another_apps_push", paths=theirs, may_ask_again=may_ask_again, resume=after_a_round)


def are_awaited(loop: Loop, now: float) -> bool:
    """Whether the pushers are still unknown. A turn that began now might have the builder undo a writer's change."""
    return loop.unattributed is not None and now < loop.unattributed.again_at
