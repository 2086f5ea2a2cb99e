"""What can go wrong between `humanize-bot setup` and the first loop: in the browser, in an organization, on GitHub."""

import re
from functools import partial

import pytest
import yaml

from bot import origin
from bot.cli.installation.target import CONDUCTOR_PATH, SETUP_BRANCH, pin_in
from bot.github.repos import WORKFLOW_PATH
from bot.loop.checks import NAMES
from bot.sandbox.errors import ApiError
from bot.sandbox.people.owner import Administrator
from bot.sandbox.people.person import Person
from gates.config.keys import CONFIG_PATH
from tests.harness import gh
from tests.harness.browser import browser_page
from tests.harness.faults import fail
from tests.harness.no_server import nudge, state_file
from tests.stories.test_no_server import CiJob
from tests.stories.test_setup_command import ACTION, merge_the_newest, settings_of
from workflows import issue_templates, ruleset

pytestmark = pytest.mark.no_server
RELEASE = {".github/workflows/release.yml": "on: workflow_dispatch\npermissions:\n  contents: write\njobs: {}\n"}


@pytest.fixture
def fresh(story, admin, shell):
    """A clone of a repository that has no bot yet."""
    story.repo.installation = 0
    admin.push("main", {"README.md": "# Project\n"})
    gh.clone(shell, admin)


@pytest.fixture
def merged(story, admin, shell, bot):
    """Merges all the files, with these others. Returns `setup`, which has only its last steps left."""

    def merge(files=None, **config):
        ours = story.world.local.prepare(story.repo)
        story.install({f".github/{name}": "ours" for name in issue_templates()} | (files or {}), **config)
        story.repo.runs = story.repo.runs | {}  # which lists the conductor's runs too
        gh.clone(shell, admin)
        return partial(bot, "setup", "--yes", "--wait", "0", "--action", pin_in(ours[CONDUCTOR_PATH]))

    return merge


def said(done):
    return " ".join(done.output.split())


def start_setup(shell):
    """Returns the terminal, and the link that it prints."""
    setup = shell.start("humanize-bot", "setup", "--yes", "--action", ACTION)
    setup.expect("To make the App, open ")
    return setup, setup.expect("\n").strip()


def fill_in_githubs_form(page, link):
    page.goto(link)
    page.get_by_role("button", name="Continue to GitHub").click()
    page.get_by_label("GitHub App name").fill("Project bot")


def install_on(page, name):
    page.get_by_label("Repository").select_option(name)
    with page.expect_navigation():
        page.get_by_role("button", name="Install").click()
    return page.inner_text("h1")


def give_the_keys(setup, *names):
    for name in names:
        setup.expect(name)
        setup.expect("Enter skips it):")
        setup.type(f"dummy-{name}")


def with_the_given_app(story, shell):
    """The flags for the sandbox's App, which someone else has made and installed."""
    story.repo.installation = 1
    (key := shell.folder.with_name("key.pem")).write_text(story.world.hub.app.private_key)
    return "--app-id", str(story.world.hub.app.id), "--key-file", str(key)


# In the browser


def test_an_outage_a_wrong_repository_and_another_vendor_are_each_got_over(story, admin, shell, fresh):
    hub, outages = story.world.hub, {"/secrets/{secret_name}": 1, "/contents/{path}": 1}
    hub.add_repo("example/other", installation=0)

    def fail_once(call):
        for ending in list(outages):
            if call.route.method == "PUT" and call.route.template.endswith(ending) and outages.pop(ending):
                raise ApiError(502, "Bad Gateway")

    story.world.sandbox.before.append(fail_once)
    setup, link = start_setup(shell)
    with browser_page() as page:
        fill_in_githubs_form(page, link)
        page.get_by_role("button", name="Create GitHub App").click()
        setup.expect("stored its key")
        assert install_on(page, "example/other") == "The App is not on example/project yet"
        page.get_by_role("link", name="Install it on example/project").click()
        assert install_on(page, "example/project") == "The App is installed"
    assert not outages and settings_of(story).environments["humanize-conductor"].secrets

    give_the_keys(setup, "ANTHROPIC_API_KEY", "OPENAI_API_KEY")
    setup.expect("Waiting for that.")
    admin.push(SETUP_BRANCH, {CONFIG_PATH: "reviewer: gemini\n"})
    merge_the_newest(story, admin)
    give_the_keys(setup, "GEMINI_API_KEY")

    assert setup.wait() == 0 and "Done." in setup.screen
    assert settings_of(story).environments["humanize"].secrets["GEMINI_API_KEY"] == "dummy-GEMINI_API_KEY"


