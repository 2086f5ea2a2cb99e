"""What is particular to one real CLI or another, and how its failures are read."""

import base64
import json
import time

import pytest

from action.agents.ask import consult
from gates.protocol.answers import Claim
from tests.harness import Act, builds
from tests.harness.desk import Desk
from tests.harness.models import cli_path, error

ANSWER = {"summary": "Fine.", "criteria": [], "findings": [], "verdict": "ADVANCED", "decision": "COMPLETE"}
RESULT = {"type": "result", "subtype": "success", "is_error": False, "structured_output": ANSWER}
READS = [
    {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "1", "name": "Read"}]}},
    {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1"}]}},
]


@pytest.fixture
def desk(tmp_path):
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


@pytest.mark.parametrize(("cli", "vendor"), [("claude", "anthropic"), ("codex", "openai")])
def test_with_no_key_and_no_isolation_the_users_own_login_is_used_and_counted(desk, cli, vendor):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": 2**33}).encode()).decode().rstrip("=")
    token = desk.models.keys[vendor] = f"e30.{claims}.dummy"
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
    desk.environ = {"HUMANIZE_MODEL_KEY": "", "HUMANIZE_INHERIT_ENV": "1", "HOME": str(desk.root / "home")}
    desk.environ |= {"HTTPS_PROXY": desk.models.url}  # a login makes a CLI call home

    assert desk.ask(cli)["decision"] == "COMPLETE" and desk.report.usage.usd > 0
