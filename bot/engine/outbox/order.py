"""Writes out the order for a turn."""

from collections.abc import Sequence

from bot import templates
from bot.loop import clearance
from bot.loop.model.state import Loop
from bot.loop.model.turn import IdeaData, MergeData, Turn
from bot.loop.rounds import best, evidence, finalize, review
from gates.config.keys import Config
from gates.plan.answers import Exploration
from gates.protocol.order import Author, Cleared, Learned, Order
from gates.protocol.verdict import schema_of
from gates.rules.runnable import planned_scripts

ANALYSIS_MINUTES = 10


def order_for(loop: Loop, turn: Turn, author: Author, learned: Sequence[Learned] = (), **context: object) -> Order:
    task, terms = turn.kind, review.terms(loop)
    is_a_review = task.verifies and not task.writes
    if identity := loop.config.commits.identity:
        author = Author(name=identity[0], email=identity[1])
    return Order(
        id=turn.id,
        task=turn.task,
        round=turn.round,
        issue=loop.number,
        sha=turn.sha,
        base_sha=_base(loop, turn),
        trusted_sha=loop.trusted.sha,
        since=_since(loop, turn),
        target=_target(loop, turn),
        undoes=loop.undo is not None,
        merge=_base_to_merge(loop, turn),
        rests_on=loop.part.rests_on if loop.part and loop.part.debt else None,
        cleared=_cleared(loop, turn),
        carry=loop.rejection.carry_for(turn.racer) if loop.rejection and turn.has_a_builders_work else None,
        attempt=turn.racer or 1,
        entrants=loop.race.finalists if loop.race and turn.task == "race" else {},
        branch=loop.branch,
        base_branch=loop.base_branch or "",
        default_branch=loop.trusted.branch,
        before=_before(loop, turn),
        author=author,
        agent=loop.config.agent_for(task.role, turn.data.agent),
        prompt=_prompt(loop, turn, context),
        briefing=templates.briefing(loop) if task.answer and task.measures else None,
        exploration=_exploration(loop, turn),
        wording=templates.job_wording(),
        answer_schema=schema_of(task.answer, terms) if task.answer else {},
        criteria=loop.approved.plan.ids if loop.approved else [],
        open_findings=[finding.id for finding in loop.blockers],
        terms=terms if task.verifies else None,
        pushes=loop.pushes,
        has_no_builder=loop.read_only,
        replays=evidence.to_replay(loop) if task.measures else {},
        claimed_fixed=evidence.claimed_fixed(loop) if is_a_review else [],
        verified=is_a_review and evidence.has_just_passed(loop),
        verify_seconds=loop.evidence.verify_seconds,
        flagged=loop.flagged,
        weakened_tests=[spot.words for spot in loop.diff_notes.weakened_tests[:150]] if turn.kind.verifies else [],
        baseline=loop.oracles.baseline,
        planned_scripts=_planned_scripts(loop),
        measure_base=bool(task.is_round and loop.config.metric and not (best.history(loop) or loop.oracles.failing)),
        rivals={name: reading.head for name, reading in best.rivals(loop).items()},
        exact=best.exact(loop),
        learned=list(learned),
        left_closed=loop.network.halted_for,
        config=_config(loop.config, turn),
        allowance_usd=turn.allowance.usd,
        allowance_tokens=turn.allowance.unpriced_tokens or None,
    )


def _prompt(loop: Loop, turn: Turn, context: dict[str, object]) -> str:
    if not (turn.kind.answer or turn.task == "probe"):
        return ""
    names = [turn.task, "cut_off"] if turn.data.cut_off_by else [turn.task]
    return "\n\n".join(templates.prompt(name, loop=loop, turn=turn, **context) for name in names)


def _exploration(loop: Loop, turn: Turn) -> Exploration | None:
    if turn.task != "idea":
        return None
    return Exploration(prompt=templates.prompt("explore", loop=loop, turn=turn), count=turn.data_as(IdeaData).count)


def _target(loop: Loop, turn: Turn) -> str | None:
    back_to = loop.undo.to if loop.undo else loop.cleared
    return back_to.head if back_to and turn.task == "revert" else None


def _since(loop: Loop, turn: Turn) -> str | None:
    if loop.cleared and finalize.is_the_pass(loop, turn):
        return loop.cleared.head
    return loop.review.first if turn.kind.role == "reviewer" else None


def _before(loop: Loop, turn: Turn) -> str | None:
    if loop.phase == "finalize":  # its tests are meant to pass on the code before it
        return turn.sha
    return next((each.head for each in reversed(loop.rounds) if each.review and each.head and not each.undone), None)


def _planned_scripts(loop: Loop) -> list[str]:
    commands = [*loop.config.verify, *([loop.config.metric.run] if loop.config.metric else [])]
    return planned_scripts(commands, loop.approved.text) if loop.approved else []


def _base(loop: Loop, turn: Turn) -> str:
    """The base's commit. Until a part has merged a new base, its change is measured against the old one."""
    if loop.part and loop.part.debt:
        return _base_to_merge(loop, turn) or loop.part.rests_on
    return loop.base.tip or turn.sha


def _base_to_merge(loop: Loop, turn: Turn) -> str | None:
    if turn.task == "merge":
        return turn.data_as(MergeData).base
    return loop.merging.conflict.base if loop.merging.conflict and turn.kind.writes else None


def _cleared(loop: Loop, turn: Turn) -> Cleared | None:
    cleared = clearance.carriable(loop) if turn.task in ("merge", "code_review") else None
    return Cleared(head=cleared.head, patch_id=cleared.patch_id, merge_base=cleared.merge_base) if cleared else None


def _config(config: Config, turn: Turn) -> Config:
    if turn.task not in ("postmortem", "probe"):
        return config
    hurried = config.model_copy(update={"turn_minutes": min(config.turn_minutes, ANALYSIS_MINUTES)})
    return hurried.model_copy(update={"setup": [], "verify": []}) if turn.task == "probe" else hurried