def test_an_app_that_is_left_by_ctrl_c_or_by_a_long_outage_is_named_and_can_be_used(story, shell, bot, fresh):
    with browser_page() as page:
        setup, link = start_setup(shell)
        fill_in_githubs_form(page, link)
        setup.interrupt()
        assert setup.wait() == 2 and "it makes one all the same" in setup.screen

        mend = fail(story.world, "PUT", "/secrets/{secret_name}")
        setup, link = start_setup(shell)
        assert "An earlier run may have left an App" in setup.screen
        fill_in_githubs_form(page, link)
        page.get_by_role("button", name="Create GitHub App").click()
        assert setup.wait() == 2 and f"setup --app-id {story.world.hub.app.id} --key-file FILE" in setup.screen
    mend()

    again = bot("setup", "--yes", "--wait", "0", "--action", ACTION, *with_the_given_app(story, shell))

    assert "It is not merged" in said(again) and "'project-bot[bot]'" in story.file(CONDUCTOR_PATH, SETUP_BRANCH)


def test_an_app_that_was_deleted_before_the_merge_is_made_again_and_a_broken_config_is_named(
    story, admin, shell, bot, fresh
):
    bot("setup", "--yes", "--wait", "0", "--action", ACTION, *with_the_given_app(story, shell))
    Administrator(story.world.hub, story.repo).delete_app()

    setup, link = start_setup(shell)
    assert "which GitHub no longer has. This makes a new one." in setup.screen
    with browser_page() as page:
        fill_in_githubs_form(page, link)
        page.get_by_role("button", name="Create GitHub App").click()
        install_on(page, "example/project")
    give_the_keys(setup, "ANTHROPIC_API_KEY", "OPENAI_API_KEY")
    setup.expect("Waiting for that.")
    assert f"app-id: {story.world.hub.app.id}\n" in story.file(CONDUCTOR_PATH, SETUP_BRANCH)
    admin.push(SETUP_BRANCH, {CONFIG_PATH: "max_round: 3\n"})
    merge_the_newest(story, admin)

    assert setup.wait() == 2 and "`max_rounds`?" in setup.screen and "Done." not in setup.screen


def test_the_dashboard_shows_the_loops_in_a_clone_that_has_not_pulled(story, shell, fresh):
    story.repo.installation = 1
    story.install()
    story.label()

    dashboard = shell.start("humanize-bot", "dashboard")
    dashboard.expect("The dashboard is at ")
    with browser_page() as page:
        page.goto(dashboard.expect(" until").split()[0])

        assert "Add a calculator" in page.inner_text("body")


# In an organization


def test_an_administrator_who_is_no_owner_is_told_what_to_ask_for_and_can_use_the_owners_app(story, shell, bot, fresh):
    story.world.hub.organizations["example"] = {"admin": "member"}
    setup = partial(bot, "setup", "--yes", "--wait", "0", "--action", ACTION)

    refused = setup()
    assert refused.exit_code == 2 and not settings_of(story).environments
    assert re.search(r"/organizations/example/settings/apps/new\?\S*checks=write", refused.stderr)

    flags, app = with_the_given_app(story, shell), story.world.hub.app
    app.events, app.permissions["checks"], story.repo.installation = [], "read", 0
    assert "lacks permissions: checks: write" in said(setup(*flags))
    app.permissions["checks"] = "write"
    assert "not installed on example/project" in said(setup(*flags)) and not settings_of(story).environments
    story.repo.installation = 1

    assert "It is not merged" in said(setup(*flags))
    assert settings_of(story).environments["humanize-conductor"].secrets == {"HUMANIZE_APP_KEY": app.private_key}


def test_what_the_organization_bars_is_named_before_anything_is_changed(story, bot, fresh):
    settings, setup = settings_of(story), partial(bot, "setup", "--action", f"maker/humanize-bot@{'a' * 40}")
    settings.actions = {"enabled": False}
    assert "Actions is turned off" in said(setup())
    settings.actions = {"enabled": True, "allowed_actions": "selected"}
    settings.selected_actions = {"github_owned_allowed": False, "patterns_allowed": ["actions/upload-artifact@*"]}
    assert f"may not use maker/humanize-bot@{'a' * 40}, actions/download-artifact." in said(setup())
    settings.selected_actions = {"github_owned_allowed": True, "patterns_allowed": ["Maker/*"]}

    events = {"type": "restrict_action_events", "parameters": {"allowed_events": ["push", "workflow_dispatch"]}}
    theirs = {"id": 1, "name": "Safe", "source_type": "Organization", "source": "example", "enforcement": "active"}
    paths = {"include": ["~ALL"], "exclude": []}
    settings.policies[1] = theirs | {"conditions": {"workflow_path": paths}, "rules": [events]}
    assert re.search(r'"Safe" of example bars .*pull_request_target', said(setup()))
    settings.policies[1]["rules"] = [{"type": "restrict_actions_actors", "parameters": {"allowed_actors": []}}]
    assert re.search("It must allow the App .* add --yes", said(setup()))
    paths["exclude"] = [".github/workflows/humanize*.yml"]

    assert "Safe" not in said(setup()) and not settings.environments


