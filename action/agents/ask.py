"""Asks the order's agent, and accepts only an answer of the right shape."""

from dataclasses import replace
from threading import Event
from typing import Any

from action.agents import ADAPTERS
from action.agents.answers import Shape, answer_in, fitting
from action.agents.session import AgentConversation, AgentRequest, Session
from action.job import TurnFailed
from gates.config.network import OPEN
from gates.model import Model
from gates.protocol.result import Failure
from gates.protocol.tasks import TASKS
from gates.protocol.wording import filled


def ask(session: Session, prompt: str, advice: str = "") -> dict[str, Any]:
    """Gets the agent's answer to the order's task.

    `advice` follows the prompt. A CLI that has answered this session before gets it alone, in that conversation.
    """
    task = TASKS[session.order.task]
    assert task.answer is not None
    if not (advice and session.conversation.id):
        session.conversation, advice = (
            AgentConversation(),
            "\n\n".join(filter(None, [prompt, _limits(session), advice])),
        )
    question = AgentRequest(session.order.task, advice, session.order.answer_schema, session.conversation)
    answer = _answer(session, question, task.answer)
    if task.verifies and session.agent.agent != "command" and not session.conversation.has_looked:
        raise TurnFailed(
            "crash", "The reviewer read no file and ran no command with success: it has not seen the code."
        )
    return answer


def consult(session: Session, task: str, prompt: str, shape: type[Shape], cheap: bool = False) -> Shape:
    """Asks a side question within the turn's allowance and time. The agent only reads. Safe in several threads."""
    side = replace(session, agent=session.agent.cheaper) if cheap else session
    return fitting(_answer(side, AgentRequest(task, prompt, shape.model_json_schema()), shape), shape)


def _limits(session: Session) -> str:
    words, minutes = session.order.wording, max(round(session.seconds_left / 60), 1)
    allowance = "" if session.agent.agent == "command" else filled(words.allowance, allowance=session.meter.left)
    entries = sorted(session.checkout.account.gate.entries)
    is_closed = session.job.is_isolated and OPEN not in entries
    network = filled(words.network, hosts=", ".join(entries) or "none") if is_closed else ""
    return " ".join(filter(None, [filled(words.limits, minutes=minutes), allowance, network]))


def _answer(session: Session, question: AgentRequest, shape: type[Model]) -> dict[str, Any]:
    """Runs the agent for an answer of this shape.

    A run that ends with no answer may be followed by another, in the same conversation.
    """
    conversation, mended = question.conversation, False
    while True:
        try:
            text = ADAPTERS[session.agent.agent](session, question)
            is_final = mended or not conversation.id
            return answer_in(
                text, question.schema, shape, session.quote, session.order.terms, conversation.said, is_final
            )
        except TurnFailed as error:
            failure = error.failure
            if not conversation.id or (mended and failure.kind == "malformed"):
                raise
            if not (words := _follow_up(session, question, failure)):
                raise
        mended |= failure.kind == "malformed"
        question = replace(question, prompt=words)


def _follow_up(session: Session, question: AgentRequest, failure: Failure) -> str:
    words, conversation = session.order.wording, question.conversation
    if failure.kind == "malformed":
        return filled(words.mend_answer, problem=failure.detail)
    if failure.kind in ("allowance", "timeout") and question.task == session.order.task and not session.warned:
        ending, session.warned = session.ending, True
        left = session.meter.left if failure.kind == "allowance" else f"{session.seconds_left:.0f} s"
        return filled(words.ending, left=left) if ending else ""
    if failure.kind == "rate_limit" and session.seconds_left > max(failure.retry_after or 0, session.warning_seconds):
        has_paid = conversation.has_looked or any(call.cost.tokens for call in conversation.calls)
        if conversation.outage.sit_out(failure, has_paid, Event()):  # where the proxy could not
            return words.interrupted if has_paid else question.prompt
    return ""
