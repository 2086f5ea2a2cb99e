"""What the event that started the conductor amounts to."""

import re
from contextlib import suppress
from dataclasses import dataclass

from bot.conductor import calls
from bot.conductor.probes import ProbeRequest
from bot.engine.rehearsal import scripted_config
from bot.github import repos, webhooks
from bot.github.client import Json, RepoApi
from bot.github.history import Happening
from bot.github.models import Conversation, WorkflowRun
from bot.github.repos import OUR_WORKFLOWS
from bot.github.webhooks import REHEARSAL
from bot.loop.model.events import AnyEvent, Changed, Commanded, Commented, Labelled
from bot.loop.model.ids import key_of
from bot.loop.model.records import Repo
from bot.loop.turns.preflight import must_sign
from bot.store import loops
from bot.store.database import Database
from bot.store.repositories import announce_rehearsal
from gates.config.keys import Config
from gates.config.read import ConfigError, read_config

# GitHub runs the default branch's workflow for these, so they are believed as their webhooks would be.
AS_WEBHOOKS = {name: name for name in ("issues", "issue_comment", "push", "status", "check_run")} | {
    "pull_request_target": "pull_request"
}


@dataclass(frozen=True)
class Heard:
    event: AnyEvent | None = None
    ended: WorkflowRun | None = None  # a run of one of our workflows
    reviewed: int | None = None  # a pull request whose reviews are worth reading
    probe: ProbeRequest | None = None

    @property
    def happening(self) -> Happening | None:
        """The event with its time, if it is a label or a comment, which the sweep could find too."""
        if isinstance(self.event, Commanded | Commented):
            return Happening(self.event.written_at, self.event)
        if isinstance(self.event, Labelled) and self.event.put_on_at:
            return Happening(self.event.put_on_at, self.event)
        return None


def hear(repo: Repo, name: str, payload: Json, run_id: str) -> Heard:
    """Turns the run's trigger into our event.

    A run that is started again has the same id, and so its event is applied only once.
    """
    id = f"run-{run_id}"
    if name in AS_WEBHOOKS:
        where = {"repository": {"id": repo.id, "full_name": repo.name}, "installation": {"id": repo.installation}}
        event = webhooks.shrink(AS_WEBHOOKS[name], id, payload | where)
        if isinstance(event, Labelled):  # a second run for the same label must not ask for a second review
            event.id = f"label-{repo.id}-{event.number}-{event.put_on_at}"
        return Heard(event)
    if name == "check_suite":
        return Heard(Changed(id=id, repo=repo, sha=payload["check_suite"]["head_sha"]))
    if re.fullmatch(r"[0-9]{1,18}", number := (payload.get("inputs") or {}).get("probe", "")):
        return Heard(probe=ProbeRequest(int(number), payload["sender"]["login"]))
    if name != "workflow_run":
        return Heard()
    run = WorkflowRun.model_validate(payload["workflow_run"])
    if (run.path or "").partition("@")[0] not in OUR_WORKFLOWS:
        return Heard(Changed(id=id, repo=repo, sha=run.head_sha))
    return Heard(ended=run, reviewed=calls.relayed_pull(run))


def announce_if_marked(database: Database, api: RepoApi, label: Labelled) -> None:
    """Announces a rehearsal, if a writer has opened and labelled an issue with `doctor`'s mark.

    The issue gives no config, so a mark brings about only our own scripts, and checks that pass nothing.
    """
    assert label.number and label.sender
    with database.begin() as db:
        if label.on_pull or loops.newest_id(db, key_of(api.repo.id, label.number)):
            return
    issue = Conversation.model_validate(api.find(f"/issues/{label.number}") or {"number": label.number})
    is_marked = (issue.body or "").endswith(REHEARSAL) and issue.user and issue.user.login == label.sender
    if is_marked and repos.may_write(api, label.sender):
        theirs, setup = Config(), repos.setup(api, None)
        with suppress(ConfigError):  # `doctor` has said so
            theirs = read_config(setup.config_text)
        signs = must_sign(repos.rules(api, setup.default_branch) or [], theirs.commits)
        announce_rehearsal(database, api.repo.id, label.number, scripted_config(theirs, signs))
