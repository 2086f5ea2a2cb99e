"""Where a repository with no server keeps its secrets and its state."""

from collections.abc import Iterator

from bot.cli.common import CannotStart
from bot.cli.installation.requirement import Diagnosis, Requirement, either, finding
from bot.cli.installation.target import Target
from bot.cli.status.clone import forget_the_state
from bot.github import administration, repos
from bot.github.administration import RULESETS, is_as_wanted, named
from bot.github.client import Rejected
from bot.templates.terminal import words
from gates.protocol.state_branch import BRANCH
from workflows.no_server import CONDUCTOR_ENVIRONMENT, STATE_RULESET, WORK_ENVIRONMENT, state_ruleset

ENVIRONMENTS = (CONDUCTOR_ENVIRONMENT, WORK_ENVIRONMENT)
HARMLESS_RULES = ("deletion", "required_linear_history", "copilot_code_review")  # to a save of the state


class Environments(Requirement[Target]):
    def check(self) -> Iterator[Diagnosis]:
        for name in ENVIRONMENTS:
            yield either(administration.is_limited_to(self.api, name, self.site.branch), "environment", name=name)

    def meet(self) -> None:
        for name in ENVIRONMENTS:
            administration.limit_environment(self.api, name, self.site.branch)

    def remove(self) -> None:
        for name in ENVIRONMENTS:
            administration.delete_environment(self.api, name)


class GuardedState(Requirement[Target]):
    """The App can write the state branch, and nobody else can."""

    def check(self) -> Iterator[Diagnosis]:
        found = named(self.api, RULESETS, STATE_RULESET)
        yield either(is_as_wanted(found, state_ruleset(self.site.the_app.id)), "state_ruleset", branch=BRANCH)
        if names := self._rulesets_in_the_way():
            yield finding("FAIL", "in_the_way", names=names, branch=BRANCH)

    def prepare(self) -> None:
        if names := self._rulesets_in_the_way():
            raise CannotStart(words("doctor.in_the_way", names=names, branch=BRANCH))

    def meet(self) -> None:
        app = self.site.the_app
        try:
            administration.put(self.api, RULESETS, state_ruleset(app.id))
        except Rejected as error:
            if error.status != 422:
                raise
            raise CannotStart(words("setup.ruleset_refused", link=self.site.install_link(app), cause=error)) from error

    def remove(self) -> None:
        if self.site.has_rulesets:
            administration.delete(self.api, RULESETS, STATE_RULESET)
        repos.delete_branch(self.api, BRANCH)
        if self.site.is_the_origin:
            forget_the_state(self.site.project)

    def _rulesets_in_the_way(self) -> list[str]:
        """The names of those that bind the App on the state branch. Each save is an unsigned, forced push."""
        rules, app = self.api.pages(f"/rules/branches/{BRANCH}"), self.site.app
        ids = sorted({rule["ruleset_id"] for rule in rules if rule["type"] not in HARMLESS_RULES})
        found = (self.api.get(f"{RULESETS}/{id}") for id in ids)
        ours = {"actor_type": "Integration", "actor_id": app and app.id, "bypass_mode": "always"}
        binding = (each for each in found if ours not in (each.get("bypass_actors") or []))
        return [each["name"] for each in binding if each["name"] != STATE_RULESET]
