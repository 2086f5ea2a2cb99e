"""Reports the three checks on the loop's head."""

from bot.engine.mirror.publisher import Publisher
from bot.github import ci
from bot.github.models import Posted
from bot.loop.checks import Check, checks
from bot.store import ownership


def publish_checks(out: Publisher) -> None:
    loop = out.loop
    with out.services.database.begin() as db:
        if ownership.owner(db, loop.repo.id, "commit", loop.head) != loop.id:
            return  # checks belong to commits, and this is another loop's
    for check in checks(loop):
        _publish(out, check)


def recheck(out: Publisher, anew: bool) -> None:
    """Only the newest run of a name counts. Forgetting ours has the next mirror create one."""
    for name, run in ci.our_runs(out.api, out.loop.head).items():
        key = f"check:{out.loop.head}:{name}"
        if anew or (out.published.value(key) or {}).get("id") != run.id:
            out.published.forget(key)


def _publish(out: Publisher, check: Check) -> None:
    api, sha = out.api, out.loop.head
    fields = ci.check_fields(check, out.say(check.note))

    def update(old: Posted) -> Posted | None:
        if old.status == "completed" and check.conclusion is None:
            return None  # a completed run cannot go back to pending
        return ci.update_run(api, old.id, fields)

    out.ensure(
        f"check:{sha}:{check.name}",
        fields,
        create=lambda: ci.create_run(api, sha, fields),
        update=update,
        find=lambda: ci.latest_run(api, sha, check.name),
    )
