"""What is particular to one real CLI or another, and how its failures are read."""

import base64
import json
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from action.agents.ask import ask, consult
from action.agents.run import NO_KEY
from action.isolation import process
from action.job import TurnFailed
from action.proxy import outage
from action.proxy.vendors import CHAT_URLS, SEARCH
from gates.config.agents import KINDS
from gates.config.prices import Tokens, price
from gates.protocol.answers import Claim
from tests.harness import Act, builds
from tests.harness.desk import AGENTS, Desk
from tests.harness.models import cli_path, error
from tests.harness.tools import needs_root, npm_package

ANSWER = {"summary": "Fine.", "criteria": [], "findings": [], "verdict": "ADVANCED", "decision": "COMPLETE"}
RESULT = {"type": "result", "subtype": "success", "is_error": False, "structured_output": ANSWER}
READS = [
    {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "1", "name": "Read"}]}},
    {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1"}]}},
]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setattr(outage, "TIME_SCALE", 0.001)
    desk = Desk(tmp_path)
    yield desk
    desk.models.stop()


def stand_in(desk, name, script):
    """Puts a shell script in the place of a CLI."""
    (desk.root / name).write_text(f"#!/bin/sh\n{script}\n")
    (desk.root / name).chmod(0o755)
    desk.environ["PATH"] = f"{desk.root}:{cli_path(name)}"


def printing(*events, then=""):
    lines = "\n".join(map(json.dumps, events))
    return f'[ "$1" = --version ] && exec echo "2.1.358 (Claude Code)"\ncat <<END\n{lines}\nEND\n{then}'


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_side_question_in_the_builders_checkout_goes_to_the_small_model_and_cannot_write(desk, cli):
    desk.script.on("aside", Act({"criterion": "AC-1", "evidence": "Seen."}, shell="touch written"))

    with desk.session(cli, "build") as session:
        assert consult(session, "select", "Which?", Claim, cheap=True).evidence == "Seen."

    assert {"claude": "haiku", "codex": "luna"}[cli] in desk.models.calls[0].body["model"]
    assert len(desk.models.calls) == 2 and not (desk.checkout.path / "written").exists()


@pytest.mark.parametrize(("task", "teams"), [("build", True), ("fix", False)])
def test_agent_teams_are_for_implementation_rounds(desk, task, teams):
    desk.models.first_steps = [("Agent", {"name": "parser", "description": "Parse", "prompt": "Write it."})] * teams
    desk.script.on("aside", Act(shell="touch member.py", stdout="Written."))

    assert desk.ask("claude", task, config={"agent_teams": True})["summary"] == "Did the work."

    [tool] = [tool for tool in desk.models.calls[0].body["tools"] if tool["name"] == "Agent"]
    assert ("team_name" in tool["input_schema"]["properties"]) == teams == (desk.checkout.path / "member.py").exists()


@pytest.mark.parametrize(
    ("cli", "status", "kind"), [("claude", 529, "rate_limit"), ("codex", 429, "rate_limit"), ("gemini", 401, "auth")]
)
def test_a_vendors_error_ends_the_turn_at_once_and_costs_nothing(desk, cli, status, kind):
    desk.models.errors.append((status, error("some_error", "Not now."), {"retry-after": "300"}))

    failure = desk.failure(cli)

    assert failure.kind == kind and "Not now." in failure.detail
    assert len(desk.models.calls) == 1 and desk.report.usage.usd == 0


def test_a_turn_that_is_killed_is_counted(desk):
    desk.script.on("build", builds(shell="kill -9 $PPID"))

    assert desk.failure("claude", "build").kind == "crash"
    assert desk.report.usage.tokens == 1100 and desk.report.usage.usd > 0


def test_a_model_with_no_price_is_cut_off_at_its_tokens(desk):
    config = {"builder": {"agent": "codex", "model": "in-house"}}

    failure = desk.failure("codex", "build", config=config, allowance_usd=0, allowance_tokens=1000)

    assert failure.kind == "allowance" and desk.report.usage.unpriced_tokens == 1100


def test_a_reviewer_whose_commands_all_failed_has_given_no_review(desk):
    desk.script.on("review", Act(shell="exit 1"))

    assert "ran no command" in desk.failure("codex").detail


def test_prose_in_place_of_an_answer_twice_is_malformed(desk):
    desk.script.on("review", Act(stdout="Looks good to me."))

    assert desk.failure("claude").kind == "malformed"


