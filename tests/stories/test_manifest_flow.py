"""`serve` with no credentials, and the pages that create the App."""

import json
import re
import socket
from contextlib import ExitStack

import httpx
import pytest
import respx
from fastapi import FastAPI, Request, Response
from fastapi.testclient import TestClient
from typer.testing import CliRunner

import workflows
from bot import credentials
from bot.cli.main import app as cli
from bot.github.manifest import website
from bot.sandbox.server import Background
from bot.settings import Settings
from bot.web.setup import Wizard
from tests.harness.browser import browser_page
from tests.harness.newcomer import Newcomer

pytestmark = pytest.mark.server_only("the server's setup page")

API = "https://api.github.invalid"


def heading(page):
    return page.inner_text("h1")


def gives(page, url):
    page.get_by_label("Public URL").fill(url)
    with page.expect_navigation():
        page.get_by_role("button", name="Next").click()
    return page.inner_text("body")


def test_a_browser_walks_to_an_installed_app_through_wrong_turns_and_a_restart(shell, tmp_path):
    with browser_page() as page:
        you = Newcomer(shell)
        link = you.serve("humanize-bot", "serve", "--port", you.port)
        assert page.goto(link[:-1]).status == 403
        assert page.goto(f"{you.url}/dashboard/").status == 404 and "waiting for its App" in heading(page)

        page.goto(link)
        for wrong in (f"{you.url}/setup", you.sandbox.url):
            assert "does not lead to this server" in gives(page, wrong)
        page.screenshot(path=tmp_path / "refused.png")
        page.get_by_label("Organization").fill("example")
        assert "What the App may do" in gives(page, f" {you.url}/ ")
        page.get_by_role("button", name="Continue to GitHub").click()
        page.get_by_label("GitHub App name").wait_for()
        page.go_back()
        assert page.reload().ok and heading(page) == "What the App may do"
        page.get_by_role("button", name="Continue to GitHub").click()
        page.get_by_label("GitHub App name").fill("My humanize")

        you.server.interrupt(), you.server.wait()
        assert you.serve("humanize-bot", "serve", "--port", you.port) == link
        page.get_by_role("button", name="Create GitHub App for example").click()
        page.get_by_role("heading", name="The App is created").wait_for()
        page.reload()
        assert heading(page) == "The App is created already"
        command = you.installs_the_app(page)

        assert page.goto(link).status == 404 and heading(page) == "The App is created already"
        assert page.goto(f"{you.url}/nothing").status == 404 and heading(page) == "There is no such page"
    app, file = you.hub.app, you.root / "home/.config/humanize-bot/credentials.json"
    assert command == f"humanize-bot init --url {you.url} --app-id {app.id}"
    assert (app.permissions, app.webhook_url) == (workflows.manifest()["default_permissions"], f"{you.url}/webhook")
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    you.until(lambda: you.hub.hooks.deliveries[-1].status)
    assert you.hub.hooks.deliveries[-1].status in (202, 204)
    assert app.webhook_secret not in you.server.screen and list(file.parent.iterdir()) == [file]


def test_a_wrong_port_in_the_public_url_is_named_with_a_link_that_works(shell):
    with browser_page() as page, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        you = Newcomer(shell)
        shell.env["HUMANIZE_PUBLIC_URL"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        you.serve("humanize-bot", "serve", "--port", you.port)

        assert "No connection could be made: Connection refused." in you.server.expect("the link is:")
        you.server.expect(you.url)
        page.goto(you.url + you.server.expect("\n").strip())

        assert "correct the variable and start the server again" in gives(page, you.url)


def test_each_failure_after_githubs_form_is_told_in_plain_words_and_a_reload_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("HUMANIZE_CREDENTIALS_FILE", str(tmp_path / "missing/credentials.json"))
    wizard, server = Wizard(API, "", lambda install: None), Background()
    app = {"id": 7, "name": "a", "html_url": "https://github.invalid/apps/a", "pem": "key", "webhook_secret": "s"}
    server.start(wizard.app())
    with ExitStack() as cleanup, browser_page() as page, respx.mock:
        cleanup.callback(server.stop)
        respx.post(f"{API}/app-manifests/c/conversions").side_effect = [
            httpx.ReadTimeout("timed out"),
            httpx.Response(404, json={"message": "Not Found"}),
            httpx.Response(200, text="A proxy's page"),
            httpx.Response(201, json=app),
        ]
        page.goto(f"{server.url}/setup?token={wizard.token}&url=https://bot.example.com")
        state = page.locator("form").get_attribute("action").partition("?")[2]
        said = []
        for _ in range(4):
            page.goto(f"{server.url}/setup/created?code=c&{state}")
            said.append(page.get_by_role("alert").inner_text())
        (tmp_path / "missing").mkdir()
        page.reload()

        assert heading(page) == "The App is created" and credentials.stored()["private_key"] == "key"
    assert said == [
        "GitHub made the App, but did not answer when it was asked for the App's key.",
        "GitHub will not hand over the App's key. It does that only once, and only within an hour.",
        "humanize-bot met a fault of its own.",
        "The App's key could not be saved on this machine: No such file or directory.",
    ]


def proxy_to(url, strips):
    """Serves `url` under /bot, and nothing else."""
    proxy = FastAPI(openapi_url=None)

    @proxy.api_route("/bot/{path:path}", methods=["GET", "POST"])
    async def forward(request: Request, path: str):
        headers = {name: value for name, value in request.headers.items() if name != "host"}
        target = f"{url}{'' if strips else '/bot'}/{path}?{request.url.query}"
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=100) as client:
            reply = await client.request(request.method, target, headers=headers, content=await request.body())
        return Response(reply.content, reply.status_code, reply.headers)

    return proxy


