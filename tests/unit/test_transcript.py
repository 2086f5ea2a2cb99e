"""What an agent does, as the job's log and artifact keep it and as `try` shows it."""

import base64
import io
import json
import re
from types import SimpleNamespace

import pytest
from rich.console import Console

from action import transcript
from action.agents.events import Said, Spent, ToolCall, ToolResult
from action.agents.run import CliRun
from action.agents.session import AgentRequest
from action.job import Job, log
from bot.cli.trial.watching import Watcher
from bot.sandbox import keys
from gates.config.keys import Config
from gates.limits import TRANSCRIPT_TEXT_CHARS

ENV = {
    "HUMANIZE_MODEL_KEY": "dummy-model-key",
    "LOGIN": 'pa"ss word/42',
    "DB": "postgres://me:hunter22@db",
    "GPUS": "1",
    "PGPASSWORD": "it's<mine>&café",
    "REPLICA": "mysql://me:p%40ssw0rd@db?sslpassword=opensesame",
    "INDEX": "https://a-token-as-the-user@index/simple",
    "ACCOUNT": '{"user": "me", "client_secret": "inner-value"}',
}
TOKEN = "ghp_" + "aB3" * 12
SHIFTED = [(b"me", "bW9kZWwt"), (b"you", "LW1vZGVs"), (b"them", "eS1tb2Rl")]  # a user, and the key's middle after it
TURN = [
    Said("I will run the tests.", seconds=1),
    ToolCall("a", "Bash", "shell", "make test", seconds=2),
    ToolResult("a", "1 failed\nin calc.py", True, seconds=65),
    Spent(1200, 0.25, seconds=66),
]


@pytest.fixture
def keep(tmp_path):
    def keep(*events, repository={"private": True}, **config):  # noqa: B006
        (tmp_path / "event.json").write_text(json.dumps({"repository": repository} if repository else {}))
        job = Job("1", "the-ticket", "", "", tmp_path, ENV | {"GITHUB_EVENT_PATH": str(tmp_path / "event.json")})
        kept = transcript.Transcript(job, Config(**config))
        for event in events:
            kept.add(event)
        return [json.loads(line) for line in (tmp_path / "transcript.jsonl").read_bytes().splitlines()]

    return keep


def test_a_private_repository_keeps_words_calls_results_cost_and_time(keep, capsys):
    assert keep(*TURN) == [
        {"seconds": 1, "event": "said", "text": "I will run the tests."},
        {"seconds": 2, "event": "call", "call": 1, "tool": "Bash", "text": "make test"},
        {"seconds": 65, "event": "result", "call": 1, "tool": "Bash", "text": "1 failed\nin calc.py", "failed": True},
        {"seconds": 66, "event": "spent", "tokens": 1200, "usd": 0.25},
    ]
    assert "humanize:   0:02 > Bash make test\nhumanize:   1:05 < Bash failed\n" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("repository", "asked", "has_text"),
    [
        ({"private": False}, "auto", False),
        (None, "auto", False),
        ({"private": "false"}, "auto", False),
        ({"private": False}, "Full", True),
        ({"private": True}, "names", False),
    ],
)
def test_only_names_are_public_unless_the_config_asks_for_more(keep, capsys, repository, asked, has_text):
    titled = ToolCall("b", "cat calc.py", "read", "")

    kept, logged = json.dumps(keep(*TURN, titled, repository=repository, transcript=asked)), capsys.readouterr().err

    for text in (kept, logged):
        assert "Bash" in text and "cat calc.py" not in text
        assert {words in text for words in ("I will run", "make test", "calc.py")} == {has_text}
    assert ("transcript: full" in logged) != has_text


