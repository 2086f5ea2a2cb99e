"""A turn that made commits: its attempt is adopted, pushed or kept, and its round is closed."""

from itertools import takewhile

from bot.loop import clearance
from bot.loop.model import journal
from bot.loop.model.ci_watch import Mending
from bot.loop.model.facts import CiRun
from bot.loop.model.note import note
from bot.loop.model.records import DiffNotes, Limit, Rejection, Round
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Landing, PendingTurn, Turn
from bot.loop.next_task import builder_task
from bot.loop.rounds import best, evidence, finalize, findings, merge_base, proposal, pushers, questions, stalls, verify
from bot.loop.rounds.attempt import Attempt, judge_attempt
from bot.loop.turns import budget, preflight
from bot.loop.turns.turn import fail, instruct, settle
from gates.protocol.answers import BuildAnswer
from gates.protocol.diff import DiffFacts
from gates.protocol.evidence import has_lost
from gates.protocol.order import Carry, Instruction
from gates.protocol.result import Failure, Result
from gates.text.fingerprint import fingerprint

UNREVIEWED_IN_A_ROW = 2  # rounds that were cut off. The next is reviewed, so that stalls can be told from progress


def delivered(step: Step, turn: Turn, answer: BuildAnswer | None, result: Result) -> None:
    loop, facts = step.loop, result.facts
    assert facts
    if result.conflicts and answer is None:
        merge_base.conflicted(step, turn, result)
    elif turn.task == "revert" and loop.phase == "finalize" and finalize.undoes_the_base(loop, facts):
        finalize.keep_the_pass(step, turn)
    else:
        if turn.task == "merge" and loop.cleared:  # a verdict may be carried, but no oracle's result is
            if has_lost(loop.evidence.replays, result.replayed):
                clearance.void(loop)
            verify.take(step, turn, facts.head, result)
        elif turn.task == "revert":
            evidence.take_replays(loop, turn, facts.head, result)
        adopt(step, judge_attempt(loop, turn, answer, result))


def cut_off(step: Step, turn: Turn, limit: Limit, result: Result) -> Attempt:
    """The commits of a builder that reached a limit, as an attempt with no answer."""
    attempt = judge_attempt(step.loop, turn, None, result)
    step.record(journal.CutOff(by=limit, commits=len(attempt.facts.commits)))
    return attempt._replace(cut_off_by=limit)


def adopt(step: Step, attempt: Attempt) -> None:
    """Makes the attempt the loop's own: records it, and tells its job what to do with the commits."""
    loop, turn, facts = step.loop, attempt.turn, attempt.facts
    turn.landing = attempt.landing
    for verdict in attempt.landing.failed:
        step.record(journal.GateFired(gate=verdict.gate, reason=verdict.reason))
    if turn.kind.is_round:
        _enter_in_round(loop, loop.rounds[-1], attempt)
        proposal.take(step, attempt.patch, attempt.answer)
    elif turn.task == "replay" and (current := loop.rounds[-1]).winner and current.tree is None:
        won = attempt._replace(answer=current.answer, cut_off_by=current.cut_off_by, left_out=current.left_out)
        _enter_in_round(loop, current, won)
    if finalize.is_the_pass(loop, turn):
        loop.simplification = loop.simplification.replace(lines=facts.since or {})
    loop.diff_notes = _diff_notes(facts)
    if why := pushers.another_apps_change(loop, facts, after_a_round=True):
        step.halt("blocked", why)
    _push_or_keep(step, attempt)


def _diff_notes(facts: DiffFacts) -> DiffNotes:
    weakened, generated = facts.weakened_tests, [file.path for file in facts.files if file.let_through]
    totals = {"weakened_tests": len(weakened), "said_generated": len(generated)}
    return DiffNotes(weakened_tests=weakened[:1000], said_generated=generated[:50], totals=totals)


def _enter_in_round(loop: Loop, current: Round, attempt: Attempt) -> None:
    facts = attempt.facts
    current.answer, current.cut_off_by = attempt.answer, attempt.cut_off_by
    current.left_out = attempt.left_out[:60]
    current.commits = [f"{commit.sha[:10]} {commit.subject}" for commit in facts.commits[:20]]
    current.weakened_tests = facts.weakened_in_turn[:50]
    current.totals = {
        "left_out": len(attempt.left_out),
        "commits": len(facts.commits),
        "weakened_tests": len(facts.weakened_in_turn),
    }
    stalls.note_tree(loop, current, facts.start_tree, facts.tree)


def _push_or_keep(step: Step, attempt: Attempt) -> None:
    loop, turn, facts, landing = step.loop, attempt.turn, attempt.facts, attempt.landing
    is_empty = facts.head == turn.sha
    if landing.is_withheld and (is_empty or facts.commits_hold_a_secret):
        withheld(step, turn, None)
    elif is_empty:
        landed(step, turn)
    elif landing.is_withheld or loop.head != turn.sha or preflight.exposure_in_the_way(step, turn.kind):
        instruct(step, turn, Instruction(action="keep", head=facts.head), [])
    else:
        commits = [commit.sha for commit in facts.commits]
        turn.landing = landing.replace(to_sign=commits if loop.signs else [])
        ref = turn.unsigned_ref if turn.landing.to_sign else None
        instruct(step, turn, Instruction(action="push", head=facts.head, ref=ref), commits)


