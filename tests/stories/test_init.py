"""`init`, in a user's repository."""

import json

import pytest
from typer.testing import CliRunner

import workflows
from bot.cli.init.suggest import suggest
from bot.cli.main import app
from bot.loop.checks import NAMES
from gates.config.read import read_config

ACTION = "example/humanize-bot@" + "a" * 40
FLAGS = ["--action", ACTION, "--url", "https://bot.example.com/", "--app-id", "42"]


@pytest.fixture
def init(shell, monkeypatch):
    shell.commit({"src/a.py": ""})
    monkeypatch.chdir(shell.folder / "src")
    return lambda *flags: CliRunner().invoke(app, ["init", *flags])


def written(shell):
    files = (shell.folder / ".github").rglob("*")
    return {str(file.relative_to(shell.folder / ".github")): file.read_text() for file in files if file.is_file()}


def test_init_writes_everything_and_carries_the_plugins_config_over(shell, init):
    plugin = {"codex_model": "gpt-5.4", "codex_effort": "xhigh", "provider_mode": "codex-only", "agent_teams": True}
    plugin |= {"bitlesson_model": "sonnet", "gen_plan_mode": None}
    shell.write({"go.mod": "module a\n", ".humanize/config.json": json.dumps(plugin)})

    done = init(*FLAGS)

    files = written(shell)
    config = read_config(files["humanize.yml"])
    assert (config.verify, config.reviewer.model, config.reviewer.effort) == (["go test ./..."], "gpt-5.4", "xhigh")
    assert (config.agent_teams, config.builder.small_model) == (True, "sonnet")
    assert files["workflows/humanize.yml"] == workflows.workflow(ACTION, "https://bot.example.com")
    assert "ISSUE_TEMPLATE/humanize-postmortem.yml" in files
    ruleset = json.loads(files["humanize-ruleset.json"])
    required = ruleset["rules"][0]["parameters"]["required_status_checks"]
    assert required == [{"context": name, "integration_id": 42} for name in NAMES]
    assert ruleset["bypass_actors"][0]["actor_type"] == "RepositoryRole"
    assert (done.exit_code, "does not fit: provider_mode\n" in done.output) == (0, True)


def test_init_overwrites_nothing(shell, init):
    shell.write({".github/humanize.yml": "max_rounds: 3\n"})
    init(*FLAGS)
    before = written(shell)

    done = init("--action", "example/other@v1", "--url", "https://other.example.com", "--app-id", "7")

    assert (written(shell), before["humanize.yml"]) == (before, "max_rounds: 3\n")
    assert "Kept .github/workflows/humanize.yml" in done.output
    assert "Prefer a commit's full SHA" in done.output


@pytest.mark.parametrize(
    ("flags", "files", "cause"),
    [
        (FLAGS[2:], {}, "--action"),
        (["--action", "humanize-bot", *FLAGS[2:]], {}, "OWNER/REPO@REF"),
        ([*FLAGS, "--url", "bot.example.com"], {}, "https://"),
        ([*FLAGS, "--app-id", "Iv1.abc"], {}, "App ID"),
        (FLAGS, {".humanize/config.json": "{"}, ".humanize/config.json is not a JSON object"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(shell, init, flags, files, cause):
    shell.write(files)

    done = init(*flags)

    assert (done.exit_code, written(shell)) == (2, {})
    assert cause in done.output


def test_init_asks_for_what_is_left_out_until_it_fits(shell):
    shell.commit({})

    terminal = shell.start("humanize-bot", "init", *FLAGS[:4])
    terminal.expect("App's id: ")
    terminal.type("seven")
    terminal.expect("cannot be `seven`")
    terminal.type(" 7 ")

    assert terminal.wait() == 0
    assert '"integration_id": 7' in written(shell)["humanize-ruleset.json"]


@pytest.mark.parametrize(
    ("files", "last_setup", "verify"),
    [
        ({}, [], []),
        ({"Makefile": "all:\n\ntest: all\n"}, [], ["make test"]),
        ({"package.json": '{"scripts": {"test": "jest"}}', "package-lock.json": ""}, ["npm ci"], ["npm test"]),
        ({"package.json": "{", "package-lock.json": ""}, ["npm ci"], []),
        ({"Cargo.toml": "", "go.mod": ""}, ["go mod download"], ["cargo test", "go test ./..."]),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ndev = ['a']", "requirements.txt": ""},
            [".venv/bin/pip install -r requirements.txt -e '.[dev]' pytest"],
            [".venv/bin/python -m pytest"],
        ),
    ],
)
def test_setup_and_verify_are_suggested_from_the_repository(shell, files, last_setup, verify):
    shell.write(files)

    suggested = suggest(shell.folder)

    assert (suggested[0][-1:], suggested[1]) == (last_setup, verify)
