"""Which of a repository's own jobs would give the builder's code a secret or a token."""

from dataclasses import replace

import pytest
import yaml

from bot import templates
from bot.loop.exposure.expressions import may_hold, secrets_in
from bot.loop.exposure.judge import ActionsSettings, Commits, exposures
from bot.loop.exposure.triggers import LoopPush
from bot.loop.model.note import note
from gates.config.read import read_config
from workflows import no_server

PUSH = LoopPush("example/project", "humanize/issue-7", "main", "main", "bot[bot]", "bot[bot]")
READ_ONLY = ActionsSettings(default_token="read")
CHECKOUT, KEY = {"uses": "actions/checkout@v5"}, {"KEY": "${{ secrets.KEY }}"}
TESTS = {"steps": [CHECKOUT, {"run": "make test"}]}
LEAKS = TESTS | {"env": KEY}
HEAD = "${{ github.event.pull_request.head.sha }}"


def text(job=LEAKS, on="push", **keys):
    return yaml.safe_dump({"on": on, "jobs": {"test": job}} | keys)


def judged(files, push=PUSH, settings=READ_ONLY):
    files = {"ci.yml": files} if isinstance(files, str) else files
    return exposures(Commits(files, files, files, files), push, settings)


def given(files, **options):
    return [name for each in judged(files, **options) for name in (*each.secrets, *each.writes)]


def said(found):
    return templates.say(note("workflows.exposed", found=found, trusted=["old.yml"], branch=PUSH.branch), None)


@pytest.mark.parametrize(
    ("on", "starts"),
    [
        ("push", True),
        (["release", "pull_request"], True),
        ("create", True),
        ("pull_request_review", True),
        ("deployment_status", True),
        (["release", "workflow_dispatch", "workflow_call", "merge_group", "issues"], False),
        ({"schedule": [{"cron": "0 0 * * *"}]}, False),
        ({"push": None}, True),
        ({"push": {"branches": "main"}}, False),
        ({"push": {"branches": ["main", "*"]}}, False),
        ({"push": {"branches": ["**"]}}, True),
        ({"push": {"branches": ["*/issue-[0-9]+"]}}, True),
        ({"push": {"branches": ["humanize/issue-1"]}}, False),
        ({"push": {"branches": ["**", "!humanize/**"]}}, False),
        ({"push": {"branches": ["**", "!humanize/**", "humanize/issue-7"]}}, True),
        ({"push": {"branches": ["+"]}}, True),
        ({"push": {"branches-ignore": ["humanize/**"]}}, False),
        ({"push": {"branches-ignore": ["humanize*"]}}, True),
        ({"push": {"tags": ["v*"]}}, False),
        ({"push": {"tags": ["v*"], "branches-ignore": ["main"]}}, True),
        ({"push": {"paths": ["docs/**"]}}, True),
        ({"pull_request": {"branches": ["main"]}}, True),
        ({"pull_request": {"branches": ["release/**"]}}, False),
        ({"pull_request": {"branches-ignore": ["humanize/**"]}}, True),  # it filters the base
        ({"pull_request": {"types": ["closed", "labeled"]}}, False),
        ({"pull_request": {"types": "ready_for_review"}}, True),
    ],
)
def test_the_events_that_a_loop_causes(on, starts):
    assert given(text(on=on)) == ["KEY"] * starts


@pytest.mark.parametrize(
    ("job", "keys", "gets"),
    [
        ({}, {}, []),
        ({"env": {"T": "${{ secrets.GITHUB_TOKEN }} ${{ github.token }} ${{ vars.X }}"}}, {}, []),
        ({"name": "Scan for secrets.txt"}, {}, []),
        ({}, {"env": KEY}, ["KEY"]),
        ({"container": {"credentials": {"password": "${{secrets['key']}}"}}}, {}, ["KEY"]),
        ({"steps": [CHECKOUT, {"if": "false", "uses": "a/upload@v1", "with": KEY}]}, {}, ["KEY"]),
        ({"env": {"ALL": "${{ toJSON(secrets) }}"}}, {}, ["*"]),
        ({}, {"permissions": "write-all"}, ["write-all"]),
        ({}, {"permissions": "read-all"}, []),
        ({"permissions": {}}, {"permissions": "write-all"}, []),
        ({"permissions": {"contents": "read", "id-token": "write"}}, {"permissions": {}}, ["id-token"]),
        ({}, {"permissions": {"checks": "write", "issues": "none"}}, ["checks"]),
    ],
)
def test_what_a_job_is_given(job, keys, gets):
    assert given(text(TESTS | job, **keys)) == gets


