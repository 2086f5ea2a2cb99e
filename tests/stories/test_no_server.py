"""What only the conductor must get right: trust, catching up, timers, and how many jobs it all takes."""

import json
import re
import subprocess
from collections import Counter
from threading import Event

import httpx
import pytest

from bot.github.webhooks import REHEARSAL
from bot.sandbox.errors import ApiError
from bot.sandbox.people.ci import OwnCi
from bot.sandbox.people.person import Person
from bot.sandbox.state.git import ENV
from bot.sandbox.state.model import Token
from gates.protocol.state_branch import BRANCH, CONDUCTOR_FILE, REF
from tests.harness import GREEN, PLAN, builds, finding, reviews
from tests.harness.gh import git_login
from tests.harness.no_server import drop, nudge, start_the_conductor, state_file, timer_is_on
from workflows import ruleset

pytestmark = pytest.mark.no_server
STOP = builds(blocked="a GPU")  # ends a story after one turn


class CiJob:
    """The repository's own CI, running the builder's code with every permission that a job can have."""

    def __init__(self, story):
        hub, self.repo = story.world.hub, story.repo
        everything = dict.fromkeys(("actions", "checks", "contents", "metadata", "pull_requests", "statuses"), "write")
        self.user = hub.user("github-actions[bot]")
        token = hub.mint(Token(self.user, everything, {self.repo.id}, 0, float("inf")))
        self.remote, self.login = f"{hub.url}/{self.repo.name}.git", git_login(token)
        self.base, self.headers = f"{hub.url}/repos/{self.repo.name}", {"Authorization": f"Bearer {token}"}

    def push(self, refspec):
        argv = ["git", "-c", self.login, "push", "--force", self.remote, refspec]
        return subprocess.run(argv, cwd=self.repo.git.path, env=ENV, capture_output=True, text=True)

    def call(self, method, path, **body):
        return httpx.request(method, self.base + path, json=body, headers=self.headers, trust_env=False)


def lift_the_ruleset(story):
    """Returns the function that puts it back."""
    settings = story.world.hub.settings[story.repo.id]
    [(id, rules)] = [(id, each) for id, each in settings.rulesets.items() if each["name"] == "humanize state"]
    settings.put_ruleset(story.repo, id, None)
    return lambda: settings.put_ruleset(story.repo, id, rules)


def test_the_builders_code_cannot_forge_or_roll_back_the_state_or_pass_a_check(story):
    story.agents.on("build", STOP)
    story.label()
    earlier, calls = story.repo.branches[BRANCH], []
    story.world.sandbox.before.append(calls.append)
    story.approve()
    started_from = {call.body["ref"] for call in calls if call.route.template.endswith("/dispatches")}
    assert started_from == {"refs/heads/main"}  # and so never from a tag that is named `main`
    hub, ci, saved = story.world.hub, CiJob(story), story.repo.branches[BRANCH]
    hub.settings[story.repo.id].put_ruleset(story.repo, 1, ruleset(hub.app.id))
    forged = story.repo.git.commit([saved], {"store.sql": ""}, "Forge", "builder")

    for refspec in (f"{forged}:{REF}", f"{earlier}:{REF}", f":{REF}", f"{story.head}:refs/heads/main"):
        assert "rule violations" in ci.push(refspec).stderr, refspec
    assert ci.call("PUT", "/contents/orders/x.json", branch=BRANCH, message="Forge", content="e30=").is_client_error
    assert story.repo.branches[BRANCH] == saved

    for name in GREEN:
        assert ci.call("POST", "/check-runs", name=name, head_sha=story.head, conclusion="success").is_success
    story.repo.pulls[story.pull["number"]]["draft"] = False
    with pytest.raises(ApiError, match="not mergeable"):
        story.merge()

    [turn] = story.world.runner.runs.values()
    ci.call("POST", "/actions/workflows/humanize.yml/dispatches", ref="main", inputs=turn.inputs).raise_for_status()
    story.world.runner.rerun(turn.json["id"], ["work", "deliver"])
    ci.call("POST", f"/actions/workflows/{CONDUCTOR_FILE}/dispatches", ref=story.loop.branch).raise_for_status()
    story.wait(seconds=1)

    [elsewhere] = [run for run in story.world.local.runs.others.values() if run.ref.endswith(story.loop.branch)]
    assert elsewhere.json["conclusion"] == "failure" and not elsewhere.jobs  # the Environment keeps the key from it
    assert story.agents.tasks == ["build"] and story.outcome == "blocked"


