"""The turns that need no agent: merging the base, reverting to a cleared tree, and replaying kept commits."""

from contextlib import closing

from action.git.checkout import Checkout
from action.git.conflicts import begin_merge, unmerged
from action.tasks import evidence, oracles
from action.tasks.build import fetch_carry, save
from action.tasks.turn import TurnContext
from action.tasks.verify import Prepared
from gates.git import GitError


def merge(turn: TurnContext) -> None:
    assert turn.order.merge is not None
    turn.report.verify = []
    with turn.checkout("verify", [turn.order.merge]) as checkout:
        turn.report.conflicts = begin_merge(turn.store, checkout, turn.order.merge)
        if not turn.report.conflicts:
            save(turn, checkout, "Merge the base branch")
            _verify(turn, checkout)


def revert(turn: TurnContext) -> None:
    assert turn.order.target is not None
    with turn.checkout("verify") as checkout:
        checkout.move("read-tree", "--reset", "-u", turn.order.target)
        save(turn, checkout, "Go back to the best code so far" if turn.order.undoes else "Revert the simplifying pass")
        _verify(turn, checkout)


def replay(turn: TurnContext) -> None:
    order, carry = turn.order, turn.order.carry
    assert carry is not None
    fetch_carry(turn, carry)
    own = (carry.head, f"^{carry.start}")
    with turn.checkout("verify", [carry.head]) as checkout:
        try:
            if carry.start == order.sha:
                checkout.move("reset", "--quiet", "--hard", carry.head)
            elif turn.store.git("rev-list", "--merges", *own):  # picking would copy the base's commits
                checkout.move("merge", "--quiet", "--message", "Merge the round's work", carry.head)
            else:
                checkout.move("cherry-pick", "--allow-empty", "--keep-redundant-commits", *own)
        except GitError:
            turn.report.conflicts = unmerged(checkout)
            if not turn.report.conflicts:
                raise
        else:
            save(turn, checkout, "Replay the round's work")


def _verify(turn: TurnContext, checkout: Checkout) -> None:
    with closing(Prepared.of(turn, checkout)) as copy:
        oracles.judge(turn, copy, measures=turn.order.cleared is not None)  # or else a review follows, and measures
        if turn.order.replays and not turn.report.failed_commands:
            turn.report.replayed = evidence.replay(turn, copy.reset, turn.order.replays)
