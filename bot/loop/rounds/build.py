"""A turn that made commits: judged by the gates, then pushed or kept, then handed on."""

from bot.loop.clearance import is_verified
from bot.loop.model import journal
from bot.loop.model.ci_watch import Mending
from bot.loop.model.effects import CancelRun, Instruct, Timer
from bot.loop.model.events import PushReported
from bot.loop.model.facts import CiRun
from bot.loop.model.note import note
from bot.loop.model.records import Diff, Rejection, Suspects
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Landing, MergeData, PendingTurn, Turn
from bot.loop.rounds import finalize, findings, merge_base, phases, pushers, questions, signing, stalls, verify
from bot.loop.turns import budget, workflows
from bot.loop.turns.turn import SLACK_SECONDS, fail, schedule_again, set_deadline, settle
from gates.model import Model
from gates.protocol.answers import BuildAnswer
from gates.protocol.diff import DiffFacts
from gates.protocol.order import Carry, Instruction
from gates.protocol.result import Failure, Result
from gates.rules import Submission, judge
from gates.text.fingerprint import fingerprint


def delivered(step: Step, turn: Turn, answer: Model | None, result: Result) -> None:
    loop, facts = step.loop, result.facts
    assert facts and isinstance(answer, BuildAnswer | None)
    if result.conflicts and answer is None:
        merge_base.conflicted(step, turn, result)
        return
    if turn.task == "revert" and finalize.undoes_the_base(loop, facts):
        finalize.keep_the_pass(step, turn)
        return
    criteria = loop.approved.plan.ids if loop.approved else []
    failed = judge(
        Submission(
            turn.task,
            loop.rounds[-1].answer if turn.task == "replay" else answer,
            facts,
            loop.config,
            criteria,
            loop.flagged,
        )
    )
    for verdict in failed:
        step.record(journal.GateFired(gate=verdict.gate, reason=verdict.reason))
    if answer:
        loop.rounds[-1].answer, loop.rounds[-1].left_out = answer, result.left_out[:60]
        loop.rounds[-1].commits = [f"{commit.sha[:10]} {commit.subject}" for commit in facts.commits[:20]]
        loop.rounds[-1].weakened_tests = facts.weakened_in_turn[:50]
        stalls.note_tree(loop, loop.rounds[-1], facts.start_tree, facts.tree)
    if turn.task == "merge" and loop.cleared:  # a verdict may be carried, but no oracle's result is
        verify.take(step, facts.head, result)
    if finalize.is_the_pass(loop, turn):
        loop.simplification = loop.simplification.replace(lines=facts.since or {})
    said_generated = [file.path for file in facts.files if file.let_through]
    loop.suspects = Suspects(weakened_tests=facts.weakened_tests[:1000], said_generated=said_generated[:50])
    turn.landing = Landing(
        **dict(Diff.of(facts)),
        clean_merge_of=facts.clean_merge_of,
        lacks_base=facts.lacks_base,
        failed=failed,
        failed_commands=result.failed_commands,
    )
    if why := pushers.not_ours_to_undo(loop, facts, after_a_round=True):
        step.halt("blocked", why)
    if any(verdict.withholds for verdict in failed):
        _withhold(step, turn, facts)
    elif facts.head == turn.sha:
        landed(step, turn)
    elif loop.head != turn.sha or workflows.in_the_way(step, turn.kind):  # a person, or a workflow, came in between
        _instruct(step, turn, Instruction(action="keep", head=facts.head), [])
    else:
        commits = [commit.sha for commit in facts.commits]
        turn.landing = turn.landing.replace(to_sign=commits if loop.signs else [])
        ref = signing.ref_of(turn) if turn.landing.to_sign else None
        _instruct(step, turn, Instruction(action="push", head=facts.head, ref=ref), commits)


def save_unfinished(step: Step, turn: Turn, facts: DiffFacts | None) -> None:
    """Keeps the commits of a turn that was cut off, so that the next try goes on from there."""
    if facts and facts.head != turn.sha and not facts.commits_hold_a_secret and turn.kind.is_round:
        step.do(Instruct(order=turn.id, instruction=Instruction(action="keep", head=facts.head)))
        step.loop.rejection = step.loop.rejection or Rejection()
        step.loop.rejection.carry = Carry(order=turn.id, start=turn.sha, head=facts.head)


def interrupt(step: Step) -> bool:
    """Stops the builder at work, so that its round starts again with a new prompt. False if there is none."""
    turn = step.loop.turn
    if turn is None or not turn.kind.is_round or turn.landing or turn.stranded:
        return False
    step.record(journal.Interrupted(order=turn.id))
    if turn.run_id is None:
        step.supersede(turn)
        schedule_again(step, turn, attempt=turn.attempt)
    elif not turn.interrupted:
        turn.interrupted = True
        step.do(CancelRun(run_id=turn.run_id))  # its job still saves and delivers what there is
    return True