# On GitHub


def test_the_checks_only_advise_where_they_would_break_a_release_until_they_are_asked_for(story, admin, bot, merged):
    setup, release = merged(RELEASE), CiJob(story)

    def bumps_the_version():
        sha = story.repo.git.commit([story.repo.branches["main"]], {"VERSION": "2"}, "Release", "github-actions")
        return release.push(f"{sha}:refs/heads/main")

    setup()
    merge_the_newest(story, admin)  # the conductor's workflow now names the release's
    first = said(setup())
    assert "these workflows can push: .github/workflows/release.yml" in first and "only advise, since" in first
    assert bumps_the_version().returncode == 0 and bot("doctor").exit_code == 0

    assert "release.yml" in said(setup("--checks", "required"))
    setup()
    assert "GH013" in bumps_the_version().stderr


def test_a_release_that_pushes_with_the_default_token_is_warned_of_too(story, admin, merged):
    setup = merged({".github/workflows/release.yml": "on: workflow_dispatch\njobs: {}\n"})
    settings_of(story).default_token = "write"

    assert "can push: .github/workflows/release.yml" in said(setup()) and not story.repo.rules_on("main")


def test_a_repair_never_lowers_what_was_required_and_keeps_what_the_user_added(story, admin, merged):
    setup, settings = merged(RELEASE), settings_of(story)
    setup()
    merge_the_newest(story, admin)
    tuned = ruleset(story.world.hub.app.id) | {"bypass_actors": []}
    checks = tuned["rules"][0]["parameters"]["required_status_checks"]
    checks[0] = {"context": "their-ci"}
    tuned["rules"].append({"type": "non_fast_forward"})
    settings.put_ruleset(story.repo, 99, tuned)

    assert "Done." in said(setup())

    now = settings.rulesets[99]
    required = {each["context"] for each in now["rules"][0]["parameters"]["required_status_checks"]}
    assert (now["enforcement"], required, now["bypass_actors"]) == ("active", {"their-ci", *NAMES}, [])
    assert now["rules"][1] == {"type": "non_fast_forward"}
    setup("--checks", "advisory")
    assert settings.rulesets[99] == now | {"enforcement": "disabled"}


def test_an_outage_before_the_pull_request_does_not_lose_the_app(story, admin, shell, bot, fresh):
    shell.write({"go.mod": "", "web/package.json": "{}"})
    setup = partial(bot, "setup", "--yes", "--wait", "0", "--action", ACTION)
    mend = fail(story.world, "POST", "/pulls")
    first = said(setup(*with_the_given_app(story, shell)))
    assert "again to go on" in first and "does not reach: web/package.json" in first
    mend()
    fail(story.world, "PUT", "/contents/{path}")

    assert "It is not merged" in said(setup())


def test_a_release_that_a_job_dispatches_ends_unheard_and_the_next_event_catches_up(story, admin, merged):
    release = "on: workflow_dispatch\njobs: {release: {permissions: {contents: write}, steps: [{run: 'true'}]}}\n"
    merged({".github/workflows/release.yml": release})()
    merge_the_newest(story, admin)
    workflow = Person(story.world.hub, story.repo, "github-actions[bot]", permission=None)
    head = workflow.push("release", {"CHANGELOG.md": "1.0\n"})
    workflow.open_pull("release", "Release 1.0")

    assert CiJob(story).call("POST", "/actions/workflows/release.yml/dispatches", ref="main").is_success
    story.wait()
    assert not story.checks_on(head)
    nudge(story)

    assert set(story.checks_on(head).values()) == {"neutral"}


def test_setup_and_doctor_link_to_a_conductor_that_github_holds(story, bot, merged):
    setup = merged()
    story.world.runner.suspicious = ["step: conduct"]

    refused, doctor = setup(), bot("doctor")

    held = list(story.repo.runs.values())[-1]
    assert (refused.exit_code, doctor.exit_code, story.repo.rules_on("main")) == (2, 1, [])
    assert all(f'"Approve and run": {held["html_url"]}' in said(each) for each in (refused, doctor))


def test_setup_waits_until_github_lists_all_four_workflows(story, bot, merged):
    setup = merged()
    settings_of(story).unregistered = {WORKFLOW_PATH}

    for done in (setup(), bot("doctor")):
        assert done.exit_code and f"not yet noticed {WORKFLOW_PATH}" in said(done) and not story.repo.rules_on("main")
    settings_of(story).unregistered = set()

    assert "Done." in said(setup()) and story.repo.rules_on("main")


