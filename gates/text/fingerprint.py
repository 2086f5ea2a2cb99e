"""Tells whether two runs of a command printed the same."""

import hashlib
import re

_VARIES = re.compile(r"\d+(?:[.:]\d+)+|\b\d+ ?m?s\b|\b(?:0x)?[0-9a-f]{7,}\b|(?<![\w/])/[\w./-]{1,300}/repo\b")


def fingerprint(output: str) -> str:
    """A digest that ignores times, ids and the checkout's folder. Empty for no output, which shows nothing."""
    steady = " ".join(_VARIES.sub("", output).split())
    return steady and hashlib.sha256(steady.encode(errors="replace")).hexdigest()[:16]
