"""A stranger can spend nothing, block nobody, and use up nothing that others need."""

from unittest.mock import patch

import jwt
import pytest
from fastapi import HTTPException

from bot.engine import strangers
from bot.sandbox.people.person import Person
from bot.web.identity import Issuer
from tests.harness import Story
from tests.harness.busy import FREE, HELD


@pytest.fixture
def fork(busy):
    busy.install()
    busy.world.runner.offline = True
    fork = busy.fork()
    fork.push("main", {"fix.py": "x = 1\n"})
    busy.number = busy.does(fork.open_pull, "main", "From a fork")
    return fork


def checks_made(busy):
    return sum(each["name"] in FREE for each in busy.repo.check_runs)


def force_push(busy, fork, sha):
    def push():
        with busy.world.hub.lock:
            fork.branches["main"] = sha
            busy.world.hub.move_head(busy.repo, busy.number, sha, fork.user)

    busy.does(push)


def test_pushing_away_and_back_buys_no_second_review(busy, fork):
    head = fork.branches["main"]
    busy.label()

    busy.does(fork.push, "main", {"other.py": "x = 1\n"})
    force_push(busy, fork, head)

    assert len(busy.repo.runs) == 1 and busy.checks_on(head)["humanize/review"] == "action_required"


def test_a_forks_head_cannot_claim_someone_elses_commit(busy, fork):
    busy.label()
    _, theirs = busy.propose("hotfix")
    unproposed = busy.push({"later.py": "x = 1\n"}, branch="later")

    force_push(busy, fork, theirs)
    assert busy.checks_on(theirs) == FREE
    force_push(busy, fork, unproposed)
    assert busy.checks_on(unproposed)["humanize/review"] == "action_required"
    busy.does(busy.colleague.open_pull, "later", "Mine")

    assert busy.checks_on(unproposed) == busy.checks_on(busy.push({"more.py": ""}, branch="hotfix")) == FREE
    busy.push({"last.py": ""}, branch="later")
    assert busy.checks_on(unproposed) == FREE


def test_a_forks_pushes_wait_once_they_have_had_their_share(busy, fork, monkeypatch):
    monkeypatch.setattr(strangers, "HEADS", (2, 50))
    busy.wait(seconds=3600 - busy.world.clock() % 3600)

    heads = [busy.does(fork.push, "main", {"fix.py": f"x = {number}\n"}) for number in range(2, 5)]
    assert [busy.checks_on(head) for head in heads] == [FREE, FREE, {}]
    assert busy.checks_on(busy.propose("feature")[1]) == FREE

    busy.wait(hours=1)
    assert busy.checks_on(heads[-1]) == FREE


def test_strangers_get_a_few_replies_and_writers_get_all(story, monkeypatch):
    monkeypatch.setattr(strangers, "REPLIES", (2, 3))
    story.open_issue(by=story.stranger)
    story.wait(seconds=3600 - story.world.clock() % 3600)

    for who, replies in ((story.stranger, 2), (Person(story.world.hub, story.repo, "other", None), 3)):
        story._does(lambda who=who: [who.comment(story.number, "/humanize") for _ in range(4)])
        assert len(story.bot_comments) == replies
    story.say("/humanize help")

    assert len(story.bot_comments) == 4


@pytest.mark.server_only("the server's settings")
def test_a_public_app_serves_only_the_owners_that_are_listed(world, story):
    world.local.settings.owners = "other, @Example"
    unlisted = Story(world, "example-too/project")

    for each in (story, unlisted):
        each.label()
    world.wait(hours=1)

    assert story.bot_comments and not unlisted.bot_comments


@pytest.mark.server_only("the job API's OIDC tokens")
def test_unknown_keys_do_not_have_the_issuers_keys_fetched_again(world):
    issuer, fetches = Issuer(world.local.settings), []
    fetch = issuer.keys.fetch_data
    issuer.keys.fetch_data = lambda: fetches.append(1) or fetch()

    for kid in "abcde":
        with pytest.raises(HTTPException, match="not valid"):
            issuer.claims(jwt.encode({}, "k" * 32, headers={"kid": kid}))

    assert len(fetches) == 1


@pytest.mark.parametrize("seen_before", [False, True], ids=["a new head", "a head that has checks"])
def test_a_head_that_is_swapped_in_as_the_writer_asks_is_not_run(busy, fork, seen_before):
    shown, hub = fork.branches["main"], busy.world.hub
    other = busy.repo.git.commit([shown], {"other.py": "x = 1\n"}, "Other", "contributor")
    for sha in (other, shown) if seen_before else ():
        force_push(busy, fork, sha)

    def in_one_second():
        with hub.lock, patch.object(hub, "listeners", [] if seen_before else hub.listeners):  # its webhook is late
            hub.move_head(busy.repo, busy.number, other, fork.user)
        busy.world.settle()
        busy.maintainer.comment(busy.number, "/humanize review")

    busy.does(in_one_second)

    assert not busy.repo.runs and "I did not run it" in busy.last_reply


def test_a_second_fork_frees_a_labelled_head_only_while_it_proposes_it(busy, fork):
    busy.label()
    amended = busy.repo.git.commit([busy.repo.branches["main"]], {"fix.py": "x = 2\n"}, "Amended", "contributor")
    force_push(busy, fork, amended)
    second = busy.fork("other")
    second.branches["main"] = amended
    twin = busy.does(second.open_pull, "main", "The same commit")
    assert busy.checks_on(amended) == FREE

    busy.does(busy.stranger.edit, twin, state="closed")

    assert busy.checks_on(amended)["humanize/review"] == "action_required"


def test_turning_a_conclusion_again_and_again_makes_no_new_check_runs(busy):
    busy.install()
    busy.world.runner.offline = True
    busy.number, _ = busy.propose("feature")
    busy.label()
    fork = busy.fork()
    head = fork.push("feature", {"more.py": "x = 1\n"})
    number = busy.does(fork.open_pull, "feature", "Built on it")
    made = checks_made(busy)

    for base, checks in [("feature", FREE), ("main", HELD)] * 2:
        busy.does(busy.stranger.retarget, number, base)
        assert busy.checks_on(head) == checks

    assert checks_made(busy) == made