@pytest.mark.parametrize(("default", "stopped"), [("read", False), ("write", True), ("unknown", True)])
def test_a_job_with_no_permissions_has_the_repositorys_default(default, stopped):
    settings = ActionsSettings(default_token=default)

    assert [each.default_token for each in judged(text(TESTS), settings=settings)] == [default] * stopped
    assert not judged(text(TESTS, permissions={"contents": "read"}), settings=settings)


@pytest.mark.parametrize(
    ("expression", "names"),
    [
        ("${{ SECRETS.a || secrets.B-2 }}", ["A", "B-2"]),
        ("${{ secrets[matrix.name] }}", ["*"]),
        ("${{ secrets.* }}", ["*"]),
        ("${{ format('}}{0}', secrets.A) }}", ["A"]),
        ("it's ${{ secrets.A }}, isn't it", ["A"]),
        ("${{ steps.secrets.outputs.x }} ${{ 'secrets.A' }} secrets.B", []),
    ],
)
def test_the_secrets_that_a_text_reads(expression, names):
    assert list(secrets_in(expression)) == names


@pytest.mark.parametrize(
    ("on", "steps", "has_it"),
    [
        ("pull_request", [{"uses": "actions/labeler@v5"}], False),
        ("pull_request", [{"uses": "actions/download-artifact@v4"}], True),
        ("pull_request", [{"uses": "someone/compare-tests@v1"}], True),  # it may check out by itself
        ("pull_request", [{"run": "./whatever"}], True),
        ("pull_request", [], True),
        ("pull_request_target", [CHECKOUT, {"run": "make label"}], False),
        ("pull_request_target", [CHECKOUT | {"with": {"ref": "${{ github.event.pull_request.base.sha }}"}}], False),
        ("pull_request_target", [CHECKOUT | {"with": {"ref": HEAD}}], True),
        ("pull_request_target", [CHECKOUT | {"with": {"ref": "${{ github.head_ref }}"}}], True),
        ("pull_request_target", [CHECKOUT | {"with": {"ref": "refs/pull/${{ github.event.number }}/merge"}}], True),
        ("pull_request_target", [{"run": "gh pr checkout $NUMBER"}], True),
        ("pull_request_target", [{"run": "./fetch $AT", "env": {"AT": HEAD}}], True),
        ("pull_request_target", [{"run": "gh pr edit $NUMBER --add-label new"}], False),
        ("issue_comment", [CHECKOUT, {"run": "git fetch origin $REF"}], True),
        ("workflow_run", [CHECKOUT | {"with": {"ref": "${{ github.event.workflow_run.head_sha }}"}}], True),
        ("workflow_run", [{"uses": "actions/download-artifact@v4"}], True),
        ("workflow_run", [CHECKOUT, {"run": "make notify"}], False),
    ],
)
def test_only_a_job_that_can_have_the_builders_code_counts(on, steps, has_it):
    assert given(text({"steps": steps, "env": KEY}, on)) == ["KEY"] * has_it


@pytest.mark.parametrize(
    ("on", "condition", "runs"),
    [
        ("push", "github.ref == 'refs/heads/main'", False),
        ("pull_request", "${{ github.event_name == 'push' && needs.a.outputs.b }}", False),
        ("push", "needs.a.outputs.b && startsWith(github.ref, 'refs/tags/')", False),
        ("push", "needs.a.outputs.b || github.ref_name == 'main'", True),
        ("push", "!(needs.a.outputs.b == 'x')", True),
        ("push", "github.ref == format('refs/heads/{0}', github.event.repository.default_branch)", False),
        ("push", """contains(fromJSON('["main", "next"]'), github.ref_name)""", False),
        ("push", "contains(github.event.head_commit.message, 'deploy')", True),
        ("push", "github.repository == 'Example/Project'", True),
        ("push", "${{ !startsWith(github.head_ref || github.ref_name, 'humanize/') }}", False),
        ("pull_request", "${{ !startsWith(github.head_ref || github.ref_name, 'humanize/') }}", False),
        ("pull_request_review", "${{ !startsWith(github.head_ref || github.ref_name, 'humanize/') }}", True),
        ("push", "${{ !startsWith(github.head_ref, 'humanize/') }}", True),
        ("pull_request", "github.actor == 'dependabot[bot]'", False),
        ("pull_request", "github.event.pull_request.head.repo.full_name == github.repository", True),
        ("pull_request", "github.event.pull_request.merged == true", False),
        ("pull_request", "github.event.action == 'closed'", False),
        ("push", "${{ false }} && true", True),  # which is text, and so true
        ("push", "github.ref == 'refs/heads/main' )", True),
        ("push", False, False),
    ],
)
def test_an_if_excuses_a_job_only_when_it_is_surely_false(on, condition, runs):
    assert given(text(LEAKS | {"if": condition}, on)) == ["KEY"] * runs


