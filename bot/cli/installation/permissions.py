"""What the repository and its organization let Actions do."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

import yaml

from bot.cli.installation.requirement import Diagnosis, Requirement, either, finding, refuse_or_warn
from bot.cli.installation.target import Target
from bot.github import administration
from bot.github.administration import POLICIES, is_as_wanted, named
from bot.github.client import Json, Rejected
from bot.origin import is_pinned
from workflows import no_server

GITHUBS_OWN = ("actions/upload-artifact", "actions/download-artifact")  # which our action uses


class AllowedActions(Requirement[Target]):
    def check(self) -> Iterator[Diagnosis]:
        settings, action = self.api.get("/actions/permissions"), self.site.action
        if not settings["enabled"]:
            yield finding("FAIL", "actions_off")
        elif barred := self._barred(settings.get("allowed_actions", "all")):
            yield finding("FAIL", "actions_barred", names=barred)
        elif settings.get("sha_pinning_required") and not is_pinned(action):
            yield finding("FAIL", "not_pinned", uses=action)
        else:
            yield finding("ok", "actions_allowed")

    def prepare(self) -> None:
        refuse_or_warn(self.check())

    def _barred(self, allowed: str) -> list[str]:
        if allowed == "all":
            return []
        listed = self.api.get("/actions/permissions/selected-actions") if allowed == "selected" else {}
        patterns = [f"{self.site.about.owner.login}/*", *["actions/*"] * bool(listed.get("github_owned_allowed"))]
        patterns += listed.get("patterns_allowed", [])
        return [each for each in (self.site.action, *GITHUBS_OWN) if not is_on_the_list(each, patterns)]


def is_on_the_list(action: str, patterns: list[str]) -> bool:
    """Whether an allow-list admits the action. One that is given with no version fits a pattern with any."""

    def fits(pattern: str) -> bool:
        return fnmatchcase(action.lower(), (pattern if "@" in action else pattern.partition("@")[0]).lower())

    blocked = any(fits(each[1:]) for each in patterns if each.startswith("!"))
    return any(map(fits, patterns)) and not blocked


class AllowedEvents(Requirement[Target]):
    """A public repository needs a policy of ours. Every other policy, such as an organization's, applies as well."""

    stops_every_run = False

    def check(self) -> Iterator[Diagnosis]:
        if not self.site.about.private:
            yield either(is_as_wanted(named(self.api, POLICIES, no_server.POLICY), no_server.policy()), "policy")
        yield from self._of_other_policies()

    def prepare(self) -> None:
        refuse_or_warn(self._of_other_policies())

    def meet(self) -> None:
        if not self.site.about.private:
            administration.put(self.api, POLICIES, no_server.policy())

    def remove(self) -> None:
        if self._policies():
            administration.delete(self.api, POLICIES, no_server.POLICY)

    def _of_other_policies(self) -> Iterator[Diagnosis]:
        texts = no_server.files(self.site.action, "", 0, self.site.branch)
        events = {path: set(yaml.load(text, yaml.BaseLoader)["on"]) for path, text in texts.items()}
        for listed in self._policies():
            if listed["name"] == no_server.POLICY or listed["enforcement"] != "active":
                continue
            policy = self.api.find(f"{POLICIES}/{listed['id']}") or listed
            needed = {event for path in events if _covers(policy, path) for event in events[path]}
            for rule in policy.get("rules", []) if needed else []:
                yield from self._of_a_rule(policy, rule, needed)

    def _of_a_rule(self, policy: Json, rule: Json, needed: set[str]) -> Iterator[Diagnosis]:
        given, app = rule.get("parameters", {}), self.site.app
        if rule["type"] == "restrict_action_events" and (barred := needed - set(given.get("allowed_events", []))):
            yield finding("FAIL", "events_barred", policy=policy, events=sorted(barred))
        is_listed = app and {"id": app.id, "type": "App"} in given.get("allowed_actors", [])
        if rule["type"] == "restrict_actions_actors" and not is_listed:  # it may be, under another id
            yield finding("warn", "actors_limited", policy=policy)

    def _policies(self) -> list[Json]:
        try:
            return list(self.api.pages(POLICIES, "policies", has_parents=True))
        except Rejected as error:
            if self.site.about.private and error.status in (403, 404):  # its plan has none
                return []
            raise


def _covers(policy: Json, path: str) -> bool:
    paths = (policy.get("conditions") or {}).get("workflow_path", {})
    included = any(each == "~ALL" or fnmatchcase(path, each) for each in paths.get("include") or ["~ALL"])
    return included and not any(fnmatchcase(path, each) for each in paths.get("exclude", []))
