"""The real app and the real job code on this machine, with the sandbox in place of GitHub."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from pydantic import SecretStr

import workflows
from bot.cli.trial.forks import Forks
from bot.engine.engine import Engine
from bot.engine.inbox.in_process import InProcess
from bot.loop.model.ids import key_of
from bot.loop.model.state import Loop
from bot.sandbox.sandbox import Sandbox
from bot.sandbox.server import Background
from bot.sandbox.state.model import Repo
from bot.settings import Settings
from bot.store import loops
from bot.web.app import create_app


class Local:
    def __init__(
        self,
        root: Path,
        clock: Callable[[], float] = time.time,
        database_url: str | None = None,
        in_process: bool = False,
    ) -> None:
        """Makes the app and the sandbox. With `in_process`, which needs SQLite, events run without DBOS."""
        _bypass_proxies()
        self.server = Background()
        self.url = self.server.url
        self.sandbox = Sandbox(root / "github", workflows.manifest(), f"{self.url}/webhook", clock)
        self.sandbox.runner.action_inputs["isolation"] = "none"
        self.sandbox.runner.launcher = self._forks = Forks()
        self.settings = Settings(
            app_id=self.sandbox.app.id,
            private_key=SecretStr(self.sandbox.app.private_key),
            webhook_secret=SecretStr(self.sandbox.app.webhook_secret),
            public_url=self.url,
            database_url=database_url or f"sqlite:///{root / 'app.sqlite'}",
            github_api_url=self.sandbox.url,
            oidc_issuer=self.sandbox.oidc_issuer,
            write_seconds=0,
        )
        self.engine = Engine(self.settings, clock, InProcess() if in_process else None)

    def __enter__(self) -> Self:
        self.sandbox.start()
        self.server.start(create_app(self.engine))
        return self

    def __exit__(self, *exception: object) -> None:
        self.sandbox.runner.stop()
        self._forks.close()
        self.server.stop()
        self.sandbox.stop()

    @property
    def workflow(self) -> str:
        return workflows.workflow("sandbox/humanize-bot@local", self.url)

    def prepare(self, repo: Repo) -> dict[str, str]:
        """Readies a repository of the sandbox, and returns the workflows to commit there."""
        return {".github/workflows/humanize.yml": self.workflow}

    def warm_up(self) -> None:
        """Loads the jobs' code in the background, for a caller that is about to run some."""
        if self.sandbox.runner.launcher is self._forks:
            self._forks.start()

    def tick(self) -> None:
        self.engine.tick()

    @property
    def idle(self) -> bool:
        """Whether nothing is running.

        Each side wakes the other, so both must be still across one unchanged count of webhooks.
        """
        sent = len(self.sandbox.hub.hooks.deliveries)
        still = not (self.sandbox.busy or self.engine.busy() or self.sandbox.busy)
        return still and sent == len(self.sandbox.hub.hooks.deliveries)

    def loop(self, repo: Repo, number: int) -> Loop | None:
        with self.engine.services.database.begin() as db:
            id = loops.newest_id(db, key_of(repo.id, number))
            saved = loops.load(db, id) if id else None
        return saved.loop if saved else None

    def journal(self, loop: Loop) -> list[loops.Entry]:
        with self.engine.services.database.begin() as db:
            return loops.entries(db, loop.id)


def _bypass_proxies() -> None:
    """Adds the loopback to `no_proxy`. A company's proxy cannot reach this machine's loopback."""
    hosts = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")).split(",")  # noqa: SIM112
    if not {"127.0.0.1", "*"} & set(hosts):
        hosts.append("127.0.0.1")
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, hosts))  # noqa: SIM112
