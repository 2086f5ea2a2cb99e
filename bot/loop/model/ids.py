"""The ids of loops and orders. They travel as text, in URLs and in runs' titles, and only this module spells them."""

from typing import Any, Self

from pydantic_core import CoreSchema, core_schema


def key_of(repo_id: int, number: int) -> str:
    """Names an issue or a pull request. The loops on one share a key, and their events run one at a time."""
    return f"{repo_id}-{number}"


class _Id(str):
    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())

    def is_in(self, repo_id: int) -> bool:
        return self.startswith(f"{repo_id}-")


class LoopId(_Id):
    @classmethod
    def of(cls, repo_id: int, number: int, generation: int) -> Self:
        return cls(f"{key_of(repo_id, number)}-{generation}")

    @property
    def key(self) -> str:
        return self.rpartition("-")[0]

    @property
    def number(self) -> int:
        return int(self.split("-")[1])

    def order(self, count: int) -> "OrderId":
        return OrderId(f"{self}-{count}")


class OrderId(_Id):
    @property
    def loop(self) -> LoopId:
        return LoopId(self.rpartition("-")[0])
