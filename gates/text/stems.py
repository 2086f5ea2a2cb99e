"""Lets the forms of an English word compare as equal."""

import re
from collections.abc import Iterable

_ENDING = re.compile(r"(?<=\w{3})(ing|ety|ed|es|s|e)$")


def stems(words: Iterable[str]) -> set[str]:
    return {_ENDING.sub("", word) for word in words}
