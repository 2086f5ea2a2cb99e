"""One repository and one issue in it, with a maintainer's verbs. Each verb returns when the app has gone quiet."""

import re

import yaml

from bot.loop.checks import NAMES
from bot.sandbox.people.person import Person
from tests.harness.agents import Agents

PLAN = """# Add a calculator

## Goal Description

Add `calc.py`.

## Acceptance Criteria

- AC-1: It adds two numbers.
- AC-2: It refuses text.
"""
QUIET_CONFIG = {
    "postmortem_analysis": False
}  # under every test's config: turns off what would cost each story an extra run
GREEN = dict.fromkeys(NAMES, "success")


class Story:
    def __init__(self, world, name="example/project", installation=1, quick=False):
        self.usual_config = QUIET_CONFIG | ({"quick": True} if quick else {})
        self.world, self.agents = world, Agents()
        world.cleanup.callback(self.agents.stop)
        self.repo = world.hub.add_repo(name, installation=installation)
        self.maintainer = Person(world.hub, self.repo, "maintainer")
        self.stranger = Person(world.hub, self.repo, "stranger", permission=None)
        self.number = None
        self.wait = world.wait

    # What people do

    def install(self, files=None, **config):
        """Commits the workflow, a config and any other files to the default branch."""
        agents = {"builder": self.agents.config("one"), "reviewer": self.agents.config("other")}
        ours = self.world.local.prepare(self.repo) | {
            ".github/humanize.yml": yaml.safe_dump(agents | self.usual_config | config),
        }
        self.push({"README.md": "# Project\n"} | ours | (files or {}), branch="main")

    def open_issue(self, body=PLAN, title="Add a calculator", by=None):
        if not self.repo.branches:
            self.install()
        self.number = (by or self.maintainer).open_issue(title, body)

    def label(self, body=PLAN, by=None):
        if self.number is None:
            self.open_issue(body)
        self._does(lambda: (by or self.maintainer).label(self.number))

    def say(self, text, by=None, on=None):
        self._does(lambda: (by or self.maintainer).comment(on or self.number, text))

    def approve(self, flags=""):
        self.say(f"/humanize approve --skip-quiz {flags}")

    def run(self, plan=PLAN, flags="", **config):
        """From the label to wherever the loop ends or waits."""
        if config or not self.repo.branches:
            self.install(**config)
        self.label(plan)
        self.approve(flags)

    def edit(self, **fields):
        self._does(lambda: self.maintainer.edit(self.number, **fields))

    def push(self, files, branch=None, **options):
        return self._does(lambda: self.maintainer.push(branch or self.loop.branch, files, **options))

    def merge(self):
        self._does(lambda: self.maintainer.merge(self.pull["number"]))

    def _does(self, verb):
        self.world.clock.now += 1
        result = verb()
        self.world.settle()
        return result

    # What they see

    @property
    def loop(self):
        return self.world.local.loop(self.repo, self.number)

    @property
    def outcome(self):
        return self.loop.outcome or self.loop.waiting_for

    @property
    def journal(self):
        return self.world.local.journal(self.loop)

    @property
    def bot_comments(self):
        return [comment["body"] for comment in self.repo.comments if comment["user"] == self.world.hub.bot]

    @property
    def status(self):
        [status] = [body for body in self.bot_comments if f"humanize:status:{self.loop.id} " in body]
        return status

    @property
    def last_reply(self):
        return [body for body in self.bot_comments if not re.search("<!-- humanize:(status|call):", body)][-1]

    @property
    def calls(self):
        return [body for body in self.bot_comments if "<!-- humanize:call:" in body]

    @property
    def pull(self):
        [number] = [number for number, pull in self.repo.pulls.items() if pull["head"]["ref"] == self.loop.branch]
        return self.world.hub.pull(self.repo, number)

    @property
    def head(self):
        return self.repo.branches.get(self.loop.branch)

    @property
    def checks(self):
        return self.checks_on(self.head)

    def checks_on(self, sha):
        return {name: run["conclusion"] for name, run in self.repo.latest_checks(sha).items() if name in NAMES}

    def check_text(self, name, sha=None):
        return self.repo.latest_checks(sha or self.head)[f"humanize/{name}"]["output"]["summary"]

    @property
    def threads(self):
        return [comment for comment in self.repo.review_comments if "in_reply_to_id" not in comment]

    @property
    def findings(self):
        return {finding.id: finding.status for finding in self.loop.findings}

    @property
    def postmortems(self):
        return [issue for issue in self.repo.issues.values() if "<!-- humanize:postmortem:" in (issue["body"] or "")]

    def file(self, path, ref=None):
        content = self.repo.git.read(ref or self.head, path)
        return None if content is None else content.decode()
