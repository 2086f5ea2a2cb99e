"""Plays the maintainer on the sandbox: opens the issue, approves it, and passes on what the user says."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.cli.project import Project
from bot.cli.trial.local import Local
from bot.cli.trial.summary import Summary, last_built, summarize
from bot.github.repos import WORKFLOW_PATH
from bot.loop.model.state import Loop
from bot.sandbox.errors import BODY_CHARACTERS
from bot.sandbox.people.person import Person
from bot.stats.series import as_one, parts_of
from bot.store.loops import Entry
from gates.config.keys import CONFIG_PATH

REPO = "local/project"
BASE = "local"  # the user's commit; the sandbox's default branch has our workflow and config on top of it
LOGIN = "local-user"  # as the agents' prompts name the maintainer
FLAGS = f"--skip-quiz --ci-wait 0 --base-branch {BASE}"
PLAN_PATH = ".github/humanize-plan.md"  # for a plan that is too long for an issue
APPROVE = "/humanize approve"
STUCK_SECONDS = 60


class Stuck(Exception):
    """Nothing is running or due, and it is nobody's move."""


@dataclass
class Trial:
    local: Local
    project: Project
    title: str
    plan: str
    config: str
    on_entry: Callable[[Entry], None]
    ask: Callable[[Loop, list[str]], str | None] = lambda loop, replies: None  # a comment, or None to end there
    on_wait: Callable[[float], None] = lambda until: None
    on_plan: Callable[[Loop], None] = lambda loop: None  # before anything is spent
    request: str = ""  # a further change to the work that the sandbox holds
    quick: bool = False  # given as a flag, so that it outlives later reads of the config
    on_resume: Callable[[Loop, str], None] = lambda loop, config: None  # before anything more is spent
    check_disk: Callable[[], None] = field(default_factory=lambda: lambda: None, init=False)
    interrupted: bool = field(default=False, init=False)
    stuck: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.local.warm_up()
        self.hub = self.local.sandbox.hub
        self.hub.bot["id"] = 0  # it is in the commits' address, where any other number is someone's on GitHub
        self.repo = self.hub.repos.get(REPO) or self.hub.add_repo(REPO)
        self.local.sandbox.runner.env["HUMANIZE_OBJECTS"] = str(self.repo.git.path)  # so that no job fetches history
        self.you = Person(self.hub, self.repo, LOGIN)
        self.number = next((number for number in self.repo.issues if self.local.loop(self.repo, number)), 0)
        self._seen = {loop.id: len(self.local.journal(loop)) for loop in self.loops}
        self._shown: list[Entry] = []
        self._replies: list[str] = []

    @property
    def loop(self) -> Loop | None:
        return self.local.loop(self.repo, self.number)

    @property
    def whole(self) -> Loop | None:
        """The loop, with the rounds, findings and costs of any parts."""
        loop = self.loop
        return as_one(self.local.engine.services.database, loop)[0] if loop and loop.series else loop

    @property
    def parts(self) -> list[Loop]:
        return parts_of(self.local.engine.services.database, loop) if (loop := self.loop) else []

    @property
    def loops(self) -> list[Loop]:
        return [loop, *self.parts] if (loop := self.loop) else []

    @property
    def at_hand(self) -> Loop | None:
        """The loop that a user's word is for: in a series the part that needs one, unless it is about them all."""
        loop = self.loop
        if loop is None or loop.series is None or loop.outcome in ("complete", "budget") or loop.waiting_for:
            return loop
        waiting = (each for each in self.parts if each.number == loop.series.at_hand.number and _needs_a_person(each))
        return loop if loop.has_its_own_halt else next(waiting, loop)

    @property
    def flags(self) -> str:
        return f"{FLAGS} --quick" if self.quick else FLAGS

    @property
    def _fits(self) -> bool:
        return len(self.plan) <= BODY_CHARACTERS

    def run(self) -> Summary:
        """Starts the loop, or goes on with the one that the sandbox holds."""
        try:
            loop = self._approved(self._resume() if self.number else self._start())
            while not (loop.over or loop.outcome == "complete") and (comment := self.ask(loop, self._replies)):
                loop = self._approve() if comment == APPROVE else self._approved(self._say(comment, to=loop))
        except Stuck:
            self.stuck = True
        except KeyboardInterrupt:
            self.interrupted = True
            with contextlib.suppress(KeyboardInterrupt, Stuck):  # a second Ctrl-C leaves at once
                self._wind_down()
        return summarize(self.repo, self.whole, self.stuck, self.parts, self.at_hand)

    def upload(self, commit: str, branch: str) -> None:
        """Puts a commit of the user's on a branch of the sandbox."""
        self.project.send(commit, self.repo.git.path)
        with self.hub.lock:
            self.hub.set_branch(self.repo, branch, commit, self.you.user)

    def _start(self) -> Loop:
        self.upload(self.project.commit("HEAD"), BASE)
        self._install()
        self.number = self.you.open_issue(self.title, self.plan if self._fits else f"Plan file: {PLAN_PATH}")
        self.you.label(self.number)
        loop = self._follow()
        self.on_plan(loop)
        return loop if _has_criteria(loop) or loop.obstacle else self._say("/humanize plan")

    def _resume(self) -> Loop:
        self._install()
        assert (loop := self.loop)
        self.on_resume(self.whole or loop, self.config)
        orders = {order for each in self.loops for order in each.turns}
        self.local.sandbox.runner.abandon(lambda run: run.inputs["order"] in orders)
        if self.request:
            asked = self._say(f"/humanize fix\n{self.request}", to=last_built(loop, self.parts))
            if loop.outcome == "complete":
                return asked
        return self._say(f"/humanize resume {self.flags}")

    def _install(self) -> None:
        files = {WORKFLOW_PATH: self.local.workflow, CONFIG_PATH: self.config}
        files |= {} if self._fits else {PLAN_PATH: self.plan}
        self.you.push(self.repo.default_branch, files, "Install humanize-bot", onto=self.repo.branches[BASE])

    def _approved(self, loop: Loop) -> Loop:
        """Approves the plan, if it is the user's.

        The user's own plan is taken as approved. One that agents wrote, or have yet to write, is not.
        """
        is_theirs = _has_criteria(loop) and not (loop.planning.written or loop.planning.work)
        return self._approve() if loop.waiting_for == "approval" and is_theirs else loop

    def _approve(self) -> Loop:
        time.sleep(1 - time.time() % 1)  # comments are dated to the second, and this one must follow the display
        return self._say(f"{APPROVE} {self.flags}")

    def _say(self, comment: str, to: Loop | None = None) -> Loop:
        before, self._shown = len(self.repo.comments), []
        self.you.comment(to.number if to else self.number, comment)
        loop = self._follow()
        replies = [each["body"] for each in self.repo.comments[before:] if each["user"] == self.hub.bot]
        refused = all(entry.what == "gate" for entry in self._shown)
        self._replies = replies if refused else []
        return loop

    def _wind_down(self) -> None:
        """Pauses the loop, and cancels its jobs. A cancelled job still reports its cost and delivers what it has."""
        if self.loop:
            self.you.comment(self.number, "/humanize pause")
            self._follow(meanwhile=self.local.sandbox.runner.cancel_all)

    def _follow(self, meanwhile: Callable[[], None] = lambda: None) -> Loop:
        """Reports progress until it is a person's move."""
        due, loops = time.time(), self.loops
        while time.time() < due + STUCK_SECONDS:
            meanwhile()
            self.check_disk()
            idle = self.local.idle
            if idle or _lack_some(loops):  # otherwise only their journals are wanted
                loops = self.loops
            self._report(loops)
            if idle and (loop := self.at_hand) and _needs_a_person(loop):
                return loop
            if idle and (until := max((each.not_before for each in loops), default=0)) > due:
                self.on_wait(due := until)
            due = due if idle else max(due, time.time())
            time.sleep(0.1)
        raise Stuck

    def _report(self, loops: list[Loop]) -> None:
        for loop in loops:
            for entry in self.local.journal(loop)[self._seen.get(loop.id, 0) :]:
                self._seen[loop.id] = self._seen.get(loop.id, 0) + 1
                self._shown.append(entry)
                if not (self.interrupted and entry.what in ("pause", "failure")):  # those are how Ctrl-C is carried out
                    self.on_entry(entry)


def _lack_some(loops: list[Loop]) -> bool:
    """Whether the plan's own loop, or that of one of its parts, has yet to start."""
    shown = loops[0].shown_plan if loops else None
    return shown is None or len(loops) <= len(shown.plan.parts)


def _needs_a_person(loop: Loop) -> bool:
    if loop.part:
        return loop.outcome not in (None, "complete", "cancel") or loop.waiting_for not in (None, "series")
    return bool(loop.halt or loop.waiting_for)


def _has_criteria(loop: Loop) -> bool:
    return loop.shown_plan is not None and loop.shown_plan.plan.attempted
