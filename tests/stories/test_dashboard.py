"""Seeing the loops: the dashboard in a browser, and `status` and `stats` in a terminal."""

import json
import random
import re
from contextlib import ExitStack

import httpx
import pytest
from pydantic import SecretStr

from bot.sandbox.people.owner import Administrator
from bot.store import loops
from gates.protocol.result import Usage
from tests.harness import builds, finding, reviews
from tests.harness.acts import races
from tests.harness.browser import browser_page
from tests.harness.series import SeriesStory
from tests.harness.table import Table
from tests.harness.terminal import Shell

pytestmark = pytest.mark.server_only("the server's routes")

PASSWORD = "pässword: long"
MARKUP = "Add <img src=x onerror=alert(1)> [red]"
ADVICE = {"kind": "advice", "title": "Give each criterion a test"}


def record(world, number, table):
    """Stores a loop that was played against `decide`, where each turn has a price."""
    loop = table.loop.model_copy(update={"number": number})
    with world.local.engine.services.database.begin() as db:
        loops.save(db, loop, None, world.clock() - number)
        for effect in table.effects:
            if effect.kind == "record":
                loops.append(db, loop.id, effect, loop.started_at)


@pytest.fixture
def three_loops(world):
    """One complete after a false claim, a gate and a fix; one stopped by its reviewer; one not approved yet."""
    complete, stopped, waiting = Table(), Table(), Table()
    complete.usage = stopped.usage = Usage(tokens=1000, usd=0.5, seconds=60)
    for table, decision in ((complete, "CONTINUE"), (stopped, "STOP")):
        summary = f"{MARKUP} ![x](x.png) [y](javascript:alert(1))"
        table.agents.on(
            "review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}, decision=decision, summary=summary)
        )
        table.agents.always("postmortem", reviews(pressure="evidence", summary=MARKUP, suggestions=[ADVICE]))
    complete.agents.on("build", builds(summary=" "), builds(objective=MARKUP))
    complete.agents.on("code_review", reviews(finding(1, MARKUP)))
    complete.run(postmortem_analysis=True)
    stopped.run(postmortem_analysis=True)
    waiting.label()
    waiting.loop.proposed.title = MARKUP
    for number, table in enumerate((complete, stopped, waiting), 1):
        record(world, number, table)


@pytest.fixture
def shell(world, tmp_path):
    shell = Shell(tmp_path, world.cleanup)
    shell.env["HUMANIZE_DATABASE_URL"] = world.local.settings.database_url
    return shell


def test_the_dashboard_is_off_until_a_password_is_set_and_then_only_reads(world):
    def statuses(method="GET", **options):
        urls = (f"{world.local.url}/dashboard/{path}" for path in ("", "trends", "loop-1-1-1"))
        return [httpx.request(method, url, verify=False, **options).status_code for url in urls]

    assert statuses(auth=("", "")) == [404] * 3
    world.local.settings.dashboard_password = SecretStr(PASSWORD)

    assert (
        statuses() == statuses(auth=("me", "password")) == statuses(headers={"Authorization": "Basic ?x"}) == [401] * 3
    )
    assert statuses(auth=("me", PASSWORD)) == [200, 200, 404]
    assert statuses("POST", auth=("me", PASSWORD)) == [405] * 3


def test_a_browser_shows_whose_move_a_timeline_and_charts_with_all_text_as_text(world, three_loops, tmp_path):
    world.local.settings.dashboard_password = SecretStr(PASSWORD)
    home, requests = f"{world.local.url}/dashboard", []

    with browser_page(http_credentials={"username": "me", "password": PASSWORD}) as page:

        def shown(selector):
            return " ".join(page.inner_text(selector).split())

        def look(name):
            assert page.locator("img, main script, form, [href^=javascript]").count() == 0
            for width in (1200, 360):
                page.set_viewport_size({"width": width, "height": 800})
                page.screenshot(path=tmp_path / f"{name}-{width}.png", full_page=True)
                assert page.evaluate("document.documentElement.scrollWidth") <= width

        page.on("request", lambda request: requests.append(request.url))
        page.goto(home)
        look("loops")
        assert shown("tbody tr").startswith(f"{MARKUP} example/project#3 maintainer approve the plan")
        assert "#1 maintainer merge the pull request 5/42 2/2 0 $5.00" in shown("tbody")

        page.click("a[href=loop-1-1-1]")
        look("loop")
        assert "Your move: read the pull request" in shown("#move")
        assert "AC-2 It refuses text. 2 ✕ 3 ✓" in shown("#criteria")
        assert f"P1 fixed F-1 {MARKUP}" in shown("#findings")
        assert f"Round 2: {MARKUP} $1.00 · 2,000 tokens" in shown("#timeline")
        assert "False claim caught: AC-2" in shown("#timeline") and "gate summary" in shown("#timeline")

        page.goto(f"{home}/loop-1-2-1")
        look("halted")
        assert "The reviewer stopped the loop" in shown("#move") and "onerror" in shown("#move")

        page.click("text=Trends")
        look("trends")
        assert shown("#acceptance").endswith("33% Building the plan 4 Fixing and simplifying accepted work 2")
        assert shown("#claims").endswith("25% Held up 6 Did not hold up 2")
        assert "Stopped by the reviewer, or by stalls 1" in shown("#outcomes")
        assert shown("#turned_back") == "$0.50: 1 round broke a gate or failed verification example/project#1 $0.50"
        assert "1 summary The round has" in shown("#gates") and "$5.00" in shown("#cost .figure")
        assert "2 loops Give each criterion a test" in shown("#recurring")
        before, after = (bar.bounding_box()["width"] for bar in page.locator("#acceptance i").all())
        assert after == pytest.approx(before / 2, abs=1)
        assert page.get_attribute("#turned_back a", "href") == "loop-1-1-1"

    assert all(url.startswith(home) for url in requests)


