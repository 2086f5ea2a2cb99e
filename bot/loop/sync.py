"""Brings the loop in line with GitHub before any event is handled, so that a lost webhook loses nothing."""

from bot.loop import checks, part
from bot.loop.commands import approve, control, review
from bot.loop.model import journal
from bot.loop.model.note import note
from bot.loop.model.records import Tip
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.rounds import build, ci, merge_base, phases, proposal, pushers, restack
from bot.loop.turns.turn import retry
from gates.text.credentials import mask
from gates.text.hidden import without_invisible


def observe(step: Step) -> None:
    loop, facts = step.loop, step.facts
    _follow_losses(step)
    if facts.base and facts.base.head and not loop.part:
        loop.base = loop.base.replace(tip=facts.base.head)
    head = facts.pull.head if facts.pull and facts.pull.merged else facts.branch and facts.branch.head
    if head and loop.approved and checks.owns_its_branch(loop):
        follow = review.follow_author if loop.read_only else _follow_the_branch
        follow(step, head)
    pushers.attribute(step)
    if facts.pull:
        loop.pull = facts.pull.number
        if not (facts.pull.open or restack.is_astray(loop, facts.pull)):
            _closed(step, "merged" if facts.pull.merged else "pull_closed")
        if facts.pull.merged and not loop.merged:
            step.record(journal.Merged())
        loop.merged, loop.merged_as = facts.pull.merged, facts.pull.merged_as
    if facts.issue:
        _follow_the_issue(step, facts.issue.open)
    if facts.issue and not (loop.over or facts.issue.gone or loop.part):
        approve.show(step, facts.issue)
    if loop.over and loop.approved:
        loop.proposed = None  # nobody can approve an edit any more
    _follow_the_title(step)
    if facts.additions and not loop.approved:
        loop.said = facts.additions
    part.take_brief(step)
    restack.observe(step)
    ci.watch(step)
    merge_base.watch(step)


def _follow_the_title(step: Step) -> None:
    source = step.facts.pull if step.loop.adopted else step.facts.issue
    if source and source.title:
        title = mask(without_invisible(source.title))
        step.loop.renamed = "" if title == step.loop.title else title


def _follow_the_issue(step: Step, is_open: bool) -> None:
    """Ends a loop whose issue is closed. A part that was ticked off as done must still follow its base afterwards."""
    part = step.loop.part
    if not (is_open or (part and part.issue_is_closed)):
        _closed(step, "issue_closed")
    if part:
        part.issue_is_closed = not is_open


def _closed(step: Step, how: str) -> None:
    if not step.loop.over and step.loop.outcome != "complete":
        control.end(step, note(f"halts.{how}"))


def _follow_the_branch(step: Step, head: str) -> None:
    loop = step.loop
    if head == loop.head:
        return
    pushing = (turn for turn in loop.turns.values() if turn.stage == "pushing" and turn.landing)
    if ours := next((turn for turn in pushing if turn.landing and turn.landing.head == head), None):
        loop.tip = Tip(sha=head, pushed=True)
        build.landed(step, ours)
    else:
        _pushed_by_a_person(step, head)


def _pushed_by_a_person(step: Step, head: str) -> None:
    """Takes a person's push as the head. A builder at work goes on, and its own push will be refused."""
    loop = step.loop
    is_the_bases = head in (loop.base.sha, loop.base.tip)  # such a commit never gets our checks
    pushers.moved(loop)
    loop.tip = Tip(sha=head, pushed=not is_the_bases)
    loop.brought = loop.brought if is_the_bases else head
    step.record(journal.PersonPushed(head=head))
    if loop.over:
        return
    proposal.pushed(step)
    phases.reopen(step)
    loop.merging = loop.merging.replace(due="", conflict=None)  # if it still conflicts, git will say so again
    if loop.halt and loop.halt.lifts_when == "pushed":
        step.lift_halt()
        loop.rejection = None
    if loop.rejection and not (loop.rejection.gates or loop.rejection.carries):  # the rest spoke of the old head
        loop.rejection = None
    if not loop.awaits_a_replay:
        loop.retry = None
    if loop.turn and (loop.turn.task == "merge" or not loop.turn.kind.writes):
        step.supersede(loop.turn)


