"""Has one run started for each role, and waits for what they find."""

import time
from collections.abc import Iterator
from typing import Protocol

from bot.cli.installation.requirement import Diagnosis, finding
from bot.engine import probes
from bot.engine.probes import Placed
from bot.github import runs
from bot.github.client import RepoApi
from bot.github.models import WorkflowRun
from gates.config.keys import Agent
from gates.protocol.result import Probe, Result

LONGEST_PAUSE = 10


class Prober(Protocol):
    """The app that is being examined: a server, or the conductor."""

    def start_probes(self, placed: dict[str, Placed]) -> None: ...

    def result_of(self, probe: Placed, run: WorkflowRun | None) -> Result | None: ...


def run(prober: Prober, api: RepoApi, seconds: float) -> Iterator[Diagnosis]:
    deadline = time.monotonic() + seconds
    placed = probes.for_each_role(api, probes.model_loop(api), time.time_ns() // 1000)
    prober.start_probes(placed)
    yield finding("ok", "dispatched")
    for role, each in placed.items():
        run = _await(api, each.order.id, deadline)
        result = prober.result_of(each, run)
        if run and result:
            yield from _judged(role, each.order.agent, result, run.html_url)
        elif run and run.status == "completed":
            yield finding("FAIL", "no_result", role=role, run=run)
        else:
            yield finding("FAIL", "too_slow", role=role, run=run)
            if run:
                runs.cancel(api, run.id)


def _await(api: RepoApi, order: str, deadline: float) -> WorkflowRun | None:
    pause = 0.2
    while True:
        run = runs.find_run(api, order)
        if (run and run.status == "completed") or time.monotonic() >= deadline:
            return run
        time.sleep(pause := min(pause * 1.3, LONGEST_PAUSE))


def _judged(role: str, agent: Agent | None, result: Result, url: str) -> Iterator[Diagnosis]:
    found = Probe.model_validate(result.answer or {})
    if found.user:
        yield finding("ok" if found.isolated else "warn", "isolation", role=role, probe=found)
    for run in result.verify or []:
        yield finding("FAIL" if run.exit_code else "ok", "command", role=role, run=run)
    if result.failure or not found.answered:
        yield finding("FAIL", "run_failed", role=role, failure=result.failure, url=url)
    else:
        yield finding("ok", "agent", role=role, agent=agent, version=found.version)