def interrupted(step: Step, turn: Turn, facts: DiffFacts | None) -> None:
    """Keeps an interrupted round's work, and starts it again.

    Even an answer that came in time was given without the note. The next try waits until we hold the work.
    """
    if facts and facts.head != turn.sha and not facts.commits_hold_a_secret:
        turn.landing = Landing(**dict(Diff.of(facts)))
        _instruct(step, turn, Instruction(action="keep", head=facts.head), [])
    else:
        _start_again(step, turn, None)


def _start_again(step: Step, turn: Turn, carry: Carry | None) -> None:
    settle(step, turn)
    if carry:
        step.loop.rejection = (step.loop.rejection or Rejection()).model_copy(update={"carry": carry})
    schedule_again(step, turn, attempt=turn.attempt)


def again_from_nothing(step: Step, turn: Turn, failure: Failure) -> None:
    """Builds the round again, since its kept commits are gone. No model was called, so no retry is spent."""
    loop = step.loop
    assert loop.rejection
    settle(step, turn)
    step.record(journal.Failed(order=turn.id, task=turn.task, kind=failure.kind, detail=failure.detail))
    step.reply(note("recovery.expired", round=turn.round))
    loop.rejection.carry = None
    if turn.task == "replay":
        loop.rejection, loop.rounds[-1].answer = None, None
        loop.pending = PendingTurn(task=loop.rounds[-1].task, counted=True)
    else:
        schedule_again(step, turn, attempt=turn.attempt)


def landed(step: Step, turn: Turn) -> None:
    loop, landing = step.loop, turn.landing
    assert landing
    settle(step, turn)
    if landing.head != turn.sha:
        loop.tip = loop.tip.replace(pushed=True)
        step.record(journal.Pushed(head=landing.head))
    loop.tip = loop.tip.measured(landing)
    if turn.superseded:
        return
    red = loop.rejection.ci if loop.rejection else []
    loop.rejection = None
    loop.flagged = sorted({spot.path for verdict in landing.failed for spot in verdict.spots})
    if not landing.lacks_base:
        loop.merging = loop.merging.replace(conflict=None)
    if turn.task == "revert":
        finalize.reverted(step, turn, landing)
    elif turn.task == "merge":
        merge_base.merged(step, turn, landing)
    else:
        _hand_on(step, landing, red)


def turn_back(step: Step, rejection: Rejection, gates: list[str]) -> None:
    """Ends the round with a rejection, and schedules the next step. No reviewer was paid for it."""
    loop = step.loop
    loop.rejection = rejection
    if loop.rounds and not loop.rounds[-1].judged:
        loop.rounds[-1].turned_back = gates
    stalls.judge_round(step)
    if loop.phase == "finalize":
        finalize.give_up(step)
    else:
        step.schedule(phases.builder_task(loop))


def too_large(step: Step, why: str, carry: Carry | None) -> None:
    """Turns back a round that is too large for us or for GitHub.

    The same commits would fail again, so the builder is told. A repeat needs a person.
    """
    loop = step.loop
    again = any(each.too_large for each in loop.rounds[-2:-1]) and loop.phase != "finalize"
    loop.rounds[-1].too_large = True
    turn_back(step, Rejection(note=note("checkout.too_large", why=why), carry=carry), ["size"])
    if again:
        step.halt("blocked", note("checkout.still_too_large", why=why))


def _hand_on(step: Step, landing: Landing, red: list[CiRun]) -> None:
    """Schedules what follows a round. `red` are the checks that it was asked to mend."""
    loop, current = step.loop, step.loop.rounds[-1]
    assert current.answer
    current.head = landing.head
    findings.take_responses(step, current.answer)
    questions.take(step, current.answer.questions, "builder")
    missing = (current.answer.blocked or "").strip() if loop.phase != "finalize" else ""
    if landing.failed:
        turn_back(step, Rejection(gates=landing.failed), [verdict.gate for verdict in landing.failed])
    elif not loop.pushed and (missing or loop.waiting_for):
        step.schedule(phases.builder_task(loop))
    elif not loop.pushed:
        turn_back(step, Rejection(note=note("stalls.nothing_built")), [])
    elif _has_asked(loop):
        step.schedule(phases.builder_task(loop))
    elif loop.phase == "finalize" and loop.cleared and loop.tip.tree == loop.cleared.tree and is_verified(loop):
        step.schedule("finish")
    else:
        step.schedule(phases.reviewer_task(loop))
    if red and (missing or not (landing.failed or current.answer.questions)):
        _note_the_try(loop, red, gave_up=bool(missing) or current.tree_is == "unchanged")
    if missing and red:
        step.halt("blocked", note("ci.unmended", run=red[0], said=missing), lifts_when="ci_mended")
    elif missing:
        step.halt("blocked", note("halts.missing", by="builder", what=missing))


