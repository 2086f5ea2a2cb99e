"""Posts a review, with one thread for each finding, and replies in those threads."""

from bot import templates
from bot.engine.mirror.publisher import Publisher
from bot.github import issues, pulls
from bot.github.client import Rejected, RepoApi
from bot.github.markers import marked
from bot.loop.model.effects import PostReview, ReplyInThread
from bot.loop.model.note import note
from bot.loop.model.records import Finding
from bot.store.outbox import QueuedEffect

PART_BYTES = 30_000  # the rest of a body is for its summary and criteria


def post(out: Publisher, queued: QueuedEffect, effect: PostReview) -> None:
    number = out.pull()["number"]
    if not (queued.attempted and pulls.find_review(out.api, number, queued.mark)):
        try:
            _send(out, number, queued, effect, effect.inline)
        except Rejected as error:
            if error.status != 422 or not effect.inline:
                raise
            _send(out, number, queued, effect, [])  # GitHub does not say which line it could not place
    findings = {f"finding:{out.loop.id}:{id}": id for id in effect.inline}
    threads = {findings[mark]: each for mark, each in pulls.find_thread_comments(out.api, number, [*findings]).items()}
    for id, comment in threads.items():
        out.published.put(f"thread:{id}", {"id": comment.id, "node_id": comment.node_id}, "open")
    for part, more in enumerate(_without_a_thread(out, effect, list(threads))[1:]):
        mark = f"{queued.mark}-{part}"
        if not (queued.attempted and pulls.find_review(out.api, number, mark)):
            text = marked(out.say(note("refusals.more_findings", findings=more)), mark)
            pulls.post_review(out.api, number, effect.sha, text, [])


def _without_a_thread(out: Publisher, effect: PostReview, inline: list[str]) -> list[list[Finding]]:
    """The findings that have no thread, in parts that each fit into one review's body."""
    parts: list[list[Finding]] = [[]]
    size = 0
    for finding in filter(None, (out.loop.finding(id) for id in [*effect.inline, *effect.in_body] if id not in inline)):
        length = len(out.say(note("refusals.more_findings", findings=[finding])).encode())
        if parts[-1] and size + length > PART_BYTES:
            parts, size = [*parts, []], 0
        parts[-1].append(finding)
        size += length
    return parts


def reply(out: Publisher, queued: QueuedEffect, effect: ReplyInThread) -> None:
    """Replies in the finding's thread.

    A finding in a review's body has no thread. If a person raised it, they are answered in the conversation.
    """
    finding = out.loop.finding(effect.finding)
    assert finding
    thread = finding.thread or (out.published.value(f"thread:{finding.id}") or {}).get("id")
    if thread or finding.raised_by:
        words = effect.note if thread else note("pulls.about", finding=finding, what=effect.note)
        number = out.pull()["number"] if out.loop.pushed else out.loop.number
        say(out.api, queued, number, thread, out.say(words))


def say(api: RepoApi, queued: QueuedEffect, number: int, thread: int | None, text: str) -> None:
    if thread:
        if not (queued.attempted and pulls.find_thread_comments(api, number, [queued.mark])):
            pulls.reply_in_thread(api, number, thread, marked(text, queued.mark))
    elif not (queued.attempted and issues.find_comment(api, number, queued.mark)):
        issues.comment(api, number, marked(text, queued.mark))


def _send(out: Publisher, number: int, queued: QueuedEffect, effect: PostReview, inline: list[str]) -> None:
    body = templates.say(effect.note, out.loop, in_body=_without_a_thread(out, effect, inline)[0])
    comments = [_comment(out, id) for id in inline]
    pulls.post_review(out.api, number, effect.sha, marked(body, queued.mark), comments)


def _comment(out: Publisher, id: str) -> pulls.InlineComment:
    finding = out.loop.finding(id)
    assert finding
    body = marked(out.say(note("review.inline", finding=finding)), f"finding:{out.loop.id}:{id}")
    return pulls.InlineComment(finding.path, finding.line, body)
