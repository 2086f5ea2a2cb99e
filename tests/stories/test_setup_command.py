"""`humanize-bot setup`, and the other commands of a repository with no server, run in a clone."""

import re
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial

import httpx
import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bot.cli.installation.target import CONDUCTOR_PATH, SETUP_BRANCH, pin_in
from bot.cli.project import Project
from bot.cli.status.clone import has_no_server
from bot.github.repos import OUR_WORKFLOWS, WORKFLOW_PATH
from bot.sandbox.people.ci import OwnCi
from bot.sandbox.people.person import Person
from bot.sandbox.state.settings import PASSING, Environment
from bot.store import loops
from bot.store.database import Database
from bot.web.app import create_app
from gates.protocol.state_branch import BRANCH
from tests.harness import GREEN, gh
from tests.harness.browser import browser_page
from tests.harness.no_server import Turns
from tests.harness.story import QUIET_CONFIG
from workflows import issue_templates, ruleset

ACTION = f"example/humanize-bot@{'a' * 40}"
RISKY = "on: pull_request\njobs:\n  format: {permissions: {contents: write}}\n"


def settings_of(story):
    return story.world.hub.settings[story.repo.id]


def new_key_of_another_app():
    return rsa.generate_private_key(65537, 2048).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def merge_the_newest(story, admin):
    admin.merge(max(story.repo.pulls))
    story.world.settle()


@pytest.mark.no_server
def test_a_browser_and_one_command_take_a_new_repository_to_a_merged_pull_request(story, admin, shell):
    story.repo.runs = Turns()
    admin.push("main", {"README.md": "# Project\n", ".github/workflows/format.yml": RISKY})
    waiting = admin.push("older", {"notes.txt": "x"})
    admin.open_pull("older", "An older pull request")
    gh.clone(shell, admin)

    setup = shell.start("humanize-bot", "setup", "--action", ACTION)
    plan = setup.expect("Go ahead?")
    assert "anyone can read its loops' state" in plan and not settings_of(story).environments
    assert "`format.yml`, job `format`" in plan and "`trusted_workflows: [format.yml]`" in plan
    setup.type("y")
    setup.expect("open ")
    link = setup.expect("\n").strip()
    assert httpx.get(link.partition("?")[0], trust_env=False).status_code == 403
    with browser_page() as page:
        page.goto(link)
        page.get_by_role("button", name="Continue to GitHub").click()
        page.get_by_label("GitHub App name").fill("Project bot")
        page.get_by_role("button", name="Create GitHub App").click()
        page.get_by_role("button", name="Install").click()
        assert page.get_by_role("heading").inner_text() == "The App is installed"
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        setup.expect(f"{name} (not shown; Enter skips it):")
        setup.type(f" dummy-{name} ")
    setup.expect("Waiting for that.")
    assert not story.repo.rules_on("main")

    agents = {"builder": story.agents.config("one"), "reviewer": story.agents.config("other")}
    config = agents | QUIET_CONFIG | {"trusted_workflows": "format.yml"}
    admin.push("humanize-setup", {".github/humanize.yml": yaml.safe_dump(config)})
    merge_the_newest(story, admin)
    assert ".github/workflows/format.yml" in setup.expect("Require the checks all the same?")
    setup.type("y")
    assert setup.wait() == 0 and setup.screen.count("No loop will start") == 1
    assert has_no_server(Project(shell.folder))  # though nothing was pulled

    made, environments = story.world.hub.app, settings_of(story).environments
    assert (made.webhook_url, made.events) == ("", []) and "humanize" in story.repo.labels
    assert environments["humanize-conductor"] == Environment(["main"], {"HUMANIZE_APP_KEY": made.private_key})
    assert environments["humanize"].secrets["OPENAI_API_KEY"] == "dummy-OPENAI_API_KEY"
    assert "dummy-" not in setup.screen and shell.git("status", "--porcelain") == ""
    assert shell.run("grep", "-rl", "PRIVATE KEY", shell.folder, shell.env["HOME"]).stdout == ""
    assert set(story.checks_on(waiting).values()) == {"neutral"} and story.repo.rules_on("main")

    story.label()
    story.approve("--ci-wait 0")
    assert story.checks == GREEN
    story.merge()
    assert story.loop.merged and story.file("calc.py", "main")


