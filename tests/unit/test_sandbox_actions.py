"""The sandbox's Actions: expressions, concurrency groups, and which events start the shipped workflows."""

import time
from threading import Event, Thread

import pytest

from bot.sandbox.runner.concurrency import Groups
from bot.sandbox.runner.expressions import evaluate, holds
from bot.sandbox.runner.workflow import Workflow
from workflows import no_server

FILES = no_server.files("example/humanize-bot@v1", "ours", 7, "main")
APP, PERSON = {"login": "ours[bot]", "type": "Bot"}, {"login": "you", "type": "User"}
LABELLED, LOOPS, THEIRS = {"labels": [{"name": "Humanize"}]}, {"ref": "humanize/issue-1"}, {"ref": "feature"}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("a.x == 'ONE' && a.list[1].name || 'none'", "second"),
        ("a.missing.deeper || 0 || 'it''s'", "it's"),
        ("!(a.x != 'one') && a.missing == ''", True),
        ("'7' == 7 && null == false && 'x' != 0", True),
        ("contains(a.list.*.name, 'FIRST') && !contains(a.list.*.name, 'fir')", True),
        ("true || false && false", True),
        ("a[format('{0}', 'x')]", "one"),
    ],
)
def test_expressions(expression, value):
    assert evaluate(expression, {"a": {"x": "one", "list": [{"name": "first"}, {"name": "second"}]}}) == value


def closed(head, base="main", merged=True):
    pull = {"head": head, "base": {"ref": base}, "merged": merged}
    return {"action": "closed", "pull_request": pull, "repository": {"default_branch": "main"}}


def ended(path, actor=PERSON, branch="main", conclusion="success"):
    about = {"name": "C/C++ CI", "path": f".github/workflows/{path}", "actor": actor, "head_branch": branch}
    return {"action": "completed", "workflow_run": about | {"conclusion": conclusion}}


EVENTS = [
    ("issues", {"action": "labeled", "label": {"name": "humanize"}}, "conduct"),
    ("issues", {"action": "labeled", "label": {"name": "bug"}, "issue": LABELLED}, None),
    ("issues", {"action": "edited", "issue": LABELLED}, "conduct"),
    ("issues", {"action": "edited", "issue": LABELLED, "sender": APP}, None),
    ("issues", {"action": "closed", "issue": {"labels": []}}, None),
    ("issue_comment", {"action": "created", "comment": {"body": "Yes.\n/Humanize approve"}}, "conduct"),
    ("issue_comment", {"action": "created", "comment": {"body": "Thanks"}}, None),
    *(
        (
            "issue_comment",
            {
                "action": "created",
                "comment": {"body": "Half up.", "author_association": who},
                "issue": LABELLED | {"state": state},
            },
            job,
        )
        for who, state, job in (("NONE", "open", "conduct"), ("MEMBER", "closed", None))
    ),
    ("issue_comment", {"action": "created", "comment": {"body": "/humanize approve"}, "sender": APP}, None),
    ("pull_request_target", {"action": "opened", "sender": {"login": "dependabot[bot]"}}, "conduct"),
    ("pull_request_target", {"action": "synchronize", "sender": APP}, None),
    ("pull_request_target", {"action": "edited", "changes": {"title": {}}}, None),
    ("pull_request_target", {"action": "edited", "changes": {"base": {"ref": {"from": "x"}}}}, "conduct"),
    ("pull_request_target", closed(LOOPS), "conduct"),
    ("pull_request_target", closed(THEIRS), None),  # its push starts one
    ("pull_request_target", closed(THEIRS, base="dev"), "conduct"),
    ("pull_request_target", closed(THEIRS, merged=False), "conduct"),
    ("push", {"ref": "refs/heads/main"}, "conduct"),
    ("push", {"ref": "refs/heads/feature"}, None),
    ("status", {"state": "failure", "branches": [{"name": "humanize/issue-1"}]}, "conduct"),
    ("status", {"state": "success", "branches": [{"name": "main"}]}, None),
    ("check_suite", {"action": "completed", "check_suite": {"head_branch": "humanize/issue-1"}}, "conduct"),
    ("workflow_run", ended("humanize.yml", APP), "conduct"),
    ("workflow_run", ended("ci.yml", APP, "feature"), "conduct"),
    ("workflow_run", ended("ci.yml", PERSON, "humanize/issue-1"), "conduct"),
    ("workflow_run", ended("ci.yml"), None),
    ("workflow_run", ended("ci.yml", {"login": "dependabot[bot]"}, "dependabot/pip/httpx"), "conduct"),
    ("workflow_run", ended("humanize-relay.yml"), "conduct"),
    ("workflow_run", ended("humanize-relay.yml", conclusion="skipped"), None),
    ("workflow_run", ended("humanize-timer.yml", APP), None),
    ("workflow_run", ended("humanize-conductor.yml", APP, "humanize/issue-1"), None),
    ("pull_request_review", {"action": "submitted", "pull_request": {"head": LOOPS}}, "relay"),
    ("pull_request_review", {"action": "submitted", "pull_request": {"head": LOOPS}, "sender": APP}, None),
    ("pull_request_review", {"action": "submitted", "pull_request": {"head": THEIRS}}, None),
    ("merge_group", {"action": "checks_requested"}, "relay"),
]


@pytest.mark.parametrize(("event", "payload", "job"), EVENTS)
def test_which_job_an_event_starts(event, payload, job):
    contexts = {"github": {"event_name": event, "event": {"sender": PERSON} | payload}}
    hearing = [each for each in map(Workflow, FILES, FILES.values()) if each.hears(event, payload)]

    started = [name for each in hearing for name, spec in each.jobs.items() if holds(spec["if"], contexts)]

    assert started == ([job] if job else [])


@pytest.mark.parametrize(
    ("spec", "ran", "cancelled"),
    [({}, [0, 2], [1]), ({"queue": "max"}, [0, 1, 2], []), ({"cancel-in-progress": "true"}, [0, 2], [0, 1])],
)
def test_three_jobs_of_one_group(spec, ran, cancelled):
    groups, order, go, flags = Groups(), [], Event(), [Event() for _ in range(3)]

    def job(number):
        with groups.turn(1, spec | {"group": "g"}, flags[number]) as admitted:
            if admitted:
                order.append(number)
                go.wait()

    threads = [Thread(target=job, args=[number]) for number in range(3)]
    for thread, flag in zip(threads, flags, strict=True):
        thread.start()
        while flag not in groups._lines[1, "g"] or not order:
            time.sleep(0.001)
    assert order == [0]
    go.set()
    for thread in threads:
        thread.join()

    assert (order, [number for number in range(3) if flags[number].is_set()]) == (ran, cancelled)
