"""A reviewer's answer: entered in the ledger, compared with the state, and posted."""

from bot.loop import clearance
from bot.loop.model import journal
from bot.loop.model.effects import PostReview
from bot.loop.model.note import Note, note
from bot.loop.model.records import CriterionState, Finding, Rejection
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.transitions import HaltKind
from bot.loop.model.turn import Turn
from bot.loop.parse import rulings
from bot.loop.rounds import (
    acceptance,
    best,
    build,
    evidence,
    finalize,
    findings,
    notes,
    pushers,
    questions,
    stalls,
    verify,
)
from bot.loop.turns.turn import fail, settle
from gates.plan import criterion_id
from gates.protocol.answers import CodeReviewAnswer, ReviewAnswer
from gates.protocol.diff import DiffFacts
from gates.protocol.evidence import COMMAND_CHARS
from gates.protocol.result import CommandRun, Failure, Result
from gates.protocol.verdict import DOUBTS_KEY, Terms, doubts, withholds
from gates.rules import unmended

LISTED_CHARS = 20_000  # of the reviewer's commands, in one review


def terms(loop: Loop) -> Terms:
    plan = loop.approved.plan if loop.approved else None
    return Terms(
        criteria=plan.ids if plan else [],
        findings=[each.id for each in loop.findings],
        notes=[each.number for each in loop.guidance],
        required=loop.required,
        priority=min(loop.config.block_priority, findings.ALWAYS_BLOCKS),
        lenient=loop.phase != "finalize",
    )


def turned_back(step: Step, turn: Turn, result: Result) -> bool:
    """Turns the round back if the head still has what a gate objected to, and says whether it did."""
    loop, task = step.loop, turn.kind
    if task.writes or not result.facts or not (failed := unmended(result.facts, loop.config, loop.flagged)):
        return False
    settle(step, turn)
    for verdict in failed:
        step.record(journal.GateFired(gate=verdict.gate, reason=verdict.reason))
    if why := pushers.another_apps_change(loop, result.facts):
        step.halt("blocked", why, lifts_when="pushed")
        return True
    loop.flagged = sorted({*loop.flagged, *(spot.path for verdict in failed for spot in verdict.spots)})
    build.turn_back(step, Rejection(gates=failed), [verdict.gate for verdict in failed])
    return True


def delivered(step: Step, turn: Turn, answer: CodeReviewAnswer | None, result: Result) -> None:
    loop, facts = step.loop, result.facts
    assert facts
    if answer and (failure := _doubtful_pass(step, answer, result)):
        fail(step, turn, failure)
        return
    settle(step, turn)
    loop.tip = loop.tip.measured(facts)
    clearance.take_verify(loop, turn, facts.head, result.failed_commands)
    verify.take(step, turn, facts.head, result)
    if result.unfit_for_review:
        _send_back(step, result)
        return
    assert answer
    achieved = best.achieved(loop)
    _take_criteria(loop, answer)
    evidence.take_proofs(loop, answer, result)
    new = findings.take_review(step, answer, facts)
    evidence.take_probes(loop, new, answer, result)
    best.judge(step, facts, meets_more=bool(best.achieved(loop, answer) - achieved))
    questions.take(step, answer.questions, "reviewer")
    _note_in_round(step, turn, answer)
    if isinstance(answer, ReviewAnswer):
        _take_acceptance(step, answer)
    if not isinstance(answer, ReviewAnswer) or (turn.quick and loop.phase == "code_review"):  # one review is both
        _take_code_review(step, turn, answer, result)
    notes.take_rulings(loop, answer.notes)
    loop.assess(wants_more=_wants_more(loop), for_criteria=_misses_only_criteria(loop, answer))
    if is_excused := loop.phase == "implementation" and acceptance.lacks_only_deferred(loop):
        acceptance.take_the_rest(step)
    _post(step, turn, answer, facts, new, result.ran)
    if not is_excused and (why := _reviewer_halt(loop, answer)):
        kind: HaltKind = "stop" if answer.decision == "STOP" else "blocked"
        if loop.undo:
            loop.oracles.undo = loop.undo.replace(halt=(kind, why))
        elif loop.phase != "finalize":
            step.halt(kind, why, cause="blocked_criteria" if kind == "blocked" and loop.blocked_criteria else None)
        elif answer.decision in ("STOP", "BLOCKED"):  # a blocked criterion alone is ruled on again after the revert
            finalize.halt_once_reverted(step, kind, why)
    elif run := verify.unaffected_failure(loop):
        del loop.oracles.before[run.command]  # `resume` overrules this
        loop.assessment = None
        step.halt("blocked", note("ci.verify_untouched", run=run), lifts_when="pushed")