@pytest.mark.parametrize("strips", [True, False])
def test_it_works_under_a_path_prefix(shell, strips):
    with browser_page() as page:
        you, proxy = Newcomer(shell), Background()
        proxy.start(proxy_to(you.url, strips))
        shell.cleanup.callback(proxy.stop)
        direct, you.url = you.url, f"{proxy.url}/bot"
        shell.env |= {} if strips else {"HUMANIZE_PUBLIC_URL": you.url}
        link = you.serve("humanize-bot", "serve", "--port", you.port).replace(direct, you.url)

        you.creates_the_app(page, link)

        assert f"--url {you.url} " in you.installs_the_app(page)
    you.until(lambda: you.hub.hooks.deliveries[-1].status)
    assert you.hub.hooks.deliveries[-1].status in (202, 204)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("PUBLIC_URL", "host:8000", "must be a whole address"),
        ("PUBLIC_URL", "https://[x]", "must be a whole address"),
        ("PUBLIC_URL", "http://bot.example.com", "public https:// address"),
        ("DATABASE_URL", "bot.sqlite", "cannot be used"),
        ("DATABASE_URL", "sqlite:///no/such/folder.sqlite", "cannot be used"),
        ("DATABASE_URL", "postgresql://me:secret@db:port/name", "cannot be used"),
        ("LOG_LEVEL", "loud", "HUMANIZE_LOG_LEVEL"),
    ],
)
def test_a_setting_that_would_stop_the_app_is_refused_before_the_app_is_made(name, value, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = {f"HUMANIZE_{name}": value, "HUMANIZE_CREDENTIALS_FILE": "credentials.json", "HUMANIZE_GITHUB_API_URL": API}

    done = CliRunner().invoke(cli, ["serve", "--port", "0"], env=env)

    assert (done.exit_code, cause in done.output, "token=" in done.output) == (2, True, False)


def test_doctor_does_not_advise_an_address_that_is_none():
    env = dict.fromkeys(credentials.VARIABLES, "1") | {"HUMANIZE_PUBLIC_URL": "host:8000"}

    done = CliRunner().invoke(cli, ["doctor", "--repo", "example/project"], env=env)

    assert done.exit_code == 2 and "must be a whole address" in done.output


def test_the_form_takes_no_address_that_the_variable_would_override_and_an_unproven_one_only_if_told():
    wizard = Wizard(API, "https://bot.example.com", lambda install: None, checks_address=True)
    client, form = TestClient(wizard.app()), {"token": wizard.token, "url": "https://bot.example.com"}

    with respx.mock:
        respx.get("https://bot.example.com/setup/echo").side_effect = httpx.ConnectError("No route")
        changes = ({"url": "https://other.example.com"}, {}, {"sure": "on"})
        other, unproven, sure = (client.get("/setup", params=form | each).text for each in changes)

    assert "would override" in other and "No route" in unproven and "Continue to GitHub" in sure


@pytest.fixture
def wizard(tmp_path, monkeypatch):
    monkeypatch.setenv("HUMANIZE_CREDENTIALS_FILE", str(tmp_path / "credentials.json"))
    wizard = Wizard(API, "", lambda install: None)
    return TestClient(wizard.app()), f"/setup?token={wizard.token}"


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"url": "bot.example.com"}, "whole address"),
        ({"url": "https://bot.example.com:99999"}, "whole address"),
        ({"url": "https://[x]"}, "whole address"),
        ({"url": "https://bot.example.com/."}, "whole address"),
        ({"url": "https://:80"}, "whole address"),
        ({"url": "https://localhost:8000"}, "Start a tunnel"),
        ({"url": "http://bot.example.com"}, "https://"),
        ({"url": "https://bot.example.com", "organization": "<b>Ours</b>"}, "&lt;b&gt;Ours"),
    ],
)
def test_a_form_that_would_not_work_comes_back_with_the_cause(wizard, form, cause):
    client, link = wizard

    reply = client.post(link, data=form)

    assert (reply.status_code, cause in reply.text) == (422, True)


def test_only_our_own_state_is_taken_and_a_failed_trade_can_be_tried_again(wizard, monkeypatch):
    client, link = wizard
    assert client.post("/setup", data={"url": "https://bot.example.com"}).status_code == 403
    state = re.search(r"state=([\w-]+)", client.post(link, data={"url": "https://bot.example.com/webhook"}).text)[1]
    app = {"id": 7, "name": "a", "html_url": "https://github.invalid/apps/a", "pem": "key", "webhook_secret": "s"}

    with respx.mock:
        respx.post(f"{API}/app-manifests/c/conversions").side_effect = [
            httpx.Response(502),
            httpx.Response(201, json=app),
        ]
        replies = [client.get(f"/setup/created?code=c&state={each}") for each in ("other", state, state, state)]

    assert [reply.status_code for reply in replies] == [403, 502, 200, 403]
    assert client.get(link).status_code == 403
    assert (Settings().app_id, Settings().public_url) == (7, "https://bot.example.com")
    monkeypatch.setenv("HUMANIZE_PUBLIC_URL", "https://moved.example.com")
    assert Settings().public_url == "https://moved.example.com"
    monkeypatch.setenv("HUMANIZE_APP_ID", "8")
    assert (credentials.stored(), json.loads(credentials.path().read_text())["app_id"]) == ({}, 7)


@pytest.mark.parametrize(
    ("api", "site"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.example.ghe.com", "https://example.ghe.com"),
        ("https://git.example.com/api/v3", "https://git.example.com"),
    ],
)
def test_the_website_follows_from_the_api(api, site):
    assert website(api) == site
