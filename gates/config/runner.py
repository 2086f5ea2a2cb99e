"""The config keys that say where a turn runs, and what it sees there."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from gates.model import Typed

_LABEL = r"^([A-Za-z0-9][\w.:/=+-]*)?$"
_OURS = re.compile(
    r"(HUMANIZE|ACTIONS|INPUT)_.*|HOME|(GITHUB|GH)_TOKEN|CLAUDE_CODE_OAUTH_TOKEN"
    r"|(ANTHROPIC|OPENAI|CODEX|GEMINI|GOOGLE)_(API_KEY|AUTH_TOKEN)",
    re.IGNORECASE,
)


class Runners(Typed):
    builder: str = Field("", pattern=_LABEL, description="The label of the runner for the builder's turns.")
    reviewer: str = Field(
        "", pattern=_LABEL, description="The label of the runner for reviews, and for the `verify` that counts."
    )

    @model_validator(mode="before")
    @classmethod
    def _one_for_both(cls, data: Any) -> Any:
        if isinstance(data, list):
            if len(data) != 1:
                raise ValueError("takes one label for each role, so give the runner a label of its own")
            [data] = data
        return {"builder": data.strip(), "reviewer": data.strip()} if isinstance(data, str) else data

    def label(self, role: str) -> str:
        """The role's runner, or nothing for the workflow's default. A turn with no agent gets the reviewer's."""
        return self.builder if role == "builder" else self.reviewer


def _variable(name: str) -> str:
    name = name.strip().removeprefix("$")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("must be only the name of a variable. Give it its value in the workflow")
    if _OURS.fullmatch(name):
        raise ValueError(f"`{name}` belongs to the job, and no agent may see it. Remove it")
    return name


def _names(value: Any) -> Any:
    """Splits a value into variables' names.

    Names may share a line. A mapping, as in a workflow, is refused for its values.
    """
    if isinstance(value, dict):
        return [f"{name}={each}" for name, each in value.items()]
    return value.replace(",", " ").split() if isinstance(value, str) else value


Variables = Annotated[list[Annotated[str, AfterValidator(_variable)]], BeforeValidator(_names)]


class McpServer(Typed):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str = Field("", description="The program of a server that speaks on its standard streams.")
    args: list[str] = Field([], description="The program's arguments.")
    env: dict[str, str] = Field({}, description="Variables for the program. The builder can read them.")
    url: str = Field("", description="The address of a server that speaks HTTP.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.command) == bool(self.url) or (self.url and (self.args or self.env)):
            raise ValueError("an MCP server needs either `command` (with any `args` and `env`) or `url`")
        return self
