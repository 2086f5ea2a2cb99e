"""Repositories are renamed, branches are deleted and Apps are uninstalled while loops run."""

import pytest

from tests.harness import GREEN, PLAN, builds, finding, reviews
from tests.harness.busy import FREE, BusyStory


def stuck(busy, **options):
    """A loop with a pull request, after one turn."""
    busy.agents.on("build", builds(blocked="A GPU."))
    busy.run(**options)


@pytest.mark.server_only("the workflows name the default branch, and an App stays with its owner")
def test_a_loop_outlives_a_rename_a_new_default_branch_and_a_transfer(busy):
    def rename_the_default_branch():
        with busy.world.hub.lock:
            busy.world.hub.set_branch(busy.repo, "trunk", busy.repo.branches["main"], busy.owner.user)
            busy.owner.set_default_branch("trunk")
            busy.maintainer.delete_branch("main")
        busy.world.until(lambda: busy.loop.default_branch == "trunk")

    def rename_unheard():
        busy.world.hub.hooks.lose = lambda delivery: delivery.event == "repository"
        busy.owner.rename("example/renamed")

    def transfer():
        busy.world.hub.hooks.lose = lambda delivery: False
        busy.owner.transfer("elsewhere/renamed", installation=2)
        busy.world.until(lambda: busy.loop.repo.installation == 2)

    busy.world.expect_warning("404")  # what was on its way to the old installation
    busy.agents.on("build", builds(meanwhile=rename_the_default_branch))
    busy.agents.on("review", reviews(decision="COMPLETE", meanwhile=rename_unheard))
    busy.agents.on("finalize", builds({}, meanwhile=transfer))

    busy.run()

    assert busy.agents.tasks == ["build", "review", "code_review", "finalize"]
    assert busy.checks == GREEN and busy.pull["base"]["ref"] == "trunk"
    assert busy.loop.repo.name == "elsewhere/renamed" and "**Complete.**" in busy.status


def test_another_base_is_built_on_and_a_retargeted_pull_request_is_reviewed_again(busy):
    busy.install()
    old = busy.push({"old.txt": "x\n"}, branch="release/1")
    busy.run(flags="--base-branch release/1")
    assert busy.pull["base"]["ref"] == "release/1" and busy.repo.git.run("rev-parse", f"{busy.head}^") == old

    seen = {}
    busy.agents.on("code_review", reviews(meanwhile=lambda: seen.update(busy.checks)))
    busy.does(busy.maintainer.retarget, busy.pull["number"], "main")
    assert seen["humanize/review"] is None and busy.checks == GREEN
    assert "one full pass" in busy.agents.prompt("code_review")

    busy.does(busy.maintainer.delete_branch, busy.loop.branch)
    assert busy.outcome == "complete" and "was deleted before the merge" in busy.status


@pytest.mark.parametrize(("branch", "says"), [("humanize/issue-1", "Its last commit was"), ("next", "The base branch")])
def test_deleting_a_branch_cancels_the_loop_and_says_which(busy, branch, says):
    busy.install()
    busy.push({"next.txt": "x\n"}, branch="next")
    stuck(busy, flags="--base-branch next")
    head = busy.head

    busy.does(busy.maintainer.delete_branch, branch)

    assert busy.outcome == "cancel" and says in busy.status and f"`{branch}` was deleted" in busy.status
    assert busy.checks_on(head)["humanize/review"] == "cancelled"


def test_a_base_deleted_before_the_first_push_can_be_replaced(busy):
    busy.install()
    busy.push({"next.txt": "x\n"}, branch="next")
    busy.label()
    busy.say("/humanize pause")
    busy.approve("--base-branch next")
    busy.does(busy.maintainer.delete_branch, "next")

    busy.say("/humanize resume")
    assert busy.outcome == "blocked" and "`next` is gone" in busy.status and not busy.repo.runs

    busy.agents.on("build", builds(blocked="A GPU."))
    busy.say("/humanize resume --base-branch main")
    assert busy.pull["base"]["ref"] == "main" and busy.file("next.txt") is None