@pytest.mark.parametrize("condition", ["(", "contains()", "a[", "fromJSON('{')", "format('{3}')", "(x && '') == false"])
def test_a_condition_that_cannot_be_worked_out_may_hold(condition):
    assert may_hold(condition, {})


@pytest.mark.parametrize("on", ["push", "create", "pull_request", "pull_request_review", "workflow_run"])
@pytest.mark.parametrize("branch", ["humanize/issue-7", "their-feature"])
def test_the_guard_that_we_suggest_lifts_the_stop(on, branch):
    job, push = {"steps": [CHECKOUT | {"with": {"ref": "${{ inputs.at }}"}}], "env": KEY}, replace(PUSH, branch=branch)
    advice = note("workflows.exposed", found=judged(text(job, on), push), trusted=[], branch=branch)

    guard = templates.say(advice, None).partition("`if: ")[2].partition("`")[0]

    assert guard and not judged(text(job | {"if": guard}, on), push)


@pytest.mark.parametrize("on", ["issue_comment", "deployment_status", "status", "check_run"])
def test_no_guard_is_suggested_where_it_would_not_lift_the_stop(on):
    workflow = text({"steps": [{"run": "git fetch origin $AT"}], "env": KEY, "environment": "live"}, on)

    advice = said(judged(workflow))

    assert "`if: " not in advice and f"On `{on}`, give the job an Environment that requires a reviewer." in advice
    assert not judged(workflow, settings=replace(READ_ONLY, environments={"live": []}))


@pytest.mark.parametrize(
    ("job", "keys", "has_it"),
    [
        ({}, {"env": {"AT": HEAD}}, True),
        ({"strategy": {"matrix": {"at": [HEAD]}}}, {}, True),
        ({"container": f"images.invalid/app:{HEAD}"}, {}, True),
        ({"concurrency": HEAD, "if": "github.head_ref != 'next'"}, {"concurrency": HEAD}, False),
    ],
)
def test_the_head_may_be_named_to_a_command_from_outside_its_step(job, keys, has_it):
    job = {"steps": [{"run": "./try"}], "env": KEY} | job

    assert given(text(job, "pull_request_target", **keys)) == ["KEY"] * has_it


def test_the_head_may_be_named_to_a_command_by_its_caller():
    caller = text({"uses": LOCAL, "with": {"at": HEAD}, "secrets": KEY}, "pull_request_target")
    called = text({"steps": [{"run": "./try ${{ inputs.at }}"}], "env": KEY}, "workflow_call")

    assert given({"ci.yml": caller, "called.yml": called}) == ["KEY"]


@pytest.mark.parametrize(("condition", "runs"), [("", False), ("github.ref", False), ("always()", True)])
def test_a_job_is_skipped_with_one_that_it_needs(condition, runs):
    jobs = {"test": LEAKS | {"needs": ["b"], "if": condition}, "b": {"needs": "a"}, "a": {"if": "false"}}

    assert given(text(jobs=jobs)) == ["KEY"] * runs


@pytest.mark.parametrize(
    ("on", "environment", "admitted", "runs"),
    [
        ("push", "Live", ["main"], False),
        ("pull_request", {"name": "live"}, ["main", "release/*"], False),
        ("pull_request", "live", ["refs/pull/*/merge"], True),
        ("pull_request_target", "live", ["main"], True),  # it runs as the default branch
        ("push", "live", ["humanize/*"], True),
        ("push", "another", ["main"], True),
        ("push", "${{ matrix.stage }}", ["main"], True),
    ],
)
def test_an_environment_that_keeps_the_run_out_excuses_its_job(on, environment, admitted, runs):
    job = {"steps": [CHECKOUT | {"with": {"ref": HEAD}}], "env": KEY, "environment": environment}
    settings = replace(READ_ONLY, environments={"live": admitted})

    assert given(text(job, on), settings=settings) == ["KEY"] * runs


LOCAL, REMOTE = "./.github/workflows/called.yml", "other/shared/.github/workflows/test.yml@v1"


