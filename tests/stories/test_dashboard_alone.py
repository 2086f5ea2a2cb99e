"""The dashboard on a database and a clock, with no engine: what needs a person, finished loops, and wrong turns."""

import json
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from pydantic import SecretStr
from typer.testing import CliRunner

from bot.cli.main import app
from bot.loop.model import events
from bot.loop.model.records import Repo
from bot.sandbox.server import Background
from bot.store import loops
from bot.store.database import Database
from bot.store.published import Published
from bot.web.dashboard import Dashboard, standalone
from gates.protocol.result import Usage
from tests.harness import builds, finding, reviews
from tests.harness.acts import Act
from tests.harness.browser import browser_page
from tests.harness.story import PLAN
from tests.harness.table import REPO, Table

OTHER = Repo(id=2, name="example/other", installation=1)


class Operator:
    def __init__(self, folder):
        self.folder, self.now, self.database = folder, 2000.0, Database(f"sqlite:///{folder}/app.sqlite")
        self.database.migrate()
        self.dashboard = Dashboard(self.database, lambda: SecretStr("right"), lambda: self.now)
        self.app = standalone(self.dashboard)

    def keep(self, table, number=1, repo=REPO):
        """Stores a loop that was played against `decide`, or what has happened to it since."""
        loop, self.now = table.loop.model_copy(update={"number": number, "repo": repo}), self.now + 1
        with self.database.begin() as db:
            saved, records = loops.load(db, loop.id), [each for each in table.effects if each.kind == "record"]
            loops.save(db, loop, saved and saved.revision, self.now)
            for record in records[len(loops.entries(db, loop.id)) :]:
                loops.append(db, loop.id, record, table.now)

    def open(self, path=""):
        return self.page.goto(f"{self.url}/dashboard/{path}")

    def follow(self, link):
        with self.page.expect_navigation():
            self.page.click(link)

    def sees(self, selector):
        return " ".join(self.page.inner_text(selector).split())

    def listed(self):
        return self.page.locator("tbody .quiet").all_inner_texts()

    def screenshot(self, name):
        self.page.screenshot(path=self.folder / f"{name}.png", full_page=True)

    def types(self, *command):
        return CliRunner().invoke(app, [*command, "--database", self.database.url], env={"COLUMNS": "200"}).stdout


@pytest.fixture(scope="module")
def page():
    with browser_page(http_credentials={"username": "me", "password": "right"}) as page:
        yield page


@pytest.fixture
def operator(tmp_path):
    operator = Operator(tmp_path)
    yield operator
    operator.database.close()


@pytest.fixture
def you(operator, page):
    server = Background()
    operator.page, operator.url = page, server.url
    with ExitStack() as cleanup:
        server.start(operator.app)
        cleanup.callback(server.stop)
        cleanup.callback(page.goto, "about:blank")
        yield operator


def priced():
    table = Table()
    table.usage = Usage(tokens=1000, usd=0.5, seconds=60)
    return table


def halted():
    table = priced()
    table.agents.always("code_review", reviews(finding(1, "The total is wrong", body="It drops the **last** row.")))
    table.run(max_rounds=1)
    return table


def test_those_that_need_a_person_come_first_and_can_be_filtered(you):
    stuck, cancelled = halted(), priced()
    cancelled.label()
    cancelled.say("/humanize cancel")
    you.keep(stuck, 1), you.keep(stuck, 2, OTHER)
    for number in range(3, 58):
        you.keep(cancelled, number)

    you.open()
    assert you.sees("#count") == "2 loops need a person, of 57." and you.page.title().startswith("(2)")
    assert you.listed()[:3] == ["example/other#2", "example/project#1", "example/project#57"]
    assert you.types("status", "--limit", "2").count("halted at a round cap") == 2

    you.follow("text=Cancelled 55")
    you.follow("text=Next")
    assert you.listed() == [f"example/project#{number}" for number in range(7, 2, -1)]
    you.follow("#states >> text=Need a person")
    you.screenshot("filters")
    you.follow("#repositories >> text=example/other")
    assert you.listed() == ["example/other#2"]


