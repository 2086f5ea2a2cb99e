"""The bases of every model."""

import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict


def readable(text: str) -> str:
    """The text with a mark in place of each byte that was not UTF-8, so that JSON can hold it."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


Text = Annotated[str, BeforeValidator(lambda value: readable(value) if isinstance(value, str) else value)]


class Model(BaseModel):
    """Data that programs exchange. Unknown keys are dropped."""

    model_config = ConfigDict(allow_inf_nan=False)


class Frozen(Model, frozen=True):
    """Values that change together, and are replaced whole."""

    def replace(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)


class Typed(BaseModel):
    """Data that people type. An unknown key is a mistake worth naming."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
