"""`init`, in a user's repository."""

import json
from importlib.metadata import version

import pytest
import yaml
from typer.testing import CliRunner

import workflows
from bot.cli.init.check import count_tests, ran_no_test
from bot.cli.init.suggest import suggestion
from bot.cli.main import app
from bot.loop.checks import NAMES
from gates.config.read import read_config

ACTION = "example/humanize-bot@" + "a" * 40
FLAGS = ["--action", ACTION, "--url", "https://bot.example.com/", "--app-id", "42"]
NODE = {"package.json": '{"scripts": {"test": "needs-a-browser"}}', "pnpm-lock.yaml": ""}


DOWNSTREAM = """on: push
jobs:
  users:
    steps:
      - {uses: actions/checkout@v5, with: {repository: example/user}}
      - run: go test ./theirs
"""


def ci(*scripts):
    job = {"runs-on": "ubuntu-latest", "steps": [{"uses": "actions/checkout@v5"}, *({"run": each} for each in scripts)]}
    return {".github/workflows/ci.yml": "on: pull_request\n" + yaml.safe_dump({"jobs": {"unit": job}})}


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


def test_init_names_the_workflows_that_would_stop_a_loop(shell, init):
    shell.write(ci("deploy ${{ secrets.KEY }}") | {".github/workflows/plain.yml": DOWNSTREAM})

    said = init(*FLAGS).output
    assert "`ci.yml`, job `unit`, on `pull_request`: the secret `KEY`" in said and "`plain.yml`" not in said
    assert "`trusted_workflows: [ci.yml]`" in said and "default token: ci.yml, plain.yml" in said

    shell.write({".github/humanize.yml": "trusted_workflows: [ci.yml, plain.yml]"})
    assert "builder's code" not in init(*FLAGS).output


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
        ({"Cargo.toml": "[package]\n[workspace]"}, ["cargo fetch"], ["cargo test --workspace"]),
        (
            {"CMakeLists.txt": 'option(A_BUILD_TESTS "" OFF)\noption(A_SKIP_TESTS "" OFF)\noption(USE_LATEST "")'},
            ["cmake -B build -DA_BUILD_TESTS=ON"],
            ["cmake --build build", "ctest --test-dir build --output-on-failure --no-tests=error"],
        ),
        (
            {"pyproject.toml": "[tool.poetry.group.test.dependencies]\npytest-mock = '*'"},
            [".venv/bin/pip install pytest-mock pytest"],
            [".venv/bin/python -m pytest"],
        ),
        (
            {"pyproject.toml": "[tool.poetry.group.test.dependencies]\npytest = '*'", "poetry.lock": ""},
            ["~/.local/humanize-tools/bin/poetry install --no-interaction --all-groups --all-extras"],
            ["~/.local/humanize-tools/bin/poetry run python -m pytest"],
        ),
        (
            NODE | ci("pnpm install", "pnpm run test-unit", "pnpm run test-e2e"),
            ["npx --yes pnpm install --frozen-lockfile"],
            ["npx --yes pnpm run test-unit"],
        ),
        (
            {"setup.py": ""} | ci("python -m pip install pytest-cov", "ruff check . && pytest \\\n  --cov"),
            [".venv/bin/pip install pytest-cov"],
            [".venv/bin/python -m pytest --cov"],
        ),
        ({"go.mod": ""} | ci("go test ${{ matrix.flags }}", "cd a\ngo test ."), ["go mod download"], ["go test ./..."]),
        ({"go.mod": "", ".github/workflows/ci.yml": "- ["}, ["go mod download"], ["go test ./..."]),
        (
            {"uv.lock": ""} | ci("uv run tox -e ${{ matrix.python }}", "uv run tox run -e typing,docs"),
            ["~/.local/humanize-tools/bin/uv sync --frozen --all-extras"],
            ["~/.local/humanize-tools/bin/uv run --frozen --with pytest pytest"],
        ),
        ({"Cargo.toml": ""} | ci("cargo check tests/a", "cargo test", "cargo test"), ["cargo fetch"], ["cargo test"]),
        ({"go.mod": "", ".github/workflows/ci.yml": DOWNSTREAM}, ["go mod download"], ["go test ./..."]),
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

    suggested = suggestion(shell.folder)

    assert (suggested.setup[-1:], suggested.verify) == (last_setup, verify)


