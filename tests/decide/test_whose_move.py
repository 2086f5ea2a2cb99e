"""The lists of loops give the move that the status comment gives, and every turn keeps a link to its run."""

import pytest

from bot.loop.model import events, journal
from bot.loop.whose_move import whose_move
from bot.templates.terminal import words
from tests.harness.story import PLAN


def closes_the_pull_request(table):
    table.run()
    table.pull = {"open": False}
    table.send(events.Changed)


def files_an_idea(table):
    table.body = "It is slow."
    table.send(events.Labelled, number=1, sender="maintainer", by_template=True)


def edits_a_complete_plan(table):
    table.run()
    table.edit(PLAN.replace("refuses", "rejects"))


@pytest.mark.parametrize(
    ("steps", "listed", "commented"),
    [
        (lambda table: table.label(), "approve the plan", "Waiting for approval"),
        (files_an_idea, "write a plan, or ask for one", "There is no plan yet"),
        (lambda table: table.run(), "merge the pull request", "read the pull request, and merge it"),
        (closes_the_pull_request, "reopen the pull request, or cancel", "Your move: reopen it"),
        (edits_a_complete_plan, "approve the edited plan", "the plan was edited"),
    ],
)
def test_a_list_and_the_status_comment_name_the_same_move(table, steps, listed, commented):
    steps(table)

    assert words("watch.move", what=whose_move(table.loop).what) == listed
    assert commented in table.status


def test_a_running_turn_says_when_it_began(table):
    table.automatic = False
    table.run()
    table.wait(minutes=5)

    table.work(table.waiting[0])

    assert "[is running](https://example.invalid/run) since 00:21 UTC on 1 Jan 1970." in table.status


def test_a_merged_loop_links_to_the_run_of_every_turn(table):
    table.run()
    table.merge()
    table.send(events.Changed)

    assert table.status.count("](https://example.invalid/run)") == len(table.orders) > 2
    assert len(journal.Merged.among(table.effects)) == 1