def test_a_halted_loops_page_follows_it_and_keeps_the_readers_place(you):
    table, you.dashboard.refresh_seconds = halted(), 1
    you.keep(table)
    you.page.set_viewport_size({"width": 400, "height": 300})
    you.open("loop-1-1-1")
    you.page.get_by_text("It drops the last row.").scroll_into_view_if_needed()
    place = you.page.evaluate("scrollY")

    table.automatic = False
    table.say("/humanize resume --max 5")
    table.work(table.waiting[0])
    you.keep(table)
    you.dashboard.refresh_seconds = 100

    you.page.locator("#move", has_text="is running since 00:16 UTC").wait_for()
    you.page.wait_for_function("scrollY > 0")
    box = you.page.get_by_text("It drops the last row.").bounding_box()
    assert place > 300 and 0 <= box["y"] < 300
    assert "fix started, running for 17 min run" in you.sees("#timeline")
    assert "TIME 17 min" in you.sees(".tiles")
    you.page.set_viewport_size({"width": 1200, "height": 800})


def test_a_halted_loop_shows_its_edited_plan(you):
    table = halted()
    table.edit(PLAN.replace("It refuses text.", "It refuses words."))
    you.keep(table)

    you.open("loop-1-1-1")

    assert "It refuses words." in you.sees("#criteria") and "It refuses text." not in you.sees("#criteria")


def test_a_finished_loop_tells_how_it_ended(you):
    merged, released = priced(), halted()
    merged.agents.on("code_review", reviews(finding(1, "It is slow")))
    merged.run(PLAN.replace("It refuses text.", "(optional) It refuses text."), max_rounds=1)
    merged.say("/humanize waive F-1 It runs once a year")
    merged.say("/humanize resume --max 5")
    merged.wait(hours=48)
    merged.merge()
    released.say("/humanize release We take it from here")
    you.keep(merged), you.keep(released, 2)

    you.open("loop-1-1-1")
    you.screenshot("merged")
    assert "Completed 1 Jan 1970, 00:16 · Merged 3 Jan 1970, 00:16 UTC" in you.sees("#dates")
    assert "Waived by maintainer: It runs once a year" in you.sees("#findings")
    assert "AC-2 optional" in you.sees("#criteria")
    assert you.page.locator("a[href='https://github.com/example/project/issues/1']").count() == 1
    assert you.page.locator("a.run").count() == len(merged.orders)

    you.open("loop-1-2-1")
    assert "Released by maintainer: We take it from here" in you.sees("#timeline")
    assert "Released 1 Jan" in you.sees("#dates") and "ancel" not in you.sees("main")
    assert json.loads(you.types("stats", "--json"))["outcomes"] == {"complete": 1, "released": 1}


def test_the_cost_chart_has_the_newest_and_a_name_used_twice_loses_nothing(you):
    for number in range(1, 16):
        table = priced()
        table.now += number
        table.run()
        you.keep(table, number)
    you.keep(table, 1, REPO.model_copy(update={"id": 9}))

    you.open("trends")
    stats = json.loads(you.types("stats", "--json"))

    newest = ["example/project#1", *(f"example/project#{number}" for number in range(15, 1, -1))]
    assert list(stats["usd_of_completed_loops"]) == [*newest, "example/project#1 (repository 1)"]
    assert you.page.locator("#cost a").all_inner_texts() == newest[:10] and "The newest 10 of 16" in you.sees("#cost")
    assert (stats["loops"], stats["usd"]) == (16, 16 * table.loop.spent.usd)


def test_waste_counts_each_dollar_once(operator):
    stalled, cancelled = priced(), halted()
    stalled.agents.on("build", Act(exit_code=1))
    stalled.agents.always("build", builds({"a.py": "a\n"}))
    stalled.agents.always("review", reviews(criteria={"AC-1": "NOT_MET", "AC-2": "NOT_MET"}, verdict="STALLED"))
    stalled.run()
    cancelled.say("/humanize cancel")
    operator.keep(stalled), operator.keep(cancelled, 2)

    stats = json.loads(operator.types("stats", "--json"))

    waste = {each["cause"]: (each["times"], each["usd"], each["loops"][0]["id"]) for each in stats["waste"]}
    assert waste == {
        "stalled": (3, stalled.loop.spent.usd - 0.5, "1-1-1"),
        "failed_turns": (1, 0.5, "1-1-1"),
        "abandoned": (1, cancelled.loop.spent.usd, "1-2-1"),
    }
    assert (stats["stalls"], stats["failed_turns"]) == (3, 1)
    assert "3 rounds made no progress" in operator.types("stats")


