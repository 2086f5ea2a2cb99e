"""Runs the oracles on each attempt of a race, and reads their metric in turn. The app picks the winner."""

from contextlib import ExitStack, closing

from action.job import TurnFailed, log
from action.tasks.build import fetch_carry
from action.tasks.oracles import Contender, Contest, note_base_failures
from action.tasks.turn import TurnContext
from action.tasks.verify import Prepared
from gates.git import GitError
from gates.protocol.order import Carry


def race(turn: TurnContext) -> None:
    entrants = {
        str(number): Contender(Prepared(turn, carry.head), f" on attempt {number}", is_optional=True)
        for number, carry in turn.order.entrants.items()
        if _is_at_hand(turn, number, carry)
    }
    contest = Contest(turn, entrants)
    with ExitStack() as stack:
        for contender in entrants.values():
            stack.enter_context(closing(contender))
        if turn.order.config.metric:
            turn.report.samples = contest.sample(turn.order.sha)
        else:  # it has left the config since the race began
            for contender in entrants.values():
                contest.open(contender)
    failed = {int(name): [run for run in each.runs if run.exit_code] for name, each in entrants.items()}
    note_base_failures(turn, [run for runs in failed.values() for run in runs])
    turn.report.entrants = failed


def _is_at_hand(turn: TurnContext, number: int, carry: Carry) -> bool:
    """Fetches the attempt's commits. One that has lost them is out, and holds back no other."""
    try:
        fetch_carry(turn, carry)
    except (TurnFailed, GitError) as error:
        if isinstance(error, GitError) and error.is_outage:
            raise
        log(f"The commits of attempt {number} cannot be had. {error}")
        return False
    return True
