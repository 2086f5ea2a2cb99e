"""Nothing passes that would bring a loop's uncleared commits into its base, however it came by them."""

import pytest

from tests.harness import GREEN
from tests.harness.branchings import Branchings, Reviewed
from tests.harness.busy import FREE, HELD
from tests.harness.no_server import nudge
from tests.harness.series_branchings import MOVES, SeriesBranchings


@pytest.fixture
def repo(world):
    """Its reviews take milliseconds, and `check` holds every head against the promise."""
    return Branchings(world, seed=0)


def reviewed(repo, branch, base="main", clears=False):
    """Returns the loop's two commits."""
    commits = [repo._commit(branch, repo.repo.branches[base]), repo._commit(branch)]
    repo.number = repo.does(repo.colleague.open_pull, branch, "A change", "", base)
    repo.subject = Reviewed(repo.number, branch, set(commits), ["true"])
    repo.label()
    repo._judge(clears)
    return commits


def test_a_random_history_keeps_the_promise(world):
    history = Branchings(world, seed=1)

    history.play(loops=4)

    assert len(set(history.log)) == 11


@pytest.mark.slow
def test_a_random_history_of_a_series_keeps_the_promise(world):
    history = SeriesBranchings(world, seed=1)

    history.play(parts=3, moves=len(MOVES))

    assert {move.__name__ for move in MOVES} <= set(history.log)


def test_a_stack_is_green_on_its_parent_and_not_while_it_is_proposed_to_main(repo):
    reviewed(repo, "parent")
    _, top = reviewed(repo, "child", base="parent", clears=True)
    assert repo.checks_on(top) == GREEN

    twin = repo.does(repo.colleague.open_pull, "child", "The same branch, to main")
    assert repo.checks_on(top)["humanize/review"] == "action_required" and "#1" in repo.check_text("review", top)

    repo.does(repo.colleague.edit, twin, state="closed")
    assert repo.checks_on(top) == GREEN


@pytest.mark.parametrize("squash", [False, True], ids=["merged", "squashed"])
def test_a_merge_into_a_side_branch_clears_nothing_and_can_be_released(repo, squash):
    repo.does(repo.colleague.open_pull, "dev", "dev to main")
    reviewed(repo, "feature", base="dev")

    repo.does(repo.maintainer.merge, repo.number, squash=squash)
    assert repo.checks_on(repo.repo.branches["dev"]) == HELD

    repo.say("/humanize release We read it.")
    assert repo.checks_on(repo.repo.branches["dev"]) == FREE


def test_a_rewound_base_voids_the_pass_and_a_base_that_grows_does_not(repo):
    _, head = reviewed(repo, "feature", base="dev", clears=True)
    repo._commit("dev")
    assert repo.checks_on(head) == GREEN

    repo._commit("dev", onto=repo.root)

    assert repo.checks_on(head)["humanize/review"] is None and repo.loop.turn.task == "code_review"


def test_what_the_default_branch_has_blocks_nobody(repo):
    first, _ = reviewed(repo, "feature")
    _, stacked = repo.propose("stacked", onto=first)
    assert repo.checks_on(stacked) == HELD

    repo.does(repo._point, "main", first)
    repo.does(repo.colleague.open_pull, "stacked", "To an old branch", "", "dev")

    assert repo.checks_on(stacked) == FREE


def test_a_loop_takes_nothing_from_the_older_pull_request_that_it_builds_on(repo):
    _, theirs = repo.propose("theirs")
    repo.number, _ = repo.propose("ours", onto=theirs)

    repo.label()

    assert repo.checks_on(theirs) == FREE


@pytest.mark.server_only("the Environments name the default branch, until `setup` runs again")
def test_nothing_is_pushed_to_a_branch_that_has_become_the_default(repo):
    reviewed(repo, "develop", clears=True)
    repo.does(repo.owner.set_default_branch, "develop")

    repo.say("/humanize fix rename it")

    assert repo.outcome == "author" and repo.loop.turn is None


@pytest.mark.no_server
def test_with_no_server_the_next_conductor_sees_that_a_base_has_moved(busy):
    busy.install()
    busy.world.runner.offline = True
    root = busy.repo.branches["main"]
    busy.number, held = busy.propose("feature")
    busy.label()
    busy.does(busy._point, "dev", held)
    _, stacked = busy.propose("stacked", onto=held, base="dev")
    assert busy.checks_on(stacked) == FREE

    for tip, checks in ((root, HELD), (held, FREE)):
        busy.does(busy._point, "dev", tip)
        nudge(busy)
        assert busy.checks_on(stacked) == checks