def test_without_the_ruleset_nothing_passes_and_what_was_written_meanwhile_is_passed_over(story):
    story.world.expect_warning("No ruleset keeps others|Someone else changed the state branch")
    story.label()
    earlier = story.repo.branches[BRANCH]
    story.say("/humanize cancel")
    restore = lift_the_ruleset(story)
    assert CiJob(story).push(f"{earlier}:{REF}").returncode == 0

    story.approve()
    sha = story.push({"other.txt": "x"}, branch="other")
    story.maintainer.open_pull("other", "Other")
    story.wait(seconds=1)

    assert "humanize-bot setup" in story.last_reply and not story.repo.runs and not story.checks_on(sha)
    assert story.repo.branches[BRANCH] == earlier

    restore()
    nudge(story)

    assert story.outcome == "cancel" and not story.repo.runs
    assert set(story.checks_on(sha).values()) == {"neutral"}


def test_of_two_conductors_at_once_the_second_to_save_does_nothing(story):
    story.world.expect_warning("stale info")
    story.label()

    def overtake(call):
        if call.route.template.endswith("/enable"):
            story.world.sandbox.before.remove(overtake)
            newer = story.repo.git.commit([story.repo.branches[BRANCH]], {}, "State", "the App")
            story.world.hub.set_branch(story.repo, BRANCH, newer, story.world.hub.bot)

    story.world.sandbox.before.append(overtake)
    story.approve()

    assert not story.repo.runs and story.outcome == "approval"


def test_dropped_events_are_found_by_the_next_and_an_edited_command_is_only_answered(story):
    story.install()
    hear_again = drop(story.world)
    story.label()
    story.say("/humanize pause")
    story.say("/humanize status")
    story.repo.comments[-2]["updated_at"] = story.world.hub.timestamp(1)  # which is no edit
    story.world.hub.reword(story.repo.comments[-1], "/humanize cancel")
    sha = story.push({"other.txt": "x"}, branch="other")
    story.maintainer.open_pull("other", "Other")
    story.wait(hours=5)
    assert story.loop is None

    hear_again()
    nudge(story)
    nudge(story)

    assert story.loop.paused_by == "maintainer" and story.outcome != "cancel"
    assert sum("`/humanize cancel` was edited" in body for body in story.bot_comments) == 1
    assert set(story.checks_on(sha).values()) == {"neutral"}


def test_a_review_comes_through_the_relay_and_its_command_counts_only_as_written(story):
    story.agents.on("build", STOP)
    story.run()

    hear_again = drop(story.world)
    story.maintainer.review(story.pull["number"], "Looks fine.")
    story.world.hub.reword(story.repo.reviews[-1], "/humanize release")
    hear_again()
    story.maintainer.review(story.pull["number"], "/humanize cancel")
    story.wait(seconds=1)

    assert ("relay", "pull_request_review") in story.world.local.jobs
    assert story.outcome == "cancel" and not story.loop.released
    assert any("`/humanize release` was edited" in body for body in story.bot_comments)
    assert 'INSERT INTO "orders"' not in state_file(story, "store.sql") and story.journal  # it has shrunk


def test_a_round_with_ci_takes_at_most_four_jobs_a_push_one_and_an_idle_repository_none(story):
    ci, jobs = OwnCi(story.world.hub, story.repo), lambda: len(story.world.local.jobs)

    def start_ci(repo, event, payload):
        if event == "push" and payload["ref"].startswith("refs/heads/humanize/"):
            ci.job(payload["after"], "test", None)

    story.world.hub.listeners.append(start_ci)
    story.install({".github/workflows/ci.yml": "on: push"})
    at_next_round = []
    story.agents.on("build", builds(), builds(blocked="a GPU", meanwhile=lambda: at_next_round.append(jobs())))
    story.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))
    story.label()
    before = jobs() + 1  # the approval's
    story.approve()
    assert story.agents.tasks == ["build"] and timer_is_on(story)
    story.world.clock.now += 300
    ci.job(story.head, "test", "success")
    story.world.settle()
    assert story.agents.tasks == ["build", "review", "build"] and at_next_round[0] - before <= 4

    story.say("/humanize cancel")
    story.push({"other.txt": "x"}, branch="other")
    story.maintainer.open_pull("other", "Other")
    story.edit(state="closed")
    before = jobs()
    ci.job(story.push({"other.txt": "y"}, branch="other"), "test", "success")
    story.say("Thanks!")
    story.say("Any news?", by=story.stranger, on=story.pull["number"])  # a private member looks the same
    story.wait(hours=24 * 30)

    assert story.world.local.jobs[before:] == [("conduct", "pull_request_target"), ("conduct", "issue_comment")]
    assert not timer_is_on(story)


