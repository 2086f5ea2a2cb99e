"""Masks credentials in whatever is stored, since the state may be public and push protection would refuse it."""

from typing import Any

from gates.text.credentials import mask

_TRUSTED = ("config", "agent")  # the default branch's own words, which must run as they were written


def masked(value: Any) -> Any:
    """A piece of JSON as the store keeps it."""
    if isinstance(value, dict):
        return {masked(key): each if key in _TRUSTED else masked(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [masked(each) for each in value]
    return mask(value) if isinstance(value, str) else value
