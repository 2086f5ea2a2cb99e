"""What the repository's workflows would give the code of a loop's next push."""

from bot.engine.services import Services
from bot.github import repos, workflow_files
from bot.github.client import RepoApi
from bot.loop.exposure.judge import Commits
from bot.loop.exposure.triggers import LoopPush
from bot.loop.model.facts import Exposure, Facts
from bot.loop.model.state import Loop


def read(services: Services, api: RepoApi, loop: Loop, facts: Facts) -> list[Exposure]:
    """Judges the commits that GitHub would take workflows from."""
    base, tip = _base(facts)
    if not (services.has_ci and base and tip) or loop.read_only:
        return []
    default = _default_branch(loop, facts)
    default_tip = tip if base == default else repos.branch(api, default).head or tip
    app = services.github.author(api.repo).name
    push = LoopPush(api.repo.name, loop.branch, base, default, app, loop.adopted.author if loop.adopted else app)
    trusted = [] if facts.setup else loop.config.trusted_workflows  # with a setup, the config is about to be read anew
    return workflow_files.exposures(api, _commits(api, loop, facts, default_tip, tip), push, trusted)


def _base(facts: Facts) -> tuple[str | None, str | None]:
    """The base's name and its tip. While a loop plans, only a command looks at them."""
    if facts.base:
        return facts.new_base, facts.base.head
    return (facts.setup.base_branch, facts.setup.base_sha) if facts.setup else (None, None)


def _default_branch(loop: Loop, facts: Facts) -> str:
    if facts.setup:
        return facts.setup.default_branch
    return facts.default_branch or (facts.pull and facts.pull.default_branch) or loop.default_branch


def _commits(api: RepoApi, loop: Loop, facts: Facts, default_tip: str, base_tip: str) -> Commits:
    """A loop with no branch builds on the base's tip, unless its builder has already begun on an earlier commit."""
    head_sha = (facts.branch and facts.branch.head) or (loop.turn and loop.head) or base_tip
    default, base, head = (workflow_files.at(api, sha) for sha in (default_tip, base_tip, head_sha))
    parted_at = loop.tip.merge_base or loop.base.sha
    merge_base = workflow_files.at(api, parted_at) if head != base and parted_at else base
    return Commits(default, base, head, merge_base)
