"""What the CLIs share: a credential, a proxy, a tested version, and how their failures are read."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from action.agents.answers import answer_in
from action.agents.events import Said
from action.agents.run import Run
from action.agents.session import AgentRequest, Session
from action.job import TurnFailed, log
from action.proxy.credentials import credentials_of
from action.proxy.relay import Relay
from action.proxy.server import serving
from action.proxy.vendors import is_subscription
from gates.limits import LOG_CHARS
from gates.protocol.result import Failure
from gates.text.safe import tail

PINS = dict(line.split() for line in (files("action.agents") / "pins.txt").read_text().splitlines())


@dataclass(frozen=True)
class Cli:
    """An adapter for a program that calls a model. `start` sets it up, and runs it with `Run.follow`."""

    start: Callable[[Run], None]
    oldest: tuple[int, int] | None  # an older release might ignore a setting that we rely on, and not say so
    logged_in: Callable[[Mapping[str, str]], bool] = lambda env: False

    def __call__(self, session: Session, question: AgentRequest) -> Any:
        logged_in = self.logged_in(session.checkout.account.env)
        run = Run(session, question, credentials_of(session.job.environ, session.agent, session.role, logged_in))
        self._check_version(session)
        try:
            with _connected(run):
                self.start(run)
        except TurnFailed as error:
            raise TurnFailed.of(_explained(run, error.failure)) from error
        finally:
            run.tell_cost()
        structured = run.ended.answer if run.ended else None
        said = run.last_words if structured is None else json.dumps(structured)
        return answer_in(said, question.schema, question.shape, session.quote)

    def _check_version(self, session: Session) -> None:
        name = session.agent.agent
        if name in session.versions or self.oldest is None:
            return
        try:
            said = session.run([name, "--version"], "").output
        except TurnFailed as error:
            raise error if error.failure.kind == "timeout" else _unsupported(session, "is not on PATH.") from None
        if not (found := re.search(r"(?m)^(?:[\w-]+ )?((\d+)\.(\d+)\.\d+)", said)):
            raise _unsupported(session, f"does not say its version.\n{tail(said, LOG_CHARS)}")
        if (int(found[2]), int(found[3])) < self.oldest:
            raise _unsupported(session, f"is version {found[1]}, which is too old.")
        session.versions[name] = found[1]


@contextlib.contextmanager
def _connected(run: Run) -> Iterator[None]:
    paying, conversation = run.credentials, run.question.conversation
    if paying.is_login:
        if run.session.meter.exhausted:  # no proxy would refuse its first call
            raise TurnFailed.of(run.session.meter.used_up)
        run.url = paying.gateway and paying.vendor.base_url(paying.gateway, {})
        yield
        return
    if is_subscription(paying.key) and not conversation.calls:
        log("This turn runs on one person's Claude subscription. Anthropic's terms ask for an API key in shared use.")
    run.relay = Relay(paying.vendor, paying.key, paying.gateway, run.session.meter, conversation.calls)
    run.relay.outage, run.relay.interruption = conversation.outage, run.interruption
    run.relay.on_outage = lambda failure: run.session.tell(Said(f"[Waiting to ask again. {failure.detail}]"))
    run.relay.is_probe = run.session.order.task == "probe"
    with serving(run.relay) as run.url:
        yield


def _explained(run: Run, failure: Failure) -> Failure:
    """What the vendor said is surer than the CLI's account of it."""
    session = run.session
    failure = (run.relay and run.relay.failure) or failure
    if failure.kind == "crash" and not run.has_started:
        return _unsupported(session, f"exited before calling its model.\n{failure.detail}").failure
    is_small = session.order.agent and session.agent.model != session.order.agent.model
    return run.credentials.explained(failure, f"{session.role}.{'small_model' if is_small else 'model'}")


def _unsupported(session: Session, what: str) -> TurnFailed:
    agent = session.agent
    program = f"`{agent.program[0]}` {session.versions.get(agent.agent, '')}".strip()
    pin = PINS.get(agent.workflow_inputs(session.role)["vendor"])
    advice = f"Use the tested version: `npm install -g {pin}`" if pin else f"Check `{session.role}.run`."
    return TurnFailed("environment", f"{program} {what}\nNothing was spent. {advice}")
