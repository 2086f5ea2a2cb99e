"""The four ways in which an eval drives the loop of `try`, with nobody at the terminal."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from bot.cli.eval import no_reviewer
from bot.cli.eval.records import StepRecord
from bot.cli.trial.branch_review import BranchReview
from bot.cli.trial.driver import BASE, Trial
from bot.loop.model import journal
from bot.loop.model.state import Loop
from bot.loop.model.transitions import HaltCause
from bot.sandbox.runner.runner import Launch
from bot.templates.terminal import words
from gates.plan import criterion_id
from gates.plan.writer import split_draft
from gates.protocol.result import Usage

CLAIMS_FILE = "claims.json"
_ADVICE = re.compile(r"^.*`/humanize .*", re.MULTILINE)  # there is nowhere to type it
_OF_A_VENDOR = ("auth", "quota", "rate_limit")
_OF_THE_MACHINE = ("environment", "isolation", "lost")


class NotTheAgentsFault(NamedTuple):
    """A halt that says nothing about the agents."""

    reason: str
    may_be_the_tasks: bool = False  # as when its commit pins a submodule that is gone


def outage(cause: HaltCause | None, failures: Sequence[journal.Failed]) -> NotTheAgentsFault | None:
    """Whether a key, a vendor or this machine is behind a halt with this cause."""
    if cause not in ("failed_turn", "silent_reviewer"):
        return None
    last = failures[-1]
    if last.kind in _OF_A_VENDOR or cause == "silent_reviewer":
        return NotTheAgentsFault(words("eval.vendor_refused", detail=last.detail))
    return (
        NotTheAgentsFault(words("eval.cannot_run", detail=last.detail), True) if last.kind in _OF_THE_MACHINE else None
    )


class Unattended(Trial):
    """The arm `loop`. Questions go back to the agents, and a halt or a contested finding ends it."""

    @staticmethod
    def settings(root: Path) -> dict[str, Any]:
        """Laid over the user's config."""
        return {}

    def play(self) -> StepRecord:
        self._asked: set[str] = set()
        self.ask = self._leave_it_to_them
        summary = self.run()
        return self._result(summary["outcome"], summary["reason"])

    @property
    def cut_short(self) -> NotTheAgentsFault | None:
        if self.stuck:
            return NotTheAgentsFault(words("eval.cannot_run", detail=words("try.stuck")), True)
        if not ((loop := self.at_hand) and loop.halt):
            return None
        return outage(loop.halt.cause, journal.Failed.among(self.local.journal(loop)))

    def _result(self, outcome: str, reason: str) -> StepRecord:
        loop = self.whole
        return StepRecord(
            outcome=outcome,
            reason=_ADVICE.sub("", reason).strip(),
            spent=loop.spent if loop else Usage(),
            rounds=loop.round if loop else 0,
            findings=loop.findings if loop else [],
            review=[loop.opening_review, *(each.review for each in loop.rounds if each.review)][-1] if loop else "",
            criteria=loop.criteria if loop else {},
            done=outcome in ("complete", "claimed"),
        )

    def _resume(self) -> Loop:
        """Goes on with a loop that was cut short. A loop that had reached its end gets no second chance."""
        assert (loop := self.loop)
        return loop if loop.halt and not self.cut_short else super()._resume()

    def _leave_it_to_them(self, loop: Loop, replies: list[str]) -> str | None:
        if loop.waiting_for == "patch" and not replies:
            return f"/humanize decline {words('eval.no_patch')}"
        decisions = loop.planning.undecided(loop.proposed.plan) if loop.proposed else []
        ids = [each.id for each in decisions] + [each.id for each in loop.open_questions]
        if loop.halt or not (new := [id for id in ids if id not in self._asked]):
            return None
        self._asked.add(new[0])
        return f"/humanize answer {new[0]} {words('eval.decide_yourself')}"


class _Claimed(Exception):
    """The builder has claimed every criterion."""


class UnreviewedTrial(Unattended):
    """Ends once the builder has claimed every criterion. No job starts after that."""

    @staticmethod
    def settings(root: Path) -> dict[str, Any]:
        run = [sys.executable, "-I", no_reviewer.__file__, str(root / CLAIMS_FILE), words("eval.unreviewed")]
        return {"reviewer": {"agent": "command", "vendor": "nobody", "run": run}}

    def play(self) -> StepRecord:
        runner = self.local.sandbox.runner
        self._launcher, runner.launcher, self._over = runner.launcher, self._launch, Event()
        try:
            return super().play()
        except _Claimed:
            assert (loop := self.whole)
            run = self._result("claimed", "")
            run.rounds = sum(each.answer is not None for each in loop.rounds)  # the next may be open, and never ran
            return run
        finally:
            self._over.set()

    def _result(self, outcome: str, reason: str) -> StepRecord:
        return super()._result(outcome, reason).model_copy(update={"review": "", "criteria": {}})

    def _launch(self, launch: Launch) -> int:
        assert (loop := self.whole)
        if claims_everything(loop):
            self._over.wait()
            return 1
        Path(loop.config.reviewer.run[-2]).write_text(json.dumps(sorted(_claims(loop))))
        return self._launcher(launch)

    def _report(self, loops: list[Loop]) -> None:
        super()._report(loops)
        if (loop := self.whole) and claims_everything(loop):  # while a job runs, `loops` are from before it
            raise _Claimed


def claims_everything(loop: Loop) -> bool:
    return bool(loop.approved and (claims := _claims(loop)) and claims >= set(loop.approved.plan.required))


def _claims(loop: Loop) -> set[str]:
    """The criteria claimed in every round whose work reached the branch."""
    answers = [each.answer for each in loop.rounds if each.answer and each.head]
    return {criterion_id(claim.criterion) or "" for answer in answers for claim in answer.claims}


class PlanningTrial(Unattended):
    """The builder plans by itself, so that the arm `alone` owes nothing to the reviewer."""

    def play(self) -> StepRecord:
        summary, loop = self.run(), self.loop
        run = self._result(summary["outcome"], summary["reason"])
        if loop and loop.planning.written and loop.proposed and loop.proposed.plan.ok:
            run.plan = split_draft(loop.proposed.text)[0]
        return run

    def _start(self) -> Loop:
        self.upload(self.project.commit("HEAD"), BASE)
        self._install()
        self.number = self.you.open_issue(self.title, self.plan)
        return self._say("/humanize plan --single-model")


class OneReview(Unattended, BranchReview):
    """A trial that reviews the newest commit as a pull request which `plan` describes. No builder follows."""

    def play(self) -> StepRecord:
        self.fork_point, self.head = self.project.commit("HEAD^"), self.project.commit("HEAD")
        summary, loop = self.run(), self.loop
        run = self._result(summary["outcome"], summary["reason"])
        if loop and (reviews := journal.ReviewTaken.among(self.local.journal(loop))):
            run.blocked = bool(loop.blockers) or reviews[0].decision in ("STOP", "BLOCKED")
        return run