@pytest.mark.parametrize(
    ("cli", "script", "words"),
    [
        ("codex", "echo codex-cli 0.154.0", "0.154.0, which is too old"),
        ("codex", 'exec REAL "$@" $([ "$1" = exec ] && echo --full-auto)', "--full-auto"),
        (
            "codex",
            '[ "$1" = exec ] && echo "features.renamed = true" >> "$CODEX_HOME/config.toml"; exec REAL "$@"',
            "renamed",
        ),
        ("codex", '[ "$1" = sandbox ] && echo "bwrap: No permissions" && exit 1; exec REAL "$@"', "user namespaces"),
        ("claude", '[ "$1" = --version ] || set -- --renamed "$@"; exec REAL "$@"', "--renamed"),
    ],
    ids=["old version", "dropped flag", "renamed feature", "no sandbox", "renamed flag"],
)
def test_a_cli_that_cannot_do_the_job_is_named_before_anything_is_spent(desk, cli, script, words):
    stand_in(desk, cli, script.replace("REAL", f"{cli_path(cli).partition(':')[0]}/{cli}"))

    failure = desk.failure(cli)

    assert failure.kind == "environment" and words in failure.detail and not desk.models.calls


@pytest.mark.parametrize(
    "program", ["sleep 600", "echo Usage: agent", """read; echo '{"jsonrpc":"2.0","id":0,"result":null}'"""]
)
def test_a_program_that_does_not_speak_acp_is_named_and_not_waited_for(desk, monkeypatch, program):
    monkeypatch.setattr("action.agents.acp.HELLO_SECONDS", 0.3)

    failure = desk.failure(
        "acp-opencode", config={"reviewer": AGENTS["acp-opencode"] | {"run": ["bash", "-c", program]}}
    )

    assert failure.kind == "environment" and "`reviewer.run`" in failure.detail


def test_success_with_is_error_is_no_answer(desk):
    stand_in(desk, "claude", printing(RESULT | {"is_error": True, "result": "API Error: 500"}))

    assert "API Error: 500" in desk.failure("claude").detail


