"""The sandbox refuses what GitHub refuses, and the app takes what GitHub sends."""

import json
import uuid

import httpx
import pytest

from bot.github import webhooks
from bot.github.client import Rejected
from bot.loop.model.records import Repo
from bot.sandbox.routing import ROUTES
from bot.sandbox.state.hooks import sign
from tests.harness import schemas
from tests.harness.tools import npm_package

pytestmark = pytest.mark.server_only("the sandbox itself, and the webhook's route")


def as_the_app(story):
    story.open_issue()
    return story.world.local.engine.services.github.repo(Repo(id=story.repo.id, name=story.repo.name, installation=1))


def refusal(call, *args, **fields):
    with pytest.raises(Rejected) as caught:
        call(*args, **fields)
    return str(caught.value)


def test_every_route_of_the_sandbox_is_in_githubs_description():
    npm_package("@octokit/openapi")

    ours = {(route.method, route.template) for route in ROUTES if schemas.is_rest(route)}

    assert ours - set(schemas.operations()) == set()


def test_a_request_that_breaks_the_published_schemas_is_refused_and_fails_the_story(story):
    npm_package("@octokit/openapi"), npm_package("@octokit/graphql-schema")
    api = as_the_app(story)
    check = {"name": "x", "head_sha": story.repo.branches["main"]}
    resolve = "mutation($id: ID!) { resolveReviewThread(input: {%s: $id}) { clientMutationId } }"

    assert "'body' is a required property" in refusal(api.send, "POST", "/issues/1/comments")
    assert "'lables' was unexpected" in refusal(api.send, "POST", "/issues", title="x", lables=["y"])
    assert "'passed' is not one of" in refusal(api.send, "POST", "/check-runs", conclusion="passed", **check)
    assert "'opened' is not one of" in refusal(api.get, "/pulls", state="opened")
    assert "threadId" in refusal(api.graphql, resolve % "thread", id="PRRT_1")
    assert "$id" in refusal(api.graphql, resolve % "threadId")

    assert len(story.world.complaints.unexpected) == 6
    story.world.expect_warning("breaks GitHub's schema")


def test_the_sandbox_refuses_what_github_refuses(story):
    api, github = as_the_app(story), story.world.local.engine.services.github
    story.push({}, branch="main")
    head = story.push({"a.txt": "one\n"}, branch="topic")
    story.world.hub.set_branch(story.repo, "empty", story.repo.branches["main"], story.maintainer.user)
    pull = {"title": "A", "head": "topic", "base": "main"}
    reviews = f"/pulls/{api.send('POST', '/pulls', **pull)['number']}/reviews"
    outside = [{"path": "a.txt", "line": 9, "body": "x"}]
    check = {"name": "x", "head_sha": head}
    dispatch = "/actions/workflows/humanize.yml/dispatches"

    assert "too long" in refusal(api.send, "POST", "/issues/1/comments", body="x" * 65537)
    assert "No commits between" in refusal(api.send, "POST", "/pulls", **pull | {"head": "empty"})
    assert "already exists" in refusal(api.send, "POST", "/pulls", **pull)
    assert "your own pull request" in refusal(api.send, "POST", reviews, event="APPROVE")
    assert "could not be resolved" in refusal(api.send, "POST", reviews, event="COMMENT", body="x", comments=outside)
    assert "bytes" in refusal(api.send, "POST", "/check-runs", output={"title": "x", "summary": "é" * 40000}, **check)
    assert "Unexpected inputs" in refusal(api.send, "POST", dispatch, ref="main", inputs={"surprise": "x"})

    done = api.send("POST", "/check-runs", conclusion="failure", **check)
    assert api.send("PATCH", f"/check-runs/{done['id']}", status="in_progress")["status"] == "completed"

    url = f"{story.world.sandbox.url}/repos/{story.repo.name}/issues/1/comments"
    story.world.sandbox.lag.new_token = []
    pusher = {"Authorization": f"Bearer {github.push_token(api.repo)}"}
    assert httpx.post(url, json={"body": "x"}, headers=pusher).status_code == 403
    story.wait(minutes=61)
    assert httpx.post(url, json={"body": "x"}, headers=pusher).status_code == 401


def published_examples(world):
    """Many examples come from plain webhooks. With no installation, they would be dropped unread."""
    index = json.loads((npm_package("@octokit/webhooks-examples") / "api.github.com/index.json").read_bytes())
    taken = {*world.sandbox.app.events, *webhooks.READERS, "installation", "installation_repositories", "ping"}
    events = [event for event in index if event["name"] in taken]
    return [(event["name"], {"installation": {"id": 1}} | each) for event in events for each in event["examples"]]


def deliver(client, name, body, signature):
    headers = {"X-GitHub-Event": name, "X-GitHub-Delivery": str(uuid.uuid4()), "X-Hub-Signature-256": signature}
    return client.post("/webhook", content=body, headers=headers)


def test_every_published_example_of_the_events_we_take_is_accepted(world):
    examples, secret = published_examples(world), world.sandbox.app.webhook_secret
    world.expect_warning("")  # their repositories are not in the sandbox, so what follows from them finds nothing

    with httpx.Client(base_url=world.local.url, timeout=60) as client:
        bodies = [(name, json.dumps(payload).encode()) for name, payload in examples]
        replies = [(name, deliver(client, name, body, sign(secret, body))) for name, body in bodies]

    assert len(replies) > 100
    assert [(name, reply.text) for name, reply in replies if not reply.is_success] == []


def test_the_published_examples_are_read_as_commands_and_labels(world):
    examples = published_examples(world)
    comment = next(each for name, each in examples if name == "issue_comment" and each["action"] == "created")
    labelled = next(each for name, each in examples if name == "issues" and each["action"] == "labeled")
    comment["comment"]["body"], labelled["label"]["name"] = "/humanize approve --max 3", "humanize"

    command, label = webhooks.shrink("issue_comment", "1", comment), webhooks.shrink("issues", "2", labelled)

    assert (command.name, command.rest, command.sender) == ("approve", "--max 3", comment["sender"]["login"])
    assert (label.kind, label.number) == ("labelled", labelled["issue"]["number"])


def test_a_bad_signature_or_an_oversized_body_is_refused_and_stores_nothing(story):
    story.open_issue()
    world, secret = story.world, story.world.sandbox.app.webhook_secret
    world.hub.hooks.lose = lambda delivery: True
    story.label()
    [payload] = [each.payload for each in world.hub.hooks.deliveries if each.payload.get("action") == "labeled"]
    body = json.dumps(payload).encode()
    huge = body + b" " * 25 * 2**20

    with httpx.Client(base_url=world.local.url, timeout=60) as client:
        for signature in ("", "sha256=", sign("another", body), sign(secret, body + b" "), sign("", body), b"\xe9"):
            assert deliver(client, "issues", body, signature).status_code == 401
        assert "over the limit of 25 MB" in deliver(client, "issues", huge, sign(secret, huge)).text
        world.settle()
        assert story.loop is None and not story.bot_comments

        assert deliver(client, "issues", body, sign(secret, body)).status_code == 202
    world.settle()
    assert story.outcome == "approval"
