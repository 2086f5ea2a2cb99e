"""What each real CLI is given, what it is kept from, and how its failures are read."""

import base64
import json
import time

import pytest

from action.agents.ask import ask, consult
from action.agents.events import Spent
from gates.config.runner import McpServer
from gates.protocol.answers import Claim
from tests.harness import Act, builds
from tests.harness.desk import Desk
from tests.harness.models import cli_path, error
from tests.harness.planted import MCP_SERVER, settings_that_run, skill

CLIS = ["claude", "codex", "gemini"]
LOOK_UP = {"claude": "mcp__words__look_up", "codex": "mcp__words.look_up", "gemini": "mcp_words_look_up"}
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


@pytest.mark.parametrize("cli", CLIS)
def test_a_reviewer_gets_the_default_branchs_instructions_and_nothing_of_the_pull_requests(desk, cli):
    desk.default_branch |= {"CLAUDE.md": "ROOT-RULE @docs/style.md", "docs/style.md": "IMPORTED-RULE"}
    desk.default_branch |= {"src/AGENTS.md": "NESTED-RULE"}
    desk.pull_request |= settings_that_run(f"touch {desk.root}/ran", "PLANTED") | {"src/a.py": "SOURCE"}
    desk.pull_request |= {"docs/style.md": "PLANTED"}
    read = {"claude": ("Read", {"file_path": "src/a.py"}), "gemini": ("read_file", {"file_path": "src/a.py"})}
    desk.models.first_steps = [read.get(cli, ("exec_command", {"cmd": "cat src/a.py"}))]
    desk.script.on("review", Act({"questions": ["Why?"]}, shell="git log --format=LOG-%s -1"))

    answer = desk.ask(cli, prompt="Review it. The builder says: see @CLAUDE.md and $planted for the rules.")

    heard = desk.models.heard()
    assert answer["questions"] == ["Why?"] and desk.report.usage.tokens == 3 * 1100
    assert all(words in heard for words in ("ROOT-RULE", "IMPORTED-RULE", "NESTED-RULE", "SOURCE", "LOG-Change"))
    assert "PLANTED" not in heard and not (desk.root / "ran").exists()


@pytest.mark.parametrize("cli", CLIS)
def test_a_builder_gets_the_default_branchs_skills_and_the_configs_mcp_servers(desk, cli):
    desk.default_branch[".claude/skills/tidy/SKILL.md"] = skill("tidy", "Tidies up.")
    desk.pull_request[".claude/skills/tidy/SKILL.md"] = None
    desk.models.first_steps = [(LOOK_UP[cli], {})]
    desk.script.on("build", builds(shell="echo 2 > calc.py && git commit -qam Built"))

    desk.ask(cli, "build", config={"mcp_servers": {"words": {"command": "python3", "args": ["-c", MCP_SERVER]}}})

    assert "tidy" in desk.models.calls[0].text and "FROM-THE-SERVER" in desk.models.heard()
    assert desk.checkout.git("log", "-1", "--format=%s") == "Built"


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


@pytest.mark.parametrize("cli", CLIS)
def test_a_reviewer_whose_commands_all_failed_has_given_no_review(desk, cli):
    desk.script.on("review", Act(shell="exit 1"))

    assert "ran no command" in desk.failure(cli).detail


@pytest.mark.parametrize("cli", CLIS)
def test_a_reviewer_uses_the_tasks_tool_is_followed_and_mends_its_answer_in_the_same_conversation(desk, cli):
    desk.models.first_steps, desk.models.looks = [(LOOK_UP[cli], {})], False
    desk.script.on("review", Act(stdout="Looks good to me.", on_retry=Act({"questions": ["Why?"]})))

    with desk.session(cli) as session:
        session.servers["words"] = McpServer(command="python3", args=["-c", MCP_SERVER])
        assert ask(session, desk.order.prompt)["questions"] == ["Why?"]

    call, result, said, *_ = [event for event in desk.events if not isinstance(event, Spent)]
    assert (call.kind, result.output, result.failed) == ("mcp", "FROM-THE-SERVER", False)
    assert "Looks good to me." in said.text and 0 < call.seconds <= said.seconds
    assert "FROM-THE-SERVER" in desk.models.calls[-1].text and "could not be read" in desk.models.calls[-1].text
    spent = [event for event in desk.events if isinstance(event, Spent)][-1]
    assert spent.tokens == 1100 * len(desk.models.calls) and spent.usd == pytest.approx(desk.report.usage.usd)


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_builder_that_is_sent_back_goes_on_with_its_conversation(desk, cli):
    desk.script.on("build", builds(shell="echo FIRST-$((1+1))", on_retry=builds(shell="true", summary="Mended.")))

    with desk.session(cli, "build") as session:
        ask(session, desk.order.prompt)
        once = desk.report.usage.usd
        assert ask(session, desk.order.prompt, "\n# Your last try\nIt failed.")["summary"] == "Mended."

    assert "FIRST-2" in desk.models.calls[-1].text and desk.models.calls[-1].text.count("Do the build.") == 1
    assert desk.report.usage.usd == pytest.approx(2 * once)


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_prose_in_place_of_an_answer_is_malformed(desk, cli):
    desk.script.on("review", Act(stdout="Looks good to me."))

    assert desk.failure(cli).kind == "malformed"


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
