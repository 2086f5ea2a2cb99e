"""What planning reads from an issue's thread and from the repository, and its one write."""

import base64
from functools import cache
from urllib.parse import quote

from bot.github import repos
from bot.github.client import RepoApi
from bot.loop.model.facts import PlanFile
from bot.loop.model.planning import Addition
from bot.loop.parse.comments import own_words
from gates.limits import PLAN_BYTES


def additions(api: RepoApi, number: int, plan: str) -> list[Addition]:
    """What writers said on the issue, commands aside. The text below a command is that command's own."""
    may_write = cache(lambda login: repos.may_write(api, login))
    found = []
    for comment in api.pages(f"/issues/{number}/comments"):
        user, body = comment["user"] or {}, comment["body"] or ""
        if user.get("type") == "User" and (text := own_words(body, may_quote=plan)) and may_write(user["login"]):
            found.append(Addition(id=comment["id"], by=user["login"], text=text))
    return found


def plan_file(api: RepoApi, path: str) -> PlanFile:
    """From the default branch."""
    found = api.find(f"/contents/{quote(path)}")
    if not isinstance(found, dict) or found["type"] != "file":
        return PlanFile(path=path, trouble="missing")
    if found["size"] > PLAN_BYTES:
        return PlanFile(path=path, blob=found["sha"], trouble="large")
    if found["encoding"] != "base64":  # the contents API stops at 1 MB
        found = api.get(f"/git/blobs/{found['sha']}")
    return PlanFile(path=path, blob=found["sha"], text=base64.b64decode(found["content"]).decode(errors="replace"))


def rewrite(api: RepoApi, number: int, before: str, after: str) -> None:
    """GitHub has no conditional write, so the look comes as late as it can. The loop sees what became of it."""
    if repos.issue(api, number).body == before:
        api.send("PATCH", f"/issues/{number}", body=after)