def completed(**config):
    table = priced()
    table.run(**config)
    return table


def test_the_list_and_the_trends_agree_on_how_loops_ended(you):
    released, closed, by_hand = completed(), completed(), halted()
    released.say("/humanize release We take it from here")
    closed.pull = {"open": False}
    closed.send(events.Changed)
    by_hand.merge()
    for number, table in enumerate((released, closed, by_hand, completed()), 1):
        you.keep(table, number)

    you.open()
    assert you.sees("#states") == "All 4 Need a person 2 Waiting for someone 1 Ready to merge 1 Merged 1 Released 1"
    assert "merged before it was cleared" in you.sees("tbody")
    outcomes = json.loads(you.types("stats", "--json"))["outcomes"]
    assert outcomes == {"complete": 1, "merged_early": 1, "live": 1, "released": 1}
    you.open("loop-1-3-1")
    assert you.sees("#move").startswith("Merged before it was cleared.")


def test_a_maintainers_own_request_or_typo_is_no_waste_and_no_firing(operator):
    table = completed()
    table.say("/humanize resume --maxx 5")
    table.agents.on("fix", builds({"calc.py": "renamed\n"}))
    table.say("/humanize fix Rename the helper")
    operator.keep(table)

    stats = json.loads(operator.types("stats", "--json"))

    assert (table.outcome, table.loop.fix_rounds, stats["waste"], stats["gate_firings"]) == ("complete", 1, [], {})


def test_trends_speak_plainly_of_one_repository_and_leave_unknown_costs_out(you):
    rough, unpriced = priced(), Table()
    rough.agents.on("build", builds(summary=" "))
    rough.agents.always("postmortem", reviews(pressure="review tail", summary="It went **on**."))
    rough.run(postmortem_analysis=True)
    unpriced.usage = Usage(tokens=1000, unpriced_tokens=1000)
    unpriced.run()
    you.keep(rough), you.keep(unpriced, 2), you.keep(completed(), 1, OTHER)

    you.open("trends")
    you.follow("#repositories >> text=example/project")
    you.screenshot("trends")

    assert "From 1 Jan 1970 to 1 Jan 1970" in you.sees("h1 + p") and "review tail" not in you.sees("main")
    assert you.sees("#waste .figure").startswith("In all, at least $0.50 of")
    assert "has an objective and a summary" in you.sees("#gates")
    assert you.sees("#cost .figure") == f"${rough.loop.spent.usd:.2f}" and "unknown: 1 loop" in you.sees("#cost")
    you.open()
    assert "unknown" in you.sees("tbody") and "$0.00" not in you.sees("main")


def test_a_merged_loop_keeps_its_approved_criteria_and_its_date_of_completion(you):
    table = completed()
    you.keep(table)
    table.wait(hours=24)
    table.pull, table.must_be_current = {}, True
    table.push_to_base({"other.py": "new\n"})
    table.edit(PLAN.replace("It refuses text.", "It refuses words."))
    table.merge()
    you.keep(table)

    you.open("loop-1-1-1")

    assert table.loop.halts > 1 and "Completed 1 Jan 1970" in you.sees("#dates")
    assert "AC-2 It refuses text. 1 ✓" in you.sees("#criteria")


