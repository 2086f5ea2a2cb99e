"""As much of a workflow file as the runner needs."""

import re

import yaml

from bot.sandbox.errors import ApiError
from bot.sandbox.runner.expressions import Contexts, expand
from bot.sandbox.state.model import Json

PULL_TYPES = ("opened", "synchronize", "reopened")


class Workflow:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.data: Json = yaml.load(text, yaml.BaseLoader)  # every scalar stays a string, and `on` stays `on`

    @property
    def jobs(self) -> dict[str, Json]:
        return dict(self.data["jobs"])

    @property
    def name(self) -> str:
        return str(self.data.get("name", self.path))

    @property
    def events(self) -> Json:
        """What `on` names, each with its filters."""
        on = self.data["on"]
        return on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)

    def hears(self, event: str, payload: Json) -> bool:
        if event not in self.events:
            return False
        filters = self.events[event] or {}
        types = filters.get("types") or (PULL_TYPES if event in ("pull_request", "pull_request_target") else None)
        if types and payload.get("action") not in types:
            return False
        if event == "workflow_run":
            return _matches(payload["workflow_run"].get("name", ""), filters["workflows"])
        branches = filters.get("branches", ["**"])
        return event != "push" or _matches(payload["ref"].removeprefix("refs/heads/"), branches)

    def checked(self, inputs: dict[str, str]) -> dict[str, str]:
        """The inputs with their defaults."""
        if "workflow_dispatch" not in self.events:
            raise ApiError(422, "Workflow does not have 'workflow_dispatch' trigger")
        declared = (self.events["workflow_dispatch"] or {}).get("inputs", {})
        if unexpected := sorted(inputs.keys() - declared.keys()):
            raise ApiError(422, f"Unexpected inputs provided: {unexpected}")
        if missing := [
            name for name, spec in declared.items() if spec.get("required") == "true" and not inputs.get(name)
        ]:
            raise ApiError(422, f"Required input '{missing[0]}' not provided")
        if len(inputs) > 25 or sum(map(len, inputs.values())) > 65535:
            raise ApiError(422, "inputs are too large")
        return {name: spec.get("default", "") for name, spec in declared.items()} | inputs

    def permissions(self, job: str) -> dict[str, str]:
        return dict(self.jobs[job].get("permissions", self.data.get("permissions")) or {})

    def environment(self, job: str) -> str | None:
        named = self.jobs[job].get("environment")
        return named["name"] if isinstance(named, dict) else named

    def action_inputs(self, job: str, contexts: Contexts) -> dict[str, str]:
        """The inputs of the job's last step, which is the action. The runner runs no other step."""
        given = self.jobs[job]["steps"][-1].get("with", {})
        return {name: expand(value, contexts).strip() for name, value in given.items()}


def _matches(name: str, patterns: list[str]) -> bool:
    """Whether the name passes a filter. The last pattern that fits decides, and one with `!` excludes."""
    fitting = [each for each in patterns if _fits(name, each.removeprefix("!"))]
    return bool(fitting) and not fitting[-1].startswith("!")


def _fits(name: str, pattern: str) -> bool:
    """Whether the pattern fits the name. One star stops at a slash."""
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*\*", ".*").replace(r"\*", "[^/]*"), name))
