"""What each kind of reply from GitHub does to a call."""

import time
from types import SimpleNamespace

import httpx
import pytest
import respx
from pydantic import SecretStr

from bot.engine.inbox.retry import next_try
from bot.engine.write_pace import reserve
from bot.github import tokens
from bot.github.client import App, Rejected, Unavailable
from bot.github.errors import NotYet
from bot.github.rate_limits import KEPT_BYTES, CachedReply, Replies
from bot.loop.model.records import Repo
from bot.sandbox import keys
from bot.settings import Settings
from bot.store.paces import Pace
from tests.harness.world import Clock

URL = "http://127.0.0.1:9"  # respx answers, and no connection is made
SECONDARY = {"message": "You have exceeded a secondary rate limit."}


@pytest.fixture
def github():
    with respx.mock(base_url=URL, assert_all_called=False) as mock:
        minted = ({"token": f"token-{n}", "expires_at": "2999-01-01T00:00:00Z"} for n in range(9))
        mock.post("/app/installations/1/access_tokens", name="mint").mock(
            side_effect=lambda request: httpx.Response(201, json=next(minted))
        )
        mock.post("/repos/a/b/issues", name="post")
        mock.get("/repos/a/b/issues", name="get").respond(json=[])
        mock.get("/installation/repositories", name="known").respond(json={})
        mock.get("/app/installations/1").respond(json={"id": 1})
        yield mock


@pytest.fixture
def clock():
    clock = Clock()
    clock.now = 1000
    return clock


@pytest.fixture
def api(github, clock):
    secrets = {"private_key": SecretStr(keys.pem("app")), "webhook_secret": SecretStr("unused")}
    app = App(Settings(app_id=1, public_url=URL, github_api_url=URL, **secrets), clock)
    return app.repo(Repo(id=1, name="a/b", installation=1))


@pytest.mark.parametrize(
    ("reply", "wait"),
    [
        (httpx.Response(500), 0),
        (httpx.Response(503, headers={"retry-after": "7"}), 7),
        (httpx.ReadTimeout("timed out"), 0),
        (httpx.ConnectError("refused"), 0),
        (httpx.Response(200, text="A proxy speaks"), 0),
        (httpx.Response(403, headers={"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1500"}), 501),
        (httpx.Response(429, headers={"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1500"}), 501),
        (httpx.Response(403, headers={"retry-after": "30"}, json=SECONDARY), 30),
        (httpx.Response(403, headers={"x-ratelimit-remaining": "99"}, json=SECONDARY), 60),
        (httpx.Response(429), 60),
        (httpx.Response(422, json={"errors": [{"message": "was submitted too quickly"}]}), 60),
    ],
)
def test_a_passing_failure_names_its_wait_and_the_post_is_not_repeated(api, github, reply, wait):
    github["post"].mock(side_effect=[reply])

    with pytest.raises(Unavailable) as caught:
        api.send("POST", "/issues", title="x")

    assert caught.value.retry_after == wait and github["post"].call_count == 1


@pytest.mark.parametrize("status", [403, 404, 422])
def test_a_refusal_is_final(api, github, status):
    github["post"].respond(status, json={"message": "Resource not accessible by integration"})

    with pytest.raises(Rejected, match="not accessible"):
        api.send("POST", "/issues", title="x")


def answers(*statuses):
    return [httpx.Response(status, json={}) for status in statuses]


def tokens_used(route):
    return "".join(call.request.headers["authorization"][-1] for call in route.calls)


