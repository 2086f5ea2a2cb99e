"""The plan: shown, approved, and approved again if it changes."""

from bot.loop.commands import notes
from bot.loop.model import journal
from bot.loop.model.events import Commanded
from bot.loop.model.facts import Issue
from bot.loop.model.note import note
from bot.loop.model.plan_text import difference, digest, plan_in
from bot.loop.model.planning import OwnEdit
from bot.loop.model.records import Base, Pin, PlanVersion, Progress, Tip
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.parse.flags import asks_for_quick
from bot.loop.planning import quick, quiz, work
from bot.loop.rounds import phases, proposal, stalls
from bot.loop.series import lead
from bot.loop.turns import preflight
from gates.text.credentials import mask
from gates.text.hidden import without_invisible
from gates.text.safe import visible


def show(step: Step, issue: Issue) -> None:
    """Puts the issue's text on display, unless it is there already or is the approved one."""
    loop, text = step.loop, visible(issue.body)
    pin = Pin(path=issue.file.path, blob=issue.file.blob, named_in=digest(text)) if issue.file else None
    if issue.file:
        text = f"{text}\n\n{visible(issue.file.text)}"
    elif (shown := loop.shown_plan) and shown.file and shown.file.named_in == digest(text):
        return  # the approved blob stands, whatever has become of the file
    current, title = digest(text), mask(without_invisible(issue.title))
    if loop.approved and _is_the_approved_text(loop, loop.approved, current):
        loop.proposed = None
    elif not loop.proposed or (loop.proposed.digest, loop.proposed.title) != (current, title):
        plan = plan_in(issue, loop.approved.plan if loop.series and loop.approved else None)
        version = PlanVersion(title=title, text=text, digest=current, plan=plan, shown_at=step.now, file=pin)
        _propose(step, version, issue.read_at)
    elif loop.proposed.text != text:  # a tick is no edit, but it settles a decision
        plan = loop.proposed.plan.model_copy(update={"decisions": plan_in(issue).decisions})
        loop.proposed = loop.proposed.model_copy(update={"text": text, "plan": plan})
    quick.show_as_criterion(step)


def _is_the_approved_text(loop: Loop, approved: PlanVersion, current: str) -> bool:
    return current in (approved.digest, digest(approved.text)) or _is_own_edit(loop, approved, current)


def _is_own_edit(loop: Loop, before: PlanVersion, current: str) -> bool:
    """Whether the app made the text with this digest from `before`, by writing down maintainers' decisions."""
    return loop.planning.own_edit == OwnEdit(before=before.digest, after=current)


def _propose(step: Step, version: PlanVersion, read_at: float | None) -> None:
    """Replaces the plan on display. Only an `approve` that is written from now on counts, unless the app edited it."""
    loop, before = step.loop, step.loop.proposed
    if read_at is not None:
        version.shown_at = read_at + 1 if loop.shown_plan else read_at  # a comment of the same second may be older
    loop.planning.objection = None
    loop.replaced_text = before.text if before else None
    loop.proposed = version
    step.record(journal.PlanShown(digest=version.digest, amendment=loop.approved is not None))
    quick.show_as_criterion(step)
    if before and before.title == version.title and _is_own_edit(loop, before, version.digest):
        loop.proposed.shown_at = before.shown_at


def approve(step: Step, command: Commanded) -> None:
    loop, proposed = step.loop, step.loop.proposed
    if proposed and not proposed.plan.attempted and asks_for_quick(command.rest):
        preflight.load_config(step, command.rest)
        quick.stop_planning(step)
        quick.show_as_criterion(step)
        step.reply(note("guidance.one_criterion"))
        return
    work.refuse_if_busy(loop)
    if quiz.skip(step, command):
        return
    if proposed is None:
        raise Refusal(note("replies.nothing_to_approve"))
    if command.written_at < proposed.shown_at:
        before = loop.replaced_text or (loop.approved and loop.approved.text)
        diff = difference(before, proposed.text) if before else ""
        raise Refusal(note("replies.plan_changed", diff=diff), gate="approval")
    if not (proposed.plan.attempted or loop.approved):
        raise Refusal(note("planning.no_plan"))
    if not proposed.plan.ok:
        raise Refusal(note("obstacles.bad_plan", problems=proposed.plan.problems), gate="plan-readable")
    if loop.planning.undecided(proposed.plan):
        raise Refusal(note("planning.undecided"), gate="plan-readable")
    preflight.load_config(step, command.rest)
    version = proposed.model_copy(update={"approved_by": step.sender})
    loop.proposed = loop.replaced_text = loop.planning.work = loop.planning.objection = None
    if loop.approved:
        amend(step, version)
    else:
        _record(step, version)
        notes.take_unheard(step, proposed.text)
        _begin(step)


def _record(step: Step, version: PlanVersion) -> None:
    loop, by = step.loop, version.approved_by or ""
    step.record(journal.Approved(by=by, digest=version.digest, amendment=loop.approved is not None))
    loop.approved = version


def _wording(version: PlanVersion | None, id: str) -> list[str]:
    return [each.text for each in version.plan.criteria if each.id == id] if version else []


def _begin(step: Step) -> None:
    loop, setup = step.loop, step.facts.setup
    assert setup and setup.base_sha
    loop.base = Base(branch=setup.base_branch, sha=setup.base_sha, tip=setup.base_sha)
    loop.tip = Tip(sha=setup.base_sha)
    loop.pushes = []
    step.move("approve")
    step.lift_halt()


def amend(step: Step, version: PlanVersion) -> None:
    """Goes on under an edited plan. History and spending carry over, and verdicts on the old plan do not."""
    loop = step.loop
    before = loop.approved
    _record(step, version)
    if loop.series and before:  # each part that the edit changes does the rest for itself
        loop.series = lead.rearranged(loop.series, before.plan, version.plan)
        return
    loop.deferred = {id: each for id, each in loop.deferred.items() if _wording(version, id) == _wording(before, id)}
    phases.withdraw_verdict(step, afresh=True)
    step.move("amend")
    step.lift_halt()
    loop.refusal = loop.retry = None
    proposal.drop(loop, note("patches.plan_edited"))
    loop.criteria = {}  # their proofs go with them
    loop.progress = Progress(trees=loop.progress.trees)
    stalls.start_afresh(loop)
