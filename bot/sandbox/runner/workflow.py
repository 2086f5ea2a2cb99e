"""As much of a workflow file as the runner needs."""

import re

import yaml

from bot.sandbox.errors import ApiError
from bot.sandbox.state.model import Json

Contexts = dict[str, dict[str, str]]


class Workflow:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.data: Json = yaml.load(text, yaml.BaseLoader)  # every scalar stays a string, and `on` stays `on`

    @property
    def jobs(self) -> dict[str, Json]:
        return dict(self.data["jobs"])

    def checked(self, inputs: dict[str, str]) -> dict[str, str]:
        """The inputs with their defaults."""
        if "workflow_dispatch" not in self.data["on"]:
            raise ApiError(422, "Workflow does not have 'workflow_dispatch' trigger")
        declared = (self.data["on"]["workflow_dispatch"] or {}).get("inputs", {})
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

    def action_inputs(self, job: str, contexts: Contexts) -> dict[str, str]:
        """Of the job's last step, which is the action. The runner runs no other step."""
        return {name: expand(value, contexts).strip() for name, value in self.jobs[job]["steps"][-1]["with"].items()}


def expand(text: str, contexts: Contexts) -> str:
    """Expressions of `||`, `&&`, `==`, strings and `context.name`."""
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: _either(match[1], contexts), text, flags=re.DOTALL)


def _either(expression: str, contexts: Contexts) -> str:
    for alternative in expression.split("||"):
        values = [_value(term, contexts) for term in alternative.split("&&")]
        if all(values):
            return values[-1]
    return ""


def _value(term: str, contexts: Contexts) -> str:
    left, equals, right = term.strip().partition("==")
    if equals:
        return "true" if _value(left, contexts).lower() == _value(right, contexts).lower() else ""
    context, _, name = left.partition(".")
    return left.strip("'") if left.startswith("'") else contexts.get(context, {}).get(name, "")
