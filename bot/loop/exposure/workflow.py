"""A workflow file, by the keys that say when its jobs run and what they are given."""

from functools import lru_cache
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from gates.model import Model

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Permissions = str | dict[str, str] | None  # None if the key is left out


class _Section(Model):
    model_config = ConfigDict(extra="allow")  # any key may hold a secret

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and "<<" in given:
            raise ValueError("merge keys are not read")
        return {key: value for key, value in given.items() if value != ""} if isinstance(given, dict) else given


class JobStep(_Section):
    uses: str = ""
    run: str = ""
    inputs: dict[str, Any] = Field({}, alias="with")


class JobDefinition(_Section):
    condition: str = Field("", alias="if")
    needs: Names = []
    permissions: Permissions = None
    environment: Annotated[str, BeforeValidator(lambda it: it.get("name") if isinstance(it, dict) else it)] = ""
    env: Any = None
    steps: list[JobStep] = []
    uses: str = ""  # a workflow that it calls
    secrets: str | dict[str, str] = {}  # that it passes to that workflow


class Filters(_Section):
    types: Names = []
    workflows: Names = []
    branches: Names | None = None
    branches_ignore: Names | None = Field(None, alias="branches-ignore")
    tags: Names | None = None
    tags_ignore: Names | None = Field(None, alias="tags-ignore")


def _as_events(on: Any) -> Any:
    events = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
    return {event: filters if isinstance(filters, dict) else {} for event, filters in events.items()}


class WorkflowFile(_Section):
    name: str = ""
    on: Annotated[dict[str, Filters], BeforeValidator(_as_events)] = {}
    permissions: Permissions = None
    env: Any = None
    jobs: dict[str, JobDefinition] = {}


@lru_cache(512)
def read_workflow(text: str | None) -> WorkflowFile | None:
    """The workflow, or None if it cannot be read whole. Every scalar stays text, as `on` must."""
    try:
        return None if text is None else WorkflowFile.model_validate(yaml.load(text, yaml.BaseLoader) or {})
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        return None
