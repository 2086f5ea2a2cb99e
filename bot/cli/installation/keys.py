"""How each role reaches its model: by a key, which may be a cloud account's, or by federation."""

import sys
from collections.abc import Iterator
from getpass import getpass
from typing import NamedTuple

from action.job import TurnFailed
from action.proxy.federation import EXCHANGES, ids_in
from action.proxy.vendors import cloud_of
from bot.cli.installation.requirement import Diagnosis, Requirement, either, finding
from bot.cli.installation.target import Target, say
from bot.github import administration
from bot.github.repos import WORKFLOW_PATH
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH, Config
from gates.config.read import ConfigError, read_config
from workflows.no_server import WORK_ENVIRONMENT, may_federate

# By the workflow's input `role` or `vendor`: the secrets, of which any will do, and the variable with the address.
NAMES = {
    "builder": (["HUMANIZE_BUILDER_KEY"], "HUMANIZE_BUILDER_URL"),
    "reviewer": (["HUMANIZE_REVIEWER_KEY"], "HUMANIZE_REVIEWER_URL"),
    "anthropic": (["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"], "ANTHROPIC_BASE_URL"),
    "openai": (["OPENAI_API_KEY"], "OPENAI_BASE_URL"),
    "google": (["GEMINI_API_KEY"], "GEMINI_BASE_URL"),
}


class Way(NamedTuple):
    name: str  # the role's or the vendor's
    secret: str
    is_stored: bool
    address: str | None  # of a cloud or a gateway
    federation: str | None  # the variable, if it is used in place of the secret


class ModelKeys(Requirement[Target]):
    def __init__(self, site: Target) -> None:
        super().__init__(site)
        self._asked: set[str] = set()

    def check(self) -> Iterator[Diagnosis]:
        try:
            ways = self._ways(read_config(self.site.file(CONFIG_PATH)))
        except ConfigError:  # the config's own check says so
            return
        for way in ways:
            if way.federation:
                yield self._of_federation(way.name, way.federation)
            else:
                yield finding("ok" if way.is_stored else "warn", "model_key", way=way, environment=WORK_ENVIRONMENT)

    def meet(self) -> None:
        of_clouds: dict[str | None, str] = {}  # one account's key serves both roles
        for way in self._ways(self.site.config()):
            if way.is_stored or way.federation or way.secret in self._asked:
                continue
            self._asked.add(way.secret)
            account = way.address and (cloud_of(way.address) or way.address)
            if key := (account and of_clouds.get(account)) or _ask_for(way):
                self.site.store_secret(WORK_ENVIRONMENT, way.secret, key)
                of_clouds[account] = key
            else:
                say("key_skipped", name=way.secret, environment=WORK_ENVIRONMENT)

    def _of_federation(self, vendor: str, variable: str) -> Diagnosis:
        try:
            ids_in(vendor, variable, self.site.variables()[variable])
        except TurnFailed as error:
            return Diagnosis("FAIL", error.failure.detail)
        return either(may_federate(self.site.file(WORKFLOW_PATH) or ""), "federation", variable=variable)

    def _ways(self, config: Config) -> list[Way]:
        stored, variables = administration.secret_names(self.api, WORK_ENVIRONMENT), self.site.variables()
        asked = [config.builder.workflow_inputs("builder"), config.reviewer.workflow_inputs("reviewer")]
        ways = []
        for name in dict.fromkeys(inputs.get("role") or inputs["vendor"] for inputs in asked):
            if name not in NAMES:
                continue
            secrets, address = NAMES[name]
            found, federation = [each for each in secrets if each in stored], f"{name.upper()}_FEDERATION"
            federates = name in EXCHANGES and variables.get(federation) and not (found or variables.get(address))
            secret = (found or secrets)[0]
            ways.append(Way(name, secret, bool(found), variables.get(address), federation if federates else None))
        return ways


def _ask_for(way: Way) -> str:
    question = words("setup.which_key", name=way.secret, address=way.address)
    return getpass(f"{question}: ").strip() if sys.stdin.isatty() else ""
