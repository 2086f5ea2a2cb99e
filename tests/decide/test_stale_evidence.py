"""A conclusion does not outlive what it rested on: the config, an oracle's reading, the base, the database."""

import ast
from pathlib import Path

import pytest

import bot
from bot.loop.model import events
from bot.loop.model.facts import Ahead
from tests.harness import GREEN, Act, builds, finding, reviews


def once(table, **facts):
    table.more_facts = lambda: facts
    table.apply(events.Changed(id="once", repo=table.loop.repo))
    table.more_facts = dict
    table.send(events.Changed)


def test_a_verify_command_added_before_resume_runs_before_it_is_said_to_have_passed(table):
    table.agents.on("finalize", Act(meanwhile=lambda: table.say("/humanize pause")))
    table.run(max_rounds=3)
    table.config["verify"], table.verify = ["exit 1"], lambda files: False

    table.say("/humanize resume")

    assert table.checks["humanize/gates"] == table.checks["humanize/review"] == "failure"


def test_the_answer_to_the_last_reviews_question_reaches_the_reviewer(table):
    table.agents.on("code_review", reviews(questions=["May it drop the table?"]))
    table.label_a_pull_request({"calc.py": "x = 1\n"})

    table.say("/humanize answer Q-1 No! That table must stay.")

    assert table.agents.tasks == ["code_review"] * 2 and "must stay" in table.agents.requests[-1]["prompt"]


@pytest.mark.parametrize("by_a_person", [False, True])
@pytest.mark.parametrize(("after", "green"), [(4, True), (50, False)])
def test_a_clean_merge_carries_the_verdict_and_not_the_metric(table, by_a_person, after, green):
    table.pull, table.metric = {}, lambda files: after if "theirs.py" in files else 5
    table.run(metric={"run": "make bench", "direction": "lower", "target": 10}, max_rounds=3)
    table.agents.requests.clear()

    table.must_be_current = not by_a_person
    table.push_to_base({"theirs.py": "x = 1\n"})
    if by_a_person:
        table.update_branch()

    assert (table.checks == GREEN, not table.agents.tasks) == (green, green)


@pytest.mark.parametrize(("block_at", "status"), [("P3", "open"), ("P1", "queued")])
def test_a_stricter_threshold_opens_what_was_queued_under_the_old_one(table, block_at, status):
    table.agents.on("code_review", reviews(finding(3), meanwhile=lambda: table.say("/humanize pause")))
    table.agents.on("fix", builds({}, blocked="A decision."))
    table.label_a_pull_request({"calc.py": "x = 1\n"})
    assert table.findings == {"F-1": "queued"}

    table.say(f"/humanize resume --block-at {block_at}")

    assert table.findings == {"F-1": status} and (table.checks == GREEN) == (status == "queued")


def test_a_base_that_lost_commits_has_the_whole_change_reviewed_again(table):
    table.run()
    table.agents.on("code_review", reviews(decision="STOP"))

    once(table, base_rewound=True)

    assert table.checks["humanize/review"] == "failure" and list(table.orders.values())[-1].since is None


def test_an_issues_loop_ends_when_its_branch_becomes_the_default(table):
    table.run()

    once(table, default_branch=table.loop.branch)

    assert table.outcome == "cancel" and "is now the default branch" in table.status


def test_a_push_after_the_merge_does_not_unsay_that_it_was_cleared(table):
    table.pull = {}
    table.run()
    table.pull, table.head = {"head": table.head}, table.history.commit(table.head, {"later.py": ""})

    table.merge()

    assert table.outcome == "complete" and table.checks == GREEN


@pytest.mark.parametrize("turns", range(7))
def test_a_restored_loop_spends_nothing_until_it_is_resumed_and_then_finishes(table, turns):
    table.automatic = False
    table.run(postmortem_analysis=True)
    for _ in range(turns):
        if table.waiting and table.work(order := table.waiting[0]):
            table.deliver(order)
            table.obey(order)
    once(table, ahead=Ahead(orders=40))
    table.automatic, ordered = True, len(table.orders)

    for command in ("ask Why?", "review", "approve", "fix Rename it"):
        table.say(f"/humanize {command}")
    table.send(events.Commanded, number=1, sender="maintainer", name="resume", written_at=table.loop.restored_at)
    assert len(table.orders) == ordered and table.checks.get("humanize/review") != "success"

    table.say("/humanize resume")
    assert table.checks == GREEN and list(table.orders)[ordered].endswith("-41")


@pytest.mark.parametrize(
    ("names", "home"),
    [({"Check", "all_three"}, "loop/checks.py"), ({"create_run", "update_run"}, "engine/mirror/check_runs.py")],
)
def test_conclusions_come_from_one_module_and_go_out_by_one_path(names, home):
    root = Path(bot.__file__).parent
    callers = {
        str(path.relative_to(root))
        for path in root.rglob("*.py")
        if "sandbox" not in path.parts and any(f"{name}(" in path.read_text() for name in names)
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in names
    }

    assert callers == {home}
