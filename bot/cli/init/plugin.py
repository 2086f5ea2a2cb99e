"""Carries the Humanize plugin's project config over to ours."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from gates.config.read import ConfigError, read_config

PLUGIN_CONFIG = ".humanize/config.json"
CLAUDE_MODEL = "claude|haiku|sonnet|opus"
RENAMED = {"codex_model": "reviewer.model", "codex_effort": "reviewer.effort", "bitlesson_model": "builder.small_model"}


@dataclass
class Carried:
    config: dict[str, Any]
    taken: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)


def carry_over(config: dict[str, Any], plugin: dict[str, Any]) -> Carried:
    """Takes each key that our reader accepts, under its new name or its own."""
    carried = Carried(config)
    for key, value in plugin.items():
        if value in (None, ""):
            continue
        wider = _with(carried.config, RENAMED.get(key, key).split("."), value)
        # Our selector runs on the builder's CLI, which cannot call another vendor's model.
        if _is_valid(wider) and (key != "bitlesson_model" or re.search(CLAUDE_MODEL, str(value))):
            carried.config = wider
            carried.taken.append(key)
        else:
            carried.dropped.append(key)
    return carried


def _is_valid(config: dict[str, Any]) -> bool:
    try:
        read_config(json.dumps(config))
    except ConfigError:
        return False
    return True


def _with(config: dict[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    first, *rest = path
    return config | {first: _with(config.get(first, {}), rest, value) if rest else value}