def _follow_losses(step: Step) -> None:
    """Acts on lost access and on a changed base. It runs first, so that a loop ends with the cause of its end."""
    loop, facts = step.loop, step.facts
    if facts.cut_off:
        _cut_off(step)
    elif loop.cut_off and (facts.issue or facts.pull):
        loop.cut_off = False
        step.record(journal.Reconnected())
    base_lost = facts.base is not None and facts.base.head is None
    if not (loop.over or loop.part):  # `restack` follows a part's base
        _follow_the_base(step)
    _follow_the_default(step)
    if loop.merged or (facts.pull and facts.pull.merged):
        loop.gone = ["issue"] if facts.issue and facts.issue.gone else []
    elif facts.issue or facts.pull:
        _note_losses(step, base_lost)


def _follow_the_base(step: Step) -> None:
    loop, facts = step.loop, step.facts
    if facts.new_base and facts.new_base != loop.base_branch and facts.base and facts.base.head:
        _change_base(step, facts.new_base, facts.base.head)
    elif facts.base_rewound and loop.pushed:
        _forget_the_old_base(step)


def wanted_base(loop: Loop, flagged: str | None, default_branch: str | None) -> str:
    """The base for a loop that has no pull request and has lost its base. A renamed default branch is followed."""
    return flagged or (
        default_branch if default_branch and loop.base_branch == loop.default_branch else loop.base_branch
    )


def _note_losses(step: Step, base_lost: bool) -> None:
    loop, facts, before = step.loop, step.facts, step.loop.gone
    loop.gone = []
    if facts.issue and facts.issue.gone:
        loop.gone.append("issue")
    if facts.pull and not facts.pull.open:
        loop.gone.append("pull")
    reused = loop.adopted and "branch" in before and "pull" in loop.gone  # a new branch may have its name by now
    if reused or (loop.pushed and facts.branch and facts.branch.head is None):
        loop.gone.append("branch")
    if base_lost:
        loop.gone.append("base")
    if loop.over or loop.outcome == "complete":
        return
    if "branch" in loop.gone:
        control.end(step, note("pulls.branch_deleted", branch=loop.branch, head=loop.head))
    elif loop.part:
        return  # it waits for its series to give it another base
    elif base_lost and "pull" in loop.gone:
        control.end(step, note("pulls.base_deleted", branch=loop.base_branch))
    elif base_lost and "base" not in before:
        step.halt("blocked", note("pulls.base_missing", branch=loop.base_branch))


def _change_base(step: Step, branch: str, tip: str) -> None:
    """Moves the loop to another base, which means another diff unless only the branch's name has changed."""
    loop = step.loop
    step.record(journal.BaseChanged(old=loop.base_branch, new=branch))
    same_commit = tip == loop.base.tip
    loop.base = loop.base.replace(branch=branch)
    if not (loop.pushed or loop.turn):
        loop.base, loop.tip = loop.base.replace(sha=tip), Tip(sha=tip)
    if loop.pushed and not same_commit:
        _forget_the_old_base(step)


def _forget_the_old_base(step: Step) -> None:
    """Drops all that rested on a base that is now another or has lost commits, since the head would bring in more."""
    loop = step.loop
    phases.withdraw_verdict(step, afresh=True)
    loop.merging = loop.merging.replace(due="", conflict=None)
    if loop.adopted:
        loop.source = loop.adopted.replace(asked_about="")


def _follow_the_default(step: Step) -> None:
    """Records the default branch, and stops pushes to a loop's branch that has become the trusted default."""
    loop, facts = step.loop, step.facts
    default = facts.default_branch or (facts.pull and facts.pull.default_branch) or loop.default_branch
    loop.trusted = loop.trusted.replace(branch=default)
    if loop.branch != default or loop.over:
        return
    if (turn := loop.turn) and turn.kind.writes:
        step.supersede(turn)
        retry(step, turn, attempt=0)
    if loop.adopted:
        loop.source = loop.adopted.replace(branch=None, asked_about=loop.head)
        loop.merging = loop.merging.replace(due="")
    else:
        control.end(step, note("pulls.became_the_default", branch=default))


def _cut_off(step: Step) -> None:
    """Halts a loop that has lost its repository. A turn under way may still deliver."""
    loop = step.loop
    if not loop.cut_off and not loop.halt:
        step.halt("blocked", note("pulls.cut_off", how=step.facts.cut_off))
    loop.cut_off = True
