"""Promise 1 on long random histories, and whether those histories notice when a rule is taken out.

`HUMANIZE_BENCH_RULES` names some of the rules, with commas between, or `none` for the histories alone.
"""

import os
from contextlib import contextmanager
from itertools import product
from unittest.mock import patch

from bot.engine.mirror import checks as mirror_checks
from bot.engine.mirror import holds, other_commits
from bot.engine.mirror.incoming import Incoming
from bot.loop import checks, sync
from bot.loop.model.records import Basis
from bot.loop.rounds import restack
from tests.bench._report import scratch, table
from tests.harness.branchings import Branchings
from tests.harness.series_branchings import SeriesBranchings
from tests.harness.world import World

SEEDS, LOOPS = range(1, 7), 7
PARTS, MOVES = 4, 12  # of a series


def only_its_own_pull(incoming):
    return {incoming.event.number: incoming.event.base or "main"}


def only_the_groups_commits(incoming):
    return {incoming.event.sha: incoming._brought_by(incoming.event.sha)}


def without(target, name, stand_in, *moves):
    """The moves are those that the rule is about. Dealing only them finds the breach sooner."""
    return lambda: patch.object(target, name, stand_in), list(moves)


def merged_is_cleared(held_by):
    return lambda carried, *rest: held_by([loop for loop in carried if not loop.merged], *rest)


def any_config_will_do(basis_of):
    return lambda plan, config, *rest: basis_of(plan, config.model_copy(update={"verify": []}), *rest)


@contextmanager
def a_part_keeps_dropped_commits():
    """Two rules guard against that, and either is enough."""
    owe = restack._owe
    with (
        patch.object(restack, "_owe", lambda step, *rest: None if step.facts.base_rewound else owe(step, *rest)),
        patch.object(checks, "held_by", lambda *_: None),
    ):
        yield


B = Branchings
STACKS = B.propose_it_elsewhere, B.push_more
RULES = {
    "own-head": without(mirror_checks, "checks", lambda loop, holder: checks.checks(loop), *STACKS),
    "every-base": without(Incoming, "_bases", property(only_its_own_pull), *STACKS),
    "side-branch": without(checks, "held_by", merged_is_cleared(checks.held_by), B.merge_it),
    "dropped-commits": without(checks, "off_head", lambda commits, owners: set(), B.rebase),
    "middle-commits": without(holds, "_brought", lambda out, head: {head}, B.rebase),
    "built-on-before": without(holds, "ask_again", lambda *_: None, B.push_more),
    "queue": without(Incoming, "_heads", property(only_the_groups_commits), B.enqueue_some),
    "other-base": without(sync, "_forget_the_old_base", lambda step: None, B.rewind_the_base, B.retarget),
    "rewound-base": without(other_commits, "_base_was_rewound", lambda *_: None, B.rewind_the_base),
    "config": without(Basis, "of", any_config_will_do(Basis.of), B.change_the_config),
    "restack": (a_part_keeps_dropped_commits, [SeriesBranchings.drop_the_last_commit_below]),
}


def loops(world, seed, moves):
    Branchings(world, seed).play(LOOPS, moves)


def a_series(world, seed, moves):
    SeriesBranchings(world, seed).play(PARTS, MOVES, moves)


def first_breach(moves=None):
    is_of_a_series = moves and hasattr(SeriesBranchings, moves[0].__name__)
    for seed, play in product(SEEDS, [a_series] if is_of_a_series else [loops] if moves else [loops, a_series]):
        with scratch() as root, World(root, dbos=False) as world:
            try:
                play(world, seed, moves)
            except AssertionError as breach:
                return str(breach).splitlines()[0]
    return None


def main():
    wanted = os.environ.get("HUMANIZE_BENCH_RULES", ",".join(["none", *RULES])).split(",")
    missed = []

    def rows():
        for name in wanted:
            taken_out, moves = RULES.get(name, (lambda: patch.dict({}), None))
            with taken_out():
                breach = first_breach(moves)
            if (breach is None or ", after: " not in breach) if name in RULES else breach:
                missed.append(name)
            yield name, breach or f"none in {len(SEEDS)} histories of {LOOPS} loops, and as many of a series"

    table(["Rule taken out", "First breach"], rows())
    assert not missed, missed
