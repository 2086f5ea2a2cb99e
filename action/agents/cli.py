"""What the vendors' CLIs share: a credential, a proxy and a folder for each run, and how their failures are read."""

import io
import re
import secrets
import tarfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from action.agents.schemas import without_nulls
from action.agents.session import AgentRequest, Session
from action.isolation.process import Finished
from action.job import TurnFailed
from action.proxy.relay import Relay, json_object
from action.proxy.server import serving
from action.proxy.vendors import VENDORS
from gates.limits import LOG_CHARS
from gates.protocol.result import Failure
from gates.protocol.tasks import TASKS
from gates.text.safe import tail

PINS = dict(line.split() for line in (files("action.agents") / "pins.txt").read_text().splitlines())
GIT_READS = ("git diff", "git log", "git show", "git status", "git blame", "git ls-files")


@dataclass(frozen=True)
class Run:
    """One run of a CLI."""

    session: Session
    question: AgentRequest
    relay: Relay
    url: str  # of the proxy
    folder: Path  # for the CLI's settings and scratch files

    @property
    def access(self) -> Literal["build", "review", "read"]:
        """`review` may change its own copy, which is thrown away. A side question may be asked in the builder's."""
        task = TASKS[self.session.order.task]
        if self.question.task != self.session.order.task:
            return "read"
        return "build" if task.writes else "review" if task.verifies else "read"

    @property
    def may_search(self) -> bool:
        return self.access == "build" or TASKS[self.session.order.task].web

    def write(self, contents: Mapping[str, str | bytes]) -> None:
        """Fills `folder`, as the agent's user."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name, content in {"tmp/.keep": "", **contents}.items():
                data = content.encode() if isinstance(content, str) else content
                entry = tarfile.TarInfo(f"{self.folder.name}/{name}")
                entry.size, entry.mode = len(data), 0o700  # a skill may hold scripts
                tar.addfile(entry, io.BytesIO(data))
        done = self.session.checkout.account.run(["tar", "-xmof", "-"], self.folder.parent, 600, archive.getvalue())
        if done.exit_code != 0:
            raise TurnFailed("crash", f"The agent's settings could not be written: {done.output}")

    def events(self, argv: Sequence[str], prompt: str, env: Mapping[str, str]) -> tuple[list[dict[str, Any]], Finished]:
        usual = self.session.checkout.account.env
        direct = ",".join(filter(None, [usual.get("NO_PROXY") or usual.get("no_proxy"), "127.0.0.1"]))
        done = self.session.run(argv, prompt, {**env, "NO_PROXY": direct, "no_proxy": direct})  # to reach our proxy
        return [event for line in done.stdout.splitlines() if (event := json_object(line))], done

    def crashed(self, done: Finished, message: str = "") -> TurnFailed:
        said = tail(message or done.output, LOG_CHARS)
        if self.relay.calls:
            return TurnFailed("crash", f"`{self.session.agent.agent}` failed (exit code {done.exit_code}).\n{said}")
        return _unsupported(self.session, f"exited before calling its model.\n{said}")


@dataclass(frozen=True)
class Cli:
    answer: Callable[[Run], Any]
    oldest: tuple[int, int]  # an older release might ignore a setting that we rely on, and not say so
    logged_in: Callable[[Mapping[str, str]], bool] = lambda env: False

    def __call__(self, session: Session, question: AgentRequest) -> Any:
        environ, vendor = session.job.environ, VENDORS[session.agent.vendor]
        key, gateway = (environ.get(f"HUMANIZE_MODEL_{name}", "").strip() for name in ("KEY", "URL"))
        self._check_credentials(session, key, gateway)
        self._check_version(session)
        relay = Relay(vendor, key, gateway, session.meter)
        try:
            with serving(relay) as url:
                folder = session.checkout.account.home / f"run-{secrets.token_hex(3)}"
                return without_nulls(self.answer(Run(session, question, relay, url, folder)), question.schema)
        except TurnFailed as error:
            failure = _explained(relay) or error.failure
            raise TurnFailed(failure.kind, failure.detail, failure.retry_after) from error

    def _check_credentials(self, session: Session, key: str, gateway: str) -> None:
        secret = VENDORS[session.agent.vendor].secret
        unisolated = session.job.environ.get("HUMANIZE_ISOLATION") == "none"
        if not key and not (unisolated and self.logged_in(session.checkout.account.env)):
            raise TurnFailed(
                "auth", f"`{session.agent.agent}` has no key and no login: `{secret}` is empty or not set."
            )
        if not re.fullmatch(r"[!-~]*", key):
            raise TurnFailed("auth", f"`{secret}` holds a space or a line break. Set it to the key alone.")
        if gateway and not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", gateway):
            raise TurnFailed("environment", "The gateway's address (`model-url`) must look like `https://HOST/PATH`.")

    def _check_version(self, session: Session) -> None:
        name = session.agent.agent
        if name in session.versions:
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


def _unsupported(session: Session, what: str) -> TurnFailed:
    name, pin = session.agent.agent, PINS[session.agent.vendor]
    program = f"`{name}` {session.versions.get(name, '')}".strip()
    return TurnFailed(
        "environment", f"{program} {what}\nNothing was spent. Use the tested version: `npm install -g {pin}`"
    )


def _explained(relay: Relay) -> Failure | None:
    """What the vendor said is surer than the CLI's account of it."""
    failure = relay.failure
    if failure is None or failure.kind != "auth":
        return failure
    secret = relay.vendor.secret_for(relay.key)
    if not relay.key:
        advice = f"The CLI's login was refused. Log in to it again, or set `{secret}`."
    elif secret != relay.vendor.secret:
        advice = f"`{secret}` was refused, and may have expired. Make a new one with `claude setup-token`."
    else:
        advice = f"`{secret}` was refused. Replace it with a key that may use this model."
    return Failure(kind="auth", detail=f"{advice}\n{failure.detail}")