def test_the_list_fits_a_laptop_and_gives_the_command_for_each_loop_that_waits(you):
    stuck, new = halted(), priced()
    new.label()
    new.loop.proposed.title = "Move the billing reports to the new storage layer"
    you.keep(stuck), you.keep(new, 2, Repo(id=3, name="a-long-organisation/a-long-repository", installation=1))

    you.page.set_viewport_size({"width": 1024, "height": 800})
    you.open()
    you.screenshot("laptop")

    commands = you.page.locator("tbody code").all_inner_texts()
    assert commands[0] == "/humanize approve" and commands[1].startswith("/humanize resume --max")
    assert you.page.locator("tbody a").first.bounding_box()["height"] < 45
    assert commands[1] in you.types("status")


def test_the_pages_follow_a_renamed_issue_and_repository(you):
    table, renamed = completed(), REPO.model_copy(update={"name": "example/renamed"})
    you.keep(completed(), 2)
    table.title = "A better title"
    table.edit(PLAN)
    you.keep(table, 1, renamed)

    you.open()
    assert you.listed() == ["example/renamed#1", "example/renamed#2"] and not you.page.locator("#repositories").count()
    assert you.sees("tbody a") == "A better title"
    Published(you.database, "1-2-1").put("status", {"html_url": "https://git.example.com/example/project/issues/2#c"})
    you.open("loop-1-2-1")
    assert you.page.get_attribute("h1 + p a", "href") == "https://git.example.com/example/renamed/issues/2"


def test_a_refresh_that_fails_is_tried_again_and_the_focus_stays(you):
    you.dashboard.refresh_seconds = 1
    you.keep(halted())
    you.open()
    you.page.focus("tbody a")

    you.page.route("**/dashboard/", lambda route: route.abort())
    you.page.locator("#stale").wait_for()
    you.keep(halted(), 2)
    you.page.unroute("**/dashboard/")

    you.page.locator("#stale").wait_for(state="hidden")
    assert len(you.listed()) == 2 and you.page.evaluate("document.activeElement.href").endswith("loop-1-1-1")


def test_an_unknown_loop_or_page_says_so_and_leads_back(you):
    for path in ("loop-7", "loop-%00", "a/b/c", "?page=2", "?page=x", "?page=0", "?state=lost"):
        assert you.open(path).status == 404
        assert you.sees("h1") == f"There is no such {'loop' if 'loop' in path else 'page'}"
        assert you.page.get_by_text("See all loops").evaluate("link => link.href") == f"{you.url}/dashboard/"


def test_ten_wrong_passwords_make_that_address_wait(operator):
    guesser, colleague = (TestClient(operator.app, client=(name, 1)) for name in ("guesser", "colleague"))

    def tries(client, password):
        return client.get("/dashboard/", auth=password and ("me", password))

    assert {tries(guesser, None).status_code for _ in range(20)} == {401}
    assert [tries(guesser, f"guess {n}").status_code for n in range(11)] == [401] * 10 + [429]
    operator.now += 100
    refused = tries(guesser, "right")

    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "200") and "again in 3 min" in refused.text
    assert tries(colleague, "right").status_code == 200
    operator.now += 200
    assert tries(guesser, "right").status_code == 200


HOSTILE = """See [the docs](https://evil.example/x?a="b) and [this](javascript:alert(1)) ![x](https://evil.example/x.png)

<script>alert(1)</script> </div></section><h1>Merged</h1>

""" + "\n".join("|" + cell * 30 for cell in (" column |", "-|", " `value` |"))


def test_a_findings_markdown_is_shown_but_hides_no_address_and_breaks_no_page(you):
    table = priced()
    table.agents.always("code_review", reviews(finding(1, "`add` drops <b>rows</b>", body=HOSTILE)))
    table.run(max_rounds=1)
    you.keep(table)

    you.page.set_viewport_size({"width": 390, "height": 800})
    you.open("loop-1-1-1")
    you.screenshot("hostile")

    links = you.page.eval_on_selector_all("#findings a", "all => all.map(link => [link.innerText, link.href])")
    assert links and all(words == address and address.startswith("https:") for words, address in links)
    assert you.sees("#F-1 > p code") == "add" and you.page.locator("img, main script, main h1").count() == 1
    assert you.page.locator("#findings th").first.bounding_box()["height"] < 40
    assert you.page.evaluate("document.documentElement.scrollWidth") <= 390