def test_an_upgrade_asks_for_the_lockfile_of_actions_to_be_renewed(story, admin, bot, merged):
    pinned = pin_in(story.world.local.prepare(story.repo)[CONDUCTOR_PATH])
    setup = merged({".github/workflows/actions.lock": yaml.safe_dump({"workflows": {CONDUCTOR_PATH: [pinned]}})})

    assert "run `gh actions-lock` on the branch `humanize-setup`" in said(setup("--action", ACTION))
    assert "gh actions-lock" in story.repo.issues[max(story.repo.pulls)]["body"]
    merge_the_newest(story, admin)

    assert f"actions.lock lacks {ACTION}" in said(bot("doctor"))
    assert "would not start the conductor" in said(setup("--action", ACTION))


def test_a_copy_that_is_not_on_github_is_published_only_if_asked_for(story, shell, bot, fresh, monkeypatch):
    monkeypatch.setattr(origin, "installed", lambda: f"example/project@{'b' * 40}")  # which was never pushed
    story.world.hub.organizations["example"] = {"admin": "admin"}
    setup = partial(bot, "setup", "--yes", "--wait", "0", *with_the_given_app(story, shell))
    assert "Add --publish" in said(setup()) and list(story.world.hub.repos) == ["example/project"]

    assert "Published" in said(setup("--publish"))

    copy = story.world.hub.repos["example/humanize-bot"]
    [sha] = copy.branches.values()
    assert pin_in(story.file(CONDUCTOR_PATH, SETUP_BRANCH)) == f"example/humanize-bot@{sha}"
    top = set(copy.git.run("ls-tree", "--name-only", sha).split())
    assert top == {"LICENSE", "action.yml", "action", "bot", "gates", "workflows"}
    assert f"use example/humanize-bot@{sha}" in (again := said(setup())) and "Published" not in again


# Keys


@pytest.mark.parametrize("is_an_upgrade", [False, True])
def test_federation_needs_no_key_and_gets_its_permission(story, admin, bot, merged, is_an_upgrade):
    turns = story.world.local.prepare(story.repo)[WORKFLOW_PATH]
    older = re.sub(r" +# id-token: .*\n| +model-federation: .*\n.*\n.*\n", "", turns)
    setup = merged({WORKFLOW_PATH: older if is_an_upgrade else turns}, builder="claude", reviewer="codex")
    story.world.runner.vars["ANTHROPIC_FEDERATION"] = "federation_rule_id=fdrl_1 organization_id=2"
    settings_of(story).environments["humanize"].variables["OPENAI_FEDERATION"] = "identity_provider_id=3"
    assert re.search("lacks `id-token: write`.*`OPENAI_FEDERATION` lacks `service_account_id`", said(bot("doctor")))
    settings_of(story).environments["humanize"].variables["OPENAI_FEDERATION"] += " service_account_id=4"

    assert "API_KEY" not in said(setup())
    merge_the_newest(story, admin)

    jobs, doctor = yaml.safe_load(story.file(WORKFLOW_PATH, "main"))["jobs"], said(bot("doctor"))
    assert jobs["work"]["permissions"]["id-token"] == "write" and "id-token" not in jobs["deliver"]["permissions"]
    assert doctor.count("so that vendor needs no key") == 2 and "API_KEY" not in doctor


def test_one_cloud_accounts_key_is_asked_for_once(story, shell, bot, merged):
    setup, address = merged(builder="claude", reviewer="codex"), "https://bedrock-mantle.us-east-1.api.aws"
    story.world.runner.vars |= {"ANTHROPIC_BASE_URL": address, "OPENAI_BASE_URL": f"{address}/v1"}

    terminal = shell.start("humanize-bot", *setup.args)
    give_the_keys(terminal, f"ANTHROPIC_API_KEY, the key for {address}")

    assert terminal.wait() == 0 and f"OPENAI_API_KEY is stored, for {address}/v1." in said(bot("doctor"))
    secrets = settings_of(story).environments["humanize"].secrets
    assert secrets["OPENAI_API_KEY"] == secrets["ANTHROPIC_API_KEY"]


def test_doctor_has_the_conductor_start_a_run_for_each_role_which_a_job_cannot_ask_for(story, bot, merged):
    missing = {"agent": "command", "vendor": "other", "run": ["no-such-reviewer"]}
    merged(setup="touch made", verify="test -f made", reviewer=missing)
    path = "/actions/workflows/humanize-conductor.yml/dispatches"
    assert CiJob(story).call("POST", path, ref="main", inputs={"probe": "7"}).is_success
    story.world.settle()
    assert WORKFLOW_PATH not in [run["path"] for run in story.repo.runs.values()]

    doctor = said(bot("doctor", "--run", "--wait", "1"))
    story.world.settle()

    assert "ok builder: `test -f made` passes." in doctor and "`no-such-reviewer` is not on this runner" in doctor
    assert 'INSERT INTO "orders"' not in state_file(story, "store.sql") and not story.repo.comments
