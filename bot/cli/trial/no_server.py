"""The mode with no server on this machine: the sandbox starts the shipped workflows, and keeps the state branch."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Self

from action.api import Refused
from action.job import Job
from action.no_server.timer import timer
from bot.cli.trial.local import Local
from bot.conductor import snapshot
from bot.conductor.branch import SavedFiles
from bot.conductor.conductor import Machine
from bot.conductor.main import conduct
from bot.loop.model.ids import key_of
from bot.loop.model.state import Loop
from bot.sandbox.runner.runner import Launch
from bot.sandbox.runner.triggers import Triggers
from bot.sandbox.state.model import Repo
from bot.sandbox.state.settings import Environment
from bot.store import loops
from bot.store.database import Database
from gates.git import Git
from gates.protocol.state_branch import BRANCH, STORE_FILE
from workflows import no_server

ACTION = "sandbox/humanize-bot@local"


class _Cancelled(Exception):
    """A newer timer took a sleeping one's place."""


class NoServer(Local):
    """Its own app never starts, and the App hears no webhook."""

    def __init__(self, root: Path, clock: Callable[[], float] = time.time) -> None:
        super().__init__(root, clock, in_process=True)
        self.root, self.hub, runner = root, self.sandbox.hub, self.sandbox.runner
        self.sandbox.app.events = []
        self.triggers = Triggers(runner, "humanize*.yml")
        self.machine = Machine({}, clock)
        self._sleepers: dict[int, tuple[Launch, float]] = {}
        self._copies: dict[str, Database] = {}
        self._copying = Lock()
        runner.launchers, runner.asleep = {"conduct": self.conduct, "timer": self.wait}, self._asleep

    def __enter__(self) -> Self:
        self.sandbox.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.sandbox.runner.stop()
        self._forks.close()
        self.sandbox.stop()
        self.server.socket.close()
        self.engine.services.github.close()

    def prepare(self, repo: Repo) -> dict[str, str]:
        """Sets what `humanize-bot setup` would, and returns the files of its pull request."""
        app, settings = self.sandbox.app, self.hub.settings[repo.id]
        if not settings.policies:
            key = {no_server.KEY_SECRET: app.private_key}
            settings.environments[no_server.CONDUCTOR_ENVIRONMENT] = Environment([repo.default_branch], key)
            settings.environments[no_server.WORK_ENVIRONMENT] = Environment([repo.default_branch])
            settings.put_ruleset(repo, id := self.hub.new_id(), no_server.state_ruleset(app.id))
            settings.policies[id] = no_server.policy() | {"id": id}
        return no_server.files(ACTION, app.slug, app.id, repo.default_branch)

    @property
    def workflow(self) -> str:
        return no_server.without_a_server(super().workflow, self.sandbox.app.slug)

    def tick(self) -> None:
        self.triggers.tick()

    @property
    def idle(self) -> bool:
        """Whether nothing is running.

        One run's end starts the next, so all must be still across one unchanged count of runs.
        """
        started = self.sandbox.runner.attempts
        return not (self.sandbox.busy or self.sandbox.busy) and started == self.sandbox.runner.attempts

    def conduct(self, launch: Launch) -> int:
        """The conductor and the timer run in this process, on its clock."""
        return conduct(replace(self.machine, environ=launch.env))

    def wait(self, launch: Launch) -> int:
        try:
            timer(Job.from_environ(launch.env), self.machine.clock, lambda seconds: self._sleep(launch, seconds))
        except (_Cancelled, Refused):
            return 1
        return 0

    def database(self, repo: Repo) -> Database | None:
        """A copy of the store as the state branch has it now."""
        with self._copying:
            if (sha := repo.branches.get(BRANCH)) and sha not in self._copies:
                file = self.root / f"{sha}.sqlite"
                saved = SavedFiles(Git.quiet(repo.git.path, os.environ), sha)
                snapshot.restore(saved.read([STORE_FILE])[STORE_FILE], file)
                self._copies[sha] = Database(f"sqlite:///{file}")
                snapshot.restore_archive(saved, self._copies[sha])
            return self._copies.get(sha or "")

    def loop(self, repo: Repo, number: int) -> Loop | None:
        if (database := self.database(repo)) is None:
            return None
        with database.begin() as db:
            saved = loops.load(db, loops.newest_id(db, key_of(repo.id, number)) or "")
        database.close()
        return saved.loop if saved else None

    def journal(self, loop: Loop) -> list[loops.Entry]:
        database = self.database(next(repo for repo in self.hub.repos.values() if repo.id == loop.repo.id))
        assert database
        with database.begin() as db:
            entries = loops.entries(db, loop.id)
        database.close()
        return entries

    def _sleep(self, launch: Launch, seconds: float) -> None:
        clock, id = self.machine.clock, launch.run.json["id"]
        self._sleepers[id] = (launch, until := clock() + seconds)
        try:
            while clock() < until:
                if launch.cancelled.wait(0.05):
                    raise _Cancelled
        finally:
            del self._sleepers[id]

    def _asleep(self) -> int:
        sleepers = list(self._sleepers.values())
        return sum(self.machine.clock() < until and not launch.cancelled.is_set() for launch, until in sleepers)