def test_an_expired_token_is_replaced_once(api, github, clock):
    github["post"].mock(side_effect=answers(201, 401, 201, 401, 401, 401, 401))
    api.send("POST", "/issues", title="x")

    clock.now += 60
    api.send("POST", "/issues", title="x")
    clock.now += 60
    with pytest.raises(Rejected, match="401"):
        api.send("POST", "/issues", title="x")

    assert tokens_used(github["post"]) == "0011222"


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_new_token_is_kept_and_awaited_for_fifteen_seconds(api, github, monkeypatch, status):
    slept = []
    monkeypatch.setattr(tokens, "time", SimpleNamespace(time=time.time, sleep=slept.append))
    for route in ("post", "known"):
        github[route].mock(side_effect=lambda request: httpx.Response(status if sum(slept) < 15 else 200, json={}))

    assert api.send("POST", "/issues", title="x") == {}
    assert set(tokens_used(github["post"])) == {"0"}


def test_two_refusals_from_servers_that_lag_hide_nothing(api, github):
    github["get"].mock(side_effect=answers(404, 404, 200))

    assert api.find("/issues") == {}


def test_a_read_is_conditional_and_a_changed_answer_replaces_the_kept_one(api, github):
    first, second = (httpx.Response(200, json=[n], headers={"etag": f'"{n}"'}) for n in (1, 2))
    github["get"].mock(side_effect=[first, httpx.Response(304), second, httpx.Response(304)])

    assert [api.get("/issues") for _ in range(4)] == [[1], [1], [2], [2]]
    assert [call.request.headers.get("if-none-match") for call in github["get"].calls] == [None, '"1"', '"1"', '"2"']


def test_kept_replies_are_bounded():
    replies = Replies()
    for name in "abc":
        replies.put(name, CachedReply("tag", bytes(KEPT_BYTES // 3)))
        replies.get("a")

    assert [name for name in "abc" if replies.get(name)] == ["a", "c"]


def test_a_rest_ends_when_the_clock_is_put_back(api, github, clock):
    github["post"].mock(side_effect=answers(429, 201))
    with pytest.raises(Unavailable):
        api.send("POST", "/issues", title="x")

    clock.now -= 600

    assert api.send("POST", "/issues", title="x") == {}


def test_a_token_that_cannot_be_minted_is_a_passing_failure(api, github):
    github["mint"].mock(side_effect=[httpx.Response(502)])

    with pytest.raises(Unavailable, match="502"):
        api.get("/issues")


def test_a_secondary_limit_rests_writes_but_not_reads_and_for_longer_each_time(api, github, clock):
    github["post"].respond(403, json=SECONDARY)

    for rest in (60, 120, 240):
        with pytest.raises(Unavailable) as caught:
            api.send("POST", "/issues", title="x")
        with pytest.raises(NotYet):
            api.send("POST", "/issues", title="x")
        assert caught.value.retry_after == rest and api.get("/issues") == []
        clock.now += rest

    assert github["post"].call_count == 3


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ({"type": "RATE_LIMITED", "message": "API rate limit exceeded"}, Unavailable),
        ({"message": "Something went wrong while executing your query."}, Unavailable),
        ({"type": "FORBIDDEN", "message": "Resource not accessible by integration"}, Rejected),
    ],
)
def test_graphql_errors_come_with_status_200(api, github, error, kind):
    github.post("/graphql").respond(json={"errors": [error]})

    with pytest.raises(kind):
        api.graphql("query { viewer { login } }")


def test_the_pace_keeps_within_githubs_limits_on_new_content():
    pace, times = Pace(), [0]
    for _ in range(1500):
        at, pace = reserve(pace, "create", times[-1], gap=1)
        times.append(at)

    def most_within(seconds):
        return max(sum(start <= at < start + seconds for at in times[1:]) for start in times[1::10])

    assert most_within(1) == 1 and most_within(60) <= 80 and 450 < most_within(3600) <= 500
    assert reserve(pace, "write", times[-1], gap=1)[0] == times[-1] + 1


@pytest.mark.parametrize(("error", "hours"), [(Unavailable("502"), (20, 26)), (KeyError(), (0, 0.02))])
def test_retries_end(error, hours):
    tries, wait, total = 0, 0, 0
    while wait is not None:
        total += wait
        tries, wait = next_try(error, tries)

    assert hours[0] < total / 3600 < hours[1]
