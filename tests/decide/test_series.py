"""The series' own decision, with its parts played by their reports."""

import re

import pytest

from bot.loop import part
from bot.loop.model import events
from bot.loop.model.series import PartFacts, PartReport, SeriesFacts
from bot.loop.series.briefs import brief_for, grounds, wakings
from bot.loop.turns import budget
from gates.protocol.result import Usage
from tests.harness.series import plan_of
from tests.harness.table import REPO, Table


class SeriesTable(Table):
    def __init__(self):
        super().__init__()
        self.reports = {}

    def tell(self, place, **fields):
        """The part has taken its brief, and reports this."""
        member = self.loop.series.parts[place - 1]
        brief = brief_for(self.loop, member)
        heard = {"news": brief.news, "resumes": brief.resumes, "token": brief.ground.token if brief.ground else ""}
        code = {"branch": f"b{place}", "head": f"h{place}", "change": f"c{place}", "rounds": 1}
        self.reports[member.id] = PartReport(**{"who": "app", "what": "build"} | heard | code | fields)
        self.send(events.Changed)

    def done(self, *places, **fields):
        for place in places:
            self.tell(place, **{"outcome": "complete", "is_done": True, "is_cleared": True} | fields)

    def merged(self, *places):
        for place in places:
            self.done(place, merged=True, merged_as=f"m{place}", criteria={f"AC-{place}": "MET"})

    def brief(self, place):
        return brief_for(self.loop, self.loop.series.parts[place - 1])

    @property
    def titles(self):
        return {each.id: each.title for each in self.loop.series.parts}

    def _facts(self, event):
        numbers = {id: 10 + id for id in range(1, 9)}
        return SeriesFacts(**dict(super()._facts(event)), numbers=numbers, reports=self.reports)


@pytest.fixture
def series():
    table = SeriesTable()
    table.run(plan_of(3), budget_usd=10, postmortem_analysis=True)
    table.send(events.Changed)
    return table


def standing(table):
    return [(each.branch, each.after) for each in grounds(table.loop.series, "main").values()]


def test_the_request_for_approval_shows_the_parts_and_one_quiz_comes_before_them():
    table = SeriesTable()
    table.label(plan_of(3))
    assert "The plan has 3 parts." in table.status and "2. Step 2: AC-2" in table.status

    table.say("/humanize approve")
    assert (table.outcome, table.loop.series) == ("quiz", None)

    table.wait(hours=1)
    assert table.agents.tasks == ["quiz"] and len(table.loop.series.parts) == 3


def test_a_part_stands_on_the_nearest_below_that_is_not_merged(series):
    assert standing(series) == [("main", "")]
    series.done(1, 2)
    assert standing(series) == [("main", ""), ("b1", "h1"), ("b2", "h2")]
    series.merged(1)
    assert standing(series) == [("main", ""), ("main", "m1")]
    series.done(2)
    assert standing(series)[2] == ("b2", "h2")


def test_a_merge_below_wakes_one_part_and_a_fix_wakes_each_in_turn(series):
    def woken():
        return [each.number for each in wakings(series.loop, series.loop.series)]

    series.done(1, 2, 3)
    series.done(1, change="fixed")
    assert woken() == [12]
    series.done(2, head="moved")
    assert woken() == [13]
    series.done(3)
    series.done(1, change="fixed", merged=True)
    assert woken() == [12]
    series.done(2, head="moved again")
    assert woken() == []


def test_it_stays_complete_while_parts_follow_their_bases_and_is_analysed_once(series):
    series.done(1, 2, 3)
    series.merged(1)
    series.tell(2, what="merge", is_cleared=True)
    assert (series.outcome, series.loop.halts) == ("complete", 1)

    series.tell(2, what="code_review")
    assert series.outcome is None

    series.merged(2, 3)
    assert series.loop.merged and series.loop.closes_its_issue and series.agents.tasks == ["postmortem"]


def test_an_unmet_criterion_keeps_the_issue_open(series):
    series.merged(1, 2)
    series.done(3, merged=True, criteria={"AC-3": "NOT_MET"})

    assert series.loop.merged and "This issue stays open, since AC-3 is not shown to be met." in series.status


def test_one_budget_covers_every_part(series):
    series.done(1, spent=Usage(usd=6))
    series.tell(3, reserved=Usage(usd=1))
    event = events.Briefed(id="1", repo=REPO, number=12, series=series.loop.id)
    step = part.start(event, PartFacts(**dict(Table._facts(series, event)), brief=series.brief(2)))
    part.take_brief(step)
    assert budget.left(step.loop)[0] == 3

    series.tell(3)
    series.tell(2, outcome="budget", spent=Usage(usd=3.9))
    series.say("/humanize resume")
    assert series.outcome == "budget" and "It would halt again at once. $9.90 of the $10.00" in series.last_reply

    series.say("/humanize resume --budget 20")
    assert series.outcome is None and (series.brief(2).resumes, series.brief(2).config.budget_usd) == (1, 20)


def test_only_the_last_part_must_reach_the_metrics_target():
    table = SeriesTable()
    table.run(plan_of(2), metric={"run": "bench", "direction": "lower", "target": 5})

    assert [table.brief(place).config.metric.target for place in (1, 2)] == [None, 5]


def test_an_edit_may_add_retitle_and_drop_parts(series):
    series.done(1)
    series.edit(plan_of(4).replace("Step 3", "Rung 3").replace("### Part 2: Step 2\n- AC-2: `step2.py` exists.\n", ""))
    series.approve()
    assert series.titles == {1: "Step 1", 2: "Rung 3", 3: "Step 4"}

    series.edit(series.body.replace("### Part 3: Rung 3\n- AC-3: `step3.py` exists.\n", ""))
    series.approve()
    [dropped] = series.loop.series.dropped
    assert series.titles == {1: "Step 1", 3: "Step 4"} and brief_for(series.loop, dropped).ended.key == "series.dropped"


def test_a_criterion_with_no_id_is_added_to_one_part_and_pauses_no_other():
    table = SeriesTable()
    table.run(re.sub(r"AC-\d: ", "", plan_of(3)))
    table.edit(table.body.replace("### Part 2", "- `more.py` exists.\n### Part 2"))

    assert "no new turn starts in part 1." in table.status


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (lambda text: text.replace("`step1.py` exists", "It is new"), "which is merged"),
        (lambda text: text.replace("Step 2", "@").replace("Step 3", "Step 2").replace("@", "Step 3"), "the order"),
        (lambda text: text.replace("### Part", "### Group"), "fewer than two"),
    ],
)
def test_an_edit_that_cannot_be_built_is_not_approved(series, edit, why):
    series.merged(1)
    series.done(2, 3)
    series.edit(edit(plan_of(3)))
    series.approve()

    assert why in series.last_reply and series.loop.proposed


def test_work_that_has_begun_as_one_pull_request_stays_one(table):
    table.run()
    table.edit(plan_of(2))
    assert "so it stays one" in table.status

    table.approve()
    assert table.outcome == "complete" and table.loop.series is None


def test_a_command_about_code_is_sent_on_to_the_parts(series):
    series.say("/humanize fix Make it faster.")

    assert "Give it on that part's issue" in series.last_reply and "| 2. Step 2 | #12 |" in series.last_reply


def test_an_urgent_note_restarts_the_builder_of_the_part_at_work(series):
    series.tell(1, who="builder")
    series.say("/humanize note --now Stop using eval.")

    assert series.brief(1).urgent_note == series.brief(1).notes[-1].number
