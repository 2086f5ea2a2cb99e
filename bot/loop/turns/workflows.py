"""Nothing is paid for or pushed while the repository's own CI would give the builder's code a secret or a token."""

from bot.loop.exposure.judge import untrusted
from bot.loop.model.note import Note, note
from bot.loop.model.step import Refusal, Step
from gates.protocol.tasks import Task

HALT = "workflows.exposed"


def in_the_way(step: Step, task: Task | None) -> Note | None:
    """Why the loop may not go on, if it may not. A review of someone's pull request pushes nothing, so it may."""
    loop, trusted = step.loop, step.loop.config.trusted_workflows
    found = untrusted(step.facts.exposures, trusted)
    if not found or loop.rehearsal or (loop.adopted and not (task and task.writes)):
        return None
    return note("workflows.exposed", found=found, trusted=trusted, branch=loop.branch)


def require_safe(step: Step, task: Task | None) -> None:
    if why := in_the_way(step, task):
        raise Refusal(why)
