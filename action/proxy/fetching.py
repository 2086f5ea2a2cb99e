"""Finds what, in a request, would have the vendor fetch a URL or call a remote server.

A vendor does so only for a tool of its own, or for an address in the place of an input. So every tool must be of a
known kind, and an address may stand only in text. A place is named by its keys, such as `messages.content.source.url`.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple


class _Api(NamedTuple):
    tools: str  # the kinds that the agent runs itself, and the vendor's own that take no address
    data: str  # places that the vendor only shows to its model: schemas, arguments, and what a search has found


_APIS = {
    "messages": _Api(
        r"custom|(web_search|bash|text_editor|computer|memory|advisor)_\d+|tool_search_tool_\w+",
        r"tools\.input(schema|examples)|output(config\.)?format"
        r"|messages\.content\.(input|citations|content\.url|(content\.)?source\.data)",
    ),
    "responses": _Api(
        r"function|custom|namespace|tool_search|local_shell|shell|apply_patch|image_generation"
        r"|web_search(_preview)?[\d_]*",
        r"(input\.)?(tools\.)+(parameters|outputschema|format)|text\.format|(client)?metadata"
        r"|input\.(arguments|action|results|content\.annotations)",
    ),
    "gemini": _Api(
        r"functiondeclarations|googlesearch(retrieval)?",
        r"(generatecontentrequest\.)?(tools\.functiondeclarations\.\w+|generationconfig\.response(json)?schema"
        r"|contents\.parts\.(functioncall|functionresponse\.response))",
    ),
    "chat": _Api(
        r"function|custom|web_search",
        r"tools\.(function|custom)|functions|responseformat|messages\.(toolcalls|functioncall|annotations)",
    ),
}
_SEARCHES = r"(search|image|literaturesearch)query|finance|weather|sports|time|responselength"  # Codex's own route
_BRINGS_TOOLS = re.compile(r"mcpservers|plugins|container|prompt|compoundcustom")
_TEXT = re.compile(
    r"text|content|system|instructions|input|output|thinking|reasoning(content)?|summary|refusal"
    r"|description|title|context|source|q|domains|(allowed|blocked)domains|stop(sequences)?"
)
_ADDRESS = re.compile(r"\s*(https?:|[a-z][\w+.-]{0,30}://)", re.IGNORECASE)


class _Object(tuple[tuple[str, Any], ...]):
    """A JSON object with every copy of a repeated key, since parsers differ in which one they keep."""


def what_would_fetch(api: str, body: bytes) -> str | None:
    """Names the first part of the request that could make the vendor reach out. None if it has no such part."""
    try:
        request = json.loads(body.decode(), object_pairs_hook=_Object)
        faults = (_fault(api, place, value) for place, value in _places(request, "", re.compile(_APIS[api].data)))
        return next(filter(None, faults), None)
    except (ValueError, RecursionError):
        return "a body that is not plain JSON"


def _places(value: Any, place: str, data: re.Pattern[str]) -> Iterator[tuple[str, Any]]:
    """Every value outside `data`, with its place. Some vendors ignore a key's case and underscores, so we do."""
    if isinstance(value, list):
        for each in value:
            yield from _places(each, place, data)
    elif value is not None and not data.fullmatch(place):
        yield place, value
        for key, each in value if isinstance(value, _Object) else ():
            name = re.sub(r"[\W_]", "", key.casefold())
            yield from _places(each, f"{place}.{name}" if place else name or "?", data)


def _fault(api: str, place: str, value: Any) -> str | None:
    above, _, key = place.rpartition(".")
    if _BRINGS_TOOLS.fullmatch(place):
        return f"the field `{place}`"
    if above == "commands" and not re.fullmatch(_SEARCHES, key):
        return f"the command `{key:.60}`"
    if above.rpartition(".")[2] == "tools" and (api == "gemini" or key == "type"):
        kind = key if api == "gemini" else str(value)  # Gemini's tools have no type: the key says what one is
        return None if re.fullmatch(_APIS[api].tools, kind) else f"the tool `{kind:.60}`"
    if place.endswith("tools.environment.type") and value != "local":
        return "a hosted container"
    if isinstance(value, str) and _is_an_address(key, value):
        return f"the address in `{place:.100}`"
    return None


def _is_an_address(key: str, value: str) -> bool:
    if key.endswith(("url", "uri", "urls", "uris")):
        return not value.startswith("data:")
    return bool(_ADDRESS.match(value)) and not _TEXT.fullmatch(key)