def _note_the_try(loop: Loop, red: list[CiRun], gave_up: bool) -> None:
    if loop.ci:
        for run in red:
            logs = [each.log for each in (run, *loop.ci.was_red) if each.name == run.name]
            loop.ci.set_mending(run.name, Mending(tried=fingerprint(*logs), given_up=gave_up))


def _has_asked(loop: Loop) -> bool:
    """Whether the builder's question comes before the review.

    The answer goes to the builder, unless no round is left for it. The last round is always reviewed.
    """
    asked = not loop.options.builder_answers and any(each.asked_by == "builder" for each in loop.open_questions)
    next_round = PendingTurn(task=phases.builder_task(loop))
    return asked and loop.phase != "finalize" and not budget.limit_reached(loop, next_round)


def _withhold(step: Step, turn: Turn, facts: DiffFacts) -> None:
    if facts.commits_hold_a_secret or facts.head == turn.sha:
        withheld(step, turn, None)
    else:
        _instruct(step, turn, Instruction(action="keep", head=facts.head), [])


def withheld(step: Step, turn: Turn, carry: Carry | None) -> None:
    assert turn.landing
    failed = turn.landing.failed
    settle(step, turn)
    if turn.kind.is_round or turn.task == "replay":
        turn_back(step, Rejection(gates=failed, carry=carry), [verdict.gate for verdict in failed])
    else:
        fail(step, turn, Failure(kind="environment", detail=failed[0].reason))


def _instruct(step: Step, turn: Turn, instruction: Instruction, commits: list[str]) -> None:
    turn.stage = "pushing" if instruction.action == "push" else "keeping"
    step.do(Instruct(order=turn.id, instruction=instruction, commits=commits))
    set_deadline(step, turn, SLACK_SECONDS)


REPLAYS = 3
LAG_SECONDS = 5


def push_reported(step: Step, turn: Turn, event: PushReported) -> None:
    if turn.landing is None:
        return
    carry = (
        Carry(order=turn.id, start=turn.sha, head=turn.landing.unsigned or turn.landing.head) if event.kept else None
    )
    if turn.superseded:
        settle(step, turn)
    elif turn.interrupted:
        _start_again(step, turn, carry)
    elif any(verdict.withholds for verdict in turn.landing.failed):
        withheld(step, turn, carry)
    elif event.error or turn.stage == "keeping":
        _not_pushed(step, turn, event, carry)
    elif turn.landing.to_sign:
        signing.begin(step, turn)
    elif step.loop.head != turn.sha:  # it landed, and a person has pushed on top since
        landed(step, turn)
    else:
        step.do(Timer(at=step.now + LAG_SECONDS))  # the API can lag behind git


def _not_pushed(step: Step, turn: Turn, event: PushReported, carry: Carry | None) -> None:
    """Deals with a push that failed. The commits are paid for, so they are kept and pushed later, with no agent."""
    loop = step.loop
    settle(step, turn)
    merge_base.follow(step)
    if event.too_large and (turn.kind.is_round or turn.task == "replay"):
        too_large(step, event.error or "", carry)
        return
    overtaken = loop.head != turn.sha or (turn.stage == "keeping" and not event.error)
    if carry and (turn.kind.is_round or turn.task == "replay"):
        loop.rejection = Rejection(carry=carry)
        loop.pending = PendingTurn(task="replay", attempt=turn.attempt + 1 if turn.task == "replay" else 0)
    else:
        schedule_again(step, turn, attempt=turn.attempt)
    if overtaken and loop.pending_turn and loop.pending_turn.attempt < REPLAYS:
        return
    if event.edits_workflows and isinstance(turn.data, MergeData) and turn.data.base != loop.base.tip:
        step.schedule("merge", turn.data.replace(base=loop.base.tip))  # the workflows that it carried are outdated
    elif event.edits_workflows and (loop.merging.conflict or turn.task == "merge"):
        step.halt("blocked", note("merge.refused", base=loop.base_branch, branch=loop.branch), lifts_when="pushed")
    else:
        step.halt("blocked", note("halts.push_refused", error=event.error or "non-fast-forward"))


def pull_refused(step: Step, words: str) -> None:
    """Halts, since GitHub would not open the pull request. Nothing more is paid for until people can see it."""
    loop = step.loop
    if loop.over or loop.pull or loop.outcome not in (None, "complete"):
        return
    if loop.outcome == "complete":
        phases.reopen(step)
        step.schedule("finish")
    step.halt("blocked", note("refusals.pull", words=words, branch=loop.branch))
