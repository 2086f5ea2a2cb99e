"""Makes the commits that people bring to a loop the loop's, and has every head that rests on a loop judged again."""

from bot.engine.mirror.other_commits import ask_again, groups
from bot.engine.mirror.publisher import Publisher
from bot.github import pulls, webhooks
from bot.loop import checks
from bot.loop.model.events import HeadSeen
from bot.store import ownership


def take_commits(out: Publisher) -> None:
    """Records as the loop's the commits that others brought to it.

    Others may have built on them already, and have a free pass that must go.
    """
    loop, api = out.loop, out.api
    head = loop.merged_as if loop.merged else loop.brought or (loop.head if loop.adopted else "")
    kept = out.published.known.get("commits")
    if not head or (kept and (kept.digest == head or not (loop.brought or loop.merged))):
        return
    if loop.released or (checks.hold(loop) != "held" if loop.merged else loop.head_is_unvetted):
        return
    others = [pull for pull in pulls.open_pulls(api) if pull.number != loop.pull]
    theirs = {pull.number: pulls.between(api, pull.base.ref, pull.head.sha).keys() for pull in others}
    ours = {head} if loop.merged else _brought(out, head)
    for pull in others:
        older, merged_in = pull.number < (loop.pull or 0), pull.head.sha in ours
        if (older or (merged_in and loop.brought)) and head not in theirs[pull.number]:
            ours -= theirs[pull.number]  # they are that pull request's, and it is not ours to block
    ownership.take_commits(out.services.database, loop, sorted(ours))
    for pull in others:
        if ours & theirs[pull.number]:
            ask_again(out.services, webhooks.head_of(pull, {"id": "", "repo": loop.repo}))
    for group in groups(api):
        ask_again(out.services, group)
    out.published.put("commits", {"done": True}, head)


def _brought(out: Publisher, head: str) -> set[str]:
    """The commits that the head brings, without those of the default branch, which are nobody's to take."""
    bases = {out.loop.base_branch, out.loop.default_branch} - {""}
    return {head} | set.intersection(*(set(pulls.between(out.api, base, head)) for base in bases))


def wake_watchers(out: Publisher) -> None:
    hold = checks.hold(out.loop)
    for name, kept in list(out.published.known.items()):
        if name.startswith("watch:") and kept.value and kept.digest != hold:
            ask_again(out.services, HeadSeen.model_validate(kept.value | {"repo": out.loop.repo}))
            out.published.put(name, kept.value, hold)
