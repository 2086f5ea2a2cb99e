"""What the event that started the conductor amounts to."""

from dataclasses import dataclass

from bot.github.client import Json
from bot.github.models import WorkflowRun
from bot.github.no_server import conducting
from bot.github.repos import OUR_WORKFLOWS
from bot.loop.model.events import AnyEvent, Changed, Labelled
from bot.loop.model.records import Repo

# GitHub runs the default branch's workflow for these, so they are believed as their webhooks would be.
AS_WEBHOOKS = {name: name for name in ("issues", "issue_comment", "push", "status", "check_run")} | {
    "pull_request_target": "pull_request"
}


@dataclass(frozen=True)
class Heard:
    event: AnyEvent | None = None
    ended: WorkflowRun | None = None  # a run of one of our workflows
    reviewed: int | None = None  # a pull request whose reviews are worth reading


def hear(repo: Repo, name: str, payload: Json, run_id: str) -> Heard:
    """Turns the run's trigger into our event.

    A run that is started again has the same id, and so its event is applied only once.
    """
    id = f"run-{run_id}"
    if name in AS_WEBHOOKS:
        event = conducting.event(repo, AS_WEBHOOKS[name], id, **payload)
        if isinstance(event, Labelled):  # a second run for the same label must not ask for a second review
            event.id = f"label-{repo.id}-{event.number}-{event.put_on_at}"
        return Heard(event)
    if name == "check_suite":
        return Heard(Changed(id=id, repo=repo, sha=payload["check_suite"]["head_sha"]))
    if name != "workflow_run":
        return Heard()
    run = WorkflowRun.model_validate(payload["workflow_run"])
    if (run.path or "").partition("@")[0] not in OUR_WORKFLOWS:
        return Heard(Changed(id=id, repo=repo, sha=run.head_sha))
    return Heard(ended=run, reviewed=conducting.relayed_pull(run))
