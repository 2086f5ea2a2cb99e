"""Tells whether a change to the code did anything about a command's failure."""

import re
import string
import zlib

_CHECKOUT = re.compile(r"(?<![\w/])/[\w./-]{1,300}/repo\b")
_STEADY = re.compile(r"\D+|\d{1,3}")  # any other word with a digit may be a time or an id


def fingerprint(*outputs: str) -> str:
    """A digest of each word that all these runs of one commit printed. The rest says nothing about the code."""
    return " ".join(sorted(set.intersection(*map(_digests, outputs))))


def persists(failure: str, output: str) -> bool:
    """Whether the output still has every word of a fingerprint. To mend a part of a failure removes some."""
    return _digests(output).issuperset(failure.split())


def _digests(output: str) -> set[str]:
    words = {word.strip(string.punctuation) for word in _CHECKOUT.sub("", output).split()}
    return {f"{zlib.crc32(word.encode(errors='replace')):x}" for word in words if _STEADY.fullmatch(word)}
