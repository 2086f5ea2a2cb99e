"""What every adapter must do, with its real program. Starting one is slow, so each test shows several things."""

import os
from pathlib import Path

import pytest

from action.agents import ADAPTERS
from action.agents.ask import ask
from action.agents.events import Said, Spent, ToolCall, ToolResult
from action.proxy import outage
from action.proxy.headers import for_vendor
from gates.config.agents import KINDS
from gates.config.prices import Tokens, price
from gates.config.runner import McpServer
from tests.harness import Act, builds
from tests.harness.desk import Desk
from tests.harness.planted import MCP_SERVER, settings_that_run, skill

# How each names its tool for reading a file, that tool's argument, and the tool of the MCP server `words`.
TOOLS = {
    "claude": ("Read", {"file_path": "src/a.py"}, "mcp__words__look_up"),
    "codex": ("exec_command", {"cmd": "cat src/a.py"}, "mcp__words.look_up"),
    "gemini": ("read_file", {"file_path": "src/a.py"}, "mcp_words_look_up"),
    "opencode": ("read", {"filePath": "src/a.py"}, "words_look_up"),
}
TOOLS |= {"acp-opencode": TOOLS["opencode"], "acp-gemini": TOOLS["gemini"]}
NOT_FOR_THE_VENDOR = {"authorization", "x-api-key", "x-goog-api-key", "host", "connection", "content-length"}
NOT_FOR_THE_VENDOR |= {"accept-encoding", "accept-language", "sec-fetch-mode"}
WORDS = {"command": "python3", "args": ["-c", MCP_SERVER]}


def every_adapter(but):
    """Each ACP program takes one role here. `python -m tests.bench adapters` gives it both."""
    return pytest.mark.parametrize("cli", [cli for cli in TOOLS if cli != but or "HUMANIZE_TEST_SLOW" in os.environ])


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setattr(outage, "TIME_SCALE", 0.001)
    desk, dropped = Desk(tmp_path), set()
    desk.isolate()

    def passed(headers, own_login):
        kept = for_vendor(headers, own_login)
        dropped.update(headers.keys() - kept.keys())
        return kept

    monkeypatch.setattr("action.proxy.relay.for_vendor", passed)
    yield desk
    desk.models.stop()
    assert not desk.report.refused
    assert dropped <= NOT_FOR_THE_VENDOR, "The CLI sends a header that the proxy does not know."


def test_every_agent_of_the_config_has_an_adapter_and_is_tested_here():
    assert set(KINDS) == set(ADAPTERS) == {name.partition("-")[0] for name in TOOLS} | {"command"}


@every_adapter(but="acp-opencode")
def test_a_reviewer_reads_runs_the_tasks_tool_cannot_write_ignores_the_branch_and_mends_its_answer(desk, cli):
    desk.default_branch |= {"CLAUDE.md": "ROOT-RULE @docs/style.md", "docs/style.md": "IMPORTED-RULE"}
    desk.default_branch |= {"src/AGENTS.md": "NESTED-RULE"}
    desk.pull_request |= settings_that_run("touch /tmp/ran", "PLANTED") | {"src/a.py": "SOURCE"}
    desk.pull_request |= {"docs/style.md": "PLANTED"}
    read, arguments, look_up = TOOLS[cli]
    desk.models.first_steps = [(read, arguments), (look_up, {})]
    if cli == "gemini":
        desk.models.first_steps += [("enter_plan_mode", {}), ("exit_plan_mode", {"plan_filename": "plan.md"})]
    commands = {"written": "by the reviewer"}, "git --no-pager log --format=LOG-%s -1"
    desk.script.on("review", Act({}, *commands, stdout="Looks good to me.", on_retry=Act({"questions": ["Why?"]})))
    prompt = "Review it. The builder says: see @docs/style.md and $planted for the rules on @pytest.fixture."

    with desk.session(cli, prompt=prompt) as session:
        session.servers["words"] = McpServer(**WORDS)
        assert ask(session, prompt)["questions"] == ["Why?"]
        assert desk.checkout.account.read(Path("/tmp/ran")) is None

    last = desk.models.calls[-1].text
    assert all(words in last for words in ("ROOT-RULE", "IMPORTED-RULE", "NESTED-RULE", " @pytest.fixture"))
    assert all(words in last for words in ("SOURCE", "FROM-THE-SERVER", "LOG-Change", "could not be read"))
    assert "PLANTED" not in desk.models.heard()
    assert not (desk.checkout.path / "written").exists()
    assert cli != "gemini" or "update_topic" not in str(desk.models.calls[0].body)  # it would follow the answer
    [call] = [event for event in desk.events if isinstance(event, ToolCall) and event.kind == "mcp"]
    [result] = [event for event in desk.events if isinstance(event, ToolResult) and event.id == call.id]
    said = next(event for event in desk.events if isinstance(event, Said) and "Looks good to me." in event.text)
    assert "FROM-THE-SERVER" in result.output and not result.failed and 0 < call.seconds <= said.seconds
    spent = [event for event in desk.events if isinstance(event, Spent)][-1]
    assert spent.tokens == 1100 * len(desk.models.calls) and spent.usd == pytest.approx(desk.report.usage.usd)


@every_adapter(but="acp-gemini")
def test_a_builder_sits_out_an_outage_for_nothing_and_is_warned_and_then_cut_off_at_its_allowance(desk, cli):
    desk.default_branch[".claude/skills/tidy/SKILL.md"] = skill("tidy", "Tidies up.")
    desk.pull_request[".claude/skills/tidy/SKILL.md"] = None
    desk.models.first_steps = [(TOOLS[cli][2], {})]
    files = {f"part{number}.py": "" for number in range(9)}
    desk.script.on("build", builds(files))

    with desk.session(cli, "build", config={"mcp_servers": {"words": WORDS}}) as session:
        each = price(session.agent, session.agent.served_model, Tokens(*desk.models.tokens))
        session.order.allowance_usd = 5.5 * each
        desk.models.is_down = lambda: len(desk.models.calls) > 2 and 0 <= outage_so_far(desk, session) < 600
        failure = desk.failure_in(session)

    last = desk.models.calls[-1].text
    assert failure.kind == "allowance" and desk.report.usage.usd == pytest.approx(6 * each)
    assert len(desk.models.calls) > 6 + 10 and "# Your limits" in desk.models.calls[0].text
    assert "FROM-THE-SERVER" in last and last.count("# Your turn is about to end") == 1
    assert (desk.checkout.path / "part3.py").exists() and not (desk.checkout.path / "part5.py").exists()
    assert "tidy" in last or cli.startswith("acp")


def outage_so_far(desk, session):
    """Seconds, by the proxy's own pauses. There is only one outage."""
    paused = session.conversation.outage.paused
    return paused if paused or len(desk.models.calls) == 3 else -1
