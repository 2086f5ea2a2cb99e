"""Reads the config's YAML without YAML's guesses. Each value stays the text that was typed, until its key says what
it is: `true` may be a command, and `4.10` a model."""

import re
from functools import cache
from typing import Any, NamedTuple

import yaml

from gates.config.keys import Config

Path = tuple[str | int, ...]
MOST_VALUES = 20_000  # aliases can multiply a small file without end
_DEEPEST = 20
_COMMAND_LISTS, _PATH_LISTS = ("setup", "verify", "feedback"), ("protected", "knowledge")
_SPACES = str.maketrans("\u00a0\u3000", "  ", "\ufeff\u200b")
_SLIPS = [
    (r" *\t", "it is indented with a tab. Use spaces"),
    (r" *[A-Za-z_-]+(?::(?!//)[^\s]|：| ?= ?)", "write `key: value`, with a plain colon and a space after it"),
    (r" *(?:- |[\w-]+: )\[?[*@`%&]", "a value that starts with `*`, `@`, `%`, `&` or a backtick needs quotes"),
    (r" *[\w-]+: [^\"'\[{#].*: ", "a value with `: ` in it needs quotes"),
    (r"```", "remove the code fence"),
]


class ConfigError(Exception):
    def __init__(self, problems: list[str]) -> None:
        super().__init__("; ".join(problems))
        self.problems = problems


class Keys(NamedTuple):
    top: set[str]
    inner: set[str]
    of_names: set[str]  # keys beneath which the user chooses the names


@cache
def known_keys() -> Keys:
    schema = Config.model_json_schema()
    inner = [item for model in schema["$defs"].values() for item in model.get("properties", {}).items()]
    fields = [*schema["properties"].items(), *inner]
    of_names = {key for key, field in fields if field.get("additionalProperties") or "patternProperties" in field}
    return Keys(set(schema["properties"]), {key for key, _ in inner}, of_names)


class Source:
    """The file's data, and the line that each piece came from."""

    def __init__(self, text: str) -> None:
        self._text, self._lines = text.translate(_SPACES), dict[Path, int]()
        self._values = 0
        if "\0" in text:
            raise ConfigError(["It is not UTF-8 text. Save it as UTF-8."])
        try:
            root = yaml.compose(self._text, yaml.SafeLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise self._invalid(error) from error
        data = self._value(root, ()) if root else None
        if root and not isinstance(data, dict | None):
            line = root.start_mark.line
            raise _at(line, self._slip(line) or "the file must be a list of `key: value` lines")
        self.data: dict[str, Any] = data or {}

    def where(self, path: Path) -> str:
        line = next((self._lines[path[:end]] for end in range(len(path), 0, -1) if path[:end] in self._lines), None)
        return "" if line is None else f"Line {line + 1}: "

    def _value(self, node: yaml.Node, path: Path) -> Any:
        line = self._lines.setdefault(path, node.start_mark.line)
        self._values += 1
        if self._values > MOST_VALUES or len(path) > _DEEPEST:
            raise _at(line, "the file is too large or too deep, once its aliases are followed")
        if self._text.startswith(("!", "“", "‘"), node.start_mark.index):  # YAML would drop the `!` of `! grep`
            raise _at(line, "a value that starts with `!` or a curly quote must stand in straight quotes")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(each, (*path, index)) for index, each in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode) and (key := self._joined_list(node, path)):
            raise _at(line, f"YAML would join these lines of `{key}` into one. Start each item with `- `, aligned")
        return None if node.tag.endswith(":null") else node.value

    def _joined_list(self, node: yaml.ScalarNode, path: Path) -> str | None:
        """The key of a list whose items ran together. Only a command that is marked as one may be wrapped."""
        key, *item = (path[2:] if path[:1] == ("profiles",) else path) or ("",)
        lines = self._text[node.start_mark.index : node.end_mark.index].strip().splitlines()[node.style == ">" :]
        if len(lines) < 2 or node.style == "|":
            return None
        run_together = not node.style and (not item or any(line.lstrip().startswith("- ") for line in lines))
        return str(key) if key in _PATH_LISTS or (key in _COMMAND_LISTS and run_together) else None

    def _mapping(self, node: yaml.MappingNode, path: Path) -> dict[str, Any]:
        keys, inherited, data = known_keys(), dict[str, Any](), dict[str, Any]()
        free = bool(path) and path[-1] in keys.of_names
        for key_node, value_node in node.value:
            line = key_node.start_mark.line
            if not isinstance(key_node, yaml.ScalarNode):
                raise _at(line, "a value that starts with `{` needs quotes")
            if key_node.value == "<<" and isinstance(value_node, yaml.MappingNode):
                inherited = self._value(value_node, (*path, "<<")) | inherited
                continue
            key = key_node.value
            if key in data:
                raise _at(line, f"`{key}` is already set on line {self._lines[*path, key] + 1}. Keep one of them")
            self._lines[*path, key] = line
            data[key] = self._value(value_node, (*path, key))
        if free or path[:-1] == ("profiles",):  # there an empty value takes the file's own away
            return inherited | data
        unset = keys.top | keys.inner  # an empty value is the default, but a mistyped key is named
        return inherited | {key: value for key, value in data.items() if value is not None or key not in unset}

    def _invalid(self, error: Exception) -> ConfigError:
        if not (isinstance(error, yaml.MarkedYAMLError) and error.problem_mark):
            return ConfigError([f"It is not valid YAML: {' '.join(str(error).split())}"])
        line = error.problem_mark.line
        begun = error.context_mark.line if error.context_mark else max(line - 1, 0)
        for suspect in (line, begun):
            if slip := self._slip(suspect):
                return _at(suspect, f"not valid YAML: {slip}")
        return _at(line, f"not valid YAML: {', '.join(filter(None, (error.context, error.problem)))}")

    def _slip(self, line: int) -> str | None:
        text = "".join(self._text.splitlines()[line : line + 1])
        return next((advice for pattern, advice in _SLIPS if re.match(pattern, text)), None)


def _at(line: int, problem: str) -> ConfigError:
    return ConfigError([f"Line {line + 1}: {problem}."])