@pytest.mark.parametrize(
    ("printed", "secret"),
    [
        ("key=dummy-model-key", "model-key"),
        ("the-ticket", "ticket"),
        ('LOGIN=pa"ss word/42', "word/42"),
        (json.dumps(ENV), "word/42"),
        ("?p=pa%22ss%20word%2F42", "word"),
        (base64.b64encode(b'pa"ss word/42\n').decode(), "cGEic3Mg"),
        ("dummy-\x1b[31mmodel\x1b[0m-\u200bkey", "model"),
        ("password hunter22 was refused", "hunter22"),
        ("GPUS=1", "=1"),
        ("from-the-server", "server"),
        (TOKEN, "aB3"),
        ("x " * (TRANSCRIPT_TEXT_CHARS // 4 - 10) + TOKEN + " y" * 100_000, "aB3"),
        (keys.pem("app").splitlines()[3], keys.pem("app").splitlines()[3][:20]),
        *((base64.b64encode(user + b":dummy-model-key").decode(), part) for user, part in SHIFTED),
        ("the key is dummy-mo\n    del-key", "del-key"),
        ("dummy-\x1b(B\x1b[m\x1b]8;;file:///a\x1b\\model-key", "model"),
        ("?p=pa%22ss+word%2F42", "word"),
        ("it's<mine>&café", "mine"),
        ("<td>it&#x27;s&lt;mine&gt;&amp;café</td>", "mine"),
        ("+ psql 'it'\\''s<mine>&café'", "mine"),
        ("denied for p@ssw0rd", "ssw0rd"),
        ("denied for opensesame", "sesame"),
        ("denied for a-token-as-the-user", "token"),
        ("denied for inner-value", "inner"),
    ],
    ids=range(26),
)
def test_secrets_and_env_values_are_masked_however_they_are_printed(keep, capsys, printed, secret):
    servers = {"docs": {"command": "docs", "env": {"A": "from-the-server"}}}
    events = Said(printed), ToolCall("a", "Bash", "shell", printed), ToolResult("a", printed, False)

    passed = ["LOGIN", "DB", "GPUS", "REPLICA", "INDEX", "ACCOUNT"]

    texts = [each["text"] for each in keep(*events, env=passed, mcp_servers=servers)]

    assert len(texts) == 3 and all(texts) and secret not in "".join(texts) + capsys.readouterr().err


def test_agents_that_run_at_once_each_keep_their_results_though_their_calls_share_an_id(keep):
    told = []
    session = SimpleNamespace(tell=told.append, meter=SimpleNamespace(settled=(0, 0)))
    one, other = (CliRun(session, AgentRequest("explore", "", {}), None, relay=True) for _ in range(2))

    one.note(ToolCall("item_0", "ls", "other", ""))
    other.note(ToolCall("item_0", "cat", "other", ""))
    one.note(ToolResult("item_0", "calc.py", False))
    other.note(ToolResult("item_0", "add = sum", False))

    assert [(each["tool"], each["text"]) for each in keep(*told)[2:]] == [("ls", "calc.py"), ("cat", "add = sum")]


def test_an_agent_cannot_issue_a_workflow_command(keep, capsys):
    keep(Said("::add-mask::a\n  ::stop-commands::b\r::error::c\u2028::d\n#\u200b#[error]e \ud800"))

    lines = re.split("[\r\n]", capsys.readouterr().err.strip())
    assert all(line.startswith("humanize: ") and "##[" not in line for line in lines) and len(lines) > 2


def test_no_line_of_the_log_has_a_control_character(capsys):
    log("git said \x1b[2J\x07#\u200b#[error]\tno")

    assert capsys.readouterr().err == "humanize: git said  [2J # #[error]\tno\n"


def test_a_failure_quotes_no_half_of_a_secret(tmp_path):
    kept = transcript.Transcript(Job("1", "", "", "", tmp_path, ENV), Config(transcript="full"))

    assert kept.quote("x" * 100 + "dummy-model-key!", 20) == "xxxxxxxxxx\n[the middle is cut]\nxxxxxx***!"


def test_a_long_turn_loses_its_text_first_and_stays_within_the_limit(keep, tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "TRANSCRIPT_BYTES", 100_000)

    kept = keep(*(ToolCall(str(n), "Bash", "shell", "start " + "é" * 9000 + " end") for n in range(1000)))

    assert 99_000 < (tmp_path / "transcript.jsonl").stat().st_size <= 100_000
    assert re.fullmatch(r"start é+\n\[the middle is cut\]\né+ end", kept[0]["text"])
    assert "text" not in kept[-2] and kept[-2]["tool"] == "Bash" and kept[-1]["event"] == "cut"


@pytest.mark.parametrize(
    ("terminal", "verbose", "seconds", "shown"),
    [
        (True, False, 3, "0:03 · 1 tool call · 1,200 tokens, $0.25 · > Bash make test"),
        (False, False, 31, "0:31 · 1 tool call · 1,200 tokens, $0.25 · > Bash make test"),
        (False, False, 3, ""),
        (False, True, 3, "1:05 < Bash failed\n         1 failed\n         in calc.py"),
    ],
)
def test_try_shows_a_moving_line_or_everything(keep, tmp_path, terminal, verbose, seconds, shown):
    screen, now = Console(file=io.StringIO(), force_terminal=terminal, force_interactive=terminal, _environ={}), [0]
    watcher = Watcher(screen, verbose, lambda: now[0])
    keep(*TURN)
    watcher.glance([tmp_path])
    with (tmp_path / "transcript.jsonl").open("a") as file:
        file.write('{"seconds": 67, "eve')

    now[0] = seconds
    watcher.glance([tmp_path])
    watcher.glance([])

    printed = screen.file.getvalue()
    assert shown in printed and bool(printed) == bool(shown) and ("calc.py" in printed) == verbose
