"""The bases of every model."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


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
