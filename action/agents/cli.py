"""What the CLIs share: a credential, a proxy, a tested version, and how their failures are read."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from action.agents.events import Said
from action.agents.run import CliRun
from action.agents.session import AgentRequest, Session
from action.isolation.accounts import Grant
from action.job import Job, TurnFailed, log
from action.proxy.credentials import credentials_of
from action.proxy.relay import Relay
from action.proxy.server import serving
from action.proxy.vendors import is_subscription
from gates.config.agents import Agent
from gates.config.network import OPEN, read_entry
from gates.limits import LOG_CHARS
from gates.protocol.result import Failure
from gates.text.safe import tail

PINS = dict(line.split() for line in (files("action.agents") / "pins.txt").read_text().splitlines())


@dataclass(frozen=True)
class Login:
    """Where a CLI keeps a person's login, and whom it calls with it."""

    file: Callable[[Mapping[str, str]], Path]
    hosts: tuple[str, ...]
    variable: str = ""  # that may hold one in place of the file


@dataclass(frozen=True)
class Cli:
    """An adapter for a program that calls a model. `start` sets it up, and runs it with `Run.follow`."""

    start: Callable[[CliRun], None]
    oldest: tuple[int, int] | None  # an older release might ignore a setting that we rely on, and not say so
    login: Login | None = None
    may_find_a_login: Callable[[Mapping[str, str]], bool] = lambda env: False  # elsewhere, if it is not isolated

    def __call__(self, session: Session, question: AgentRequest) -> str:
        run = CliRun(
            session, question, credentials_of(session.job, session.agent, session.role, self._logged_in(session.job))
        )
        self._check_version(session)
        try:
            with _connected(run):
                self.start(run)
        except TurnFailed as error:
            raise TurnFailed.of(_explained(run, error.failure)) from error
        finally:
            run.tell_cost()
        return run.final_words

    def with_login(self, agent: Agent, job: Job, grant: Grant) -> Grant:
        """The grant, with the login's file and hosts if the turn will pay with one."""
        with contextlib.suppress(TurnFailed):  # the agent's first run says what is missing
            paying = credentials_of(job, agent, "builder", self._logged_in(job))
            if paying.is_login and self.login:
                file = self.login.file(job.environ)
                hosts = [*self.login.hosts, *([read_entry(paying.gateway)] if paying.gateway else [])]
                login = file if file.is_file() and not paying.key else None
                return replace(grant, network=[*grant.network, *hosts], login=login)
        return grant

    def _logged_in(self, job: Job) -> bool:
        login, environ = self.login, job.environ
        has_one = job.is_local and login and (login.file(environ).is_file() or login.variable in environ)
        return bool(has_one) or (not job.is_isolated and self.may_find_a_login(environ))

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
def _connected(run: CliRun) -> Iterator[None]:
    paying, conversation = run.credentials, run.question.conversation
    if paying.is_login:
        if run.session.meter.exhausted:  # no proxy would refuse its first call
            raise TurnFailed.of(run.session.meter.used_up)
        run.url = paying.gateway and paying.vendor.base_url(paying.gateway)
        yield
        return
    if is_subscription(paying.key) and not conversation.calls:
        log("This turn runs on one person's Claude subscription. Anthropic's terms ask for an API key in shared use.")
    run.relay = Relay(paying.vendor, paying.key, paying.gateway, run.session.meter, conversation.calls)
    run.relay.outage, run.relay.interruption = conversation.outage, run.interruption
    run.relay.on_outage = lambda failure: run.session.tell(Said(f"[Waiting to ask again. {failure.detail}]"))
    run.relay.on_fallback = lambda model: run.session.tell(Said(f"[A call was refused on safety. {model} answered.]"))
    run.relay.federation = paying.federation
    run.relay.is_probe = run.session.order.task == "probe"
    run.relay.may_fetch = OPEN in run.session.order.config.network
    with serving(run.relay, run.session.checkout.account.listen()) as run.url:
        yield


def _explained(run: CliRun, failure: Failure) -> Failure:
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
