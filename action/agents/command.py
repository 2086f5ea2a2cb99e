"""Any program as an agent: one JSON object in, one out."""

import json

from action.agents import trusted
from action.agents.events import Said
from action.agents.session import AgentRequest, Session
from action.isolation.process import Dialogue
from action.job import TurnFailed
from gates.limits import LOG_CHARS


def ask(session: Session, question: AgentRequest) -> str:
    order = session.order
    request = {
        "task": question.task,
        "round": order.round,
        "attempt": order.attempt,
        "prompt": "\n\n".join(filter(None, [question.prompt, trusted.instructions(session)])),
        "schema": question.schema,
        "criteria": order.criteria,
        "open_findings": order.open_findings,
    }

    def hear(line: bytes) -> None:
        session.tell(Said(line.decode(errors="replace").rstrip()))

    done = session.run(session.agent.run, Dialogue(json.dumps(request).encode(), hear=hear))
    if done.exit_code != 0:
        said = session.quote(done.output, LOG_CHARS) + session.checkout.account.limits
        raise TurnFailed("crash", f"The agent exited with {done.exit_code}.\n{said}")
    if not done.stdout.strip():
        raise TurnFailed("malformed", "The agent printed nothing.")
    return done.stdout.decode(errors="replace").strip()
