"""Posts a review, with one thread for each finding, and replies in those threads."""

from bot import templates
from bot.engine.mirror.publisher import Publisher
from bot.github.client import Json, Rejected, RepoApi
from bot.github.markers import find_marked, marked
from bot.loop.model.effects import PostReview, ReplyInThread
from bot.loop.model.note import note
from bot.store.outbox import Queued


def post(out: Publisher, queued: Queued, effect: PostReview) -> None:
    path = f"/pulls/{out.pull()['number']}"
    if not (queued.attempted and find_marked(out.api, out.api.pages(f"{path}/reviews"), queued.mark)):
        try:
            _send(out, path, queued, effect, effect.inline)
        except Rejected as error:
            if error.status != 422 or not effect.inline:
                raise
            _send(out, path, queued, effect, [])  # GitHub does not say which line it could not place
    comments = list(out.api.pages(f"{path}/comments")) if effect.inline else []
    for id in effect.inline:
        if comment := find_marked(out.api, comments, f"finding:{out.loop.id}:{id}"):
            out.links.put(f"thread:{id}", {"id": comment["id"], "node_id": comment["node_id"]}, "open")


def reply(out: Publisher, queued: Queued, effect: ReplyInThread) -> None:
    """A finding in a review's body has no thread. If a person raised it, they are answered in the conversation."""
    finding = out.loop.finding(effect.finding)
    assert finding
    thread = finding.thread or (out.links.value(f"thread:{finding.id}") or {}).get("id")
    if thread or finding.raised_by:
        words = effect.note if thread else note("pulls.about", finding=finding, what=effect.note)
        say(out.api, queued, out.pull()["number"], thread, out.say(words))


def say(api: RepoApi, queued: Queued, number: int, thread: int | None, text: str) -> None:
    path = f"/pulls/{number}/comments" if thread else f"/issues/{number}/comments"
    if not (queued.attempted and find_marked(api, api.pages(path), queued.mark)):
        api.send("POST", f"{path}/{thread}/replies" if thread else path, body=marked(text, queued.mark))


def _send(out: Publisher, path: str, queued: Queued, effect: PostReview, inline: list[str]) -> None:
    in_body = [out.loop.finding(id) for id in [*effect.inline, *effect.in_body] if id not in inline]
    body = templates.say(effect.note, out.loop, in_body=in_body)
    comments = [_comment(out, id) for id in inline]
    # The App wrote the pull request, so GitHub lets it neither approve nor request changes.
    fields = {"commit_id": effect.sha, "event": "COMMENT", "body": marked(body, queued.mark), "comments": comments}
    out.api.send("POST", f"{path}/reviews", **fields)


def _comment(out: Publisher, id: str) -> Json:
    finding = out.loop.finding(id)
    assert finding
    body = marked(out.say(note("review.inline", finding=finding)), f"finding:{out.loop.id}:{id}")
    return {"path": finding.path, "line": finding.line, "side": "RIGHT", "body": body}