def test_a_series_is_followed_by_its_parts_with_their_pull_requests(world, shell):
    world.local.settings.dashboard_password = SecretStr(PASSWORD)
    series = SeriesStory(world)
    series.start(2)
    names = [
        f"#{part.number}, part {place} of #1, pull request #{part.loop.pull}"
        for place, part in enumerate(series.parts, 1)
    ]
    pages = (f"{world.local.url}/dashboard/{path}" for path in ("", f"loop-{series.loop.id}"))

    listed, own = (httpx.get(url, verify=False, auth=("me", PASSWORD)).text for url in pages)
    shell.env["COLUMNS"] = "200"

    for text in (listed, shell.bot("status").stdout):
        assert text.index("Add a calculator") < text.index(names[0]) < text.index(names[1])
    assert f'<a href="loop-{series.part(2).loop.id}">Step 2</a>' in own and "waiting for the merges below" in own
    assert own.index("Round 2:") < own.index("Every part is cleared")
    assert "$0.00" not in listed + own + series.status + series.postmortems[0]["body"]  # `command` agents have no price


def test_the_list_follows_a_merged_loop_whose_issue_and_repository_are_renamed(story, world):
    world.local.settings.dashboard_password = SecretStr(PASSWORD)
    story.run()
    story.merge()

    story.edit(title="A better title")
    Administrator(world.hub, story.repo).rename("example/renamed")
    world.settle()

    listed = httpx.get(f"{world.local.url}/dashboard/", verify=False, auth=("me", PASSWORD)).text
    assert "A better title" in listed and "example/renamed#1" in listed and "example/project" not in listed


def test_stats_gives_the_same_figures_in_a_terminal(three_loops, shell):
    stats = json.loads(shell.bot("stats", "--json").stdout)
    text = shell.bot("stats").stdout

    assert (stats["share_after_acceptance"], stats["share_rejected"]) == (0.3333, 0.25)
    assert (stats["gate_firings"], stats["usd_per_completed_loop"]) == ({"summary": 1}, 5)
    assert "Rounds after acceptance: 33%" in text and "Cost per completed loop: $5.00" in text
    assert "Suggested in 2 loops of example/project (advice)" in text


def test_status_watch_follows_a_real_loop(story, shell):
    terminal = shell.start("humanize-bot", "status", "--watch")
    terminal.expect("No loop yet")

    story.open_issue(title="[bold]Add")
    story.label()
    assert "example/project#1  maintainer: approve the plan" in terminal.expect("[bold]Add", 120)
    story.say("/humanize cancel")
    terminal.expect("nobody: cancelled", 120)

    terminal.interrupt()
    assert terminal.wait() == 0


@pytest.mark.parametrize("given", ["", PASSWORD])
def test_the_dashboard_command_opens_with_the_password_that_it_names(three_loops, shell, given):
    shell.env["HUMANIZE_DASHBOARD_PASSWORD"] = given

    said = shell.start("humanize-bot", "dashboard").expect("any user name and")

    url, made = re.search(r"127\S+", said)[0], re.search(r"you:(\w+)@", said)
    assert PASSWORD not in said
    assert httpx.get(f"http://{url}", auth=("me", given or made[1]), verify=False).status_code == 200


def test_status_without_a_database_says_where_to_find_one_and_creates_none(shell):
    del shell.env["HUMANIZE_DATABASE_URL"]

    done = shell.bot("status")

    assert done.returncode == 2 and "--database" in done.stderr and not list(shell.folder.iterdir())


@pytest.mark.slow
def test_on_a_terminal_the_demo_keeps_its_dashboard_open_until_enter(tmp_path):
    with ExitStack() as cleanup:
        terminal = Shell(tmp_path, cleanup).start("humanize-bot", "demo")
        [url] = set(re.findall(r"http://\S+/dashboard/\S*", terminal.expect("Press Enter")))

        page = httpx.get(url, verify=False).text
        loop_page = httpx.get(url + re.search('href="(loop-.*?)"', page)[1], verify=False).text
        terminal.type("")

        assert "Add slugify" in page and "merge the pull request" in page
        assert '/pull/2">Pull request</a>' in loop_page and "Suggested, S-1" in loop_page
        assert terminal.wait() == 0


def test_a_search_is_charted_with_every_attempt_and_the_best_so_far(world, tmp_path):
    world.local.settings.dashboard_password = SecretStr(PASSWORD)
    table, dice = Table(), random.Random(1)
    table.metric = lambda files: round(float(files.get("time", 1400)) * dice.gauss(1, 0.04))
    table.verify = lambda files: files.get("time") != "1"
    for times in ((1100, 1, 900), (1200, 1300, 1150), (500, 700, 1)):
        table.agents.on("build", *[races(*(builds({"time": str(each)}, objective=MARKUP) for each in times))] * 3)
    table.run(metric={"run": "./bench", "direction": "lower", "target": 600}, attempts=3, quick=True)
    record(world, 1, table)

    with browser_page(http_credentials={"username": "me", "password": PASSWORD}) as page:
        page.goto(f"{world.local.url}/dashboard/loop-1-1-1")
        page.screenshot(path=tmp_path / "search.png")

        counts = [page.locator(f"#metric {each}").count() for each in ("circle", ".best", ".undone", ".out", "img")]
        assert counts == [8, 2, 1, 2, 0]
        assert page.locator("#metric .best title").first.text_content().endswith(f"new best. {MARKUP}")
