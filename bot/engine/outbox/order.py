"""Writes out the order for a turn."""

from bot import templates
from bot.loop.model.records import Turn
from bot.loop.model.state import Loop
from bot.loop.rounds import finalize
from bot.loop.rounds.verify import wants_base_reading
from gates.config.keys import Config
from gates.plan.answers import Exploration
from gates.protocol.order import Author, Cleared, Order
from gates.protocol.tasks import TASKS

ANALYSIS_MINUTES = 10


def order_for(loop: Loop, turn: Turn, author: Author, **context: object) -> Order:
    task = TASKS[turn.task]
    if identity := loop.config.commits.identity:
        author = Author(name=identity[0], email=identity[1])
    return Order(
        id=turn.id,
        task=turn.task,
        round=turn.round,
        issue=loop.number,
        sha=turn.sha,
        base_sha=loop.base_tip or turn.sha,
        trusted_sha=loop.trusted_sha,
        since=_since(loop, turn),
        target=loop.cleared.head if loop.cleared and turn.task == "revert" else None,
        merge=_base_to_merge(loop, turn),
        cleared=_cleared(loop, turn),
        carry=loop.setback.carry if loop.setback and (task.is_round or turn.task == "replay") else None,
        branch=loop.branch,
        author=author,
        agent=loop.config.agent_for(task.role, turn.data.get("agent")),
        prompt=templates.prompt(turn.task, loop=loop, turn=turn, **context) if task.answer else "",
        briefing=templates.briefing(loop) if task.answer and task.measures else None,
        exploration=_exploration(loop, turn),
        answer_schema=task.answer.model_json_schema() if task.answer else {},
        criteria=loop.approved.plan.ids if loop.approved else [],
        open_findings=[finding.id for finding in loop.blockers],
        flagged=loop.flagged,
        baseline=loop.oracles.baseline,
        measure_base=wants_base_reading(loop),
        config=_hurried(loop.config) if turn.task == "postmortem" else loop.config,
        allowance_usd=turn.allowance.usd,
        allowance_tokens=turn.allowance.unpriced_tokens or None,
    )


def _exploration(loop: Loop, turn: Turn) -> Exploration | None:
    if turn.task != "idea":
        return None
    return Exploration(prompt=templates.prompt("explore", loop=loop, turn=turn), count=turn.data["count"])


def _since(loop: Loop, turn: Turn) -> str | None:
    if loop.cleared and finalize.is_the_pass(loop, turn):
        return loop.cleared.head
    return loop.first_reviewed if TASKS[turn.task].role == "reviewer" else None


def _base_to_merge(loop: Loop, turn: Turn) -> str | None:
    if turn.task == "merge":
        return str(turn.data["base"])
    return loop.conflict.base if loop.conflict and TASKS[turn.task].writes else None


def _cleared(loop: Loop, turn: Turn) -> Cleared | None:
    if loop.cleared is None or loop.blockers or turn.task not in ("merge", "code_review"):
        return None
    return Cleared(head=loop.cleared.head, patch_id=loop.cleared.patch_id)


def _hurried(config: Config) -> Config:
    return config.model_copy(update={"turn_minutes": min(config.turn_minutes, ANALYSIS_MINUTES)})