def _send_back(step: Step, result: Result) -> None:
    """Turns back a round that broke a command, or whose fix is none. No reviewer was called."""
    if broken := verify.broken(step.loop, result.failed_commands):
        gate, reason, rejection = "verify", broken[0].command, Rejection(commands=broken)
    else:
        gate, reason = "probes", ", ".join(result.not_fixed)
        rejection = Rejection(note=note("review.not_fixed", ids=result.not_fixed))
    step.record(journal.GateFired(gate=gate, reason=reason))
    build.turn_back(step, rejection, [gate])


def _doubtful_pass(step: Step, answer: CodeReviewAnswer, result: Result) -> Failure | None:
    """The failure of a verdict that is not wholly understood, unless it blocks when tried on a copy of the loop."""
    assert result.answer and result.facts
    given = terms(step.loop)
    if not (found := doubts(result.answer, answer, given)):
        return None
    trial = Step(step.loop.model_copy(deep=True), step.event, step.facts)
    _take_criteria(trial.loop, answer)
    findings.take_review(trial, answer, result.facts)
    if given.lenient and (withholds(answer) or trial.loop.unmet or trial.loop.blockers):
        return None
    why = " ".join(map(str, result.answer.get(DOUBTS_KEY) or found[:10]))
    return Failure(kind="malformed", detail=f"A verdict can pass only if it is wholly understood. {why}")


def _take_criteria(loop: Loop, answer: CodeReviewAnswer) -> None:
    """Records the reviewer's rulings on the criteria. Silence on a criterion is not a pass."""
    ruled = rulings.on_criteria(answer.criteria)
    loop.criteria = {
        id: CriterionState(status=ruled[id].status, evidence=ruled[id].evidence) if id in ruled else CriterionState()
        for id in (loop.approved.plan.ids if loop.approved else [])
    }


def _is_finished(loop: Loop, answer: CodeReviewAnswer) -> bool:
    """Whether the review covered the whole change: it did not give up, and it ruled on every required criterion."""
    ruled = rulings.on_criteria(answer.criteria).keys()
    return answer.decision not in ("STOP", "BLOCKED") and set(loop.required) <= ruled


def _misses_only_criteria(loop: Loop, answer: CodeReviewAnswer) -> bool:
    """Whether criteria that were ruled unmet, deferred or not, explain all that the review holds against the work."""
    missed = [id for id in (*loop.required, *loop.deferred) if loop.criteria[id].status != "MET"]
    is_worse = isinstance(answer, ReviewAnswer) and answer.verdict == "REGRESSED"
    return (
        bool(missed)
        and loop.phase != "finalize"
        and not (answer.decision == "STOP" or is_worse or loop.oracles.objects)
    )


def _note_in_round(step: Step, turn: Turn, answer: CodeReviewAnswer) -> None:
    loop = step.loop
    statuses = {id: state.status for id, state in loop.criteria.items()}
    verdict = answer.verdict if isinstance(answer, ReviewAnswer) else None
    rejected: list[str] = []
    if loop.rounds and not loop.rounds[-1].judged:
        current = loop.rounds[-1]
        claimed = (
            dict.fromkeys(criterion_id(claim.criterion) for claim in current.answer.claims) if current.answer else {}
        )
        rejected = [id for id in claimed if statuses.get(id) != "MET"]
        current.verdict = verdict
        current.criteria = statuses
        current.rejected_claims = rejected
    if loop.rounds:
        loop.rounds[-1].review = answer.summary
    else:
        loop.opening_review = answer.summary
    step.record(
        journal.ReviewTaken(
            task=turn.task, verdict=verdict, decision=answer.decision, criteria=statuses, rejected=rejected
        )
    )


