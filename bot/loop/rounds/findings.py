"""The ledger of findings: what a review adds to it, and what it closes."""

import re
from functools import lru_cache

from bot.loop.model import journal
from bot.loop.model.effects import ReplyInThread
from bot.loop.model.note import note
from bot.loop.model.records import Finding, FindingStatus
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.parse import rulings
from gates.protocol.answers import BuildAnswer, CodeReviewAnswer, EarlierRuling, NewFinding
from gates.protocol.diff import DiffFacts, near
from gates.protocol.verdict import finding_id
from gates.text.stems import stems

DISPUTES_TO_ESCALATE = 2
REBUTTALS = 2  # as many as the disputes that a ruling shows
ALWAYS_BLOCKS = 1  # P0 and P1 block even in code that an earlier review passed
CONTEXT_LINES = 3


def take_responses(step: Step, answer: BuildAnswer) -> None:
    """Posts the builder's responses, which close nothing, and records its disputes. To put off a blocker is one."""
    for id, response in rulings.responses(answer.responses).items():
        finding = step.loop.finding(id)
        if finding is None or not finding.blocks:
            continue
        if response.action != "fixed":
            finding.disputes.append(response.note)
        step.do(ReplyInThread(finding=id, note=note("review.response", response=response, round=step.loop.round)))


def take_review(step: Step, answer: CodeReviewAnswer, facts: DiffFacts) -> list[Finding]:
    """Enters a review in the ledger, and returns the findings that are new."""
    loop = step.loop
    before = list(loop.findings)
    matched = [(new, earlier_finding(new, before)) for new in answer.findings]
    repeated = {old.id for _, old in matched if old}
    answered = _answered_by_the_builder(loop)
    ruled = rulings.on_findings(answer.earlier)
    for id, ruling in ruled.items():
        finding = loop.finding(id)
        if finding and finding.id not in repeated:
            _rule(step, finding, ruling)
    for new, old in matched:
        if old:
            _repeat(step, old, new, facts)
        else:
            _add(step, new, facts)
    _escalate(step)
    for finding in (each for each in before if each.id in answered):
        _reply_to_the_builder(step, finding, ruled.get(finding.id), is_repeated=finding.id in repeated)
    return loop.findings[len(before) :]


def move(step: Step, finding: Finding, status: FindingStatus) -> None:
    if finding.status != status:
        finding.status = status
        finding.settled_in = None if finding.blocks else step.loop.round
        step.record(journal.FindingMoved(id=finding.id, priority=finding.priority, status=status))


def raise_queued(step: Step, before: Loop | None) -> None:
    """Opens the queued findings that a stricter `block_at` than `before`'s makes blockers. At P9 all of them block."""
    if before is None or step.loop.config.block_priority <= before.config.block_priority:
        return
    for finding in (each for each in step.loop.findings if each.status == "queued"):
        was, now = (_serious(loop, finding.priority, finding.lane) for loop in (before, step.loop))
        if now and (not was or step.loop.config.block_priority == 9):
            move(step, finding, "open")


def in_diff(finding: Finding, facts: DiffFacts) -> bool:
    """Whether the finding's line is in the diff. GitHub refuses a whole review for one comment outside the diff."""
    file = next((file for file in facts.files if file.path == finding.path), None)
    line = finding.line or 0
    return file is not None and 0 < line <= file.lines and near(file.hunks, line, CONTEXT_LINES - 1)


def _answered_by_the_builder(loop: Loop) -> set[str]:
    """The open findings whose threads were told in the last round that the reviewer will rule."""
    answer = loop.rounds[-1].answer if loop.rounds and not loop.rounds[-1].review else None
    responses = rulings.responses(answer.responses) if answer else {}
    return {each.id for each in loop.findings if each.status == "open" and each.id in responses}


def _reply_to_the_builder(step: Step, finding: Finding, ruling: EarlierRuling | None, is_repeated: bool) -> None:
    """Gives the reviewer's side in the thread. That of a fixed finding is resolved, and needs no more words."""
    if not (finding.blocks or finding.status == "withdrawn"):
        return
    why = finding.reviewer_note if is_repeated else ruling.note if ruling else ""
    if why and finding.blocks and finding.disputes:
        finding.rebuttals = [*finding.rebuttals, why][-REBUTTALS:]
    said = note("review.ruled", id=finding.id, status=finding.status, why=why)
    step.do(ReplyInThread(finding=finding.id, note=said))


def _rule(step: Step, finding: Finding, ruling: EarlierRuling) -> None:
    if finding.status in ("waived", "contested"):
        return
    finding.reviewer_note = ruling.note or finding.reviewer_note
    if ruling.status == "open":
        _reopen(step, finding)
    elif finding.status in ("open", "queued") and not (ruling.status == "withdrawn" and finding.is_a_persons):
        move(step, finding, ruling.status)
        if finding.raised_by:
            step.do(ReplyInThread(finding=finding.id, note=note("pulls.confirmed", head=step.loop.head)))


def _repeat(step: Step, old: Finding, new: NewFinding, facts: DiffFacts) -> None:
    worse, blocks = new.priority < old.priority, _blocks(step.loop, new, facts)
    if old.status == "waived" and not (worse and blocks):
        return
    # Up to the first code review all code counts as changed, so there a mere rewording must not lift a queued finding.
    raised = blocks and (worse or new.priority <= ALWAYS_BLOCKS or facts.since is not None)
    old.reviewer_note = (new.body or new.title) if new.title == old.title else f"{new.title}\n{new.body}".strip()
    if worse or raised:
        old.priority, old.lane = min(old.priority, new.priority), new.lane
    if raised and new.path == old.path:
        old.line = new.line or old.line
    if old.status == "waived":
        _question_the_waiver(step, old)
    elif old.status != "queued":
        _reopen(step, old)
    elif raised:
        move(step, old, "open")


