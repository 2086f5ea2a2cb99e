"""The config's JSON Schema, for editors. It is widened wherever the reader forgives, so that no good file is marked."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from gates.config.keys import CONFIG_PATH, Config

_NULL = {"type": "null"}
_TEXT = {"type": ["string", "number", "boolean"]}  # the reader takes `true` and `4.10` as they were typed
_QUOTED_NUMBER = {"type": "string", "pattern": r"^\s*[+-]?[0-9._]+([eE][+-]?[0-9]+)?\s*$"}
_PRIORITY = [
    {"enum": [f"P{level}" for level in range(10)]},
    {"type": "string", "pattern": r"^\s*\[?[Pp]?[0-9]\]?\s*$"},
    {"type": "integer", "minimum": 0, "maximum": 9},
]
_TRUTHS = ["true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "0", "1"]


def config_schema() -> dict[str, Any]:
    schema = Config.model_json_schema(schema_generator=_Forgiving)
    keys, agent = schema["properties"], schema["$defs"]["Agent"]["properties"]["agent"]
    for role in ("builder", "reviewer"):
        keys[role] = _or(keys[role], *agent["anyOf"])
    keys["runner"] = _or(keys["runner"], _TEXT, {"type": "array", "minItems": 1, "maxItems": 1})
    keys["env"] = _or(keys["env"], {"const": {}})
    keys["block_at"] = _about(keys["block_at"]) | {"anyOf": _PRIORITY}
    keys["profiles"] = _about(keys["profiles"]) | {"type": "object", "additionalProperties": {"$ref": "#"}}
    for model in (schema, *schema["$defs"].values()):
        model.pop("required", None)  # any key may be left out, or left empty
        model["properties"] = {name: _or(key, _NULL) for name, key in model["properties"].items()}
    return {"$schema": _Forgiving.schema_dialect, **schema, "title": CONFIG_PATH, "type": ["object", "null"]}


class _Forgiving(GenerateJsonSchema):
    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """Widens a validated field's schema.

        Our validators let one item stand for a list, and a word be written in any case.
        """
        strict = super().function_before_schema(schema)
        if strict.get("type") == "array":
            return _or(strict, strict["items"])
        return _or(strict, _in_any_case(strict["enum"])) if "enum" in strict else strict

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | _TEXT

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return _or(super().int_schema(schema), _QUOTED_NUMBER)

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return _or(super().float_schema(schema), _QUOTED_NUMBER)

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return _or(super().bool_schema(schema), {"enum": [0, 1]}, _in_any_case(_TRUTHS))

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _or(schema: JsonSchemaValue, *others: JsonSchemaValue) -> JsonSchemaValue:
    about = _about(schema)
    choices = schema.get("anyOf") or [{name: value for name, value in schema.items() if name not in about}]
    return about | {"anyOf": choices + [other for other in others if other not in choices]}


def _about(schema: JsonSchemaValue) -> JsonSchemaValue:
    return {name: schema[name] for name in ("description", "default") if name in schema}


def _in_any_case(words: Iterable[str]) -> JsonSchemaValue:
    """A schema for these words in any case, for which JSON Schema's patterns have no flag."""
    either = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", "|".join(words))
    return {"type": "string", "pattern": rf"^\s*({either})\s*$"}