def withheld(step: Step, turn: Turn, carry: Carry | None) -> None:
    """Settles a turn whose commits a gate keeps off the branch."""
    assert turn.landing
    failed = turn.landing.failed
    settle(step, turn)
    if turn.has_a_builders_work:
        turn_back(step, Rejection(gates=failed, carry=carry), [verdict.gate for verdict in failed])
    else:
        fail(step, turn, Failure(kind="environment", detail=failed[0].reason))


def landed(step: Step, turn: Turn) -> None:
    """Settles a turn whose commits, if it made any, are on the branch."""
    loop, landing = step.loop, turn.landing
    assert landing
    settle(step, turn)
    if landing.head != turn.sha:
        loop.tip = loop.tip.replace(pushed=True)
        step.record(journal.AppPushed(head=landing.head))
    loop.tip = loop.tip.measured(landing)
    if turn.superseded:
        return
    if turn.has_a_builders_work:
        close_round(step, landing)
        return
    earlier = _take_verdicts(loop, landing)
    if turn.task == "merge":
        merge_base.merged(step, turn, landing, earlier)
    elif loop.oracles.undo:
        best.undone(step, turn, landing)
    else:
        finalize.reverted(step, turn, landing)


def _take_verdicts(loop: Loop, landing: Landing) -> Rejection:
    """Records what the gates made of commits that are on the branch, and returns the rejection that they answer."""
    earlier, loop.rejection = loop.rejection or Rejection(), None
    loop.flagged = sorted({spot.path for verdict in landing.failed for spot in verdict.spots})
    if not landing.lacks_base:
        loop.merging = loop.merging.replace(conflict=None)
    return earlier


def close_round(step: Step, landing: Landing) -> None:
    """Ends the builder's part of a round whose commits, if it made any, are on the branch."""
    earlier = _take_verdicts(step.loop, landing)
    if step.loop.rounds[-1].cut_off_by:
        _close_cut_off_round(step, landing)
    else:
        _close_answered_round(step, landing, earlier.ci)


def _close_answered_round(step: Step, landing: Landing, red: list[CiRun]) -> None:
    """Takes in the answer of a round that has landed. `red` are the checks that the builder was asked to mend."""
    loop, current = step.loop, step.loop.rounds[-1]
    assert current.answer
    current.head, current.mends_ci = landing.head, bool(red)
    findings.take_responses(step, current.answer)
    questions.take(step, current.answer.questions, "builder")
    has_proposed = proposal.is_fresh(loop)
    missing = "" if has_proposed or loop.phase == "finalize" else (current.answer.blocked or "").strip()
    if landing.failed:
        turn_back(step, Rejection(gates=landing.failed), [verdict.gate for verdict in landing.failed])
    elif not (loop.pushed or missing or loop.waiting_for):
        turn_back(step, Rejection(note=note("stalls.nothing_built")), [])
    elif _awaits_an_answer(loop):
        loop.assess(wants_more=True)
    if red and (missing or not (landing.failed or current.answer.questions or has_proposed)):
        _note_the_try(loop, red, gave_up=bool(missing) or current.tree_is == "unchanged")
    if missing and red:
        step.halt("blocked", note("ci.unmended", run=red[0], said=missing), lifts_when="ci_mended")
    elif missing:
        step.halt("blocked", note("halts.missing", by="builder", what=missing))


def _close_cut_off_round(step: Step, landing: Landing) -> None:
    """Has the builder go on. No reviewer is paid for work that is known to be half done, unless a review is overdue."""
    loop = step.loop
    loop.rounds[-1].head = landing.head
    unreviewed = list(takewhile(lambda each: each.cut_off_by and not each.judged, reversed(loop.rounds)))
    if landing.failed:
        turn_back(step, Rejection(gates=landing.failed), [verdict.gate for verdict in landing.failed])
    elif len(unreviewed) <= UNREVIEWED_IN_A_ROW and has_a_round_left(loop):
        loop.assess(wants_more=True)


def has_a_round_left(loop: Loop) -> bool:
    return not budget.limit_reached(loop, PendingTurn(task=builder_task(loop)))


def _awaits_an_answer(loop: Loop) -> bool:
    """Whether the builder has asked a question, and has a round left for the answer. The last round is reviewed."""
    asked = not loop.options.builder_answers and any(each.asked_by == "builder" for each in loop.open_questions)
    return asked and loop.phase != "finalize" and has_a_round_left(loop)


def _note_the_try(loop: Loop, red: list[CiRun], gave_up: bool) -> None:
    if loop.ci:
        for run in red:
            logs = [each.log for each in (run, *loop.ci.was_red) if each.name == run.name]
            loop.ci.set_mending(run.name, Mending(tried=fingerprint(*logs), given_up=gave_up))


def turn_back(step: Step, rejection: Rejection, gates: list[str]) -> None:
    """Ends the round with a rejection, for which no reviewer was paid."""
    loop = step.loop
    loop.rejection = rejection
    if loop.rounds and not loop.rounds[-1].judged:
        loop.rounds[-1].turned_back = gates
    stalls.judge_round(step)
    if loop.phase == "finalize":
        finalize.give_up(loop)


def too_large(step: Step, why: str, carry: Carry | None) -> None:
    """Turns back a round that is too large for the app or for GitHub, and halts at the second in a row."""
    loop = step.loop
    again = any(each.too_large for each in loop.rounds[-2:-1]) and loop.phase != "finalize"
    loop.rounds[-1].too_large = True
    turn_back(step, Rejection(note=note("checkout.too_large", why=why), carry=carry), ["size"])
    if again:
        step.halt("blocked", note("checkout.still_too_large", why=why))