@pytest.mark.no_server
def test_a_second_run_repairs_and_upgrades_and_remove_undoes_it(story, admin, shell, bot):
    ours = story.world.local.workflow.replace("      # ---- End", "      - run: our-toolchain\n      # ---- End")
    conductor = story.world.local.prepare(story.repo)[CONDUCTOR_PATH].replace("ubuntu-24.04", "[self-hosted, safe]")
    story.install({WORKFLOW_PATH: ours, CONDUCTOR_PATH: conductor})
    story.label()
    gh.clone(shell, admin)
    settings, hub = settings_of(story), story.world.hub
    [(id, rules)] = settings.rulesets.items()
    admins = {"actor_type": "RepositoryRole", "actor_id": 5, "bypass_mode": "always"}
    settings.put_ruleset(story.repo, id, rules | {"bypass_actors": [*rules["bypass_actors"], admins]})
    settings.environments["humanize-conductor"].branches.append("*")

    doctor = bot("doctor")
    failures = re.findall(r"(?m)^FAIL +(.*)", doctor.stdout)
    assert doctor.exit_code == 1 and len(failures) == 3, doctor.stdout + doctor.stderr
    assert "humanize-conductor" in failures[0] and BRANCH in failures[1] and "humanize/review" in failures[2]
    assert "Add a calculator" in bot("status").stdout

    assert "It is not merged" in bot("setup", "--yes", "--wait", "0", "--action", ACTION).stdout
    merge_the_newest(story, admin)
    assert "Done." in bot("setup", "--yes", "--action", ACTION).stdout

    turns = story.file(WORKFLOW_PATH, "main")
    assert "our-toolchain" in turns and turns.count(ACTION) == 2 and len(story.repo.pulls) == 1
    assert "runs-on: [self-hosted, safe]" in (conductor := story.file(CONDUCTOR_PATH, "main")) and ACTION in conductor
    assert (doctor := bot("doctor")).exit_code == 0 and "differ" not in doctor.stdout, doctor.stdout

    key = shell.folder / "key.pem"
    for wrong in (b"", b"\xff\xfe", new_key_of_another_app()):
        key.write_bytes(wrong)
        assert "does not take" in bot("setup", "--yes", "--key-file", "key.pem").stderr
    assert settings.environments["humanize-conductor"].secrets == {"HUMANIZE_APP_KEY": hub.app.private_key}

    removed = bot("setup", "--remove", "--yes")
    story.world.expect_warning("The conductor stops here")
    merge_the_newest(story, admin)

    assert f"/settings/apps/{hub.app.slug}/advanced" in removed.stdout
    assert not (settings.rulesets or settings.environments or settings.policies) and BRANCH not in story.repo.branches
    assert not any(story.file(path, "main") for path in OUR_WORKFLOWS)


def test_a_refusal_names_the_way_that_works_and_changes_nothing(story, admin, shell, bot):
    def refusal(*flags):
        done = bot("setup", "--action", ACTION, *flags)
        assert done.exit_code == 2, done.stdout + done.stderr
        return " ".join(done.stderr.split())

    admin.push("main", {"README.md": "# Project\n"})
    gh.clone(shell, story.maintainer)
    assert "not an administrator" in refusal("--yes")
    gh.log_in(shell, admin, may_change_workflows=False)
    assert "gh auth refresh --scopes workflow" in refusal("--yes")
    gh.log_in(shell, admin)
    assert "add --yes" in refusal()
    assert "names none" in refusal("--yes", "--key-file", "README.md")
    everywhere = {"name": "Signed", "enforcement": "active", "conditions": {"ref_name": {"include": ["~ALL"]}}}
    settings_of(story).put_ruleset(story.repo, 1, everywhere | {"rules": [{"type": "required_signatures"}]})
    assert "`humanize-state`: Signed. Exclude that branch" in refusal("--yes")
    story.repo.free_and_private = True
    assert "`humanize-bot serve` or `humanize-bot try`" in refusal("--yes")

    assert not settings_of(story).environments and list(story.repo.branches) == ["main"]


@pytest.mark.no_server
def test_the_loops_move_to_a_database_for_serve(story, admin, shell, bot):
    story.label()
    gh.clone(shell, admin)
    story.repo.free_and_private = True  # which is one reason to move

    moved = bot("move-to-serve", "--yes", "--url", "https://bot.example.invalid/")
    story.approve()

    assert moved.exit_code == 0 and "no Environments" in moved.stdout and not story.repo.runs, moved.stderr
    with closing(Database(f"sqlite:///{shell.folder}/humanize-bot.sqlite")) as database, database.begin() as db:
        assert loops.load(db, story.loop.id).loop == story.loop
    jobs = yaml.safe_load(story.file(WORKFLOW_PATH, "humanize-serve"))["jobs"]
    assert {job["steps"][-1]["with"]["url"] for job in jobs.values()} == {"https://bot.example.invalid"}
    assert jobs["deliver"]["permissions"]["id-token"] == "write" and "id-token" not in jobs["work"]["permissions"]
    assert "is there already" in bot("move-to-serve", "--yes", "--url", "https://bot.example.invalid").stderr


@pytest.mark.no_server
def test_a_pull_request_that_is_opened_during_the_move_gets_its_checks_from_the_server(story, admin, shell, bot):
    story.label()
    gh.clone(shell, admin)
    local = story.world.local
    bot("move-to-serve", "--yes", "--url", local.url, "--database", str(local.root / "app.sqlite"))
    head = story.push({"notes.txt": "x"}, branch="mine")
    story.maintainer.open_pull("mine", "Mine")
    story.wait(minutes=20)
    assert not story.checks_on(head)

    local.server.start(create_app(local.engine))
    story.world.cleanup.callback(local.server.stop)
    local.engine.tick()

    story.world.until(lambda: list(story.checks_on(head).values()) == ["neutral"] * 3)