def test_a_short_wait_is_slept_through_outside_the_lock(story):
    story.install({".github/workflows/ci.yml": "on: push"}, max_rounds=1)  # that CI never shows itself
    story.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))
    story.world.local.triggers.late_seconds = 10 * 3600
    story.run()
    assert story.agents.tasks == ["build"] and story.world.local.jobs[-1] == ("wait", "workflow_dispatch")

    story.say("/humanize status")
    assert story.agents.tasks == ["build"] and len(story.bot_comments) == 2
    story.wait(minutes=2)

    assert story.agents.tasks == ["build", "review"] and not timer_is_on(story)


def test_the_wait_for_a_runner_is_not_taken_from_a_turns_time(story):
    world, may_end = story.world, Event()
    world.runner.offline = True
    story.agents.on("build", builds(meanwhile=lambda: may_end.wait(120), blocked="a GPU"))
    story.run()
    limit = story.loop.turn.deadline - world.clock()
    story.wait(seconds=limit - 60)

    world.runner.start_queued()
    began = world.clock()
    world.until(lambda: story.agents.tasks)
    world.clock.now += 120
    start_the_conductor(story)
    world.until(lambda: story.loop.turn.deadline > world.clock())

    assert story.loop.turn.deadline == began + limit and not story.loop.turn.cancelled
    may_end.set()
    story.wait()
    assert "a GPU" in story.status and len(story.repo.runs) == 1


@pytest.mark.every_phase
def test_a_loop_that_a_command_starts_is_labelled_so_that_its_events_are_heard(story):
    story.open_issue("It crashes.")
    story.say("/humanize approve --quick")
    story.edit(state="closed")

    assert story.outcome == "cancel"


def test_one_failed_call_about_the_timer_loses_no_event(story):
    story.open_issue()
    failures = {"enable": 502, "disable": 502}

    def fail_once(call):
        if status := failures.pop(call.route.template.rpartition("/")[2], None):
            raise ApiError(status, "Bad Gateway")

    story.world.sandbox.before.append(fail_once)
    story.label()

    assert story.outcome == "approval" and not failures and not timer_is_on(story)


def test_a_save_that_meets_a_passing_fault_is_tried_again(story):
    story.open_issue()
    settings = story.world.hub.settings[story.repo.id]
    settings.passing_faults = 2

    story.label()

    assert story.outcome == "approval" and not settings.passing_faults


def test_while_github_has_not_noticed_the_timer_a_loop_goes_on_and_says_so(story):
    story.open_issue()
    story.world.hub.settings[story.repo.id].unregistered = {".github/workflows/humanize-timer.yml"}

    story.label()
    assert story.outcome == "approval" and "does not list the workflow `humanize-timer.yml`" in story.last_reply
    story.approve()

    assert story.checks == GREEN


def test_a_private_members_plain_answer_is_heard(story):
    story.world.hub.settings[story.repo.id].private_members = {"maintainer"}
    story.agents.on("build", builds(questions=["How do I round?"]))
    story.run(max_rounds=2)

    story.say("Half up.")

    assert story.loop.questions[0].answer


def test_dependabots_pull_request_fails_no_job_and_gets_its_checks_when_its_ci_ends(busy):
    busy.install()
    _, head = busy.propose("dependabot/pip/httpx", by=Person(busy.world.hub, busy.repo, "dependabot[bot]"))
    assert busy.repo.latest_checks(head)["humanize conductor"]["conclusion"] == "success" and not busy.checks_on(head)

    busy.does(OwnCi(busy.world.hub, busy.repo).job, head, "tests", "success")

    assert set(busy.checks_on(head).values()) == {"neutral"}