def test_the_config_alone_is_written_without_a_question_and_says_where_ci_differs(shell, init):
    shell.write(NODE | ci("pnpm test", "pnpm run test-e2e"))

    done = init("--config-only")

    assert (done.exit_code, set(written(shell))) == (0, {"humanize.yml", "workflows/ci.yml"})
    assert read_config(written(shell)["humanize.yml"]).verify == ["npx --yes pnpm test"]
    assert "`verify` does not: pnpm run test-e2e" in done.output


def test_the_projects_of_a_monorepo_that_gave_no_command_are_named(shell, init):
    parts = ["crates/a/Cargo.toml", "node_modules/a/package.json", "services/api/go.mod", "web/package.json"]
    shell.write(dict.fromkeys(["Cargo.toml", "package.json", *parts], ""))

    assert "does not reach: package.json, services/api/go.mod, web/package.json\n" in init("--config-only").output


def test_a_pinned_rust_is_installed_in_a_trusted_step(shell, init):
    shell.write({"Cargo.toml": "", "rust-toolchain.toml": '[toolchain]\nchannel = "1.85.0"\n'})

    init(*FLAGS)

    ours, _ = yaml.safe_load(written(shell)["workflows/humanize.yml"])["jobs"]["work"]["steps"]
    assert ours["run"] == "rustup toolchain install 1.85.0"


@pytest.mark.parametrize(
    ("verify", "exit_code", "said"),
    [
        ("test -f made", 0, "Passed: test"),
        ("echo 12 passed", 0, "(12 tests ran)"),
        ("false | cat", 1, "Failed"),
        ("echo running 0 tests", 1, "Ran no test"),
        ("cat gone", 1, "No such file"),
    ],
)
def test_the_check_runs_the_commands_in_a_copy(shell, init, verify, exit_code, said):
    shell.write({".github/humanize.yml": f"setup: cp src/a.py made\nverify: {verify}\n"})

    done = init("--config-only", "--check")

    assert (done.exit_code, said in done.output, (shell.folder / "made").exists()) == (exit_code, True, False)


@pytest.mark.parametrize(
    ("log", "none"),
    [
        ("running 0 tests\ntest result: ok. 0 passed", True),
        ("running 0 tests\nrunning 2 tests", False),
        ("?  \tshop\t[no test files]", True),
        ("?  \tshop\t[no test files]\nok  \tshop/cart\t0.01s\n", False),
        ("No tests were found!!!", True),
        ("No tests executed!", True),
        ("No test is available in Shop.dll.", True),
        ("0 tests, 0 failures", True),
        ("a: No tests found\nb: 5 passing (8ms)", False),
        ("", False),
    ],
)
def test_a_run_with_no_test_is_told_from_its_log(log, none):
    assert ran_no_test(log) == none


def test_the_version_is_the_packages():
    done = CliRunner().invoke(app, ["--version"])

    assert (done.exit_code, done.output) == (0, f"humanize-bot {version('humanize-bot')}\n")


