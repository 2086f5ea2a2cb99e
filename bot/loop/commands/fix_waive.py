"""What writers ask for on the pull request: their own reviews, `/humanize fix` and `/humanize waive`."""

import re
from collections.abc import Sequence

from bot.loop.model import journal
from bot.loop.model.effects import ReplyInThread
from bot.loop.model.events import Commanded, Reviewed
from bot.loop.model.facts import Remark
from bot.loop.model.note import note
from bot.loop.model.records import Finding, Ruling
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.parse.comments import find_command
from bot.loop.parse.ids import leading_ids
from bot.loop.rounds import best, findings
from bot.loop.turns import preflight
from gates.text.safe import clip, visible

PRIORITY = 1  # nominal: a person's finding blocks, and comes first, whatever `block_at` is
_THE_METRIC = re.compile(r"(?:the )?[`*]*metric\b[`*]*[\s:,.-]*", re.IGNORECASE)


def reviewed(step: Step, review: Reviewed) -> None:
    """Enters a writer's review as findings, but for its commands. Replies count only if it requests changes."""
    loop = step.loop
    inline = [each for each in step.facts.remarks if review.requests_changes or not each.is_reply]
    remarks = [each for each in (Remark(text=review.body), *inline) if visible(each.text).strip()]
    remarks = [each for each in remarks if not find_command(each.text)]
    if not remarks or loop.over or "pull" in loop.gone:
        return
    try:
        preflight.require_approver(loop.config, step.sender)
    except Refusal as refusal:
        step.reply(refusal.why)
    else:
        _enter(step, remarks)


def fix(step: Step, command: Commanded) -> None:
    command = _about_its_thread(step, command)
    text = command.with_above(command.text)
    if leading_ids(command.text, "F")[0]:
        _fix_named(step, command)
    elif not step.loop.approved:
        raise Refusal(note("pulls.no_code_yet"))
    elif "pull" in step.loop.gone:
        raise Refusal(note("pulls.not_open"))
    elif not text:
        raise Refusal(note("pulls.fix_what", open=[finding.id for finding in step.loop.blockers]))
    else:
        _enter(step, [Remark(text=text, thread=command.thread, path=command.path, line=command.line)])


def waive(step: Step, command: Commanded) -> None:
    if not step.thread_finding and (metric := _THE_METRIC.match(command.text)):
        best.waive(step, command.with_above(command.text[metric.end() :]))
        return
    named, reason = _named(step, _about_its_thread(step, command))
    if not reason:
        raise Refusal(note("replies.waive_needs_reason", id=" ".join(finding.id for finding in named)))
    for finding in named:
        _rule(step, finding, Ruling(by=step.sender, action="waive", reason=reason))
        findings.move(step, finding, "waived")


def _about_its_thread(step: Step, command: Commanded) -> Commanded:
    """Puts the id of the thread's finding before a ruling that names none."""
    id = step.thread_finding
    if id is None or leading_ids(command.text, "F")[0]:
        return command
    return command.model_copy(update={"rest": f"{id} {command.rest}"})


def _enter(step: Step, remarks: Sequence[Remark]) -> None:
    ids = [_add(step, remark) for remark in remarks]
    _take_the_writers_word(step.loop)
    step.reply(note("pulls.entered", ids=ids, by=step.sender))


def _add(step: Step, remark: Remark) -> str:
    loop, text = step.loop, visible(remark.text).strip()
    finding = Finding(
        id=f"F-{len(loop.findings) + 1}",
        priority=PRIORITY,
        lane="blocking",
        title=clip(text.partition("\n")[0], 200),
        body=text,
        status="open",
        round=loop.round,
        raised_by=step.sender,
        **remark.model_dump(include={"path", "line", "thread"}),
    )
    loop.findings.append(finding)
    step.record(
        journal.FindingMoved(id=finding.id, priority=PRIORITY, status="open", title=finding.title, by=step.sender)
    )
    return finding.id


def _fix_named(step: Step, command: Commanded) -> None:
    named, reason = _named(step, command)
    for finding in named:
        _rule(step, finding, Ruling(by=step.sender, action="fix", reason=reason))
        findings.move(step, finding, "open")
    for finding in named:
        rival = step.loop.finding(finding.conflicts_with or "")
        if rival and not rival.ruling:  # the reviewer must not ask for the opposite again
            rival.ruling = Ruling(by=step.sender, action="waive", reason=finding.id)
            findings.move(step, rival, "waived")
    _take_the_writers_word(step.loop)


def _take_the_writers_word(loop: Loop) -> None:
    """Records that the open findings stand for the head. A review could only confirm what a writer has just asked."""
    if not loop.assessment_of(loop.head):
        loop.assess()


def _named(step: Step, command: Commanded) -> tuple[list[Finding], str]:
    """The findings that the command starts with, and its reason. One that the ledger lacks refuses them all."""
    ids, reason = leading_ids(command.text, "F")
    named = [finding for id in ids if (finding := step.loop.finding(id))]
    if not named or len(named) < len(ids):
        unknown, blockers = [id for id in ids if not step.loop.finding(id)], [each.id for each in step.loop.blockers]
        raise Refusal(note("replies.no_such_finding", command=command.name, open=blockers, unknown=unknown))
    return named, command.with_above(reason)


def _rule(step: Step, finding: Finding, ruling: Ruling) -> None:
    finding.ruling = ruling
    step.record(journal.Ruled(id=finding.id, ruling=ruling))
    step.do(ReplyInThread(finding=finding.id, note=note("review.ruling", ruling=ruling, id=finding.id)))
