"""`/humanize idea`: directions explored side by side, and one recommended by rule."""

from bot.loop.model import journal
from bot.loop.model.events import Commanded
from bot.loop.model.note import note
from bot.loop.model.step import Refusal, Step
from bot.loop.model.turn import IdeaData, Turn
from bot.loop.parse.flags import leading_flags
from bot.loop.planning import work
from bot.loop.turns.turn import settle
from gates.plan.answers import ExploredDirection, IdeaAnswer
from gates.protocol.result import Result

USUAL, ALLOWED = 6, range(2, 11)
_BEST_FIRST = {"high": 0, "medium": 1, "low": 2, "small": 0, "large": 2}


def idea(step: Step, command: Commanded) -> None:
    flags, guidance = leading_flags(command.text, "idea")
    count = flags.get("n", str(USUAL))
    if count not in map(str, ALLOWED):
        raise Refusal(note("planning.bad_count", given=count, fewest=ALLOWED[0], most=ALLOWED[-1]), gate="plan-input")
    work.begin(step, guidance)
    work.set_next_step(step, "idea", IdeaData(count=int(count)))


def explored(step: Step, turn: Turn, answer: IdeaAnswer, result: Result) -> None:
    settle(step, turn)
    answer.proposals = sorted(answer.proposals[: turn.data_as(IdeaData).count], key=merit)
    step.loop.planning.idea = answer
    primary = merit(answer.proposals[0])
    lost_on = [_first_difference(primary, merit(each)) for each in answer.proposals[1:]]
    step.record(journal.Explored(directions=len(answer.proposals)))
    step.reply(note("planning.idea", idea=answer, lost_on=lost_on))
    work.end(step)


def merit(proposal: ExploredDirection) -> tuple[int, ...]:
    """The proposal's sort key. Least is best: most evidence, then fit, then the smaller change, then confidence."""
    cited = len({each.path for each in proposal.evidence})
    return -cited, _BEST_FIRST[proposal.fit], _BEST_FIRST[proposal.size], _BEST_FIRST[proposal.confidence]


def _first_difference(best: tuple[int, ...], other: tuple[int, ...]) -> str:
    names = ("evidence", "fit", "size", "confidence")
    return next((name for name, ours, theirs in zip(names, best, other, strict=True) if ours != theirs), "order")
