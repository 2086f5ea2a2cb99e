"""The two runs of `doctor --run`, one for each role, since a run holds one vendor's key."""

from bot import templates
from bot.engine import tickets
from bot.github import repos
from bot.github.client import RepoApi
from bot.loop.model.events import Woke
from bot.loop.model.facts import Facts
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.turns import preflight
from bot.templates.terminal import words
from gates.config.prices import needs_token_cap
from gates.model import Model
from gates.protocol.order import Order

ALLOWANCE_USD = 1
ALLOWANCE_TOKENS = 200_000  # for a model with no known price


class Placed(Model):
    stand_in: Loop
    order: Order


def model_loop(api: RepoApi) -> Loop:
    """A loop as it would start on this repository. It raises `Refusal` if none could."""
    loop, setup = Loop(repo=api.repo, number=0, started_by="doctor", started_at=0), repos.setup(api, None)
    setup.branch_rules = repos.rules(api, loop.branch) or []
    setup.base_rules = repos.rules(api, setup.base_branch) or []
    setup.app_email = api.app.author(api.repo).email
    preflight.load_config(Step(loop, Woke(id="doctor", repo=api.repo), Facts(now=0, setup=setup)))
    return loop


def for_each_role(api: RepoApi, loop: Loop, number: int) -> dict[str, Placed]:
    """The probes. Their ids follow from `number`, so `doctor` can find those that a conductor starts for it."""
    probes = {}
    for place, (role, agent) in enumerate({"builder": loop.config.builder, "reviewer": loop.config.reviewer}.items()):
        stand_in = loop.model_copy(update={"generation": number + place})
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
        probes[role] = Placed(stand_in=stand_in, order=order)
    return probes


def workflow_inputs(api: RepoApi, role: str, order: Order) -> dict[str, str]:
    assert order.agent
    inputs = {"order": order.id, "title": f"doctor, {role}", "ticket": tickets.issue(api.app.settings, order.id)}
    label = order.config.runner.label(role)
    return inputs | order.agent.workflow_inputs(role) | ({"runner": label} if label else {})
