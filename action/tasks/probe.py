"""The turn that proves an agent, for `doctor` or a loop. It goes the way of a review, and notes how far it got."""

from action.agents.ask import consult
from action.isolation.accounts import Isolated
from action.job import TurnFailed
from action.tasks.review import verify
from action.tasks.turn import TurnContext
from gates.model import Model
from gates.protocol.result import Probe


class Ready(Model):
    ready: bool


def probe(turn: TurnContext) -> None:
    found = Probe()
    try:
        with turn.checkout("verify") as checkout:
            found.user = checkout.account.run(["id", "-un"], checkout.path, seconds=60).output.strip()
            found.isolated = isinstance(checkout.account, Isolated)
            turn.report.verify = verify(checkout)
        _try_agent(turn, found)
        found.answered = True
    finally:
        turn.report.answer = found.model_dump()


def _try_agent(turn: TurnContext, found: Probe) -> None:
    with turn.checkout("reviewer") as checkout:
        session = turn.session(checkout)
        if session.agent.agent == "command":  # it may know no task but a loop's, so it is only looked for
            if session.run(["sh", "-c", 'command -v -- "$0"', session.agent.run[0]], "").exit_code:
                raise TurnFailed("environment", f"`{session.agent.run[0]}` is not on this runner.")
            return
        try:
            consult(session, "doctor", turn.order.prompt, Ready)
        finally:
            found.version = session.versions.get(session.agent.agent, "")
