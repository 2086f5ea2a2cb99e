"""What a repository needs in both modes: a config, CI that is safe, the label and the required checks."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import workflows
from bot import templates
from bot.cli import own_ci
from bot.cli.common import CannotStart
from bot.cli.installation.requirement import Diagnosis, Requirement, finding
from bot.cli.installation.target import Site, say
from bot.engine import probes
from bot.github import administration, repos
from bot.github.administration import RULESETS, named
from bot.github.client import Json
from bot.github.webhooks import LABEL
from bot.loop.checks import NAMES
from bot.loop.model.note import note
from bot.loop.model.step import Refusal
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH

RULESET = workflows.ruleset(0)["name"]
HOSTED_MINUTES = 360  # after which GitHub ends a job on its own runners


class ValidConfig(Requirement[Site]):
    """It is judged by the loop's own check, so that both say the same."""

    def check(self) -> Iterator[Diagnosis]:
        try:
            config = probes.model_loop(self.api).config
        except Refusal as refusal:
            yield Diagnosis("FAIL", templates.say(refusal.why, None))
            return
        yield finding("ok", "config", config=config) if config.verify else finding("warn", "no_verify")
        if config.job_minutes > HOSTED_MINUTES:
            yield Diagnosis("warn", templates.say(note("refusals.long_turns", minutes=config.job_minutes), None))

    def prepare(self) -> None:
        config = self.site.config()
        if config.same_vendor and not config.allow_same_vendor:
            raise CannotStart(templates.say(note("obstacles.same_vendor", vendor=config.builder.vendor), None))

    meet = prepare  # only the user can mend it


class SafeWorkflows(Requirement[Site]):
    stops_every_run = False

    def check(self) -> Iterator[Diagnosis]:
        if self.site.head():
            warning = own_ci.warning(self.api, self.site.branch, self.site.file(CONFIG_PATH), self.site.the_app.login)
            yield Diagnosis("FAIL", warning) if warning else finding("ok", "own_ci")

    def prepare(self) -> None:
        if warning := own_ci.warning(self.api, self.site.branch, self.site.config_text()):
            say("warning", text=warning)


class StartLabel(Requirement[Site]):
    def check(self) -> Iterator[Diagnosis]:
        yield finding("ok", "label") if repos.has_label(self.api, LABEL) else finding("warn", "no_label")

    def meet(self) -> None:
        administration.add_label(self.api, LABEL, words("setup.label"))


class RequiredChecks(Requirement[Site]):
    """They also refuse direct pushes. If the user wants them only to advise, the ruleset is kept, and disabled."""

    stops_every_run = False

    def check(self) -> Iterator[Diagnosis]:
        site, tied = self.site, self._tied()
        if not site.has_rulesets:
            yield Diagnosis("warn", templates.say(note("obstacles.checks_only_advise"), None))
        elif untied := [each["context"] for each in site.required_checks() if each["context"] not in tied]:
            yield finding("FAIL", "not_tied", names=untied, app_id=site.the_app.id)
        elif not (missing := [name for name in NAMES if name not in tied]):
            yield finding("ok", "ruleset", branch=site.branch)
            if pushers := site.pushing_workflows(unasked=True):
                yield finding("warn", "pushes_refused", pushers=pushers, branch=site.branch)
        elif any((each["name"], each["enforcement"]) == (RULESET, "disabled") for each in self.api.pages(RULESETS)):
            yield finding("warn", "advisory", ruleset=RULESET)
        else:
            yield finding("FAIL", "not_required", names=missing, branch=site.branch, by_setup=site.has_no_server)

    def meet(self) -> None:
        """Only `--checks advisory` lowers what is required, and what the user has added to our ruleset stays."""
        wanted, found = self.site.choices.checks, named(self.api, RULESETS, RULESET) or {}
        if self._tied() == set(NAMES) and wanted != "advisory":
            return
        if wanted:
            is_required = wanted == "required"
        elif found.get("enforcement") == "disabled":
            return
        else:
            was_required = found.get("enforcement") == "active" or bool(self.site.required_checks())
            is_required = was_required or self._may_refuse_pushes()
        ruleset = _repaired(found, workflows.ruleset(self.site.the_app.id))
        administration.put(self.api, RULESETS, ruleset | {"enforcement": "active" if is_required else "disabled"})

    def remove(self) -> None:
        if not self.site.has_rulesets:
            return
        rules: Iterator[Any] = self.api.pages(f"/rules/branches/{quote(self.site.branch)}")
        ids = {
            rule["ruleset_id"]
            for rule in rules
            for each in rule.get("parameters", {}).get("required_status_checks", [])
            if each["context"] in NAMES
        }
        if theirs := sorted({self.api.get(f"{RULESETS}/{id}")["name"] for id in ids} - {RULESET}):
            raise CannotStart(words("setup.still_required", rulesets=theirs, names=NAMES))
        administration.delete(self.api, RULESETS, RULESET)

    def _may_refuse_pushes(self) -> bool:
        """Whether no workflow can push, or the user agrees to break those that push to the default branch."""
        if not (pushers := self.site.pushing_workflows(unasked=True)):
            return True
        say("warning", text=words("doctor.pushes_refused", pushers=pushers, branch=self.site.branch))
        return self.site.choices.agrees(words("setup.require_anyway"))

    def _tied(self) -> set[str]:
        """The checks that are required from this App alone."""
        ours = (each for each in self.site.required_checks() if each.get("integration_id") == self.site.the_app.id)
        return {each["context"] for each in ours}


def _repaired(found: Json, ours: Json) -> Json:
    """The ruleset as the user has it, with our checks, and on the default branch."""
    [rule], [branch] = ours["rules"], ours["conditions"]["ref_name"]["include"]
    rules = {each["type"]: each for each in [rule, *found.get("rules", [])]}
    tuned = rules[rule["type"]]["parameters"]
    checks = [each for each in tuned["required_status_checks"] if each["context"] not in NAMES]
    checks += rule["parameters"]["required_status_checks"]
    rules[rule["type"]] = rule | {"parameters": tuned | {"required_status_checks": checks}}
    refs = (found.get("conditions") or {}).get("ref_name", {})
    refs = {"include": list(dict.fromkeys([*refs.get("include", []), branch])), "exclude": refs.get("exclude", [])}
    bypass = found.get("bypass_actors", ours["bypass_actors"])
    return ours | {"rules": list(rules.values()), "conditions": {"ref_name": refs}, "bypass_actors": bypass}
