"""What GitHub refuses to show is said in the status comment, and tried again until someone has mended the cause."""

from contextlib import suppress

from bot.engine.inbox import retry, timers
from bot.engine.mirror.publisher import Publisher
from bot.engine.services import Chore
from bot.github import issues
from bot.github.client import Rejected
from bot.loop.model.events import EffectFailed
from bot.loop.model.note import note


def tell(out: Publisher, part: str, error: Rejected) -> None:
    loop, what = out.loop, part.lstrip("_")
    if what == "pull" and not (loop.pull or out.published.value("pull")):
        _halt(out, error)
        return
    before = out.published.value(f"refused:{what}")
    tries = before["tries"] + 1 if before else 0
    if what == "status" and loop.pull and not (before or loop.adopted):  # as on an issue that is locked
        with suppress(Rejected):
            issues.comment(out.api, loop.pull, out.say(note("refusals.write", what=what, words=str(error))))
    out.published.put(f"refused:{what}", {"what": what, "words": str(error), "tries": tries})
    if wait := retry.after_refusal(tries):
        again = Chore(key=loop.key, errand="mirror", repo=loop.repo, loop_id=loop.id)
        with out.services.database.begin() as db:
            timers.once(db, again, out.services.clock() + wait)


def mended(out: Publisher, part: str) -> None:
    if (name := f"refused:{part.lstrip('_')}") in out.published.known:
        out.published.forget(name)


def _halt(out: Publisher, error: Rejected) -> None:
    loop = out.loop
    if loop.outcome in (None, "complete"):
        about = {"id": f"{loop.id}-no-pull-{loop.halts}", "repo": loop.repo, "effect": "open_pull", "error": str(error)}
        out.services.tell(loop, EffectFailed(**about))
