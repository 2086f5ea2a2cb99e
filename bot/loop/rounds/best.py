"""The metric's readings, and keeping the best: a round that is worse and meets nothing new is undone."""

from statistics import median

from bot.loop import clearance
from bot.loop.model import journal
from bot.loop.model.note import Note, note
from bot.loop.model.records import Footing, Reading, Rejection, Round, Ruling, Undo
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.model.turn import Landing, Turn
from gates.config.metric import Metric
from gates.protocol.answers import CodeReviewAnswer
from gates.protocol.diff import DiffFacts
from gates.protocol.samples import BASE, BEST, HEAD, LAST, Samples, compare, is_exact, leaning
from gates.protocol.verdict import note_number

RANK = {"MET": 2, "PARTIAL": 1}


def follow_the_config(loop: Loop) -> None:
    """Starts a new history if the config measures another thing. A new target or margin keeps it."""
    oracles = loop.oracles
    if not _same_measure(oracles.metric, loop.config.metric):
        oracles.readings, oracles.losers = [], []
        oracles.footing = oracles.undo = oracles.waiver = None
    oracles.metric = loop.config.metric


def _same_measure(one: Metric | None, other: Metric | None) -> bool:
    return bool(one and other and (one.run, one.direction) == (other.run, other.direction))


def history(loop: Loop) -> list[Reading]:
    return loop.oracles.readings if _same_measure(loop.oracles.metric, loop.config.metric) else []


def rivals(loop: Loop) -> dict[str, Reading]:
    """The readings whose commits a job measures beside new code. It finds the base by itself."""
    others = [each for each in history(loop) if not (each.leads and each.tree == loop.tip.tree)]  # it is read again
    oracles = loop.oracles.model_copy(update={"readings": others})
    named = {BEST: oracles.best, LAST: None if oracles.bar is oracles.best else oracles.bar}
    return {name: each for name, each in named.items() if each and each.round is not None}


def exact(loop: Loop) -> dict[str, Samples]:
    """The exact samples of the base and the rivals, by commit."""
    return {each.head: each.samples for each in (*history(loop)[:1], *rivals(loop).values()) if is_exact(each.samples)}


def take_reading(step: Step, facts: DiffFacts, samples: dict[str, Samples]) -> None:
    """Records the head's samples, once for each tree, so that a second review cannot draw again from the noise."""
    loop, oracles = step.loop, step.loop.oracles
    oracles.undo = None
    if BASE in samples and not oracles.readings:
        base = samples[BASE]
        oracles.readings = [Reading(round=None, head=facts.merge_base, value=median(base), samples=base, record=True)]
    if HEAD in samples and not _is_settled(oracles.standing, facts):
        reading = _compared(loop, facts, samples)
        for earlier in oracles.readings:
            earlier.leads &= earlier.tree != facts.tree
        oracles.readings.append(reading)
        if reading.record or reading.change == "better":
            oracles.gained_in = loop.round
        step.record(journal.Measured(value=reading.value, record=reading.record))
    oracles.short = HEAD not in samples or _falls_short(loop)  # a job that did not measure has not shown anything


def _is_settled(reading: Reading | None, facts: DiffFacts) -> bool:
    is_of_this_diff = reading and (reading.tree, reading.merge_base) == (facts.tree, facts.merge_base)
    return bool(reading and is_of_this_diff and not reading.too_few)


def _compared(loop: Loop, facts: DiffFacts, samples: dict[str, Samples]) -> Reading:
    """The head's reading. Unless it is exact, another job's number counts as one reading, which decides nothing."""
    oracles, ours = loop.oracles, samples[HEAD]
    assert oracles.metric
    earlier = rivals(loop)
    if oracles.readings and oracles.readings[0].round is None:
        earlier[BASE] = oracles.readings[0]
    known = {name: each.samples if is_exact(each.samples) else [each.value] for name, each in earlier.items()} | samples
    base = known.get(BASE, [])
    best = known.get(BEST, base)
    bar = known.get(LAST, best)
    found = [compare(oracles.metric, ours, theirs) for theirs in (bar, best, base) if theirs]
    to_best = compare(oracles.metric, ours, best)
    return Reading(
        round=loop.round,
        head=facts.head,
        tree=facts.tree,
        merge_base=facts.merge_base,
        value=median(ours),
        samples=ours,
        base=base,
        best=best,
        change=found[0] if bar else None,
        record=not best or to_best == "better",
        too_few="unclear" in found,
        leads=bool(best) and to_best == "unclear" and leaning(oracles.metric, ours, best) == "better",
        unread=sorted({BASE, *earlier} - samples.keys()),
    )


def _falls_short(loop: Loop) -> bool:
    oracles, reading = loop.oracles, loop.oracles.standing
    misses_the_target = oracles.metric and oracles.metric.target is not None and not oracles.on_target
    may_have_lost = reading and (reading.change == "worse" or (reading.change == "unclear" and oracles.is_below_best))
    pass_lost = loop.phase == "finalize" and reading and reading.round == loop.round and may_have_lost
    is_the_pass = bool(loop.rounds) and loop.rounds[-1].task == "finalize"
    return bool(misses_the_target or (pass_lost and is_the_pass) or (oracles.is_below_base and not oracles.waiver))


def stall(loop: Loop, current: Round) -> Note | None:
    """The stall of a round that was to better the metric, and did not. One that may have, on few readings, is none."""
    oracles, reading = loop.oracles, loop.oracles.standing
    if not (reading and reading.best and reading.round == current.number and _is_for_the_metric(loop, current)):
        return None
    if reading.doubted:
        return note("stalls.doubted")
    if oracles.failing or oracles.gained_in == current.number or reading.leads:
        return None
    return note("stalls.metric", value=reading.value, best=median(reading.best))


