"""A 400 says that a webhook is not worth sending again, so it is only for the sender's faults."""

import hmac
import json

import httpx
import pytest

from bot.github import webhooks

pytestmark = pytest.mark.server_only("no webhooks")

WHERE = {"repository": {"id": 1, "full_name": "example/project"}, "installation": {"id": 1}}
MISFITS = [
    ("issues", b"not JSON", "Expecting value"),
    ("issues", b"[]", "the body"),
    ("", b"{}", "X-GitHub-Event"),
    ("issues", WHERE, "action"),
    ("issues", WHERE | {"action": "closed", "sender": {"login": "a"}, "issue": {"number": "one"}}, "issue.number"),
    ("push", WHERE | {"ref": None}, "ref"),
    ("installation", {"action": "created"}, "installation"),
]


def test_a_payload_that_does_not_fit_is_a_400_that_names_the_field(world):
    for name, payload, cause in MISFITS:
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        signature = "sha256=" + hmac.new(world.sandbox.app.webhook_secret.encode(), body, "sha256").hexdigest()
        headers = {"X-GitHub-Event": name, "X-GitHub-Delivery": "1", "X-Hub-Signature-256": signature}

        reply = httpx.post(f"{world.local.url}/webhook", content=body, headers=headers)

        assert reply.status_code == 400 and f"body: {cause}" in reply.text


@pytest.mark.parametrize("bug", [KeyError, ValueError])
def test_a_webhook_that_meets_a_bug_of_ours_is_resent_once_the_bug_is_mended(story, monkeypatch, bug):
    def buggy(payload, common):
        raise bug

    story.open_issue()
    with monkeypatch.context() as patch:
        patch.setitem(webhooks.READERS, "issues", buggy)
        story.label()
    assert story.loop is None

    story.wait(seconds=story.world.local.settings.reconcile_seconds / 2)

    assert story.outcome == "approval"
