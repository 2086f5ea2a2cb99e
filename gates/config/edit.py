"""The config changes that an agent may propose: numbers and switches, never a command, a path or an agent."""

import yaml

from gates.config.keys import Config
from gates.config.read import ConfigError, read_config
from gates.model import Model

# For each key, whether a higher value is the laxer one.
ADOPTABLE = {
    "max_rounds": True,
    "max_review_rounds": True,
    "full_review_round": True,
    "budget_usd": True,
    "max_tokens": True,
    "max_file_lines": True,
    "turn_minutes": True,
    "verify_minutes": True,
    "block_at": False,
    "require_lesson": False,
}
DESCRIPTIONS = {key: Config.model_fields[key].description for key in ADOPTABLE}


class Setting(Model):
    key: str
    old: str
    new: str  # printed from the validated value, so it holds nothing that the agent typed
    loosens: bool


def setting(config: Config, key: str, value: str) -> Setting | None:
    """The change of one key's value. None unless the key may be adopted and the value suits it."""
    if key not in ADOPTABLE:
        return None
    try:
        old, new = getattr(config, key), getattr(read_config(None, {key: value.strip().lstrip("$")}), key)
    except ConfigError:
        return None
    return Setting(key=key, old=_printed(old), new=_printed(new), loosens=new != old and (new > old) == ADOPTABLE[key])


def with_setting(text: str, change: Setting) -> str | None:
    """The config file with that one value changed and its comments kept. None if more than that would change."""
    edited = _edited(text, change.key, change.new)
    try:
        return edited if read_config(edited) == read_config(text, {change.key: change.new}) else None
    except ConfigError:
        return None


def _edited(text: str, key: str, value: str) -> str:
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    for name, old in reversed(pairs):
        if name.value == key:
            return f"{text[: name.end_mark.index]}: {value}{text[old.end_mark.index :]}"
    if isinstance(root, yaml.MappingNode) and root.flow_style:
        inside = root.start_mark.index + 1
        return f"{text[:inside]}{key}: {value}, {text[inside:]}"
    indent = " " * (pairs[0][0].start_mark.column if pairs else 0)
    newline = "\r\n" if "\r\n" in text else "\n"
    return f"{text}{newline if text and not text.endswith(newline) else ''}{indent}{key}: {value}{newline}"


def _printed(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")
