"""Asks the order's agent, and accepts only an answer of the right shape."""

import json
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ValidationError

from action.agents import ADAPTERS
from action.agents.session import AgentRequest, Session
from action.job import TurnFailed
from gates.limits import ANSWER_BYTES
from gates.model import Model
from gates.protocol.tasks import TASKS

Shape = TypeVar("Shape", bound=Model)


def ask(session: Session, prompt: str) -> dict[str, Any]:
    shape = TASKS[session.order.task].answer
    assert shape is not None
    return _answer(session, AgentRequest(session.order.task, prompt, session.order.answer_schema), shape).model_dump(
        mode="json"
    )


def consult(session: Session, task: str, prompt: str, shape: type[Shape], cheap: bool = False) -> Shape:
    """A side question within the turn's allowance and time. The agent only reads. Safe to call from several threads."""
    side = replace(session, agent=session.agent.cheaper) if cheap else session
    return _answer(side, AgentRequest(task, prompt, shape.model_json_schema()), shape)


def _answer(session: Session, question: AgentRequest, shape: type[Shape]) -> Shape:
    text = json.dumps(ADAPTERS[session.agent.agent](session, question))
    if len(text) > ANSWER_BYTES:
        raise TurnFailed("malformed", f"The answer is over the limit of {ANSWER_BYTES >> 20} MB.")
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, each['loc'])) or 'answer'}: {each['msg']}" for each in error.errors()[:5]]
        raise TurnFailed("malformed", f"The answer does not fit the schema. {'; '.join(problems)}.") from error