@pytest.mark.no_server
def test_a_private_repository_on_pro_needs_no_policy_and_setup_stops_at_a_failed_conductor(story, admin, shell, bot):
    story.world.expect_warning("key is missing or wrong")
    settings = settings_of(story)
    files = story.world.local.prepare(story.repo)
    settings.private_on_pro, settings.policies, story.repo.runs = True, {}, {}  # which lists the conductor's too
    settings.environments["humanize-conductor"].secrets["HUMANIZE_APP_KEY"] = "revoked"
    forms = {f".github/{name}": "ours" for name in issue_templates()}
    admin.push("main", files | forms | {".github/humanize.yml": "verify: ./check"})
    gh.clone(shell, admin)
    (shell.folder / "key.pem").write_text(story.world.hub.app.private_key)
    setup = partial(bot, "setup", "--yes", "--action", pin_in(files[CONDUCTOR_PATH]))

    assert "nobody is blocked" in setup().stderr and not story.repo.rules_on("main")
    story.world.settle()
    assert (mended := setup("--key-file", "key.pem")).exit_code == 0, mended.stderr
    assert (doctor := bot("doctor")).exit_code == 0, doctor.stdout + doctor.stderr
    story.world.settle()
    assert "Removed." in bot("setup", "--remove", "--yes").stdout and not settings.rulesets


@pytest.mark.every_phase
@pytest.mark.no_server
def test_a_rehearsal_goes_all_the_way_with_an_administrator_for_the_maintainer(story, admin, shell, bot):
    story.install()
    gh.clone(shell, admin)
    settings_of(story).put_ruleset(story.repo, 1, ruleset(story.world.hub.app.id))

    with ThreadPoolExecutor(1) as terminal:
        running = terminal.submit(bot, "doctor", "--rehearse", "--wait", "5")
        while not wait([running], timeout=5).done:
            story.wait(minutes=10 * story.world.local.idle)  # a short timer must not wait for the story's clock
    doctor = running.result()
    story.wait()

    assert doctor.exit_code == 0 and "the postmortem is filed" in doctor.stdout, doctor.stdout + doctor.stderr
    assert not story.agents.requests and sorted(story.repo.branches) == [BRANCH, "main"]
    assert {issue["state"] for issue in story.repo.issues.values()} == {"closed"}
    assert not [run for run in story.repo.check_runs if run["name"] in GREEN and run["conclusion"] in PASSING]


@pytest.mark.no_server
def test_a_second_run_keeps_what_was_edited_in_the_pull_request(story, admin, shell, bot):
    files = story.world.local.prepare(story.repo)  # the App and its key exist, as after a first run
    admin.push("main", {"README.md": "# Project\n"})
    admin.push(SETUP_BRANCH, {CONDUCTOR_PATH: files[CONDUCTOR_PATH]})
    gh.clone(shell, admin)
    assert "It is not merged" in bot("setup", "--yes", "--wait", "0", "--action", ACTION).stdout
    turns = story.file(WORKFLOW_PATH, SETUP_BRANCH).replace("      # ---- End", "      - run: ours\n      # ---- End")
    edited = {".github/humanize.yml": "verify: ./our-check\n", WORKFLOW_PATH: turns}
    admin.push(SETUP_BRANCH, edited)

    bot("setup", "--yes", "--wait", "0", "--action", ACTION)

    assert "run: ours" in turns and {path: story.file(path, SETUP_BRANCH) for path in edited} == edited


@pytest.mark.no_server
def test_a_pull_request_that_a_workflow_opens_gets_its_checks_when_that_workflow_ends(story, admin, shell, bot):
    story.install({".github/workflows/release.yml": "on: push\npermissions:\n  contents: write\njobs: {}\n"})
    gh.clone(shell, admin)
    bot("setup", "--yes", "--wait", "0", "--action", pin_in(story.file(CONDUCTOR_PATH, "main")))
    merge_the_newest(story, admin)
    workflow = Person(story.world.hub, story.repo, "github-actions[bot]")
    head = workflow.push("release", {"CHANGELOG.md": "1.0\n"})
    workflow.open_pull("release", "Release 1.0")
    story.wait()
    assert not story.checks_on(head)

    OwnCi(story.world.hub, story.repo).job(story.repo.branches["main"], "release", "success", workflow="release.yml")
    story.wait()

    assert set(story.checks_on(head).values()) == {"neutral"}


@pytest.mark.no_server
def test_the_bot_is_not_removed_while_the_users_own_ruleset_requires_its_checks(story, admin, shell, bot):
    story.install()
    gh.clone(shell, admin)
    settings_of(story).put_ruleset(story.repo, 1, ruleset(story.world.hub.app.id) | {"name": "Protect main"})

    refused = bot("setup", "--remove", "--yes")

    assert refused.exit_code and "Your ruleset Protect main requires" in refused.stderr
    assert settings_of(story).environments and not settings_of(story).disabled & {CONDUCTOR_PATH}
