"""Dispatches one run for each role, since a run holds one vendor's key, and waits for what they find."""

import time
from collections.abc import Iterator

import httpx

from bot import templates
from bot.cli.doctor import findings
from bot.cli.doctor.findings import Diagnosis, finding
from bot.engine import tickets
from bot.github import runs
from bot.github.client import RepoApi
from bot.github.models import WorkflowRun
from bot.loop.model.state import Loop
from bot.templates.terminal import words
from bot.web.probes import Placed
from gates.config.keys import Agent
from gates.config.prices import needs_token_cap
from gates.protocol.order import Order
from gates.protocol.result import Result

ALLOWANCE_USD = 1
ALLOWANCE_TOKENS = 200_000  # for a model with no known price
LONGEST_PAUSE = 10


def run(server: httpx.Client, api: RepoApi, loop: Loop, seconds: float) -> Iterator[Diagnosis]:
    deadline, agents = time.monotonic() + seconds, {"builder": loop.config.builder, "reviewer": loop.config.reviewer}
    placed = {role: _dispatch(server, api, loop, role, agent) for role, agent in agents.items()}
    yield finding("ok", "dispatched")
    for role, each in placed.items():
        run = _await(api, each.order.id, deadline)
        result = server.post(f"/probes/{each.stand_in.id}/close").raise_for_status().json()
        if run and result:
            yield from findings.probe(role, agents[role], Result.model_validate(result), run.html_url)
        elif run and run.status == "completed":
            yield finding("FAIL", "no_result", role=role, run=run)
        else:
            yield finding("FAIL", "too_slow", role=role, run=run)
            if run:
                runs.cancel(api, run.id)


def _dispatch(server: httpx.Client, api: RepoApi, loop: Loop, role: str, agent: Agent) -> Placed:
    stand_in = loop.model_copy(update={"generation": time.time_ns() // 1000})
    order = Order(
        id=stand_in.id.order(1),
        task="probe",
        round=0,
        sha=loop.trusted.sha,
        base_sha=loop.trusted.sha,
        trusted_sha=loop.trusted.sha,
        branch=stand_in.branch,
        author=api.app.author(api.repo),
        agent=agent.model_copy(update={"effort": "low"}),
        prompt=words("doctor.prompt"),
        wording=templates.job_wording(),
        config=loop.config,
        allowance_usd=ALLOWANCE_USD,
        allowance_tokens=ALLOWANCE_TOKENS if needs_token_cap(agent) else None,
    )
    placed = Placed(stand_in=stand_in, order=order)
    server.post("/probes", json=placed.model_dump(mode="json")).raise_for_status()
    inputs = {"order": order.id, "title": f"doctor, {role}", **agent.workflow_inputs(role)}
    if label := loop.config.runner.label(role):
        inputs["runner"] = label
    runs.dispatch(api, loop.default_branch, inputs | {"ticket": tickets.issue(api.app.settings, order.id)})
    return placed


def _await(api: RepoApi, order: str, deadline: float) -> WorkflowRun | None:
    pause = 0.2
    while True:
        run = runs.find_run(api, order)
        if (run and run.status == "completed") or time.monotonic() >= deadline:
            return run
        time.sleep(pause := min(pause * 1.3, LONGEST_PAUSE))
