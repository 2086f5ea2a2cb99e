"""Holds every request that reaches the sandbox to GitHub's published REST and GraphQL schemas."""

import json
import logging
import os
import warnings
from functools import cache

import graphql
from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

from bot.sandbox.errors import ApiError
from bot.sandbox.routing import ROUTES
from tests.harness.tools import TOOLS

OPENAPI = TOOLS / "npm/node_modules/@octokit/openapi/generated/api.github.com.json"
GRAPHQL = TOOLS / "npm/node_modules/@octokit/graphql-schema/schema.json"
MISSING = "Requests are not held to GitHub's schemas, which .ci/install-tools installs."
log = logging.getLogger("bot.sandbox")


def watch(sandbox):
    if OPENAPI.exists() and GRAPHQL.exists():
        sandbox.before.append(check)
    else:
        assert not os.environ.get("HUMANIZE_TEST_NO_SKIPS"), MISSING
        warnings.warn(MISSING, stacklevel=1)


def is_rest(route):
    """GraphQL, the OIDC issuer and the website's own pages are not in the REST description."""
    return route.needs != "nothing" and route.template != "/graphql"


def check(call):
    """The warning fails the story, even where the app would shrug off the 422."""
    route = call.route
    problem = _graphql_problem(call.body) if route.template == "/graphql" else is_rest(route) and _rest_problem(call)
    if problem:
        log.warning("%s %s breaks GitHub's schema: %s", route.method, route.template, problem)
        raise ApiError(422, f"Invalid request.\n\n{problem}")


@cache
def operations():
    """Validators of query and body for the sandbox's routes. The rest of the 13 MB description is let go."""
    described = json.loads(OPENAPI.read_bytes())
    found = {}
    for route in ROUTES:
        if operation := described["paths"].get(route.template, {}).get(route.method.lower()):
            parameters = _strict(operation.get("parameters", []), described)
            query = [each for each in parameters if each["in"] == "query"]
            content = operation.get("requestBody", {}).get("content", {})
            body = _strict(content.get("application/json", {}).get("schema", {"properties": {}}), described)
            found[route.method, route.template] = (query, Draft4Validator(body))
    return found


def _strict(node, described, closed=True):
    """OpenAPI's dialect as JSON Schema. GitHub ignores a key that it does not know; we take it for a typo."""
    if isinstance(node, list):
        return [_strict(each, described, closed) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, section, kind, name = node["$ref"].split("/")
        return _strict(described[section][kind][name], described, closed)
    has_fields = "properties" in node
    schema = {
        key: _strict(value, described, not (key == "allOf" or (has_fields and key in ("oneOf", "anyOf"))))
        for key, value in node.items()
        if key not in ("example", "examples")
    }
    if has_fields and closed:
        schema.setdefault("additionalProperties", False)
    return {"anyOf": [schema, {"type": "null"}]} if node.get("nullable") is True else schema


def _rest_problem(call):
    if (call.route.method, call.route.template) not in operations():
        return "GitHub has no such route"
    parameters, body = operations()[call.route.method, call.route.template]
    properties = {each["name"]: each["schema"] for each in parameters}
    required = [each["name"] for each in parameters if each.get("required")]
    query = Draft4Validator({"properties": properties, "additionalProperties": False, "required": required})
    given = {name: _typed(text, properties.get(name, {})) for name, text in call.query.items()}
    error = best_match(query.iter_errors(given)) or best_match(body.iter_errors(call.body or {}))
    return error and f"{error.json_path}: {error.message[-300:]}"


def _typed(text, schema):
    is_literal = text.isdecimal() or text in ("true", "false")
    return json.loads(text) if is_literal and schema.get("type") in ("integer", "boolean") else text


@cache
def _graphql_schema():
    return graphql.build_client_schema(json.loads(GRAPHQL.read_bytes()), assume_valid=True)


@cache
def _parsed(query):
    document = graphql.parse(query)
    return document.definitions[0].variable_definitions, graphql.validate(_graphql_schema(), document)


def _graphql_problem(body):
    try:
        variables, errors = _parsed(body["query"])
    except graphql.GraphQLError as error:
        return error.message
    outcome = errors or graphql.get_variable_values(_graphql_schema(), variables, body.get("variables", {}))
    return outcome[0].message if isinstance(outcome, list) else None
