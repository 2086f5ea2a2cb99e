"""Asks the order's agent, and accepts only an answer of the right shape."""

from dataclasses import replace
from typing import Any

from action.agents import ADAPTERS
from action.agents.answers import Shape, fitting
from action.agents.session import AgentRequest, Conversation, Session
from action.job import TurnFailed
from gates.protocol.tasks import TASKS
from gates.protocol.wording import filled


def ask(session: Session, prompt: str, advice: str = "") -> dict[str, Any]:
    """`advice` follows the prompt. A CLI that has answered this session before gets it alone, in that conversation."""
    task = TASKS[session.order.task]
    assert task.answer is not None
    if not (advice and session.conversation.id):
        session.conversation, advice = Conversation(), "\n\n".join(filter(None, [prompt, advice]))
    question = AgentRequest(session.order.task, advice, session.order.answer_schema, session.conversation)
    answer = _answer(session, question, task.answer)
    if task.verifies and session.agent.agent != "command" and not session.conversation.has_looked:
        raise TurnFailed(
            "crash", "The reviewer read no file and ran no command with success: it has not seen the code."
        )
    return answer.model_dump(mode="json")


def consult(session: Session, task: str, prompt: str, shape: type[Shape], cheap: bool = False) -> Shape:
    """A side question within the turn's allowance and time. The agent only reads. Safe to call from several threads."""
    side = replace(session, agent=session.agent.cheaper) if cheap else session
    return _answer(side, AgentRequest(task, prompt, shape.model_json_schema()), shape)


def _answer(session: Session, question: AgentRequest, shape: type[Shape]) -> Shape:
    """A CLI is asked once to mend a malformed answer."""
    adapter = ADAPTERS[session.agent.agent]
    try:
        return fitting(adapter(session, question), shape)
    except TurnFailed as error:
        if error.failure.kind != "malformed" or not question.conversation.id:
            raise
        request = filled(session.order.wording.mend_answer, problem=error.failure.detail)
    return fitting(adapter(session, replace(question, prompt=request)), shape)
