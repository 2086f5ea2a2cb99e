"""Turns that only read: `verify` first where the task has it, then the agent on a copy of its own."""

import json
from contextlib import closing, nullcontext

from action.agents.ask import ask
from action.agents.trusted_program import with_trusted_program
from action.measure.diff_facts import measure
from action.tasks import briefing, evidence, old_code, run_tool
from action.tasks.diff_notes import noticed, show_every_diff
from action.tasks.oracles import consult
from action.tasks.turn import TurnContext
from action.tasks.verify import Prepared
from action.tasks.workbench import ToolRun, Workbench
from gates.protocol.diff import DiffFacts
from gates.protocol.evidence import has_lost
from gates.protocol.result import Report
from gates.protocol.samples import BASE, BEST, HEAD, with_spread
from gates.protocol.tasks import TASKS
from gates.protocol.wording import Wording, filled
from gates.rules import unmended


def review(turn: TurnContext) -> None:
    order = turn.order
    if not TASKS[order.task].verifies:
        _ask(turn)
        return
    facts = measure(turn.store, order, order.sha)
    if unmended(facts, order.config, order.flagged):
        return
    report = turn.report
    with closing(Prepared(turn)) as copy:
        consult(turn, copy)
        report.verify_seconds = round(sum(run.seconds for run in report.verify or []), 1)
        if report.unfit_for_review:
            return
        replay_kept(turn, copy)
        if report.unfit_for_review or _is_cleared(turn, facts):
            return
        report.old_code = old_code.try_tests(turn, copy)
        runs = _ask(turn, copy, noticed(order, facts))
    if runs:
        report.cited = evidence.replay_cited(turn, runs, report.verify_seconds or order.verify_seconds)


def replay_kept(turn: TurnContext, copy: Prepared) -> None:
    """Runs the loop's proofs and probes on this head, unless they have run on it, and leaves the copy clean."""
    order, report = turn.order, turn.report
    report.replayed = order.replays
    if order.replays and not order.verified:
        report.replayed = evidence.replay(turn, copy.working, order.replays)
        copy.reset()
    report.not_fixed = [id for id in order.claimed_fixed if report.replayed[id].fails]


def _ask(turn: TurnContext, copy: Prepared | None = None, notes: str = "") -> list[ToolRun]:
    """Runs the reviewer, and returns what it ran. The oracles have finished, so it may do what it likes with `copy`."""
    if turn.order.agent is None:
        return []
    if copy and turn.order.config.setup:
        _ = copy.checkout  # before the agent's time begins
    with turn.checkout("reviewer", [turn.order.trusted_sha]) as checkout:
        show_every_diff(checkout)
        prompt = briefing.for_reviewer(turn, checkout) + notes
        session = with_trusted_program(turn.session(checkout))
        bench = copy and Workbench(copy, lambda: session.seconds_left)
        with run_tool.offered(session, bench) if bench else nullcontext("") as tool:
            parts = [prompt, tool, _measured(turn.order.wording, turn.report)]
            turn.report.answer = ask(session, "\n\n".join(filter(None, parts)))
    return bench.runs if bench else []


def _measured(words: Wording, report: Report) -> str:
    """What the app could not know when it wrote the prompt."""
    facts = [filled(words.fails_on_base, **dict(run)) for run in report.failed_commands]
    readings = {HEAD: words.metric, BEST: words.best_metric, BASE: words.base_metric}
    facts += [
        filled(readings[name], value=with_spread(each)) for name, each in report.samples.items() if name in readings
    ]
    facts += [evidence.in_words(words, id, each) for id, each in report.replayed.items() if each.exit_code is not None]
    facts += _of_old_code(words, report)
    return "\n\n".join([words.measured, *facts]) if facts else ""


def _of_old_code(words: Wording, report: Report) -> list[str]:
    """What to tell the reviewer of the tests on the old code.

    A command that fails on this commit too shows nothing either way.
    """
    old, failing = report.old_code, {run.command for run in report.failed_commands}
    if old is None:
        return []
    more = f" {filled(words.not_listed, count=old.more)}" if old.more else ""
    about = {"tests": ", ".join(map(json.dumps, old.tests)) + more, "sha": old.sha}
    failed = [run for run in old.runs if run.exit_code]
    if not failed:
        return [filled(words.old_code_passes, **about)]
    return [filled(words.old_code_fails, **about, **dict(run)) for run in failed if run.command not in failing]


def _is_cleared(turn: TurnContext, facts: DiffFacts) -> bool:
    """Whether this is a clean merge of the base that leaves the diff the same, and so needs no model call."""
    cleared = turn.order.cleared
    if cleared is None or turn.report.failed_commands or has_lost(turn.order.replays, turn.report.replayed):
        return False
    return (facts.clean_merge_of, facts.patch_id) == (cleared.head, cleared.patch_id)
