"""Pull requests outside any loop are never blocked, and never a way round one."""

import pytest

from bot.sandbox.people.person import Person
from tests.harness import GREEN, builds, reviews
from tests.harness.busy import FREE, HELD


def test_people_forks_dependabot_and_merge_groups_get_the_three_checks_at_once(busy, no_server):
    busy.install()
    number, head = busy.propose("feature")
    _, bumped = busy.propose("dependabot/pip/x", by=Person(busy.world.hub, busy.repo, "dependabot[bot]", None))
    fork = busy.fork()
    forked = fork.push("main", {"fix.py": "x = 1\n"})
    busy.does(fork.open_pull, "main", "From a fork")
    later = busy.push({"feature.py": "x = 2\n"}, branch="feature")
    forked_later = busy.does(fork.push, "main", {"fix.py": "x = 2\n"})
    group = busy.enqueue(number)

    for sha in (head, bumped, forked, later, forked_later, group):
        assert busy.checks_on(sha) == FREE
    assert "nothing was reviewed" in busy.check_text("review", head)
    assert not busy.repo.runs and not busy.bot_comments
    if no_server:  # GitHub starts no workflow for the Re-run link of a commit that Actions has run on
        return

    for sha, says in ((forked_later, "nothing was reviewed"), (group, "merge group")):
        before = busy.repo.latest_checks(sha)["humanize/review"]["id"]
        busy.does(busy.colleague.rerun, sha, "humanize/review")
        assert busy.repo.latest_checks(sha)["humanize/review"]["id"] > before
        assert busy.checks_on(sha) == FREE and says in busy.check_text("review", sha)


def test_a_cancelled_loops_commits_stay_its_own_until_it_is_released(busy):
    busy.agents.on("build", builds(blocked="A GPU."))
    busy.run()
    built, number = busy.head, busy.pull["number"]
    assert busy.pull["assignees"] == [busy.maintainer.user] and "maintainer approved" in busy.pull["body"]
    busy.say("/humanize cancel")

    busy.propose_commit("copy", built)
    pushed = busy.push({"by_hand.py": "x = 1\n"})
    _, stacked = busy.propose("stacked", onto=pushed)
    fork = busy.fork()
    fork.branches = {"main": busy.repo.branches["main"], "theirs": built}
    busy.does(fork.open_pull, "theirs", "The same commit, from a fork")
    unrelated = fork.push(busy.loop.branch, {"other.py": "x = 1\n"})
    busy.does(fork.open_pull, busy.loop.branch, "Only the branch's name is the same")
    groups = [busy.enqueue(number), busy.enqueue(number, squash=True)]
    busy.does(busy.colleague.rerun, pushed, "humanize/review")

    assert busy.checks_on(built) == busy.checks_on(stacked) == HELD
    assert busy.checks_on(pushed)["humanize/review"] == "cancelled"
    assert [busy.checks_on(group)["humanize/review"] for group in groups] == ["failure", "failure"]
    assert not any("neutral" in busy.conclusions_on(sha) for sha in (built, pushed, stacked, *groups))
    assert busy.checks_on(unrelated) == FREE

    busy.say("/humanize release", on=number)
    assert "Say why" in busy.last_reply
    busy.say("/humanize release it is mine", by=busy.stranger, on=number)
    assert busy.checks_on(pushed) != FREE

    busy.say("/humanize release We have no GPU, and tested it by hand.", by=busy.colleague, on=number)
    afterwards = busy.push({"by_hand.py": "x = 2\n"})

    for sha in (built, pushed, stacked, afterwards):
        assert busy.checks_on(sha) == FREE
    for text in (
        busy.status,
        *(busy.check_text(name, sha) for name in ("plan", "review") for sha in (pushed, afterwards)),
    ):
        assert "Released by colleague: We have no GPU, and tested it by hand." in text
    assert busy.agents.tasks == ["build"]

    busy.say("/humanize review", on=number)
    assert busy.checks_on(afterwards) == GREEN and "No plan" in busy.check_text("plan", afterwards)


def test_a_merge_group_passes_only_while_the_loop_in_it_is_cleared(busy):
    def while_it_is_reviewed():
        busy.world.until(lambda: busy.checks_on(behind)["humanize/review"] == "failure")

    busy.install()
    busy.number, head = busy.propose("feature")
    other, _ = busy.propose("other")
    first = busy.enqueue(busy.number, squash=True)
    behind = busy.enqueue(other, behind=first, squash=True)
    busy.agents.on("code_review", reviews(meanwhile=while_it_is_reviewed))

    busy.label()

    assert "failure" in busy.conclusions_on(first) & busy.conclusions_on(behind)
    assert busy.checks_on(head) == GREEN and busy.checks_on(first) == busy.checks_on(behind) == FREE

    twin = busy.propose_commit("twin", head)
    busy.does(busy.maintainer.label, twin)
    assert f"belongs to the loop of #{busy.number}" in busy.last_reply and busy.checks_on(head) == GREEN

    busy.agents.on("fix", builds({}, blocked="A decision."))
    busy.review("Wait, this drops data.", event="REQUEST_CHANGES")

    assert busy.checks_on(first)["humanize/review"] == busy.checks_on(behind)["humanize/review"] == "failure"


@pytest.mark.server_only("two events at once; conductors run one at a time")
def test_a_free_pass_that_lands_after_the_label_is_taken_back(busy):
    """The pass is held up on its way to GitHub until the loop has reported on the same commit."""
    busy.install()
    busy.world.runner.offline = True
    hub, busy.number = busy.world.hub, 1

    def label_first(call):
        if call.route.template.endswith("/check-runs") and call.body and call.body.get("conclusion") == "neutral":
            busy.world.sandbox.before.remove(label_first)
            busy.maintainer.label(busy.number)
            hub.lock.release()
            try:
                busy.world.until(lambda: busy.bot_comments)
            finally:
                hub.lock.acquire()

    busy.world.sandbox.before.append(label_first)
    _, head = busy.propose("feature")

    assert "neutral" in busy.conclusions_on(head)
    assert busy.checks_on(head) == {"humanize/plan": "success", "humanize/gates": None, "humanize/review": None}


def test_a_second_loop_on_a_pull_request_takes_over_the_commits_of_the_first(busy):
    busy.install()
    busy.number, _ = busy.propose("feature")
    busy.world.runner.offline = True
    busy.label()
    busy.say("/humanize cancel")
    _, stacked = busy.propose("stacked", onto=busy.push({"more.py": "x = 1\n"}))
    assert busy.checks_on(stacked) == HELD

    busy.world.runner.offline = False
    busy.say("/humanize review")

    assert busy.checks == GREEN
    assert busy.checks_on(stacked) == busy.checks_on(busy.enqueue(busy.number)) == FREE


def test_a_copy_of_a_held_tree_is_held_until_its_loop_is_released(busy):
    busy.agents.on("review", reviews(criteria={}))
    busy.run(max_rounds=1)

    _, copy = busy.propose("squashed", {"calc.py": busy.file("calc.py")})
    assert set(busy.checks_on(copy).values()) == {"action_required"}

    busy.say("/humanize release It is urgent")
    assert busy.checks_on(copy) == FREE