def _take_acceptance(step: Step, answer: ReviewAnswer) -> None:
    loop = step.loop
    accepted = not (withholds(answer) or loop.unmet or loop.blockers or loop.oracles.objects)
    loop.refusal = None
    if answer.decision == "COMPLETE" and not accepted:
        loop.refusal = note(
            "review.refused",
            unmet=loop.unmet,
            blockers=[each.id for each in loop.blockers],
            failing=[run.command for run in loop.oracles.failing],
            short=loop.oracles.short,
        )
        step.record(journal.GateFired(gate="completion", reason=loop.refusal.data))
    stalls.judge_round(step, accepted)
    if accepted:
        acceptance.accept(step)


def _take_code_review(step: Step, turn: Turn, answer: CodeReviewAnswer, result: Result) -> None:
    loop, facts = step.loop, result.facts
    assert facts and result.answer
    metric = verify.reading(loop, facts)
    work_left = loop.unmet or loop.blockers or loop.oracles.objects
    clean = not (work_left or answer.decision in ("STOP", "BLOCKED"))
    stalls.judge_round(step, clean)
    if _is_finished(loop, answer):
        clearance.take_code_review(loop, facts.head)
    if clean:
        clearance.make(step, turn, facts, metric)
        finalize.begin_if_wanted(step)
    elif loop.phase == "finalize":
        finalize.give_up(loop)
    else:
        clearance.void(loop)
        is_understood = not doubts(result.answer, answer, terms(loop))
        if is_understood and _is_finished(loop, answer) and not (loop.blockers or loop.oracles.objects):
            clearance.set_aside(loop, turn, facts, metric)


def _wants_more(loop: Loop) -> bool:
    """Whether the review that was just taken in leaves the builder more to do than its findings."""
    if loop.phase == "finalize":  # what the pass left unmet is ruled on again after its revert
        return False
    is_unexplained = loop.phase == "implementation" and not loop.blockers  # not accepted, and for no finding
    return bool(loop.unmet or loop.oracles.objects or is_unexplained)


def _reviewer_halt(loop: Loop, answer: CodeReviewAnswer) -> Note | None:
    if answer.decision == "STOP":
        return note("halts.reviewer_stop", why=answer.summary)
    stuck = {id: loop.criteria[id].evidence for id in loop.blocked_criteria}
    nothing_else_to_do = stuck and len(stuck) == len(loop.unmet) and not loop.blockers
    if answer.decision == "BLOCKED" or nothing_else_to_do:
        return note("halts.missing", by="reviewer", what=answer.summary, criteria=stuck)
    return None


def _listed(ran: list[CommandRun]) -> list[dict[str, str | int | None]]:
    """The runs that a review lists. A command is whole or absent, since a part of one could do harm when pasted."""
    listed: list[dict[str, str | int | None]] = []
    room = LISTED_CHARS
    for run in ran[:100]:
        fits = len(run.command) <= min(room, COMMAND_CHARS)
        room -= len(run.command) if fits else 0
        listed.append({"command": run.command if fits else None, "exit_code": run.exit_code})
    return listed


def _post(
    step: Step, turn: Turn, answer: CodeReviewAnswer, facts: DiffFacts, new: list[Finding], ran: list[CommandRun]
) -> None:
    loop = step.loop
    inline = [finding.id for finding in new if findings.in_diff(finding, facts)]
    body = note(
        "review.body",
        task=turn.task,
        round=turn.round,
        summary=answer.summary,
        criteria=loop.criteria,
        deferred=list(loop.deferred),
        shown={id: loop.shown_by(id) for id in loop.criteria},
        disproved={id: proof for id, proof in loop.evidence.replays.items() if id in loop.unmet and proof.fails},
        refusal=loop.refusal if isinstance(answer, ReviewAnswer) else None,
        ran=_listed(ran),
        runs=len(ran),
        still_open=[finding.id for finding in loop.blockers if finding not in new],
    )
    step.do(PostReview(sha=turn.sha, note=body, inline=inline, in_body=[f.id for f in new if f.id not in inline]))
