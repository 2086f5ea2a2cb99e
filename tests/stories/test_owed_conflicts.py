"""A conflict with the base keeps its round, and no revert undoes what came with the base."""

import pytest

from bot.loop.model import events, facts
from bot.sandbox.state.mergeable import mergeability
from tests.harness import GREEN, PLAN, builds, finding, reviews

THEIRS = {"colleague.py": "important = True\n"}


def test_a_waiver_does_not_call_off_the_round_that_a_conflict_needs(story):
    def the_base_moves():
        story.maintainer.push("main", THEIRS | {"calc.py": "total = 'main'\n"})
        mergeability(story.repo, story.pull)

    story.agents.on("code_review", reviews(finding(1)), reviews(finding(1, "Another fault"), meanwhile=the_base_moves))
    story.agents.on("fix", builds(), builds(shell="echo 'total = 7' > calc.py; git add calc.py"))
    story.run(max_review_rounds=1)
    before = len(story.agents.tasks)

    story.say("/humanize waive F-2 Acceptable.")
    story.say("/humanize resume --max-review-rounds 2")

    assert story.agents.tasks[before:][:2] == ["fix", "code_review"]
    assert story.checks == GREEN and story.file("colleague.py") == THEIRS["colleague.py"]


@pytest.mark.parametrize("amended", [False, True], ids=["waiver", "amendment"])
def test_a_conflict_goes_to_the_builder_whatever_people_decide_meanwhile(table, amended):
    table.agents.on("code_review", reviews(finding(3)))
    table.run()
    pull = facts.Pull(number=2, open=True, merged=False, mergeable="conflicts", head=table.head)
    table.automatic, table.more_facts = False, lambda: {"pull": pull}
    table.send(events.Changed)
    [merge] = table.waiting
    table.work(merge)
    table.results[merge].conflicts = ["calc.py"]
    table.edit(PLAN + "\nKeep it short.\n") if amended else table.say("/humanize pause")
    table.deliver(merge)

    if amended:
        table.approve()
    else:
        table.say("/humanize waive F-1 Not now.")
        table.say("/humanize resume")

    order = table.orders[table.waiting[0]]
    assert (order.task, order.merge) == ("build" if amended else "fix", table.history.base)


def test_a_revert_that_would_change_the_pull_requests_diff_is_never_pushed(table):
    def the_pass_merged_the_base():
        table.history.base = table.history.commit(table.history.base, THEIRS)

    table.agents.on("finalize", builds(THEIRS | {"calc.py": "simpler\n"}, meanwhile=the_pass_merged_the_base))
    table.agents.on("code_review", reviews(), reviews(finding(1)))

    table.run()

    assert table.file("colleague.py") == THEIRS["colleague.py"]
    assert table.agents.tasks[-2:] == ["fix", "code_review"] and table.checks == GREEN
