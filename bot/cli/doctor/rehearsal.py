"""Takes a throwaway issue through a whole loop on the real repository, with scripts for agents, and cleans up."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import httpx

from bot import templates
from bot.cli.common import CannotStart
from bot.cli.installation.requirement import Diagnosis, finding
from bot.engine.rehearsal import LoopWithLinks, scripted_config
from bot.github import ci, issues, pulls, repos
from bot.github.client import Rejected, RepoApi, Unavailable
from bot.github.models import Posted
from bot.github.webhooks import LABEL, REHEARSAL
from bot.loop.checks import NAMES, REHEARSED
from bot.loop.model.state import Loop
from bot.loop.whose_move import whose_move
from bot.templates.terminal import words

WEBHOOK_SECONDS = 120  # less than the sweep for lost events takes, which would hide that none arrives
LONGEST_PAUSE = 10
TROUBLE = (Rejected, Unavailable, httpx.HTTPError, CannotStart)


class RehearsalFailed(Exception):
    """The rehearsal has failed, for the reason in this text."""


class Stage(Protocol):
    """The app that is being rehearsed: a server, or the conductor."""

    @property
    def login(self) -> str: ...

    @property
    def hearing_seconds(self) -> float:
        """How long it may take to act on a label or a comment."""

    @property
    def deaf(self) -> str:
        """What to say if it does not."""

    def announce(self, number: int) -> None: ...

    def look(self, number: int) -> LoopWithLinks | None: ...


@dataclass(frozen=True)
class Served:
    server: httpx.Client
    api: RepoApi
    model: Loop  # as it would start here
    hearing_seconds = WEBHOOK_SECONDS

    @property
    def login(self) -> str:
        return self.api.app.login

    @property
    def deaf(self) -> str:
        return words("doctor.no_webhook_arrived")

    def announce(self, number: int) -> None:
        config = {"config": scripted_config(self.model.config, self.model.signs)}
        self.server.put(f"/probes/rehearsals/{self.api.repo.id}/{number}", json=config).raise_for_status()

    def look(self, number: int) -> LoopWithLinks | None:
        reply = self.server.get(f"/probes/loops/{self.api.repo.id}", params={"number": number})
        return next(map(LoopWithLinks.model_validate, reply.raise_for_status().json()), None)


class Rehearsal:
    def __init__(self, stage: Stage, api: RepoApi, sha: str, seconds: float) -> None:
        """It starts from the commit `sha`, and `seconds` is what each step may take."""
        self.stage, self.api, self.sha, self.seconds = stage, api, sha, seconds
        self.base, self.number = f"humanize/rehearsal-{secrets.token_hex(4)}", 0
        self._said: list[int] = []

    def findings(self) -> Iterator[Diagnosis]:
        try:
            yield from self._steps()
        finally:  # on Ctrl-C too
            left = self._clean_up()
        yield finding("FAIL", "left_behind", left=left) if left else finding("ok", "cleaned_up")

    def _steps(self) -> Iterator[Diagnosis]:
        steps: dict[str, Callable[[], object]] = {
            "branch": partial(repos.create_branch, self.api, self.base, self.sha),
            "issue": self._open_issue,
            "label": self._label,
            "approval": self._approve,
            "push": partial(self._await, lambda seen: seen.loop.pushed and seen.links.get("pull")),
            "review": partial(self._await, lambda seen: seen.links.get("thread:F-1")),
            "fix": partial(self._await, lambda seen: seen.loop.outcome == "complete"),
            "checks": partial(self._await, self._is_ready_to_merge),
            "postmortem": partial(self._await, lambda seen: seen.links.get("postmortem")),
        }
        for name, step in steps.items():
            try:
                step()
            except (RehearsalFailed, *TROUBLE) as error:
                yield finding("FAIL", "step_failed", step=name, cause=error)
                return
            yield finding("ok", "step", step=name)

    def _open_issue(self) -> None:
        fields = {"title": "Rehearsal of humanize-bot", "body": f"{words('doctor.rehearsal_plan')}\n\n{REHEARSAL}"}
        self.number = Posted.model_validate(self.api.send("POST", "/issues", **fields)).number
        self.stage.announce(self.number)

    def _label(self) -> None:
        self.api.send("POST", f"/issues/{self.number}/labels", labels=[LABEL])
        self._await(lambda seen: seen.links.get("status"), self.stage.hearing_seconds)
        if not ((seen := self._look()) and seen.loop.rehearsal):  # so an approval would pay real agents
            raise RehearsalFailed(words("doctor.not_taken_for_a_rehearsal"))

    def _approve(self) -> None:
        time.sleep(1.1)  # comments are dated to the second, and this one must follow the display
        self._say(f"/humanize approve --skip-quiz --base-branch {self.base}")
        self._await(self._is_approved, self.stage.hearing_seconds)

    def _say(self, command: str) -> None:
        self._said.append(issues.comment(self.api, self.number, f"{command}\n\n{REHEARSAL}").id)

    def _is_approved(self, seen: LoopWithLinks) -> bool:
        """Whether the approval was taken. A reply to an approval that was not taken says why."""
        for comment in self.api.pages(f"/issues/{self.number}/comments"):
            is_a_reply = comment["id"] > self._said[-1] and comment["user"]["login"] == self.stage.login
            if is_a_reply and (now := self._look()) and not now.loop.approved:
                raise RehearsalFailed(comment["body"].partition("<!--")[0].strip())
        return seen.loop.approved is not None

    def _is_ready_to_merge(self, seen: LoopWithLinks) -> bool:
        """Whether the pull request is ready as GitHub shows it, and not as the app believes."""
        runs = ci.our_runs(self.api, seen.loop.head)
        passed = {name for name, run in runs.items() if run.conclusion == "success"}
        is_draft = pulls.get(self.api, seen.links["pull"]["number"]).draft
        return passed == {name + REHEARSED for name in NAMES} and not is_draft

    def _await(
        self, done: Callable[[LoopWithLinks], object], seconds: float = float("inf"), strict: bool = True
    ) -> None:
        deadline, pause = time.monotonic() + min(seconds, self.seconds), 0.1
        while not ((seen := self._look()) and done(seen)):
            if strict and seen and (why := _trouble(seen)):
                raise RehearsalFailed(why)
            if time.monotonic() >= deadline:
                turn = seen and seen.loop.turn
                move = seen and whose_move(seen.loop).what
                if move in (None, "approval"):
                    raise RehearsalFailed(self.stage.deaf)
                raise RehearsalFailed(words("doctor.step_too_slow", move=move, url=turn and turn.run_url))
            time.sleep(pause := min(pause * 1.05, LONGEST_PAUSE))

    def _look(self) -> LoopWithLinks | None:
        return self.stage.look(self.number)

    def _clean_up(self) -> list[str]:
        """Returns what could not be removed, and why."""
        seen, left = self._end_the_loop(), []
        made = [each["number"] for name in ("pull", "postmortem") if seen and (each := seen.links.get(name))]
        chores = {f"#{number}": partial(self._close, number) for number in [*made, self.number] if number}
        branches = [seen.loop.branch, self.base] if seen else [self.base]
        chores |= {name: partial(repos.delete_branch, self.api, name) for name in branches}
        for name, chore in chores.items():
            try:
                chore()
            except TROUBLE as error:
                left.append(f"{name}: {error}")
        return left

    def _end_the_loop(self) -> LoopWithLinks | None:
        """Cancels the loop, and waits for its end. A halt opens the postmortem again, so closing that must wait."""
        with suppress(RehearsalFailed, *TROUBLE):
            if self.number and self._look():
                self._say("/humanize cancel")
                self._await(_has_ended, self.stage.hearing_seconds, strict=False)
        with suppress(*TROUBLE):
            return self._look() if self.number else None
        return None

    def _close(self, number: int) -> None:
        issues.edit(self.api, number, state="closed")


def _trouble(seen: LoopWithLinks) -> str | None:
    loop = seen.loop
    if why := loop.obstacle or (loop.halt.why if loop.halt and loop.outcome != "complete" else None):
        return templates.say(why, loop)
    return next((each["words"] for name, each in seen.links.items() if name.startswith("refused:")), None)


def _has_ended(seen: LoopWithLinks) -> bool:
    is_told = seen.links.get("state:postmortem") == {"halts": seen.loop.halts}
    has_none = not seen.loop.approved or "refused:publish_postmortem" in seen.links
    return seen.loop.over and not seen.loop.turns and (is_told or has_none)
