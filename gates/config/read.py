"""Turns the config file's text, and the chosen profile, into a `Config` or into problems that name their cause."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from gates.config.keys import Config
from gates.config.source import ConfigError, Path, Source, known_keys

__all__ = ["ConfigError", "nearest", "read_config"]


class NoSuchProfile(Exception):
    pass


def read_config(text: str | None, overrides: Mapping[str, Any] | None = None) -> Config:
    """Validates the file, with its profile and the overrides applied.

    `text` is None when there is no file. `overrides` come from a command's flags.
    """
    source = Source(text or "")
    data, overrides = source.data, dict(overrides or {})
    wanted = overrides.pop("profile", None) or data.get("profile")
    _validated(data, source)
    for name, keys in declared(data).items():  # a typo should not wait until its profile is chosen
        _validated(laid_over(data, keys), source, ("profiles", name))
    try:
        return _validated(_merged(laid_over(data, chosen(data, wanted)), overrides), Source(""))
    except NoSuchProfile as error:
        raise ConfigError([str(error)]) from error


def nearest(word: str, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word.lower(), list(known), n=1)), None)


def declared(data: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The profiles of the right shape. The config's own validation speaks of any other."""
    given = data.get("profiles")
    found = given.items() if isinstance(given, dict) else ()
    return {str(name): _keys(str(name), keys or {}) for name, keys in found if isinstance(keys, dict | None)}


def chosen(data: Mapping[str, Any], wanted: object) -> dict[str, Any]:
    """The keys to lay over the file's own."""
    if not wanted:
        return {}
    profiles = declared(data)
    for name, keys in profiles.items():
        if name.lower() == str(wanted).strip().lower():
            return keys
    known = (
        f"The file has {', '.join(f'`{name}`' for name in profiles)}." if profiles else "The file has no `profiles`."
    )
    raise NoSuchProfile(f"There is no profile `{wanted}`. {known}")


def laid_over(data: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """The file's data with these keys on top.

    Each key replaces the file's whole. An empty one brings back the default.
    """
    return {key: value for key, value in {**data, **keys}.items() if value is not None}


def _keys(name: str, keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key != "profiles"} | {"profile": name}


def _validated(data: dict[str, Any], source: Source, place: Path = ()) -> Config:
    try:
        return Config.model_validate(data)
    except ValidationError as error:
        raise ConfigError([_explain(problem, source, place) for problem in error.errors()]) from error


def _merged(base: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        old = {"agent": base[key]} if isinstance(base.get(key), str) else base.get(key)  # as in `reviewer: gemini`
        merged[key] = {**old, **value} if isinstance(value, dict) and isinstance(old, dict) else value
    return merged


def _explain(problem: ErrorDetails, source: Source, place: Path) -> str:
    path = (*place, *problem["loc"])
    where = f"{source.where(path)}`{'.'.join(map(str, path))}`"
    if problem["type"] == "extra_forbidden":
        return f"{where} is not a key.{_hint(str(path[-1]), nested=len(problem['loc']) > 1)}"
    if problem["type"] == "string_type" and isinstance(problem["input"], dict | list):
        return f"{where} must be text, but YAML reads its `: ` or `[` as structure. Put it in quotes."
    given = (
        f", not `{problem['input'][:60]}`" if isinstance(problem["input"], str) and "should" in problem["msg"] else ""
    )
    return f"{where}: {problem['msg'].removeprefix('Value error, ').partition(', unable to')[0]}{given}."


def _hint(key: str, nested: bool) -> str:
    top, inner = known_keys().top, known_keys().inner
    if key in (top if nested else inner - top):
        return " Check its indentation: it belongs " + ("at the left margin." if nested else "under another key.")
    match = nearest(key, sorted(inner if nested else top))
    return f" Did you mean `{match}`?" if match else ""
