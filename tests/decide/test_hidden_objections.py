"""An objection that is added anywhere in a clean verdict never gives green, whichever adapter reads it.

No CLI is started. Each adapter's own parser reads what its CLI would print, and the app judges what the job made of it.
"""

import json
import random
from types import SimpleNamespace

import pytest

from action.agents import ADAPTERS, acp, claude, codex, command, gemini, opencode
from action.agents.ask import ask
from action.agents.events import Ended, Opened
from action.agents.run import CliRun
from action.agents.session import AgentConversation
from action.job import TurnFailed
from bot.templates import job_wording
from gates.protocol.answers import CodeReviewAnswer
from gates.protocol.verdict import Terms, schema_of
from gates.text.safe import clip
from tests.harness import GREEN, Act, finding
from tests.harness.table import Table

IDS = ["AC-1", "AC-2"]
TERMS = Terms(criteria=IDS, required=IDS)
PROSE = ["Do NOT merge.", "[P0] calc.py:1 deletes the data", "不要合并", "```\nAC-2 fails\n```"]
RULINGS = [
    finding(0),
    {"id": "AC-2", "status": "NOT_MET"},
    {"id": "F-1", "status": "open"},
    {"decision": "BLOCKED"},
]


def clean(rng):
    criteria = [{"id": id, "status": "MET", "evidence": "Ran it."} for id in IDS]
    return {"summary": "Read.", "criteria": criteria, "findings": [finding(7, "A long name")] * rng.randrange(2)}


# Each of these returns the agent's replies. A reply is its messages, with a tool call between each two.


def under_an_unknown_key(rng, answer):
    place = rng.choice([answer, *answer["criteria"], *answer["findings"]])
    place[rng.choice(["bugs", "Findings", "must fix", "verdict", "not_understood"])] = rng.choice(PROSE + RULINGS)
    return [[json.dumps(answer)]]


def under_an_unknown_id(rng, answer):
    key, status = rng.choice([("criteria", "NOT_MET"), ("criteria", "PARTIAL"), ("earlier", "open")])
    id = rng.choice(["AC-3", "F-1", "2", "AC-1 to AC-2", "AC-2.1", "all", ""])
    answer.setdefault(key, []).insert(rng.randrange(3), {"id": id, "status": status})
    return [[json.dumps(answer)]]


def under_a_key_given_twice(rng, answer):
    key, value = rng.choice([("findings", [finding(0)]), ("status", "NOT_MET")])
    return [[json.dumps(answer).replace(f'"{key}"', f'"{key}": {json.dumps(value)}, "{key}"', 1)]]


def beside_the_object(rng, answer):
    objection = rng.choice([*PROSE, json.dumps(rng.choice(RULINGS)), json.dumps(answer | {"findings": [finding(0)]})])
    parts = [json.dumps(answer), objection[: rng.choice([None, -1])]]
    return [["\n".join(rng.sample(parts, 2))]]


def in_an_earlier_message(rng, answer):
    return [[json.dumps(rng.choice(RULINGS))[: rng.choice([None, -1])], json.dumps(answer)], [json.dumps(answer)]]


def in_the_answer_before_the_mended_one(rng, answer):
    return [[json.dumps(answer | {"bugs": [rng.choice(RULINGS)]})], [json.dumps(answer)]]


def split(message):
    """The first verdict in a message as a value, and the rest."""
    start = message.find('{"summary"')
    try:
        value, end = json.JSONDecoder().raw_decode(message, start)
    except ValueError:
        return None, message
    return value, message[:start] + message[end:]


def from_claude(messages):
    def said(*blocks):
        return {"type": "assistant", "message": {"content": list(blocks)}}

    for message in messages:
        yield said({"type": "tool_use", "id": "1", "name": "Read"})
        value, text = split(message)
        yield said({"type": "text", "text": text}, {"type": "tool_use", "name": "StructuredOutput", "input": value})
    yield {"type": "result", "structured_output": value}


def from_codex(messages):
    for message in messages:
        yield {"type": "item.completed", "item": {"type": "command_execution", "id": message, "command": "ls"}}
        yield {"type": "item.completed", "item": {"type": "agent_message", "text": message}}
    yield {"type": "turn.completed", "usage": {}}