def _question_the_waiver(step: Step, finding: Finding) -> None:
    """Contests a waived finding that has come back with a higher priority than it was waived at."""
    finding.ruling = finding.conflicts_with = None
    move(step, finding, "contested")
    step.do(ReplyInThread(finding=finding.id, note=note("review.reopened", why=finding.reviewer_note)))


def _reopen(step: Step, finding: Finding) -> None:
    if finding.status not in ("fixed", "withdrawn"):
        return
    if not (finding.is_a_persons or _serious(step.loop, finding.priority, finding.lane)):
        move(step, finding, "queued")
    elif finding.status == "withdrawn" and not finding.ruling:
        finding.conflicts_with = finding.id
        move(step, finding, "contested")
    else:
        move(step, finding, "open")
        _check_for_a_circle(step, finding)
    step.do(ReplyInThread(finding=finding.id, note=note("review.reopened", why=finding.reviewer_note)))


def _add(step: Step, new: NewFinding, facts: DiffFacts) -> None:
    loop = step.loop
    finding = Finding(
        id=f"F-{len(loop.findings) + 1}",
        status="open" if _blocks(loop, new, facts) else "queued",
        round=loop.round,
        **new.model_dump(exclude={"repeats", "reverses"}),
    )
    undone = loop.finding(finding_id(new.reverses))
    loop.findings.append(finding)
    step.record(
        journal.FindingMoved(id=finding.id, priority=finding.priority, status=finding.status, title=finding.title)
    )
    if undone and finding.blocks:
        finding.conflicts_with = undone.id
        move(step, finding, "contested")


def _serious(loop: Loop, priority: int, lane: str) -> bool:
    """Whether a finding of this priority and lane blocks. The queued lane hides no P0 or P1, and nothing at P9."""
    threshold = loop.config.block_priority
    return priority <= threshold and (lane != "queued" or priority <= ALWAYS_BLOCKS or threshold == 9)


def _blocks(loop: Loop, new: NewFinding, facts: DiffFacts) -> bool:
    if not _serious(loop, new.priority, new.lane):
        return False
    return new.priority <= ALWAYS_BLOCKS or loop.config.block_priority == 9 or not _was_reviewed(new, facts)


def _was_reviewed(new: NewFinding, facts: DiffFacts) -> bool:
    """Whether the finding is surely on lines of a real file that have not changed since a finished review."""
    file = next((file for file in facts.files if file.path == new.path), None)
    if facts.since is None or not new.path or new.path not in facts.named_files:
        return False
    if file and new.line is not None and not 0 < new.line <= file.lines:
        return False
    changed = facts.since.get(new.path)
    return changed is None or bool(changed and new.line and not near(changed, new.line, CONTEXT_LINES))


def _check_for_a_circle(step: Step, finding: Finding) -> None:
    """Contests a finding that came back with an older tree when another was mended, since the two demands conflict."""
    loop = step.loop
    mended = [each for each in loop.findings if each.status == "fixed" and each.settled_in == loop.round]
    if mended and loop.rounds and loop.rounds[-1].tree_is == "seen" and not finding.is_a_persons:
        finding.conflicts_with = mended[-1].id
        move(step, finding, "contested")


def _escalate(step: Step) -> None:
    loop = step.loop
    for finding in loop.blockers:
        if finding.status == "open" and finding.round == loop.round:
            _check_for_a_circle(step, finding)
        if len(finding.disputes) >= DISPUTES_TO_ESCALATE and not finding.ruling:
            move(step, finding, "contested")


SAME_PLACE_LINES = 25
_FILLER = re.compile(r"\b(an?|and|are|a[st]|be|by|can|for|from|has|i[nst]|its|may|o[fnr]|should|the|this|to|when)\b")


def earlier_finding(new: NewFinding, ledger: list[Finding]) -> Finding | None:
    """The finding that `new` repeats. Without the reviewer's pointer the match is strict, lest it hide a fault."""
    named = finding_id(new.repeats)
    pointed = [old for old in ledger if old.id == named]
    return next(iter(pointed or (old for old in reversed(ledger) if _same(new, old))), None)


def _same(new: NewFinding, old: Finding) -> bool:
    if new.path != old.path or _numbers(new.title) != _numbers(old.title):
        return False
    close = new.line is None or old.line is None or abs(new.line - old.line) <= SAME_PLACE_LINES
    if old.status == "waived" and not close:  # a waiver covers one place
        return False
    ours, theirs = _words(new.title), _words(old.title)
    if ours == theirs:
        return bool(ours) or new.title == old.title
    shared = len(ours & theirs)
    if old.status == "queued":  # a wrong match costs least here: a worse repeat is raised, and the rest is listed
        return close and shared >= 2 and shared / min(len(ours), len(theirs)) >= 0.5
    return close and shared >= 3 and shared / len(ours | theirs) >= 0.7


@lru_cache(maxsize=4096)  # each new finding meets each old one
def _numbers(title: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+", title))


@lru_cache(maxsize=4096)
def _words(title: str) -> set[str]:
    words = re.findall(r"\w+", _FILLER.sub("", title.lower()))
    return stems(words)