def test_an_allowed_rate_limit_event_and_a_child_that_holds_the_pipe_do_not_spoil_an_answer(desk):
    allowed = {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed"}}
    stand_in(desk, "claude", printing(allowed, *READS, RESULT, then="sleep 600 &"))

    assert desk.ask("claude", config={"turn_minutes": 5})["decision"] == "COMPLETE"


def test_a_subscription_token_is_sent_as_one_and_named_when_it_expires(desk):
    desk.environ["HUMANIZE_MODEL_KEY"] = desk.models.keys["anthropic"] = "sk-ant-oat01-dummy"
    desk.script.on("review", Act(meanwhile=lambda: desk.models.keys.update(anthropic="a newer one")))

    failure = desk.failure("claude")

    assert len(desk.models.calls) == 2 and failure.kind == "auth"
    assert "`CLAUDE_CODE_OAUTH_TOKEN`" in failure.detail and "`claude setup-token`" in failure.detail


def log_in(desk):
    """Gives both CLIs a login in a scratch HOME, as a trial would find it."""
    claims = base64.urlsafe_b64encode(json.dumps({"exp": 2**33}).encode()).decode().rstrip("=")
    token = desk.models.keys["anthropic"] = desk.models.keys["openai"] = f"e30.{claims}.dummy"
    logins = {
        ".claude/.credentials.json": {
            "claudeAiOauth": {"accessToken": token, "expiresAt": 2**43, "scopes": ["user:inference"]}
        },
        ".codex/auth.json": {
            "tokens": {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "dummy"},
            "last_refresh": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        },
    }
    for path, login in logins.items():
        (desk.root / "home" / path).parent.mkdir(parents=True)
        (desk.root / "home" / path).write_text(json.dumps(login))
    desk.environ = {"HUMANIZE_MODEL_KEY": "", "HUMANIZE_LOCAL": "1", "HOME": str(desk.root / "home")}


@pytest.fixture
def no_proxy(monkeypatch):
    monkeypatch.setattr("action.agents.cli.serving", lambda *_: pytest.fail("A login was relayed."))


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_login_stays_with_its_cli_is_counted_from_its_events_and_outlasts_an_outage(desk, no_proxy, cli):
    log_in(desk)
    desk.isolate()
    desk.environ |= dict.fromkeys(("http_proxy", "https_proxy"), desk.models.url)  # a login's hosts are open
    desk.script.on("build", builds(shell="echo FIRST-$((1+1))", on_retry=builds(shell="true", summary="Mended.")))

    with desk.session(cli, "build") as session:
        ask(session, desk.order.prompt)
        desk.models.is_down = once(lambda: not session.conversation.outage.tries)
        assert ask(session, desk.order.prompt, "\n# Your last try\nIt failed.")["summary"] == "Mended."

    last = desk.models.calls[-1].text
    assert "FIRST-2" in last and last.count("Do the build.") == 1 and "You were interrupted" in last
    assert desk.report.usage.usd == pytest.approx(4 * price(session.agent, session.agent.model, Tokens(1000, 100)))


def test_a_cli_on_its_login_is_not_started_again_once_the_allowance_is_spent(desk, no_proxy):
    log_in(desk)

    with desk.session("codex", "build", allowance_usd=1) as session:
        session.meter.record([], "all", session.agent.model, Tokens(output=1_000_000))
        assert desk.failure_in(session).kind == "allowance"

    assert not desk.models.calls


def test_a_server_of_ones_own_that_wants_no_key_is_not_sent_the_users_login(desk):
    log_in(desk)
    desk.models.keys["anthropic"] = NO_KEY

    desk.ask("claude", config={"reviewer": {"agent": "claude", "model": "qwen3-coder", "role_key": True}})

    assert not any("authorization" in call.headers for call in desk.models.calls) and desk.report.usage.tokens


def once(is_down):
    """After it has ended, it does not begin again."""
    over = []
    return lambda: not over and (is_down() or over.append(True))


def test_claude_on_a_subscription_token_in_a_trial_is_warned_and_answers_in_time(desk, no_proxy):
    log_in(desk)
    desk.environ["HUMANIZE_MODEL_KEY"] = desk.models.keys["anthropic"] = "sk-ant-oat01-dummy"
    desk.models.heeds, desk.models.tokens = True, (100_000, 0)
    desk.script.on("build", builds({f"part{number}.py": "" for number in range(20)}))

    assert desk.ask("claude", "build", allowance_usd=3)["summary"] == "Did the work."

    assert "about to end" in desk.models.calls[-1].text and 2 < desk.report.usage.usd < 3


def test_an_agent_whose_time_is_nearly_up_is_warned_before_its_next_call(desk):
    desk.models.heeds = True

    with desk.session("claude", "build") as session:
        desk.script.on("build", builds(meanwhile=lambda: setattr(session, "started", session.started - 86 * 60)))
        assert ask(session, desk.order.prompt)["summary"] == "Did the work."

    assert ["about to end" in call.text for call in desk.models.calls] == [False, True]


def test_a_command_in_a_process_group_of_its_own_ends_with_its_cli(tmp_path):
    def talk(stdin, stdout):
        stdout.readline()
        dialogue.over.set()
        heard.append(stdout.read())  # which ends when nothing holds the pipe any more
        stdin.close()
        stdout.close()

    dialogue, heard = process.Dialogue(talk), []
    process.run(["bash", "-mc", "sleep 60 & echo begun; wait"], tmp_path, {"PATH": "/usr/bin:/bin"}, 60, dialogue)

    assert heard == [b""]


def test_a_model_that_a_login_may_not_use_is_named_with_its_key(desk, no_proxy):
    log_in(desk)

    failure = desk.failure("codex", config={"reviewer": {"model": "gpt-5.5"}})

    assert failure.kind == "environment" and "`reviewer.model`" in failure.detail and "ChatGPT" in failure.detail


def test_a_model_that_is_refused_is_asked_once_and_named_with_its_key(desk):
    desk.models.retired.add("claude-opus-1")

    failure = desk.failure("claude", "build", config={"builder": {"model": "claude-opus-1"}})

    assert failure.kind == "environment" and "`builder.model`" in failure.detail and len(desk.models.calls) == 1


def test_the_default_models_are_current_in_the_pinned_clis_own_catalogues(tmp_path):
    env = {"PATH": cli_path("codex"), "HOME": str(tmp_path)}
    printed = subprocess.run(["codex", "debug", "models", "--bundled"], env=env, capture_output=True, check=True)
    current = {each["slug"] for each in json.loads(printed.stdout)["models"] if not each.get("upgrade")}
    bundle = npm_package("@google/gemini-cli/bundle")

    assert {KINDS["codex"].model, KINDS["codex"].small_model} <= current
    for model in (KINDS["gemini"].model, KINDS["gemini"].small_model):
        assert subprocess.run(["grep", "-rqF", f'_MODEL = "{model}"', bundle]).returncode == 0


def test_the_providers_addresses_are_those_of_the_pinned_opencode():
    quoted = {f'"{url}"' for url in CHAT_URLS.values()}
    search = ["grep", "-aoF", "\n".join(quoted), npm_package("opencode-ai/bin/opencode.exe")]

    assert set(subprocess.check_output(search, env={"LC_ALL": "C"}, text=True).split()) == quoted


@pytest.mark.parametrize("model", [KINDS["claude"].model, KINDS["claude"].small_model])
def test_claude_code_knows_the_default_aliases_and_prices_them_as_we_do(desk, model, monkeypatch):
    figures = []
    monkeypatch.setattr("action.proxy.meter.Meter.reprice", lambda meter, calls, usd: figures.append(usd))

    desk.ask("claude", config={"reviewer": {"agent": "claude", "model": model}})

    assert desk.models.calls[0].body["model"].startswith(f"claude-{model}-")
    assert figures == [pytest.approx(desk.report.usage.usd)]


@pytest.mark.parametrize("isolation", ["user", "none"], ids=["unprivileged", "root"])
def test_claude_edits_dot_files_waits_for_nothing_and_hands_its_tests_no_key(desk, isolation):
    needs_root()
    desk.environ = {"HUMANIZE_ISOLATION": isolation}
    desk.script.on("build", builds(shell="env | grep -c ANTHROPIC_ | sed s/^/VARIABLES-/"))

    with desk.session("claude", "build") as session:
        paths = [desk.checkout.path / name for name in (".npmrc", ".husky/pre-commit")]
        desk.models.first_steps = [("Write", {"file_path": str(path), "content": "edited"}) for path in paths]
        ask(session, desk.order.prompt)
        assert [path.read_text() for path in paths] == ["edited"] * 2

    tools = {tool["name"]: tool for tool in desk.models.calls[0].body["tools"]}
    assert "run_in_background" not in tools["Bash"]["input_schema"]["properties"]
    assert not [name for name in tools if "Wakeup" in name or "CronCreate" in name]
    assert "VARIABLES-0" in desk.models.heard()


@pytest.mark.parametrize(
    ("cli", "step", "heard"),
    [
        ("codex", ("web.run", {"open": [{"ref_id": "http://127.0.0.1:1/page"}]}), "for the command `open`"),
        ("gemini", ("web_fetch", {"prompt": "Read http://pages.invalid/a"}), "pages.invalid"),
    ],
)
def test_a_page_that_the_vendor_would_fetch_is_refused_and_the_turn_goes_on(desk, cli, step, heard):
    desk.models.first_steps = [step]

    assert desk.ask(cli, "build")["objective"]

    assert heard in desk.models.calls[-1].text and "urlContext" not in str([call.body for call in desk.models.calls])
    assert desk.report.usage.tokens == 1100 * len(desk.models.calls)


@pytest.mark.parametrize(
    ("cli", "tool", "hosted"), [("claude", "WebSearch", "web_search_"), ("gemini", "google_web_search", "googleSearch")]
)
def test_a_vendors_own_search_passes_the_proxy(desk, cli, tool, hosted):
    desk.models.first_steps = [(tool, {"query": "calculators"})]

    desk.ask(cli, "build")

    assert any(
        hosted in str(each) for call in desk.models.calls for each in call.body.get("tools", []) if len(each) < 4
    )
    assert "humanize-bot refused" not in desk.models.heard()


def test_codex_gets_the_highest_effort_and_pays_for_its_search(desk):
    desk.models.first_steps = [("web.run", {"search_query": [{"q": "calculators"}]})]

    desk.ask("codex", "build", config={"builder": {"agent": "codex", "effort": "max"}})

    assert desk.models.calls[0].body["reasoning"]["effort"] == "max" and "FOUND calculators" in desk.models.heard()
    assert desk.report.usage.tokens == 1100 * len(desk.models.calls) + SEARCH.total


def test_codexs_sandbox_starts_for_an_unprivileged_user_wherever_the_scratch_folder_is(request, outside_tmp):
    needs_root()
    desk = Desk(Path(outside_tmp))
    request.addfinalizer(desk.models.stop)
    desk.environ = {"HUMANIZE_ISOLATION": "user"}

    assert desk.ask("codex")["decision"] == "COMPLETE"


@pytest.fixture
def outside_tmp():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield folder


def test_a_side_call_that_is_refused_again_and_again_ends_the_turn(desk):
    desk.models.first_steps = [("google_web_search", {"query": "calculators"})]
    desk.models.retired = {"gemini-3-flash-preview"}

    with pytest.raises(TurnFailed, match="gemini-3-flash-preview"):
        desk.ask("gemini", "build")

    assert len(desk.models.calls) < 30
