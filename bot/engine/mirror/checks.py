"""Reports the three checks on the loop's head."""

from bot.engine.mirror.check_runs import post
from bot.engine.mirror.incoming import Incoming
from bot.engine.mirror.other_commits import ask_again
from bot.engine.mirror.publisher import Publisher
from bot.github import ci
from bot.github.models import Posted
from bot.loop.checks import REHEARSED, Check, checks, hold
from bot.loop.model.events import HeadSeen
from bot.loop.model.state import Loop
from bot.store import ownership


def publish_checks(out: Publisher) -> None:
    loop = out.loop
    seen = HeadSeen(id="", repo=loop.repo, sha=loop.head, number=loop.pull, base=loop.base_branch, repeated=True)
    is_ours = ownership.owner(out.services.database, loop.repo.id, "commit", loop.head) == loop.id
    if loop.released or (loop.head_is_unvetted and not is_ours):
        _hand_over(out, seen)
    elif is_ours and out.is_new(_final(loop), loop.head):  # checks belong to commits, and this may be another loop's
        answers = Incoming(out.services, out.api, seen, asker=loop.id).answers() if hold(loop) == loop.head else [None]
        for answer in answers:
            for check in checks(loop, answer.holder if answer else None):
                _publish(out, check)
        if loop.merged:
            out.mark_done(_final(loop), loop.head)


def _final(loop: Loop) -> str:
    """The name of the mark that a merged head has been judged. Only `recheck` has it judged again."""
    return f"check:{loop.head}:final"


def _hand_over(out: Publisher, seen: HeadSeen) -> None:
    """Has the head judged as any other commit.

    A head that the loop does not hold is reported on like any other, whenever the loop's words on it change.
    """
    loop = out.loop
    about = f"{loop.head} {hold(loop)} {loop.outcome or loop.waiting_for}"
    if out.is_new("handed over", about):
        ask_again(out.services, seen, anew=not loop.released)
        out.mark_done("handed over", about)


def recheck(out: Publisher, anew: bool) -> None:
    """Forgets our check runs that have been replaced.

    Only the newest run of a name counts. Forgetting ours has the next mirror create one.
    """
    out.published.forget(_final(out.loop))
    for name, run in ci.our_runs(out.api, out.loop.head).items() if out.loop.head else []:
        key = f"check:{out.loop.head}:{name}"
        ours = out.published.value(key)  # None after a lost reply, and then the next mirror looks for it
        if anew or (ours and ours.get("id") != run.id):
            out.published.forget(key)


def _publish(out: Publisher, check: Check) -> None:
    api, sha = out.api, out.loop.head
    if out.loop.rehearsal:
        check = check.model_copy(update={"name": check.name + REHEARSED})
    fields = ci.check_fields(check, out.say(check.note))

    def update(old: Posted) -> Posted | None:
        if old.status == "completed" and check.conclusion is None:
            return None  # a completed run cannot go back to pending
        return post(api, sha, fields, over=old.id)

    out.ensure(
        f"check:{sha}:{check.name}",
        fields,
        create=lambda: post(api, sha, fields),
        update=update,
        find=lambda: ci.latest_run(api, sha, check.name),
    )
