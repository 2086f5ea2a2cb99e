"""Answer schemas as Codex needs them, and the config keys that shape an agent."""

import pytest

import workflows
from action.agents.schemas import strict, without_nulls
from bot.loop.model.records import Options
from bot.loop.parse.flags import with_flags
from bot.sandbox.runner.workflow import Workflow
from gates.config.read import ConfigError, read_config
from gates.protocol.answers import BuildAnswer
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
