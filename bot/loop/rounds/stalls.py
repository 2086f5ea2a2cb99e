"""Whether a round moved the work on. It is judged from state, since a reviewer can say ADVANCED for ever."""

from bot.loop.model import journal
from bot.loop.model.ci_watch import Mending
from bot.loop.model.note import Note, note
from bot.loop.model.records import Progress, Round
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.parse import rulings
from bot.loop.rounds import best

STALLS_TO_HALT = 3
IDLE_ROUNDS_ALLOWED = 4
FINDINGS_IN_ONE_PLACE = 4


def note_tree(loop: Loop, current: Round, start_tree: str, tree: str) -> None:
    seen = loop.progress.trees
    current.tree = tree
    current.tree_is = "unchanged" if tree == start_tree else "seen" if tree in seen else "new"
    seen += [each for each in dict.fromkeys((start_tree, tree)) if each not in seen]


def judge_round(step: Step, accepted: bool = False) -> None:
    """Counts the current round, once. A second review of it, after a ruling or a push, is not the builder's doing."""
    loop = step.loop
    improved = _improved(loop) or loop.oracles.gained_in == loop.round
    current = loop.rounds[-1] if loop.rounds else None
    if accepted:
        loop.progress = Progress(best=loop.progress.best, trees=loop.progress.trees)
    if current is None or current.judged:
        return
    current.judged = True
    if accepted or current.task == "finalize":
        return
    loop.progress.idle = 0 if improved else loop.progress.idle + 1
    current.stall = _stall(loop, current)
    if current.stall:
        loop.progress.stalls += 1
        step.record(journal.Stalled(why=current.stall, in_a_row=loop.progress.stalls))
    elif improved or not _disputed(loop, current):
        loop.progress.stalls = 0


def stalled_out(loop: Loop) -> Note | None:
    if loop.progress.stalls < STALLS_TO_HALT:
        return None
    stalls = [{"round": each.number, "why": each.stall} for each in loop.rounds if each.stall]
    return note("halts.stalls", stalls=stalls[-STALLS_TO_HALT:])


def start_afresh(loop: Loop) -> None:
    """Forgets the stalls, and gives each check that no round has mended one more."""
    loop.progress.stalls = loop.progress.idle = 0
    if loop.ci:
        for name, each in loop.ci.checks.items():
            loop.ci.set_mending(name, Mending(insisted=each.mending.given_up))


def _stall(loop: Loop, current: Round) -> Note | None:
    if current.turned_back:
        return note("stalls.turned_back", gates=current.turned_back)
    if _disputed(loop, current):
        return None  # the second dispute of a finding goes to a person, so this cannot go on
    if current.tree_is != "new":
        return note(f"stalls.{current.tree_is}")
    if current.verdict in ("STALLED", "REGRESSED"):
        return note("stalls.verdict", verdict=current.verdict)
    if no_better := best.stall(loop, current):
        return no_better
    if loop.progress.idle > IDLE_ROUNDS_ALLOWED:
        return note("stalls.idle", rounds=loop.progress.idle)
    return _churn(loop, current)


def _disputed(loop: Loop, current: Round) -> bool:
    responses = rulings.responses(current.answer.responses if current.answer else [])
    disputed = [loop.finding(id) for id, response in responses.items() if response.action != "fixed"]
    return any(each and not each.ruling and (each.blocks or each.settled_in == current.number) for each in disputed)


def _improved(loop: Loop) -> bool:
    """Raises the records to what the loop has now reached, and says if any was broken."""
    progress = loop.progress
    ranks = {id: best.RANK.get(state.status, 0) for id, state in loop.criteria.items()}
    better = {id: rank for id, rank in ranks.items() if rank > progress.best.get(id, 0)}
    progress.best |= better
    if not loop.criteria and not loop.findings:
        return False  # nothing has been reviewed, so there is no count of blockers to better
    before, blockers = progress.fewest_blockers, len(loop.blockers)
    progress.fewest_blockers = blockers if before is None else min(before, blockers)
    return bool(better) or (before is not None and blockers < before)


def _churn(loop: Loop, current: Round) -> Note | None:
    """The stall, if round after round brings a new blocker in the same few lines. Then the design is at fault."""
    for new in loop.blockers:
        if new.round != current.number or not (new.path and new.line):
            continue
        near = [old for old in loop.findings if old.path == new.path and old.line and abs(old.line - new.line) <= 10]
        if len({old.round for old in near if old.status != "queued"}) >= FINDINGS_IN_ONE_PLACE:
            return note("stalls.churn", path=new.path, line=new.line)
    return None
