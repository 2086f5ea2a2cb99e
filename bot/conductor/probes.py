"""Starts the runs of `doctor --run`, since only the App may. `doctor` reads their artifacts itself."""

import logging
from typing import NamedTuple

from bot import templates
from bot.conductor import calls
from bot.engine import probes
from bot.github import repos, runs
from bot.github.client import RepoApi
from bot.loop.model.step import Refusal
from bot.store import loops, orders
from bot.store.database import Database

log = logging.getLogger(__name__)


class ProbeRequest(NamedTuple):
    number: int
    by: str


def start(database: Database, api: RepoApi, asked: ProbeRequest, now: float) -> None:
    """Starts them once, and only for a writer. They cost money, and a job's token can dispatch the conductor too."""
    if not (repos.may_write(api, asked.by) and loops.note_once(database, f"probe-{asked.number}", now)):
        return
    try:
        loop = probes.model_loop(api)
    except Refusal as refusal:
        log.warning("No probe is started. %s", templates.say(refusal.why, None))
        return
    for role, each in probes.for_each_role(api, loop, asked.number).items():
        run_id = calls.start_turn(api, loop.default_branch, probes.workflow_inputs(api, role, each.order), False)
        with database.begin() as db:
            orders.add_probe(db, each.stand_in, each.order)
            orders.claim(db, each.order.id, run_id, 1, "")


def forget_ended(database: Database, api: RepoApi) -> None:
    for order, run_id in orders.probe_runs(database).items():
        if (run := runs.by_id(api, run_id)) is None or run.status == "completed":
            orders.drop_probe(database, order)
