"""Who may read an order, and who may answer it."""

import time

import jwt
import pytest

from bot.engine import tickets
from bot.sandbox import keys
from bot.sandbox.api.apps import KEY_ID
from tests.harness import builds
from tests.harness.caller import Caller

pytestmark = pytest.mark.server_only("the server's routes")


@pytest.fixture
def caller(story):
    return Caller(story)


def test_only_the_ticket_of_an_open_order_in_a_live_run_of_our_workflow_claims_it(story, caller, monkeypatch):
    settings, run = story.world.local.settings, caller.run.json
    claims = jwt.decode(caller.ticket, options={"verify_signature": False})
    wrong = {
        "nonsense": "x",
        "another order's": tickets.issue(settings, "1-1-1-1"),
        "another app's": tickets.issue(settings.model_copy(update={"public_url": "http://127.0.0.1:1"}), caller.order),
        "another key's": jwt.encode(claims, "k" * 32, "HS256"),
        "unsigned": jwt.encode(claims, None, "none"),
        "an OIDC token": caller.token(),
    }
    monkeypatch.setattr(tickets, "LIFETIME_SECONDS", -1)
    wrong["expired"] = tickets.issue(settings, caller.order)

    assert {name: caller.claim(ticket) for name, ticket in wrong.items()} == dict.fromkeys(wrong, 401)
    assert caller.claim(caller.ticket, run_id=1) == caller.claim(caller.ticket, run_attempt=2) == 403
    for field, value in {
        "path": ".github/workflows/ci.yml",
        "head_branch": "feature",
        "event": "push",
        "display_title": "humanize [1-1-1-1]",
        "status": "completed",
    }.items():
        right, run[field] = run[field], value
        assert caller.claim(caller.ticket) == 403, field
        run[field] = right
    assert caller.post("/claim", caller.ticket, content=b" " * 2**21).status_code == 413
    assert caller.submit(caller.ticket) == 401

    assert caller.claim(caller.ticket) == caller.claim(caller.ticket) == 200
    run["run_attempt"] += 1
    assert caller.claim(caller.ticket) == 409  # a later attempt may only deliver
    run["run_attempt"] -= 1
    assert caller.submit(caller.token()) == 202
    story.world.settle()
    assert caller.claim(caller.ticket) == 409


def test_only_a_fresh_oidc_token_of_the_owning_run_delivers(story, caller):
    assert caller.submit(caller.token()) == 409  # nobody owns it yet
    caller.run.json["run_attempt"] = 2
    caller.claim(caller.ticket)
    workflows = "example/project/.github/workflows"
    claims = jwt.decode(caller.token(), options={"verify_signature": False})
    wrong = {
        "issuer": (caller.token(iss="https://example.invalid"), 401),
        "signature": (jwt.encode(claims, keys.key("app"), "RS256", headers={"kid": KEY_ID}), 401),
        "unsigned": (jwt.encode(claims, None, "none", headers={"kid": KEY_ID}), 401),
        "audience": (caller.token(aud="https://example.invalid"), 401),
        "expired": (caller.token(exp=int(time.time()) - 60), 401),
        "not yet valid": (caller.token(nbf=int(time.time()) + 3600), 401),
        "repository": (caller.token(repository_id="1"), 403),
        "ref": (caller.token(ref="refs/heads/feature"), 403),
        "a tag named as the branch": (caller.token(ref="refs/tags/main"), 403),
        "workflow": (caller.token(workflow_ref=f"{workflows}/ci.yml@refs/heads/main"), 403),
        "workflow's branch": (caller.token(workflow_ref=f"{workflows}/humanize.yml@refs/heads/feature"), 403),
        "event": (caller.token(event_name="pull_request"), 403),
        "run": (caller.token(run_id="1"), 409),
        "an attempt before the claim": (caller.token(run_attempt="1"), 409),
    }

    assert {name: caller.submit(token) for name, (token, _) in wrong.items()} == {
        name: status for name, (_, status) in wrong.items()
    }
    story.world.settle()
    assert story.outcome is None

    later_attempt = caller.token(run_attempt="3")
    assert caller.submit(later_attempt) == 202
    assert caller.submit(later_attempt) == 401
    story.world.settle()
    assert story.outcome == "blocked"
    assert caller.post("/instruction", caller.token()).json()["token"] is None


def test_a_duplicate_run_exits_unpaid(story):
    runner = story.world.runner

    def duplicate():
        [run] = runner.runs.values()
        twin = runner.dispatch(story.repo, run.workflow, "main", run.inputs, run.json["actor"])
        story.world.until(lambda: twin.json["status"] == "completed")
        runner.offline = True

    story.agents.on("build", builds(meanwhile=duplicate))
    story.run()
    first, twin, *_ = runner.runs.values()

    assert first.json["conclusion"] == twin.json["conclusion"] == "success"
    assert story.agents.tasks == ["build"] and story.head
    assert [entry.what for entry in story.journal if entry.what in ("cost", "failure")] == ["cost"]


def test_the_work_job_cannot_pass_for_deliver(story):
    caller = Caller(story)
    caller.claim(caller.ticket)

    assert caller.submit(caller.token("work")) == 403
    assert caller.submit(caller.token("deliver")) < 300
