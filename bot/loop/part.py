"""A part's loop is an ordinary one, but it takes its plan, config, budget and notes from its series."""

from bot.loop import clearance
from bot.loop.commands import approve, control, notes
from bot.loop.model import journal
from bot.loop.model.events import Event
from bot.loop.model.records import Base, Tip
from bot.loop.model.series import Brief, Part, PartFacts, PartReport
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.rounds import unfinished
from bot.loop.whose_move import Move, whose_move


def start(event: Event, facts: PartFacts) -> Step:
    """Starts a part's loop, under the approval of its series. It waits until it has ground to stand on."""
    brief = facts.brief
    assert event.number and brief.plan.approved_by
    loop = Loop(
        repo=event.repo,
        number=event.number,
        started_by=brief.plan.approved_by,
        started_at=facts.now,
        part=Part(series=brief.series, resumes=brief.resumes),
        approved=brief.plan,
        planning=brief.planning.model_copy(deep=True),
        base=Base(branch=brief.base_branch, sha=brief.base_sha, tip=brief.base_sha),
        tip=Tip(sha=brief.base_sha),
        linear=brief.linear,
    )
    step = Step(loop, event, facts)
    step.record(journal.Started(by=loop.started_by))
    step.move("approve")
    return step


def take_brief(step: Step) -> None:
    loop, part, facts = step.loop, step.loop.part, step.facts
    if not (part and isinstance(facts, PartFacts) and facts.issue) or loop.over:
        return
    brief = facts.brief
    if brief.ended:
        control.end(step, brief.ended)
        return
    part.place, part.titles, part.elsewhere, part.news = brief.place, brief.titles, brief.elsewhere, brief.news
    _take_settings(loop, part, brief)
    _take_plan(step, brief)
    _take_proofs(loop, part, brief)
    _take_notes(step, part, brief)
    is_stopped = loop.halt or loop.paused_by or part.waits == "series_paused"
    if part.resumes != brief.resumes and loop.outcome != "complete" and is_stopped:
        control.go_on(step, brief.resumed_by)
    part.resumes = brief.resumes


def _take_settings(loop: Loop, part: Part, brief: Brief) -> None:
    """Takes what has changed in the series' config and flags, so that a flag which was given on this part lasts."""
    config, before = brief.config.model_dump(mode="json"), part.settings
    if changed := [key for key, value in config.items() if key not in before or before[key] != value]:
        loop.config = loop.config.model_copy(update={key: getattr(brief.config, key) for key in changed})
        loop.trusted = brief.trusted
    own = {key: value for key, value in loop.options.overrides.items() if key not in changed}
    answers = loop.options.builder_answers or brief.options.builder_answers
    overrides = brief.options.overrides | own
    loop.options = brief.options.model_copy(update={"overrides": overrides, "builder_answers": answers})
    loop.signs = loop.signs or brief.signs  # a rule on the series' base meets these commits in the end
    part.settings = config


def _take_plan(step: Step, brief: Brief) -> None:
    loop = step.loop
    assert loop.approved and brief.plan.approved_by
    if loop.approved.digest != brief.plan.digest:
        approve.amend(step, brief.plan)
    loop.approved, loop.proposed = brief.plan, brief.edited


def _take_proofs(loop: Loop, part: Part, brief: Brief) -> None:
    kept = loop.evidence.replays
    kept |= {id: proof for id, proof in brief.proofs.items() if id not in kept or kept[id].command != proof.command}
    part.inherited = list(brief.proofs)


def _take_notes(step: Step, part: Part, brief: Brief) -> None:
    for each in (each for each in brief.notes if each.number > part.last_note):
        notes.keep(step, each.by, each.text, each.comment)
        part.last_note = each.number
        if each.number == brief.urgent_note:
            unfinished.interrupt(step)


def report_of(loop: Loop, pull: int | None) -> PartReport:
    """What the series is to know. It leaves out what changes within a turn, since each change costs a request."""
    part, cleared = loop.part, loop.cleared if clearance.is_cleared(loop) else None
    assert part
    move, turn = whose_move(loop), loop.turn
    if turn and move.who in ("app", "builder", "reviewer"):
        move = Move("app" if turn.kind.role == "none" else turn.kind.role, turn.task)
    is_out_of_our_hands = loop.merged or loop.released is not None
    return PartReport(
        who=move.who,
        what=move.what,
        outcome=loop.outcome,
        branch=loop.branch,
        head=loop.head if loop.pushed else "",
        change=cleared.patch_id if cleared else loop.head,
        pull=loop.pull or pull,
        merged=loop.merged,
        merged_as=loop.merged_as,
        merged_into=part.merged_into,
        released=loop.released is not None,
        is_cleared=cleared is not None,
        is_done=is_out_of_our_hands or (loop.outcome == "complete" and "branch" not in loop.gone),
        criteria={id: state.status for id, state in loop.criteria.items()},
        deferred=loop.deferred,
        proofs={id: proof for id, proof in loop.evidence.replays.items() if loop.shown_by(id) in ("proved", "kept")},
        rounds=loop.round,
        spent=loop.spent,
        reserved=loop.reserved,
        news=part.news,
        token=part.token,
        resumes=part.resumes,
        awaits_ground=loop.outcome != "complete" and part.waits in ("below", "base"),
    )
