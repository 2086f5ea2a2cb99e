"""The app, the sandbox and the clock that a test's stories share."""

import logging
import re
import time
from contextlib import ExitStack
from dataclasses import replace

from action.main import run
from bot.cli.trial.local import Local
from tests.harness import schemas
from tests.harness.no_server import Conducted


class Clock:
    def __init__(self):
        self.now = float(int(time.time()))

    def __call__(self):
        return self.now


class Complaints(logging.Handler):
    """Whatever the app warns of fails the test, unless the test expects it."""

    def __init__(self):
        super().__init__(logging.WARNING)
        self.expected, self.seen = [], []

    def emit(self, record):
        self.seen.append(self.format(record))

    @property
    def unexpected(self):
        return [text for text in self.seen if not any(re.search(pattern, text) for pattern in self.expected)]


def in_process(launch):
    """The real job code, without the second that Python takes to start it."""
    return run(launch.env["HUMANIZE_STEP"], launch.env)


class World:
    def __init__(self, root, database_url=None, dbos=True, no_server=False):
        self.root, self.clock, self.complaints = root, Clock(), Complaints()
        self.local = Conducted(root, self.clock) if no_server else Local(root, self.clock, database_url, not dbos)
        self.sandbox, self.hub, self.runner = self.local.sandbox, self.local.sandbox.hub, self.local.sandbox.runner
        self.runner.launcher = in_process
        schemas.watch(self.sandbox)
        self.cleanup = ExitStack()

    def __enter__(self):
        logging.getLogger("bot").addHandler(self.complaints)
        self.cleanup.callback(logging.getLogger("bot").removeHandler, self.complaints)
        self.cleanup.enter_context(self.local)
        return self

    def __exit__(self, *exception):
        self.cleanup.close()

    def expect_warning(self, pattern):
        self.complaints.expected.append(pattern)

    def store_of(self, repo):
        """With no server it is a copy of the last save."""
        return self.local.database(repo) if isinstance(self.local, Conducted) else self.local.engine.services.database

    def set_the_apps_clock(self, ahead):
        """Makes it differ from GitHub's by that many seconds."""

        def clock():
            return self.clock() + ahead

        if isinstance(self.local, Conducted):
            self.local.machine = replace(self.local.machine, clock=clock)
        else:
            object.__setattr__(self.local.engine.services, "clock", clock)

    def settle(self):
        """Waits until nothing more will happen without a person or the clock."""
        self.local.tick()
        self.until(lambda: self.local.idle)

    def until(self, condition, seconds=480):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.02)
        assert not self.complaints.unexpected, "\n".join(self.complaints.unexpected)

    def wait(self, minutes=0, hours=0, seconds=0):
        self.clock.now += seconds + 60 * minutes + 3600 * hours
        self.settle()
