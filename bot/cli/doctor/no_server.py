"""`doctor`, for a repository with no server. It reads with the user's `gh` login, since no key is at hand."""

from collections.abc import Iterator
from contextlib import closing

from bot.cli.doctor import probing
from bot.cli.doctor.rehearsal import Rehearsal
from bot.cli.installation.requirement import Diagnosis, finding
from bot.cli.installation.requirements import examine
from bot.cli.installation.target import CONDUCTOR_PATH, Target
from bot.cli.status.clone import Copy
from bot.conductor import calls, results
from bot.engine.probes import Placed
from bot.engine.rehearsal import LoopWithLinks, newest_loops
from bot.github import repos
from bot.github.models import WorkflowRun
from bot.store.database import Database
from bot.templates.terminal import words
from gates.protocol.result import Result
from gates.protocol.state_branch import CONDUCTOR_FILE

RUNNER_SECONDS = 600  # for a conductor to get a runner and act


class Conducted:
    """The conductor, for probes and rehearsals. The administrator plays the maintainer."""

    hearing_seconds = RUNNER_SECONDS

    def __init__(self, target: Target) -> None:
        self.target, self.copy, self.login = target, Copy(target.project), target.the_app.login
        self.deaf = words("doctor.no_conductor_ran", url=target.conductor_page)

    def start_probes(self, placed: dict[str, Placed]) -> None:
        number = min(each.stand_in.generation for each in placed.values())
        calls.start(self.target.api, self.target.branch, CONDUCTOR_FILE, probe=str(number))

    def result_of(self, probe: Placed, run: WorkflowRun | None) -> Result | None:
        archive = calls.delivered(self.target.api, run.id) if run else None
        return results.result_in(archive) if archive else None

    def announce(self, number: int) -> None:
        """The issue's mark does that."""

    def look(self, number: int) -> LoopWithLinks | None:
        self.copy.refresh(after=1)
        with closing(Database(f"sqlite:///{self.copy.file}")) as database:
            return next(iter(newest_loops(database, self.target.about.id, number)), None)


def diagnoses(target: Target, run_seconds: float | None, rehearse_seconds: float | None) -> Iterator[Diagnosis]:
    api = target.api
    target.check()
    if not (target.app and target.file(CONDUCTOR_PATH)):
        yield finding("FAIL", "not_set_up")
        return
    if not target.exists(target.app):
        yield finding("FAIL", "app_gone", app=target.app)
        return
    can_run = yield from examine(target)
    if run_seconds is None:
        yield finding("warn", "not_run")
    if not can_run:
        yield from [] if run_seconds is rehearse_seconds is None else [finding("FAIL", "nothing_tried")]
        return
    if run_seconds is not None:
        yield from probing.run(Conducted(target), api, run_seconds)
    if rehearse_seconds is not None and not target.is_the_origin:
        yield finding("FAIL", "not_rehearsed", name=target.name)
    elif rehearse_seconds is not None:
        yield from Rehearsal(Conducted(target), api, repos.tip(api, target.branch), rehearse_seconds).findings()