@pytest.mark.parametrize(
    ("log", "count"),
    [
        ("=== 41 passed, 2 skipped in 3.1s ===", 41),
        ("test result: ok. 3 passed; 0 failed\ntest result: ok. 4 passed; 0 failed", 7),
        ("Test Suites: 2 passed, 2 total\nTests:       1 skipped, 9 passed, 10 total", 9),
        (" Test Files  2 passed (2)\n      Tests  \x1b[32m15 passed\x1b[39m (15)", 15),
        (
            "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s\n"
            "Tests run: 5, Failures: 0, Errors: 0, Skipped: 0",
            5,
        ),
        ("Passed!  - Failed:     0, Passed:    18, Skipped:     0", 18),
        ("Ran 6 tests in 0.1s", 6),
        ("a test:  Test Files  2 passed (2)\na test:       Tests  15 passed (15)\nb test:   4 passing (8ms)", 19),
        ("Tests:       9 passed, 9 total\nSnapshots:   3 passed, 3 total\n# tests 2\n# pass 2", 11),
        (" 12 pass\n 0 fail\nRan 12 tests across 3 files. [9ms]", 12),
        ("2 doctests, 8 tests, 0 failures", 10),
        ("OK, but there were issues!\nTests: 12, Assertions: 30, Deprecations: 1.", 12),
        ("8 tests, 0 failures", 8),
        ("OK (4 tests, 9 assertions)", 4),
        ("100% tests passed, 0 tests failed out of 3", 3),
        ("ok  \tshop\t0.01s", 0),
    ],
)
def test_the_tests_that_ran_are_counted(log, count):
    assert count_tests(log) == count


IN_A_FOLDER = "on: push\ndefaults: {run: {working-directory: tools}}\njobs: {a: {steps: [run: go test ./...]}}"


def ci_of(**jobs):
    listed = {name: {"runs-on": "ubuntu-24.04", "steps": steps} for name, steps in jobs.items()}
    return {".github/workflows/ci.yml": yaml.safe_dump({"on": "push", "jobs": listed})}


@pytest.mark.parametrize(
    ("files", "verify", "left_out"),
    [
        (
            {"pom.xml": ""} | ci_of(a=[{"run": "mvn test -pl core"}], b=[{"run": "mvn verify ${{ matrix.x }}"}]),
            ["mvn --batch-mode test"],
            ["mvn test -pl core", "mvn verify ${{ matrix.x }}"],
        ),
        (
            {"go.mod": ""} | ci_of(a=[{"run": "go test ./x"}], b=[{"run": "go test ./..."}]),
            ["go test ./..."],
            ["go test ./x"],
        ),
        ({"package.json": '{"scripts": {"test": "bun test"}}', "bun.lock": ""}, ["npx --yes bun run test"], []),
        ({"package.json": "{}", "bun.lock": ""}, ["npx --yes bun test"], []),
        (
            {"setup.py": ""} | ci_of(a=[{"run": "tox"}], b=[{"run": "pytest tests/docs"}]),
            [".venv/bin/python -m pytest"],
            ["tox", "pytest tests/docs"],
        ),
        ({"A.sln": "", "B.slnx": "", "A.sln.DotSettings": ""}, ["dotnet test A.sln", "dotnet test B.slnx"], []),
        (
            {"go.mod": "", ".github/workflows/ci.yml": IN_A_FOLDER},
            ["go test ./..."],
            ["go test ./... (in tools)"],
        ),
        ({"mix.exs": ""}, ["mix test"], []),
        ({"composer.json": "{}"}, ["vendor/bin/phpunit"], []),
        ({"My Shop.sln": ""}, ["dotnet test 'My Shop.sln'"], []),
        (
            {"Gemfile": ""} | ci_of(a=[{"run": "bundle exec rake", "working-directory": "gem"}]),
            ["bundle exec rake"],
            ["bundle exec rake (in gem)"],
        ),
        (
            {
                "package.json": '{"workspaces": ["apps/*"], "scripts": {"test": "npm test --workspaces"}}',
                "apps/web/package.json": '{"scripts": {"test": "cypress run"}}',
            },
            [],
            [],
        ),
    ],
)
def test_the_toolchains_own_command_comes_before_a_narrower_job(shell, files, verify, left_out):
    shell.write(files)

    found = suggestion(shell.folder)

    assert (found.verify, found.left_out) == (verify, left_out)