def _is_for_the_metric(loop: Loop, current: Round) -> bool:
    """Whether a better number was asked of the round. Of a fix round it is only if there was nothing else to mend."""
    if current.task == "build":
        return not loop.oracles.on_target
    return loop.oracles.short and not (current.mends_ci or (current.answer and current.answer.responses))


def achieved(loop: Loop, answer: CodeReviewAnswer | None = None) -> set[str]:
    """All but the number that a round can be worth keeping for. `answer` adds the notes that it finds followed."""
    undone = {each.number for each in loop.rounds if each.undone}
    ranks = {f"{id}:{rank}" for id, state in loop.criteria.items() for rank in range(RANK.get(state.status, 0))}
    mended = (each for each in loop.findings if each.status == "fixed")
    followed = [each.number for each in loop.guidance if each.status == "followed"]
    ruled = [note_number(each.id) for each in (answer.notes if answer else []) if each.status == "followed"]
    notes = {each.id for each in loop.guidance if each.number in (*followed, *ruled)}
    return ranks | notes | {each.id for each in mended if each.is_a_persons or each.round not in undone}


def judge(step: Step, facts: DiffFacts, meets_more: bool) -> None:
    """Settles whether the code that was just reviewed stands, or is to be undone."""
    loop, oracles, reading = step.loop, step.loop.oracles, step.loop.oracles.standing
    if reading is None or reading.tree != facts.tree:
        oracles.footing = None
        return
    may_be_faked = any(each.priority == 0 and not each.is_a_persons for each in loop.blockers)
    reading.doubted = may_be_faked and (reading.is_ahead or reading.change == "better")
    if reading.doubted:
        oracles.gained_in = None
    current = loop.rounds[-1] if loop.rounds and not loop.rounds[-1].judged else None
    is_for_nothing = current and reading.round == current.number and not (meets_more or current.mends_ci)
    if is_for_nothing and reading.change == "worse" and (footing := _way_back(loop, facts.merge_base)):
        oracles.undo, oracles.short = Undo(head=facts.head, to=footing), True
    elif loop.phase != "finalize":
        oracles.footing = _footing(loop, facts.head, facts.merge_base)


def _footing(loop: Loop, head: str, merge_base: str) -> Footing:
    return Footing(
        head=head,
        merge_base=merge_base,
        round=loop.round,
        brought=loop.brought,
        basis=loop.basis,
        criteria={id: state.model_copy() for id, state in loop.criteria.items()},
        feedback=loop.oracles.feedback,
    )


def _way_back(loop: Loop, merge_base: str | None) -> Footing | None:
    """The code to go back to, if only the builder's own rounds have come since, and by the same plan and rules."""
    footing = loop.oracles.footing
    is_the_first_review = not (loop.adopted or any(each.review for each in loop.rounds[:-1]))
    if footing is None and is_the_first_review and merge_base:
        footing = Footing(head=merge_base, merge_base=merge_base, basis=loop.basis)
    if footing is None or loop.phase == "finalize" or loop.merging.conflict:
        return None
    is_the_same = (footing.merge_base, footing.brought, footing.basis) == (merge_base, loop.brought, loop.basis)
    return footing if is_the_same else None


def goes_back_first(loop: Loop) -> bool:
    """Whether rounds that were turned back must be undone before the loop halts. If so, that is now due."""
    footing, current = loop.oracles.footing, loop.rounds[-1] if loop.rounds else None
    if not (footing and current and current.turned_back and current.number > footing.round and not current.undone):
        return False
    if loop.head == footing.head or not history(loop) or not _way_back(loop, loop.tip.merge_base):
        return False
    loop.oracles.undo = Undo(head=loop.head, to=footing)
    return True


def undone(step: Step, turn: Turn, landing: Landing) -> None:
    """Takes the loop back to where it stood, now that the branch has that tree again."""
    loop, oracles, undo = step.loop, step.loop.oracles, step.loop.oracles.undo
    assert undo
    step.record(journal.Undone(to=undo.to.head))
    forget_rounds_after(loop, undo.to.round)
    loop.criteria, loop.refusal = {id: state.model_copy() for id, state in undo.to.criteria.items()}, None
    oracles.footing, oracles.undo = undo.to.replace(head=landing.head), None
    oracles.head, oracles.feedback, oracles.short = landing.head, undo.to.feedback, _falls_short(loop)
    loop.assess(landing.head, wants_more=bool(loop.phase == "implementation" or loop.unmet or oracles.objects))
    clearance.take_verify(loop, turn, landing.head, landing.failed_commands)
    if landing.failed_commands:
        loop.rejection = Rejection(commands=landing.failed_commands)
    if undo.halt:
        step.halt(*undo.halt)


def forget_rounds_after(loop: Loop, number: int) -> None:
    """Marks the later rounds, and their readings, as no longer on the branch."""
    for each in loop.rounds[number:]:
        each.undone = True
    for reading in loop.oracles.readings:
        reading.undone |= (reading.round or 0) > number


def waive(step: Step, reason: str) -> None:
    """Lets the loop complete on code that is worse than the base. Its target still holds."""
    loop, oracles = step.loop, step.loop.oracles
    if not any(each.round is not None for each in history(loop)):
        raise Refusal(note("search.nothing_to_waive"))
    if not reason:
        raise Refusal(note("replies.waive_needs_reason", id="metric"))
    oracles.waiver = Ruling(by=step.sender, action="waive", reason=reason)
    step.record(journal.Ruled(id="metric", ruling=oracles.waiver))
    if oracles.short and not (oracles.undo or _falls_short(loop)):
        oracles.short, loop.refusal = False, None
        if not (loop.unmet or loop.blockers):
            loop.assessment = None  # no builder has work left, so the reviewer is next
    step.reply(note("search.waived"))
