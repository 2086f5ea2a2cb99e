"""Makes GitHub show the loop's state. Only what differs from our last write is written, so this is safe to repeat."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from bot import templates
from bot.engine.services import Services
from bot.github import markers, pulls
from bot.github.client import Json, Rejected, RepoApi
from bot.github.markers import find_marked, marked
from bot.loop.model.note import Note
from bot.loop.model.state import Loop
from bot.store import loops
from bot.store.published import Links

_KEPT = ("id", "node_id", "number", "html_url", "draft", "status")


class Publisher:
    def __init__(self, services: Services, api: RepoApi, loop: Loop) -> None:
        self.services, self.api, self.loop = services, api, loop
        self.links = Links(services.database, loop.id)

    def say(self, note: Note) -> str:
        return templates.say(note, self.loop)

    def page(self, name: str, **context: Any) -> str:
        """A whole comment or description, marked as this loop's `name`."""
        links = {key: link.value for key, link in self.links.known.items()}
        return marked(templates.page(name, loop=self.loop, links=links, **context), f"{name}:{self.loop.id}")

    def ensure(
        self,
        name: str,
        fields: Json,
        create: Callable[[], Json],
        update: Callable[[Json], Json | None],
        find: Callable[[], Json | None],
    ) -> Json:
        """Keeps one thing on GitHub equal to `fields`. `update` returns None if it takes a new one.

        The digest is cleared before each write, so after a write of unknown outcome we `find` what is there.
        """
        digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
        link = self.links.known.get(name)
        if link and link.value and link.digest == digest:
            return link.value
        old = link and ((None if link.value and link.digest else find()) or link.value)
        if link and old:
            self.links.put(name, link.value)
        made = self._updated(old, update)
        if made is None:
            self.links.put(name, None)
            made = create()
        value = {key: made[key] for key in _KEPT if key in made}
        self.links.put(name, value, digest)
        return value

    def comment(self, name: str, **context: Any) -> Json:
        """One comment on the loop's issue, from the template `name`."""
        path, fields = f"/issues/{self.loop.number}/comments", {"body": self.page(name, **context)}
        return self.ensure(
            name,
            fields,
            create=lambda: self.api.send("POST", path, **fields),
            update=lambda old: self.api.send("PATCH", f"/issues/comments/{old['id']}", **fields),
            find=lambda: find_marked(self.api, self.api.pages(path), f"{name}:{self.loop.id}"),
        )

    def pull(self) -> Json:
        loop, api = self.loop, self.api
        if loop.pull and (loop.origin or loop.released):  # it is people's, and so are its title and description
            return {"number": loop.pull}
        fields = {
            "title": loop.config.commits.title(templates.title(loop.title), loop.number),
            "body": markers.sealed(self.page("pull")),
        }
        pull = self.ensure(
            "pull",
            fields,
            create=lambda: pulls.open_draft(api, head=loop.branch, base=loop.base_branch, **fields),
            update=lambda old: pulls.describe(api, old["number"], fields["body"]),
            find=lambda: next(iter(pulls.of_branch(api, loop.branch)), None),
        )
        if loop.pull is None:
            with self.services.database.begin() as db:
                loops.own(db, loop, "number", pull["number"])
        return pull

    @staticmethod
    def _updated(old: Json | None, update: Callable[[Json], Json | None]) -> Json | None:
        try:
            return update(old) if old else None
        except Rejected as error:
            if error.status not in (404, 410):
                raise
            return None  # someone deleted it
