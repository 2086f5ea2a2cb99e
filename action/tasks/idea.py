"""The `idea` turn: one agent picks directions, then an explorer for each runs side by side in this job."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from action.agents.ask import consult
from action.agents.session import Session
from action.job import TurnFailed, log
from action.tasks.turn import TurnContext
from gates.plan.answers import Direction, Directions, ExploredDirection, Findings, IdeaAnswer

AT_ONCE = 4  # agents on one runner
FEWEST = 2


def explore(turn: TurnContext) -> None:
    exploration = turn.order.exploration
    assert exploration
    paths = set(turn.store.git("ls-tree", "-r", "-t", "-z", "--name-only", turn.order.sha).split("\0"))
    with turn.checkout("reviewer") as checkout, ThreadPoolExecutor(AT_ONCE) as pool:
        session = turn.session(checkout)
        chosen = _directions(session, exploration.count)
        results = list(pool.map(partial(_follow, session, exploration.prompt, paths), chosen.directions))
    proposals = [each for each in results if isinstance(each, ExploredDirection)]
    if len(proposals) < FEWEST:
        raise next(each for each in results if isinstance(each, TurnFailed))
    turn.report.answer = IdeaAnswer(title=chosen.title, proposals=proposals).model_dump(mode="json")


def _directions(session: Session, count: int) -> Directions:
    best = _distinct(session, count)
    if len(best.directions) < count:
        best = max(best, _distinct(session, count), key=lambda each: len(each.directions))
    if len(best.directions) < FEWEST:
        raise TurnFailed("malformed", f"The agent found fewer than {FEWEST} distinct directions.")
    return best


def _distinct(session: Session, count: int) -> Directions:
    chosen = consult(session, "directions", session.order.prompt, Directions)
    chosen.directions = list({each.name.strip().casefold(): each for each in chosen.directions}.values())[:count]
    return chosen


def _follow(session: Session, prompt: str, paths: set[str], direction: Direction) -> ExploredDirection | TurnFailed:
    """Explores one direction. Evidence that names no real path is dropped, so an invented reference wins nothing."""
    try:
        found = consult(session, "explore", f"{prompt}\n\n{direction.name}: {direction.rationale}", Findings)
    except TurnFailed as error:
        log(f"An explorer failed ({error.failure.kind}), and its direction is dropped.")
        return error
    found.evidence = [each for each in found.evidence if each.path.split(":")[0].removeprefix("./").strip("/") in paths]
    return ExploredDirection(**direction.model_dump(), **found.model_dump())
