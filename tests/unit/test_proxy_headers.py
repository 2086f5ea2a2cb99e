"""Only listed headers cross the proxy, in either direction."""

import httpx
import pytest
import respx

from action.proxy.meter import Meter
from action.proxy.relay import Relay
from action.proxy.vendors import VENDORS
from gates.protocol.result import Report
from tests.harness.desk import order_of

GATEWAY = "http://127.0.0.1:1/llm"
USUAL = {"content-type": "application/json", "anthropic-beta": "a", "x-stainless-lang": "js", "session_id": "1"}
ACCOUNT = {"openai-organization": "other", "x-api-key": "mine"}
OTHERS = {"x-http-method-override": "DELETE", "x-forwarded-host": "x", "x-portkey-custom-host": "x", "cookie": "a=b"}
OTHERS |= {"chatgpt-account-id": "other"}


@pytest.mark.parametrize(("key", "passed"), [("the-key", USUAL), ("", USUAL | ACCOUNT)])
def test_only_listed_headers_cross(key, passed):
    relay, heard = Relay(VENDORS["openai"], key, GATEWAY, Meter(order_of("codex", allowance_usd=1), Report())), {}
    echo = {"set-cookie": "login=1", "x-echoed-key": "the-key", "x-request-id": "7"}
    asked = USUAL | ACCOUNT | OTHERS

    with respx.mock() as mock:
        vendor = mock.post(f"{GATEWAY}/responses").mock(
            return_value=httpx.Response(200, headers=echo, content=b'{"id": "1"}')
        )
        relay.forward("/responses", asked, b"{}", None, lambda _, headers: heard.update(headers), lambda _: None)
        sent = vendor.calls.last.request.headers

    assert {name: sent[name] for name in asked if name in sent} == passed
    assert heard == {"x-request-id": "7"}