@pytest.mark.parametrize("how", ["deleted", "transferred"])
def test_an_issue_that_leaves_cancels_its_loop_and_the_checks_say_so(busy, how):
    stuck(busy)
    elsewhere = BusyStory(busy.world, name="example/other").repo

    if how == "deleted":
        busy.does(busy.owner.delete_issue, busy.number)
    else:
        busy.does(busy.owner.transfer_issue, busy.number, elsewhere)

    assert busy.outcome == "cancel" and "deleted or transferred" in busy.check_text("review")
    assert not elsewhere.comments
    busy.say("/humanize release The issue moved.", on=busy.pull["number"])
    assert busy.checks == FREE


@pytest.mark.parametrize(
    ("lose", "regain", "says"),
    [
        (lambda owner: owner.suspend_app(), lambda owner: owner.suspend_app(False), "was suspended"),
        (lambda owner: owner.uninstall_app(), lambda owner: owner.install_app(7), "it was uninstalled"),
    ],
    ids=["suspended", "uninstalled"],
)
@pytest.mark.server_only("no installation webhooks; a conductor without the App does nothing")
def test_without_the_app_a_loop_halts_and_keeps_the_turn_under_way(busy, lose, regain, says):
    def cut_off():
        busy.world.until(lambda: "is running" in busy.status)
        lose(busy.owner)
        busy.world.until(lambda: busy.outcome == "blocked")

    busy.install()
    busy.number, _ = busy.propose("feature", {"calc.py": "total = 0\n"})
    busy.agents.on("code_review", reviews(finding(), meanwhile=cut_off))
    busy.label()
    _, meanwhile = busy.propose("other")
    busy.wait(hours=30)
    assert busy.outcome == "blocked" and not busy.checks_on(meanwhile) and not busy.threads

    busy.does(regain, busy.owner)
    assert says in busy.status and len(busy.threads) == 1 and busy.checks_on(meanwhile) == FREE

    busy.say("/humanize resume")
    assert busy.agents.tasks == ["code_review", "fix", "code_review"] and busy.checks == GREEN


def test_commits_that_could_not_be_pushed_without_the_app_are_not_paid_for_again(busy, no_server):
    def cut_off():
        busy.world.until(lambda: "is running" in busy.status)
        others = busy.world.local.runs.others if no_server else {}
        busy.world.until(lambda: all(run.json["status"] == "completed" for run in list(others.values())))
        busy.world.hub.hooks.lose = lambda delivery: delivery.event.startswith("installation")
        busy.owner.remove_app()

    busy.world.expect_warning("The conductor stops here")  # with no server
    busy.agents.on("build", builds(meanwhile=cut_off, blocked="A GPU."))
    busy.run()
    assert (no_server or busy.outcome == "blocked") and busy.head is None  # a conductor could not even save that

    busy.does(busy.owner.install_app, 1)
    busy.wait(hours=5)  # with no server, nothing happens before the turn's deadline

    assert busy.file("calc.py") == "total = 1\n" and busy.agents.tasks == ["build"]


def test_loops_beyond_the_limit_wait_say_so_and_start_in_order(busy):
    busy.install(max_loops=2)
    busy.world.runner.offline = True
    numbers = [busy.maintainer.open_issue("Add a calculator", PLAN) for _ in range(5)]
    for busy.number in numbers:
        busy.label()

    def at_work():
        return [number for number in numbers if busy.world.local.loop(busy.repo, number).turn]

    busy.does(lambda: [busy.maintainer.comment(number, "/humanize approve --skip-quiz") for number in numbers[:3]])
    for busy.number in (numbers[4], numbers[3]):
        busy.approve()
    first = at_work()
    assert len(first) == len(busy.repo.runs) == 2 and "Waiting for a place" in busy.status

    for number in first:
        busy.say("/humanize cancel", on=number)
    busy.wait(seconds=1)

    assert at_work() == [*(set(numbers[:3]) - set(first)), numbers[4]] and "Waiting for a place" in busy.status