@pytest.mark.parametrize(
    ("caller", "called", "gets"),
    [
        ({"uses": LOCAL}, LEAKS, []),
        ({"uses": LOCAL, "secrets": {"key": "${{ secrets.NPM }}"}}, LEAKS, ["NPM"]),
        ({"uses": LOCAL, "secrets": KEY}, TESTS, []),
        ({"uses": LOCAL, "secrets": "inherit"}, TESTS, ["*"]),
        ({"uses": LOCAL, "secrets": "inherit"}, LEAKS | {"if": "github.ref_name == 'main'"}, []),
        ({"uses": LOCAL}, LEAKS | {"environment": "live"}, ["KEY"]),
        ({"uses": LOCAL, "permissions": {"contents": "write"}}, TESTS, ["contents"]),
        ({"uses": LOCAL, "permissions": {"contents": "write"}}, TESTS | {"permissions": {}}, []),
        ({"uses": LOCAL, "secrets": "inherit"}, {"uses": LOCAL, "secrets": "inherit"}, ["*"]),
        ({"uses": REMOTE}, TESTS, []),
        ({"uses": REMOTE, "secrets": KEY}, TESTS, ["KEY"]),
        ({"uses": REMOTE, "secrets": "inherit", "permissions": {"id-token": "write"}}, TESTS, ["*", "id-token"]),
    ],
)
def test_a_called_workflow_has_what_its_caller_hands_down(caller, called, gets):
    assert given({"ci.yml": text(caller), "called.yml": text(called, "workflow_call")}) == gets


@pytest.mark.parametrize(
    ("filters", "runs"),
    [
        ({"workflows": ["CI"]}, True),
        ({"workflows": ["CI"], "branches": ["main"]}, False),
        ({"workflows": ["Release"]}, False),
        ({"workflows": ["*"]}, True),
    ],
)
def test_a_workflow_that_follows_another_counts_if_the_loop_starts_that_one(filters, runs):
    follower = text({"steps": [{"run": "gh run download"}], "env": KEY}, {"workflow_run": filters})
    others = {"ci.yml": text(TESTS, name="CI"), "release.yml": text(on="release", name="Release")}

    assert given(others | {"after.yml": follower}) == ["KEY"] * runs


@pytest.mark.parametrize(
    "broken", ["- [", "text", "on: push\njobs: [a]", "on: push\njobs: {a: {<<: {}}}", "on: push\nenv: &a [*a]", None]
)
def test_a_file_that_cannot_be_read_is_no_pass(broken):
    assert "`ci.yml` cannot be read" in said(judged({"ci.yml": broken}))


@pytest.mark.parametrize(
    ("on", "leaking", "found"),
    [
        ("push", ["default"], []),
        ("push", ["base"], [False]),
        ("push", ["head", "merge_base"], [True]),  # the base was mended, and a push runs the branch's copy
        ("pull_request", ["head", "merge_base"], []),  # while the merge takes the mended one
        ("pull_request", ["head"], [True]),
        ("pull_request", ["base"], [False]),
        ("pull_request_target", ["default"], [False]),
        ("pull_request_target", ["base", "head", "merge_base"], []),
    ],
)
def test_each_event_is_judged_on_the_commit_whose_file_would_run(on, leaking, found):
    job = {"steps": [CHECKOUT | {"with": {"ref": HEAD}}]}
    names = ("default", "base", "head", "merge_base")
    commits = Commits(*({"ci.yml": text(job | {"env": KEY if name in leaking else {}}, on)} for name in names))

    assert [each.only_on_the_branch for each in exposures(commits, PUSH, READ_ONLY)] == found


def test_our_own_workflows_pass_by_the_same_rule():
    ours = no_server.files("example/humanize-bot@v1", "bot", 1, "main")

    assert not judged({path.rpartition("/")[2]: each for path, each in ours.items()}, settings=ActionsSettings())


def test_the_stop_names_each_job_with_what_it_gives_and_the_line_to_add():
    words = said(judged(text(permissions={"contents": "write", "id-token": "write"})))

    assert "- `ci.yml`, job `test`, on `push`: the secret `KEY`; a write token (`contents`); an OIDC token." in words
    assert "`trusted_workflows: [old.yml, ci.yml]`" in words.splitlines()[0]


@pytest.mark.parametrize(
    "typed", ["ci.yml", "[ci.yml]", ".github/workflows/ci.yml", "['./.github/workflows/ci.yml']", "\n  - ci.yml "]
)
def test_a_trusted_workflow_is_named_by_its_file_or_its_path(typed):
    assert read_config(f"trusted_workflows: {typed}").trusted_workflows == ["ci.yml"]