def test_if_github_ignores_the_names_that_are_left_out_the_conductors_own_end_starts_no_job(story):
    path = f".github/workflows/{CONDUCTOR_FILE}"
    shipped = story.world.local.prepare(story.repo)[path]
    story.install({path: re.sub(r', "![^"]*"', "", shipped)})
    story.run()

    runs = story.world.runner.runs.others.values()
    heard = [(run, json.loads((run.folder / "event.json").read_text()).get("workflow_run")) for run in runs]
    after_itself = [run for run, ended in heard if ended and ended["path"] == path]
    assert story.checks == GREEN and after_itself and not any(run.jobs for run in after_itself)


def test_no_job_pushes_more_than_the_six_times_a_minute_that_github_advises(story):
    pushes = Counter()

    def count(repo, event, payload):
        pushes[len(story.world.local.jobs)] += event == "push" and payload["sender"] == story.world.hub.bot

    story.world.hub.listeners.append(count)
    story.run()

    assert story.checks == GREEN and 0 < max(pushes.values()) <= 6, pushes


def test_a_strangers_mark_makes_no_rehearsal(story):
    story.open_issue(f"{PLAN}\n{REHEARSAL}", by=story.stranger)
    story.label()

    assert story.outcome == "approval" and not story.loop.rehearsal


def test_a_conductor_that_cannot_work_is_not_tried_for_ever(story):
    story.world.expect_warning("The conductor stops here")
    story.open_issue()
    story.repo.rules["*"] = [{"type": "required_signatures"}]
    story.label()
    assert "Exclude that branch" in story.last_reply and not timer_is_on(story)

    settings = story.world.hub.settings[story.repo.id]
    settings.environments["humanize-conductor"].secrets.clear()
    settings.disabled.clear()
    story.wait(minutes=30)
    assert story.world.local.jobs[-1] == ("conduct", "workflow_dispatch") and not timer_is_on(story)


@pytest.mark.every_phase
def test_a_conductor_that_dies_after_the_dispatch_is_followed_by_the_schedule_and_nothing_is_paid_twice(story):
    world = story.world
    story.agents.on("build", STOP)
    story.label()
    world.local.dies = lambda moment: moment == "after POST /actions/workflows/humanize.yml/dispatches"
    world.clock.now += 1
    story.maintainer.comment(story.number, "/humanize approve --skip-quiz")
    world.until(lambda: story.repo.runs and world.local.kills)
    assert not story.agents.tasks and timer_is_on(story) and json.loads(state_file(story, "alarm.json"))["at"]

    story.wait(minutes=31)

    assert story.agents.tasks == ["build"] and len(story.repo.runs) == 1 and story.outcome == "blocked"


def test_a_command_in_a_thread_counts_unless_it_was_edited(busy):
    busy.agents.on("code_review", reviews(finding(1)))
    busy.agents.on("fix", builds({}, blocked="a ruling"))
    busy.run()

    hear_again = drop(busy.world)
    busy.does(busy.maintainer.reply, busy.threads[0], "I see.")
    busy.world.hub.reword(busy.repo.review_comments[-1], "/humanize cancel")
    hear_again()
    busy.does(busy.maintainer.reply, busy.threads[0], "/humanize waive It is meant so.")
    busy.wait(seconds=1)

    assert busy.findings == {"F-1": "waived"} and busy.outcome != "cancel"
    assert any("`/humanize cancel` was edited" in body for body in busy.bot_comments)


def test_on_someones_pull_request_a_check_that_needs_a_person_is_watched_for_a_day(busy):
    busy.install()
    ci = OwnCi(busy.world.hub, busy.repo)
    busy.number, head = busy.propose("mine")
    busy.does(ci.status, head, "license/cla", "failure")
    busy.label()
    assert busy.outcome == "blocked" and timer_is_on(busy)
    busy.wait(hours=25)
    assert not timer_is_on(busy)
    busy.say("/humanize resume")

    busy.does(ci.status, head, "license/cla", "success")
    busy.wait(hours=1)

    assert busy.outcome == "complete"
