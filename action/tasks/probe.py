"""The turn that proves an agent, for `doctor` or a loop. It goes the way of a review, and notes how far it got."""

from action.agents.ask import consult
from action.agents.session import Session
from action.job import TurnFailed
from action.tasks.turn import TurnContext
from action.tasks.verify import failed_setup
from gates.model import Model
from gates.protocol.result import Probe


class Ready(Model):
    ready: bool


def probe(turn: TurnContext) -> None:
    found = Probe()
    try:
        with turn.checkout("verify") as checkout:
            found.user = checkout.account.run(["id", "-un"], checkout.path, seconds=60).output.strip()
            found.isolated = turn.job.is_isolated
            turn.report.verify = failed_setup(checkout) or checkout.shell(turn.order.config.verify)
        _try_building(turn)
        _try_agent(turn, found)
        found.answered = True
    finally:
        turn.report.answer = found.model_dump()


def _try_building(turn: TurnContext) -> None:
    """Tries the builder's own account.

    A builder has an account of its own. It plans in the reviewer's, where `_try_agent` starts its CLI's sandbox.
    """
    if not turn.order.issue and turn.order.agent and turn.order.agent.program == turn.order.config.builder.program:
        with turn.checkout("builder") as checkout:
            _look_for_program(turn.session(checkout))


def _look_for_program(session: Session) -> None:
    program = session.agent.program[0]
    if session.run(["sh", "-c", 'command -v -- "$0"', program], "").exit_code:
        raise TurnFailed("environment", f"`{program}` is not on this runner.")


def _try_agent(turn: TurnContext, found: Probe) -> None:
    with turn.checkout("reviewer") as checkout:
        session = turn.session(checkout)
        if session.agent.agent == "command":  # it may know no task but a loop's, so it is only looked for
            _look_for_program(session)
            return
        try:
            consult(session, "doctor", turn.order.prompt, Ready)
        finally:
            found.version = session.versions.get(session.agent.agent, "")
