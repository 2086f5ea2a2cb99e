"""Runs a round's tests on the code as it was before. If they pass there too, they prove nothing about the change."""

import re

from action.job import log
from action.tasks.turn import TurnContext
from action.tasks.verify import Prepared, failed_setup
from gates.git import ABSENT, GitError, PathChange
from gates.protocol.evidence import time_limit
from gates.protocol.result import OldCode
from gates.rules.weakened_tests import is_test

NAMED = 20
_PROSE = re.compile(r"\.(md|mdx|rst|txt|adoc)$|^docs?/|(^|/)(changelog|changes|news|readme)$", re.IGNORECASE)


def try_tests(turn: TurnContext, new_code: Prepared) -> OldCode | None:
    """Runs `verify` with the round's tests on the old code.

    None if there is nothing to learn. It has a copy of its own, since `setup` may build or install the code.
    """
    order = turn.order
    if not (order.config.test_old_code and order.config.verify) or order.before == order.sha:
        return None
    before, tests, code = _split(turn)
    if not (tests and code):
        return None
    new_code.make_room()
    limit = time_limit(sum(run.seconds for run in turn.report.verify or [])) if turn.report.verify else None
    try:
        with turn.checkout("verify") as checkout:
            checkout.place = " on the old code, with the new tests"
            checkout.git.on_paths(code, "restore", f"--source={before}", "--staged", "--worktree")
            checkout.git("commit", "--quiet", "--allow-empty", "--message", "Undo all but the tests")
            checkout.submodules.follow(checkout.git)
            runs = None if failed_setup(checkout) else checkout.shell(order.config.verify, limit=limit)
    except GitError as error:
        log(f"The tests could not be put on the old code. {error}")
        return None
    return None if runs is None else OldCode(sha=before, tests=tests[:NAMED], more=len(tests[NAMED:]), runs=runs)


def _split(turn: TurnContext) -> tuple[str, list[str], list[str]]:
    """The commit to go back to, the tests that were added or changed since, and the other paths that were.

    A round that changed only tests and prose is held against the base, since they are for earlier rounds' code.
    """
    order, store = turn.order, turn.store
    base = store.git("merge-base", order.base_sha, order.sha)
    whole = recent = _changed(turn, base)
    before = base
    if order.before and _is_behind(turn, order.before):
        before = order.before
        recent = {path: change for path, change in _changed(turn, before).items() if path in whole}
    tests = [path for path, change in recent.items() if is_test(path) and change.new.mode != ABSENT]
    code = [path for path in recent if not is_test(path)]
    if not all(map(_PROSE.search, code)):
        return before, tests, code
    return base, tests, [path for path in whole if not is_test(path)]


def _changed(turn: TurnContext, since: str) -> dict[str, PathChange]:
    return turn.store.git.changes("diff-tree", since, turn.order.sha)


def _is_behind(turn: TurnContext, sha: str) -> bool:
    try:
        return turn.store.contains(turn.order.sha, sha)
    except GitError:  # lost to a force push
        return False
