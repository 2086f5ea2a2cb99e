"""Answer schemas as Codex needs them, and the config keys that shape an agent."""

import pytest

import workflows
from action.agents.acp import only_looks
from action.agents.cli import PINS
from action.agents.schemas import strict, without_nulls
from action.proxy.vendors import vendor_for
from bot.loop.model.records import Options
from bot.loop.parse.flags import with_flags
from bot.sandbox.runner.workflow import Workflow
from gates.config.read import ConfigError, read_config
from gates.protocol.answers import BuildAnswer, NewFinding
from gates.protocol.tasks import TASKS
from tests.harness.dialects import filled, strict_problems


@pytest.mark.parametrize("task", [name for name, task in TASKS.items() if task.answer])
def test_every_answer_has_a_schema_that_openai_accepts(task):
    schema = TASKS[task].answer.model_json_schema()

    assert list(strict_problems(schema)) and not list(strict_problems(strict(schema)))


def test_the_nulls_of_a_strict_answer_become_defaults():
    schema = BuildAnswer.model_json_schema()
    short = {"objective": "Add", "summary": "Added.", "responses": [{"finding": "F-1", "action": "fixed"}]}
    said = filled(short, strict(schema))

    assert said["claims"] is None and said["responses"][0]["note"] is None
    assert BuildAnswer.model_validate(without_nulls(said, schema)) == BuildAnswer.model_validate(short)


def test_agent_teams_are_for_claude_alone():
    flag = with_flags(Options(), "--agent-teams").overrides

    assert read_config(None, flag).agent_teams
    with pytest.raises(ConfigError, match="`agent_teams`: only a `claude` builder"):
        read_config("builder: codex", flag)


@pytest.mark.parametrize("server", ["{}", "{command: serve, url: 'http://127.0.0.1'}", "{comand: serve}"])
def test_an_mcp_server_is_a_command_or_an_address(server):
    with pytest.raises(ConfigError, match="mcp_servers.words"):
        read_config(f"mcp_servers: {{words: {server}}}")


def test_an_order_may_name_a_cli_that_has_no_role():
    config = read_config("reviewer: {model: gpt-5.4}")

    assert config.agent_for("builder", "codex").model == "gpt-5.4"
    assert config.agent_for("reviewer", "gemini").vendor == "google"


@pytest.mark.parametrize(
    ("vendor", "secret", "variable"),
    [
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
        ("anthropic", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL"),
        ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
        ("google", "GEMINI_API_KEY", "GEMINI_BASE_URL"),
    ],
)
def test_the_workflow_gives_each_credential_and_gateway_to_its_own_vendor_alone(vendor, secret, variable):
    workflow = Workflow("humanize.yml", workflows.read("humanize.yml"))
    for turn_of in ("anthropic", "openai", "google"):
        contexts = {"inputs": {"vendor": turn_of}, "secrets": {secret: "key"}, "vars": {variable: "url"}}
        given = workflow.action_inputs("work", contexts)
        assert given["model-key"] + given["model-url"] == ("keyurl" if turn_of == vendor else "")


@pytest.mark.parametrize("role", ["builder", "reviewer"])
@pytest.mark.parametrize(
    "given", ["{agent: opencode, model: openrouter/anthropic/claude-opus-5}", "{agent: claude, role_key: true}"]
)
def test_the_workflow_gives_an_agent_its_roles_key_and_then_never_its_makers(role, given):
    workflow = Workflow("humanize.yml", workflows.read("humanize.yml"))
    agent = read_config(f"{role}: {given}").agent_for(role)
    inputs = workflow.checked({"order": "1", "ticket": "1", "title": "1", **agent.workflow_inputs(role)})
    secrets = {"HUMANIZE_BUILDER_KEY": "builder", "HUMANIZE_REVIEWER_KEY": "reviewer", "ANTHROPIC_API_KEY": "maker"}
    urls = {"HUMANIZE_BUILDER_URL": "builder", "HUMANIZE_REVIEWER_URL": "reviewer"}
    makers = {"secrets": {"ANTHROPIC_API_KEY": "maker"}, "vars": {"ANTHROPIC_BASE_URL": "maker"}}

    found = workflow.action_inputs("work", {"inputs": inputs, "secrets": secrets, "vars": urls})
    lacking = workflow.action_inputs("work", {"inputs": inputs, **makers})

    assert found["model-key"] == found["model-url"] == role and inputs["vendor"] in PINS
    assert lacking["model-key"] == lacking["model-url"] == ""
    assert vendor_for(agent, role).secret == f"HUMANIZE_{role.upper()}_KEY"


@pytest.mark.parametrize(("named", "role"), [("claude", "builder"), ("codex", "reviewer"), (None, "reviewer")])
def test_a_question_for_the_builders_cli_takes_the_builders_key(named, role):
    config = read_config("builder: {role_key: true}\nreviewer: {role_key: true}")

    assert config.role_of(config.agent_for("reviewer", named), "reviewer") == role


def test_the_released_agents_need_no_input_that_a_released_workflow_lacks():
    agent = read_config("builder: {agent: claude, model: deepseek-v4-pro}").builder

    assert agent.workflow_inputs("builder") == {"vendor": "anthropic"}


@pytest.mark.parametrize(
    ("agent", "advice"),
    [
        ("opencode", "model: PROVIDER/MODEL"),
        ("{agent: opencode, model: vllm/in-house}", "vendor: NAME"),
        ("{agent: acp, model: deepseek/deepseek-v4-pro}", "run: "),
    ],
)
def test_an_agent_that_lacks_a_key_is_told_which(agent, advice):
    with pytest.raises(ConfigError, match=advice):
        read_config(f"builder: {agent}")


@pytest.mark.parametrize(
    ("command", "looks"),
    [
        ("git --no-pager diff main | head -n 5 && ls", True),
        ("pytest", False),
        ("cat a; ./a", False),
        ("cat a & ./a", False),
        ("cat $(./a)", False),
        ("git diff > a", False),
        ("git diff '--output'=a", False),
        ("git -c diff.external=./a diff", False),
        ("cat 'a", False),
    ],
)
def test_an_acp_reviewer_may_run_only_what_looks(command, looks):
    assert only_looks(command) == looks


def test_a_finding_with_no_title_takes_one_from_its_body():
    assert NewFinding(priority=1, lane="blocking", title=" ", body="It crashes.\nHere.").title == "It crashes."
