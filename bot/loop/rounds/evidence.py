"""Proofs and probes: which stay with the loop, and what follows when one fails.

They can send a round back or lower a ruling. They never meet a criterion or close a finding.
"""

from bot.loop import clearance
from bot.loop.model.records import Finding
from bot.loop.model.state import Loop
from bot.loop.model.turn import Turn
from bot.loop.parse import rulings
from gates.protocol.answers import CodeReviewAnswer
from gates.protocol.evidence import MOST_REPLAYS, Replay
from gates.protocol.result import Result

SEND_BACKS = 2  # for one finding. After that its probe may be what is wrong, so the reviewer looks


def to_replay(loop: Loop) -> dict[str, Replay]:
    """The commands that run on the next head: open findings' probes, proofs, fixed ones' probes, earlier parts'."""
    kept = loop.evidence.replays
    fixed = [each.id for each in reversed(loop.findings) if each.status == "fixed"]
    ids = [*(each.id for each in loop.blockers), *(id for id in loop.criteria if id not in loop.deferred), *fixed]
    ids += loop.part.inherited if loop.part else []
    return {id: kept[id] for id in [id for id in ids if id in kept][:MOST_REPLAYS]}


def claimed_fixed(loop: Loop) -> list[str]:
    """The findings that the builder has just called fixed, and whose probes must pass before a reviewer is paid."""
    current = loop.rounds[-1] if loop.rounds else None
    if not (current and current.answer) or current.judged:
        return []
    said = rulings.responses(current.answer.responses)
    probed = (each.id for each in loop.blockers if each.id in to_replay(loop))
    fixed = (id for id in probed if id in said and said[id].action == "fixed")
    return [id for id in fixed if loop.evidence.sent_back.get(id, 0) < SEND_BACKS]


def has_just_passed(loop: Loop) -> bool:
    """Whether the oracles have passed on the head by today's rules, and the proofs and probes have run there."""
    return clearance.is_verified(loop) and loop.evidence.ran_on == (loop.head, loop.basis.rules)


def take_replays(loop: Loop, turn: Turn, head: str, result: Result) -> None:
    """Records how the kept commands fare on this head. One that did not run there shows nothing of it."""
    evidence = loop.evidence
    evidence.replays = {
        id: result.replayed.get(id) or each.replace(exit_code=None, log="") for id, each in to_replay(loop).items()
    }
    evidence.ran_on = None if result.failed_commands or loop.oracles.short else (head, turn.basis.rules)
    evidence.verify_seconds = result.verify_seconds or evidence.verify_seconds
    for id in result.not_fixed:
        evidence.sent_back[id] = evidence.sent_back.get(id, 0) + 1


def take_proofs(loop: Loop, answer: CodeReviewAnswer, result: Result) -> None:
    """Keeps each proof that the verdict cites. A criterion whose proof fails in a clean copy is not met."""
    for id, ruling in rulings.on_criteria(answer.criteria).items():
        proof = result.cited.get(ruling.proved_by or 0)
        if proof and ruling.status == "MET" and id in loop.criteria:
            loop.evidence.replays[id] = proof
            if proof.fails:
                loop.criteria[id].status = "NOT_MET"


def take_probes(loop: Loop, new: list[Finding], answer: CodeReviewAnswer, result: Result) -> None:
    """Notes the run that showed each new finding. If it fails in a clean copy too, it is that finding's probe."""
    logged = {number: run.command for number, run in enumerate(result.ran, 1)}
    cited = {(each.title, each.path, each.line): each.reproduced_by or 0 for each in answer.findings}
    for finding in new:
        number = cited.get((finding.title, finding.path, finding.line), 0)
        finding.seen_in = logged.get(number)
        if (probe := result.cited.get(number)) and probe.fails and probe.exit_code == result.ran[number - 1].exit_code:
            finding.seen_in, loop.evidence.replays[finding.id] = probe.command, probe
