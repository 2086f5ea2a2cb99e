"""Judges the work of one turn that made commits. Judging changes nothing, so attempts can be compared first."""

from typing import NamedTuple

from bot.loop.model.records import Diff, Limit
from bot.loop.model.state import Loop
from bot.loop.model.turn import Landing, Turn
from gates.protocol.answers import BuildAnswer
from gates.protocol.diff import DiffFacts, ProposedPatch
from gates.protocol.result import LeftOut, Result
from gates.rules import Submission, judge


class Attempt(NamedTuple):
    """A turn's work, with the gates' verdicts on it."""

    turn: Turn
    answer: BuildAnswer | None  # None if no agent took the turn, or it was cut off
    facts: DiffFacts
    left_out: list[LeftOut]
    landing: Landing
    patch: ProposedPatch | None = None
    cut_off_by: Limit | None = None


def judge_attempt(loop: Loop, turn: Turn, answer: BuildAnswer | None, result: Result) -> Attempt:
    facts = result.facts
    assert facts
    account = loop.rounds[-1].answer if turn.task == "replay" else answer
    criteria = loop.approved.plan.ids if loop.approved else []
    landing = Landing(
        **dict(Diff.of(facts)),
        clean_merge_of=facts.clean_merge_of,
        lacks_base=facts.lacks_base,
        failed=judge(Submission(turn.task, account, facts, loop.config, criteria, loop.flagged)),
        failed_commands=result.failed_commands,
    )
    return Attempt(turn, answer, facts, result.left_out, landing, result.patch)
