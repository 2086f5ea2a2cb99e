"""Something to say, as data. The words are in `bot/templates/notes/`."""

from typing import Any

from pydantic_core import to_jsonable_python

from gates.model import Model


class Note(Model):
    key: str  # "file.macro"
    data: dict[str, Any] = {}


def note(key: str, /, **data: Any) -> Note:
    return Note(key=key, data=to_jsonable_python(data))
