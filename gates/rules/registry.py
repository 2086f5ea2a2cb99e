"""The one list of gates, and how a builder's turn is put through them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gates.config.keys import Config
from gates.model import Model
from gates.protocol.answers import BuildAnswer
from gates.protocol.diff import DiffFacts, Spot


@dataclass(frozen=True)
class Submission:
    """A builder's turn, as the gates see it."""

    task: str
    answer: BuildAnswer | None  # None for an order with no agent
    facts: DiffFacts
    config: Config
    criteria: Sequence[str] = ()
    flagged: Sequence[str] = ()


@dataclass(frozen=True)
class Objection:
    reason: str
    spots: list[Spot] = field(default_factory=list)


class Verdict(Model):
    gate: str
    passed: bool
    reason: str = ""
    remedy: str = ""
    withholds: bool = False
    spots: list[Spot] = []


Check = Callable[[Submission], Objection | None]


@dataclass(frozen=True)
class Gate:
    id: str
    rule: str
    remedy: str
    stage: str
    effect: str  # what happens when it fires
    withholds: bool = False
    check: Check | None = None  # None if the loop or the app enforces it

    def verdict(self, submission: Submission) -> Verdict:
        try:
            objection = self.check(submission) if self.check else None
        except Exception as error:  # a gate that cannot tell has not passed
            objection = Objection(f"The gate itself failed: {error!r}.")
        if objection is None:
            return Verdict(gate=self.id, passed=True)
        return Verdict(
            gate=self.id,
            passed=False,
            reason=objection.reason,
            remedy=self.remedy,
            withholds=self.withholds,
            spots=objection.spots[:50],
        )


GATES: dict[str, Gate] = {}


def gate(id: str, *, remedy: str, withholds: bool = False) -> Callable[[Check], Check]:
    """Registers a check. Its docstring is the rule that users read."""

    def register(check: Check) -> Check:
        effect = "withholds the push" if withholds else "turns the round back"
        GATES[id] = Gate(id, " ".join((check.__doc__ or "").split()), remedy, "round", effect, withholds, check)
        return check

    return register


def enforced(stage: str, effect: str, *gates: tuple[str, str, str]) -> None:
    """Lists gates that have no check here, each as its id, rule and remedy."""
    GATES.update({id: Gate(id, rule, remedy, stage, effect) for id, rule, remedy in gates})


def judge(submission: Submission) -> list[Verdict]:
    """The verdicts of the gates that did not pass."""
    verdicts = (each.verdict(submission) for each in GATES.values())
    return [verdict for verdict in verdicts if not verdict.passed]


def unmended(facts: DiffFacts, config: Config, flagged: Sequence[str]) -> list[Verdict]:
    """What the gates object to in this tree, however the head came to be reviewed."""
    is_altered = facts.guarded.breached or facts.thawed
    return judge(Submission("review", None, facts, config, flagged=flagged)) if flagged or is_altered else []


def listed(names: Sequence[str], limit: int = 10, between: str = ", ") -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return between.join(names[:limit]) + more
