"""Hidden marks on what we post, so that we find it after a crash and never overwrite what a person wrote."""

import hashlib
import re
from collections.abc import Iterable

from bot.github.client import Json, RepoApi
from bot.github.models import Written


def mark(name: str) -> str:
    return f"<!-- humanize:{name} -->"


def marked(text: str, name: str) -> str:
    return f"{text}\n\n{mark(name)}"


def find_marked(api: RepoApi, items: Iterable[Json], name: str) -> Written | None:
    """Our post with this mark. Anyone can type a mark, so only our own posts count."""
    ours = (each for each in map(Written.model_validate, items) if each.user and each.user.login == api.app.login)
    return next((each for each in ours if mark(name) in (each.body or "")), None)


_SEAL = re.compile(r"\n<!-- humanize:seal:(\d{1,6}):\w+ -->")


def sealed(text: str) -> str:
    return f"{text}\n<!-- humanize:seal:{len(text)}:{hashlib.sha256(text.encode()).hexdigest()[:12]} -->"


def with_our_part(body: str, ours: str) -> str | None:
    """`body` with our part replaced and all around it kept. None once someone has edited or removed that part."""
    body = body.replace("\r\n", "\n")
    for seal in _SEAL.finditer(body):
        start = max(seal.start() - int(seal[1]), 0)
        if sealed(body[start : seal.start()]) == body[start : seal.end()]:
            return body[:start] + ours + body[seal.end() :]
    return None
