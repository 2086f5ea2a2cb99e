"""Makes GitHub show the loop's state. Only what differs from our last write is written, so this is safe to repeat."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from bot import templates
from bot.engine.mirror import restored
from bot.engine.services import Services
from bot.github import issues, markers, pulls
from bot.github.client import Json, Rejected, RepoApi
from bot.github.markers import marked
from bot.github.models import Posted
from bot.loop.model.note import Note
from bot.loop.model.state import Loop
from bot.store import cursors, ownership
from bot.store.published import Published


class Publisher:
    def __init__(self, services: Services, api: RepoApi, loop: Loop) -> None:
        self.services, self.api, self.loop = services, api, loop
        self.published = Published(services.database, loop.id)

    def say(self, note: Note) -> str:
        return templates.say(note, self.loop)

    def page(self, name: str, **context: Any) -> str:
        """A whole comment or description, marked as this loop's `name`."""
        published = {key: kept.value for key, kept in self.published.known.items()}
        return marked(templates.page(name, loop=self.loop, links=published, **context), f"{name}:{self.loop.id}")

    def ensure(
        self,
        name: str,
        fields: Json,
        create: Callable[[], Posted],
        update: Callable[[Posted], Posted | None],
        find: Callable[[], Posted | None],
    ) -> Json:
        """Keeps one thing on GitHub equal to `fields`. `update` returns None if it takes a new one.

        The digest is cleared before each write, so after a write of unknown outcome we `find` what is there.
        """
        digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
        kept = self.published.known.get(name)
        if kept and kept.value and kept.digest == digest:
            return kept.value
        stored = Posted.model_validate(kept.value) if kept and kept.value else None
        if kept:
            self.published.put(name, kept.value)
        is_in_doubt = (kept and not (stored and kept.digest)) or cursors.read(
            self.services.database, cursors.INTERRUPTED
        )
        old = (find() or stored) if is_in_doubt else stored
        made = self._updated(old, update)
        if made is None:
            self.published.put(name, None)
            made = create()
        value = made.model_dump(include=set(Posted.model_fields), exclude_unset=True)
        self.published.put(name, value, digest)
        return value

    def is_new(self, name: str, occasion: str) -> bool:
        """Whether the deed `name` has yet to be done for this occasion."""
        return name not in self.published.known or self.published.known[name].digest != occasion

    def mark_done(self, name: str, occasion: str) -> None:
        self.published.put(name, {"done": True}, occasion)

    def comment(self, name: str, **context: Any) -> Json:
        """One comment on the loop's issue, from the template `name`."""
        number, body = self.loop.number, self.page(name, **context)
        stamped = body + (restored.stamp(self.services, self.loop) if name == "status" else "")
        return self.ensure(
            name,
            {"body": body},
            create=lambda: issues.comment(self.api, number, stamped),
            update=lambda old: issues.edit_comment(self.api, old.id, stamped),
            find=lambda: issues.find_comment(self.api, number, f"{name}:{self.loop.id}"),
        )

    def pull(self) -> Json:
        loop, api = self.loop, self.api
        if loop.pull and (loop.adopted or loop.released):  # it is people's, and so are its title and description
            return {"number": loop.pull}
        fields = {
            "title": self._title((loop.pull_text and loop.pull_text.title.strip()) or loop.title),
            "body": markers.sealed(self.page("pull")),
        }
        pull = self.ensure(
            "pull",
            fields,
            create=lambda: pulls.open_draft(api, head=loop.branch, base=loop.base_branch, **fields),
            update=lambda old: pulls.describe(api, old.number, fields["body"], fields["title"], self._titles()),
            find=lambda: next(iter(pulls.of_branch(api, loop.branch)), None),
        )
        if loop.pull is None:
            ownership.own(self.services.database, loop, "number", pull["number"])
        return pull

    def _title(self, text: str) -> str:
        return self.loop.config.commits.title(templates.title(text), self.loop.number)

    def _titles(self) -> list[str]:
        """Every title that we may have given the pull request. Any other is a person's, and stays."""
        texts = [each.answer.pull_request for each in self.loop.rounds if each.answer]
        return [self._title(text) for text in (self.loop.title, *(each.title for each in texts if each))]

    @staticmethod
    def _updated(old: Posted | None, update: Callable[[Posted], Posted | None]) -> Posted | None:
        try:
            return update(old) if old else None
        except Rejected as error:
            if error.status not in (404, 410):
                raise
            return None  # someone deleted it
