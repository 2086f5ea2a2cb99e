"""The agents that the config can name, their default models, and who makes and serves a model."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gates.model import Typed

MODEL_NAME = r"^([A-Za-z0-9][\w.:/@\[\]-]*)?$"


@dataclass(frozen=True)
class Kind:
    maker: str = ""  # of a CLI that takes that maker's key. Any other takes its role's
    model: str = ""
    small_model: str = ""
    own_program: bool = False  # the config names it, under `run`


KINDS = {
    "claude": Kind("anthropic", "opus", "haiku"),
    "codex": Kind("openai", "gpt-6.2-sol", "gpt-6-luna"),
    "gemini": Kind("google", "gemini-3.1-pro-preview", "gemini-3-flash-preview"),
    "opencode": Kind(),
    "acp": Kind(own_program=True),
    "command": Kind(own_program=True),
}
KindName = str
if not TYPE_CHECKING:
    KindName = Literal[*KINDS]

# Each maker, by the words that begin its models' names.
MAKERS = {
    "anthropic": "claude|opus|sonnet|haiku|fable|mythos",
    "openai": r"gpt|chatgpt|codex|o\d",
    "google": "gemini|gemma",
    "alibaba": "qwen|qwq",
    "deepseek": "deepseek",
    "meta": "llama|muse",
    "minimax": "minimax",
    "mistral": "mistral|mixtral|codestral|devstral|magistral",
    "moonshot": "kimi|moonshotai",
    "xai": "grok|x-ai",
    "zhipu": "glm|zai|z-ai",
}


def maker_of(model: str) -> str:
    """Who makes the model, or nothing. What stands before a `/` only serves it, and the first name in it counts."""
    name = model.rpartition("/")[2].lower()
    found = [
        (match.start(), maker)
        for maker, words in MAKERS.items()
        if (match := re.search(rf"(?<![a-z0-9])({maker}|{words})(?![a-z])", name))
    ]
    return min(found)[1] if found else ""


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Lower = BeforeValidator(_lower)


class Price(Typed):
    input: float = Field(ge=0, description="Dollars for a million tokens sent.")
    output: float = Field(ge=0, description="Dollars for a million tokens received.")
    cache_read: float | None = Field(None, ge=0, description="The same, when read from the cache. By default `input`.")
    cache_write: float | None = Field(None, ge=0, description="When written to it. By default 1.25 times `input`.")


class Agent(Typed):
    agent: Annotated[KindName, Lower] = Field(description="Which CLI to run.")
    model: str = Field("", pattern=MODEL_NAME, description="The model, as its CLI names it.")
    small_model: str = Field("", pattern=MODEL_NAME, description="A cheaper model, for small side questions.")
    effort: Annotated[Literal["low", "medium", "high", "xhigh", "max"], Lower] = Field(
        "high", description="How hard the model thinks."
    )
    vendor: Annotated[str, Lower] = Field(
        "", pattern=r"^[\w. -]*$", description="Who makes the model, if its name does not say."
    )
    run: list[str] = Field([], description="The argument list of an `acp` or `command` agent.")
    price: Price | None = Field(None, description="What `model` costs, in place of its list price.")
    api: Annotated[Literal["auto", "chat", "responses", "messages", "gemini"], Lower] = Field(
        "auto", description="The API through which an `opencode` or `acp` agent reaches its model."
    )
    role_key: bool = Field(False, description="Use the role's secret and address in place of those of the CLI's maker.")

    @model_validator(mode="after")
    def _fill_in(self) -> Self:
        kind = KINDS[self.agent]
        if self.agent == "command":
            if not (self.run and self.vendor):
                raise ValueError("a command agent needs `vendor: NAME` and `run: [PROGRAM, ARGUMENT, ...]`")
            return self
        self.model = self.model or kind.model
        if kind.own_program and not self.run:
            raise ValueError(f"an `{self.agent}` agent needs `run: [PROGRAM, ARGUMENT, ...]`")
        if not (kind.maker or kind.own_program or self.provider):
            raise ValueError(f"`{self.agent}` needs `model: PROVIDER/MODEL`, such as `deepseek/deepseek-v4-pro`")
        self.vendor = maker_of(self.model) or self.vendor or kind.maker
        if not self.vendor:
            raise ValueError("the model's name does not say who makes it, so add `vendor: NAME`")
        return self

    @property
    def provider(self) -> str:
        """Who serves the model: the CLI's maker, or what stands before the first `/` of `model`."""
        return KINDS[self.agent].maker or (self.model.partition("/")[0].lower() if "/" in self.model else "")

    @property
    def served_model(self) -> str:
        """The model, as its provider names it."""
        return self.model if KINDS[self.agent].maker else self.model.split("/", 1)[-1]

    @property
    def maker(self) -> str:
        """`vendor`, with `qwen` and `alibaba` read as one."""
        return next((maker for maker, words in MAKERS.items() if re.fullmatch(words, self.vendor)), self.vendor)

    @property
    def takes_role_key(self) -> bool:
        return self.agent != "command" and (self.role_key or not KINDS[self.agent].maker)

    @property
    def program(self) -> list[str]:
        return self.run if KINDS[self.agent].own_program else [self.agent]

    @property
    def cheaper(self) -> "Agent":
        """The same CLI, for small side questions. Its default is of no use behind another maker's gateway."""
        kind = KINDS[self.agent]
        model = self.small_model or (kind.small_model if self.vendor == kind.maker else self.model)
        return self.model_copy(update={"model": model, "effort": "low"})

    @property
    def label(self) -> str:
        if self.agent == "command" or not self.model:
            return f"{self.agent} ({self.vendor})"
        return f"{self.agent} {self.model} ({self.effort})"

    def workflow_inputs(self, role: str) -> dict[str, str]:
        """What tells a job which CLI to install and which key to hold. A released workflow takes only `vendor`."""
        if self.agent == "command":
            return {"vendor": self.vendor}
        return {"vendor": KINDS[self.agent].maker or self.agent} | ({"role": role} if self.takes_role_key else {})
