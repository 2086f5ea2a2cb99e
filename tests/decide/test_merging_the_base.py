"""A conflict with the base keeps its round, and no revert undoes what came with the base."""

import pytest

from bot.loop.model import events, facts
from tests.harness import GREEN, PLAN, builds, finding, reviews

THEIRS = {"colleague.py": "important = True\n"}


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


@pytest.mark.parametrize(("base_has_moved", "asks"), [(False, 0), (True, 1)])
def test_github_is_asked_again_whether_a_head_conflicts_only_if_that_lacks_its_base(table, base_has_moved, asks):
    table.run()
    tip = table.history.commit(table.history.base, THEIRS) if base_has_moved else table.history.base
    pull = facts.Pull(number=2, open=True, merged=False, mergeable="unknown", head=table.head)
    table.more_facts = lambda: {"pull": pull, "base": facts.Branch(head=tip)}

    table.send(events.Changed)

    assert table.loop.merging.asks == asks