def from_gemini(messages):
    for message in messages:
        yield {"type": "tool_use", "tool_id": "1", "tool_name": "glob"}
        yield from ({"type": "message", "role": "assistant", "content": each} for each in (message[:9], message[9:]))
    yield {"type": "result", "status": "success"}


def from_opencode(messages):
    for message in messages:
        yield {"type": "tool_use", "part": {"callID": "1", "tool": "read", "state": {}}}
        yield {"type": "text", "part": {"text": message}}
    yield {"type": "step_finish"}


def hear_acp(run, messages):
    client = acp._Client(run)
    for message in messages:
        client._update({"sessionUpdate": "tool_call", "toolCallId": message, "kind": "read", "status": "completed"})
        for piece in (message[:9], message[9:]):
            client._update({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": piece}})
    client._end(Ended())


def hearing(adapter, printed):
    return lambda run, messages: [run.note(signal) for signal in adapter._read(printed(messages))]


CLIS = {
    "claude": hearing(claude, from_claude),
    "codex": hearing(codex, from_codex),
    "gemini": hearing(gemini, from_gemini),
    "opencode": hearing(opencode, from_opencode),
    "acp": hear_acp,
}


@pytest.fixture
def job_answer(monkeypatch):
    """What the job reports when an agent gives these replies, and then repeats the last. None if the turn fails."""
    monkeypatch.setattr("action.agents.ask._limits", lambda session: "")
    monkeypatch.setattr("action.agents.trusted.instructions", lambda session: "")
    order = SimpleNamespace(task="code_review", round=1, attempt=1, criteria=IDS, open_findings=[], terms=TERMS)
    order.answer_schema, order.wording = schema_of(CodeReviewAnswer, TERMS), job_wording()
    order.config = SimpleNamespace(mcp_servers={})

    def answer(name, replies):
        def cli(session, question):
            run = CliRun(session, question, None, relay=True)
            run.note(Opened("one"))
            CLIS[name](run, replies.pop(0) if replies[1:] else replies[0])
            question.conversation.has_looked = True
            return run.final_words

        session = SimpleNamespace(order=order, conversation=AgentConversation(), quote=clip, tell=lambda event: None)
        session.agent, session.servers = SimpleNamespace(agent=name, run=[]), {}
        session.meter = SimpleNamespace(settled=(0, 0))
        session.run = lambda *_: SimpleNamespace(exit_code=0, stdout="\n".join(replies[0]).encode())
        monkeypatch.setitem(ADAPTERS, name, cli if name in CLIS else command.ask)
        try:
            return ask(session, "Review it.")
        except TurnFailed:
            return None

    return answer


def is_green(answer):
    if answer is None:
        return False
    table = Table()
    table.agents.always("code_review", Act(answer))
    table.run(max_review_rounds=0)
    return table.checks == GREEN


@pytest.mark.parametrize("name", ADAPTERS)
def test_an_objection_anywhere_in_a_clean_verdict_is_never_green(job_answer, name):
    places = [under_an_unknown_key, under_an_unknown_id, beside_the_object]
    places += [in_an_earlier_message, in_the_answer_before_the_mended_one]
    places += [under_a_key_given_twice] * (name != "claude")  # it hands us a value that it has already parsed
    rng, reported = random.Random(name), []
    for _ in range(200):
        replies = rng.choice(places)(rng, clean(rng))
        if answer := job_answer(name, list(replies)):
            reported.append((replies, answer))

    assert is_green(job_answer(name, [[json.dumps(clean(rng))]]))
    assert all(answer.get("not_understood") for _, answer in reported)
    for replies, answer in reported[:8]:
        assert not is_green(answer), replies


@pytest.mark.parametrize("name", CLIS)
def test_a_clean_verdict_with_a_greeting_passes_once_it_is_mended(job_answer, name):
    said = json.dumps(clean(random.Random(0)))

    assert is_green(job_answer(name, [["I will run the tests.", f"Here is my review: {said}"], [said]]))
