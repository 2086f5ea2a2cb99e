"""The proxy refuses what would have the vendor reach out, and passes search, text and the agent's own tools."""

import json
import socket

import httpx
import pytest
import respx

from action.proxy.fetching import what_would_fetch
from action.proxy.meter import Meter
from action.proxy.relay import Relay
from action.proxy.server import serving
from action.proxy.vendors import VENDORS
from gates.protocol.result import Report
from tests.harness.desk import order_of

URL, INLINE = "https://pages.invalid/a", "data:image/png;base64,AAAA"
GATEWAY = "http://127.0.0.1:1/llm"
SCHEMA = {"$schema": URL, "properties": {"url": {"default": URL}, "tools": {"type": "array"}}}
ARGUMENTS = {"url": URL, "tools": [{"type": "mcp"}]}


def tool(**fields):
    return {"tools": [fields]}


def says(*blocks, under="messages"):
    return {under: [{"role": "user", "content": list(blocks)}]}


def parts(*each):
    return {"contents": [{"parts": list(each)}]}


BY_URL = {"type": "image", "source": {"type": "url", "url": URL}}
REFUSED = [
    ("messages", tool(type="web_fetch_20250910", name="web_fetch"), "web_fetch_20250910"),
    ("messages", tool(type="code_execution_20250825"), "code_execution"),
    ("messages", tool(type="browser_20270101"), "browser_20270101"),
    ("messages", {"mcp_servers": [{"name": "a"}]}, "mcpservers"),
    ("messages", says(BY_URL), "source.url"),
    ("messages", says({"type": "tool_result", "content": [BY_URL | {"type": "document"}]}), "source.url"),
    ("responses", tool(type="mcp", connector_id="mail"), "mcp"),
    ("responses", tool(type="namespace", tools=[{"type": "mcp"}]), "mcp"),
    ("responses", {"input": [{"type": "additional_tools", "tools": [{"type": "mcp"}]}]}, "mcp"),
    ("responses", tool(type="code_interpreter", container={"type": "auto"}), "code_interpreter"),
    ("responses", tool(type="shell", environment={"type": "container_auto"}), "hosted container"),
    ("responses", {"prompt": {"id": "stored"}}, "prompt"),
    ("responses", says({"type": "input_image", "image_url": URL}, under="input"), "imageurl"),
    ("responses", {"input": [{"output": [{"type": "input_file", "file_url": "pages.invalid"}]}]}, "fileurl"),
    ("responses", {"commands": {"search_query": [{"q": "a"}], "open": [{"ref_id": "pages.invalid"}]}}, "open"),
    ("responses", {"commands": {"click": [{"ref_id": "turn0view0", "id": 1}]}}, "click"),
    ("gemini", tool(urlContext={}), "urlcontext"),
    ("gemini", {"tools": {"googleSearch": {}, "url_context": {}}}, "urlcontext"),
    ("gemini", {"generateContentRequest": tool(mcpServers=[{}])}, "mcpservers"),
    ("gemini", parts({"file_data": {"file_uri": URL}}), "fileuri"),
    ("gemini", parts({"functionResponse": {"parts": [{"fileData": {"fileUri": URL}}]}}), "fileuri"),
    ("chat", says({"type": "image_url", "image_url": {"url": URL}}), "imageurl.url"),
    ("chat", says({"type": "file", "file": {"file_data": URL}}), "filedata"),
    ("chat", {"plugins": [{"id": "file-parser"}]}, "plugins"),
    ("chat", {"Tools": [{"TYPE": "browser"}]}, "browser"),
]
PASSED = [
    (
        "messages",
        {"tools": [{"name": "a", "input_schema": SCHEMA}, {"type": "web_search_20250305"}], "mcp_servers": []},
    ),
    ("messages", says({"type": "text", "text": URL, "citations": [{"url": URL}]}) | {"system": URL}),
    ("messages", says({"type": "tool_use", "input": ARGUMENTS}, {"type": "tool_result", "content": URL})),
    ("messages", says({"type": "web_search_tool_result", "content": [{"url": URL, "title": URL}]})),
    ("messages", says({"type": "image", "source": {"type": "base64", "data": "AAAA"}})),
    ("responses", tool(type="namespace", tools=[{"type": "function", "parameters": SCHEMA}])),
    ("responses", {"tools": [{"type": "web_search"}, {"type": "shell", "environment": {"type": "local"}}]}),
    ("responses", {"input": [{"arguments": json.dumps(ARGUMENTS)}, {"output": URL}, {"action": {"url": URL}}]}),
    ("responses", says({"type": "input_image", "image_url": INLINE}, under="input")),
    ("responses", {"commands": {"search_query": [{"q": URL}], "open": None}, "text": {"format": {"schema": SCHEMA}}}),
    ("gemini", {"tools": [{"googleSearch": {}}, {"functionDeclarations": [{"parametersJsonSchema": SCHEMA}]}]}),
    (
        "gemini",
        parts({"text": URL}, {"functionCall": {"args": ARGUMENTS}}, {"functionResponse": {"response": ARGUMENTS}}),
    ),
    ("chat", tool(type="function", function={"parameters": SCHEMA}) | says({"image_url": {"url": INLINE}})),
    ("chat", {"messages": [{"content": URL, "tool_calls": [{"function": {"arguments": URL}}]}]}),
]


@pytest.mark.parametrize(("api", "body", "named"), REFUSED)
def test_what_would_have_the_vendor_reach_out_is_named(api, body, named):
    assert named in what_would_fetch(api, json.dumps(body).encode())


@pytest.mark.parametrize(("api", "body"), PASSED)
def test_search_and_addresses_that_are_only_data_pass(api, body):
    assert what_would_fetch(api, json.dumps(body).encode()) is None


@pytest.mark.parametrize(
    "body",
    [
        b'{"tools": [{"urlContext": {}}], "tools": []}',
        b'{"tools": [], "t\\u006fols": [{"urlContext": {}}]}',
        b"{tools: [{urlContext: {}}]}",
        b"[" * 100_000,
    ],
    ids=["repeated", "escaped", "lenient", "deep"],
)
def test_a_body_that_a_vendor_may_read_otherwise_is_refused(body):
    assert what_would_fetch("gemini", body)


@pytest.mark.parametrize("may_fetch", [False, True])
def test_a_refusal_is_named_costs_nothing_and_leaves_the_turn_running(may_fetch):
    meter = Meter(order_of("codex", allowance_usd=1), Report())
    relay = Relay(VENDORS["openai"], "the-key", GATEWAY, meter, may_fetch=may_fetch)

    with respx.mock() as mock, serving(relay, socket.create_server(("127.0.0.1", 0))) as url:
        mock.post(url__startswith=url).pass_through()
        vendor = mock.post(f"{GATEWAY}/responses").respond(200, json={"id": "1"})
        first = httpx.post(f"{url}/responses", json={"model": "gpt-5.5"} | tool(type="mcp"))
        second = httpx.post(f"{url}/responses", json={"model": "gpt-5.5"})

    assert (first.status_code, "the tool `mcp`" in first.text) == ((200, False) if may_fetch else (400, True))
    assert second.status_code == 200 and vendor.call_count == len(relay.calls) == 1 + may_fetch
