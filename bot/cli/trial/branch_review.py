"""`humanize-bot review`: the branch at hand as a pull request in the sandbox, with a loop that has no plan."""

from dataclasses import dataclass

from bot.cli import output
from bot.cli.common import CannotStart
from bot.cli.project import Project
from bot.cli.trial.driver import BASE, Trial
from bot.loop.model.state import Loop
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH

BRANCH = "under-review"
USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


@dataclass
class BranchReview(Trial):
    fork_point: str = ""
    fixes: bool = False  # else the loop halts before its first fix round, and no builder runs

    @property
    def flags(self) -> str:
        return "--quick --ci-wait 0" + ("" if self.fixes else " --max-review-rounds 0")

    def _start(self) -> Loop:
        self.upload(self.fork_point, BASE)
        self._install()
        self.upload(self.project.commit("HEAD"), BRANCH)
        self.number = self.you.open_pull(BRANCH, self.title, self.plan, base=BASE)
        return self._say(f"/humanize review {self.flags}")


def fork_point(project: Project, base: str | None) -> tuple[str, str]:
    """The base's name, and the commit at which the branch left it."""
    name = base or next((each for each in USUAL_BASES if project.commit(each)), "main")
    tip = project.commit(name)
    point = tip and project.ask("merge-base", tip, "HEAD")
    if not point:
        raise CannotStart(words("review.no_base", base=name, exists=bool(tip)))
    if not project.ask("diff", "--name-only", point, "HEAD"):
        raise CannotStart(words("review.nothing", base=name))
    return name, point


def config_of_the_base(project: Project, base: str, point: str) -> str | None:
    """The base's config, if the branch has changed its own. The code under review may not say what it can reach."""
    if not project.ask("diff", "--name-only", point, "HEAD", "--", CONFIG_PATH):
        return None
    output.progress.print(words("review.config_of_the_base", base=base))
    return project.ask("show", f"{point}:{CONFIG_PATH}")


def described(project: Project, point: str) -> tuple[str, str]:
    """A title and a description, from the commits' own messages."""
    log = ("log", "--reverse", "--no-merges", f"{point}..HEAD")
    title = project.ask(*log, "--format=%s").partition("\n")[0] or "Review"
    return title[:200], project.ask(*log, "--format=%B")[:20_000]
