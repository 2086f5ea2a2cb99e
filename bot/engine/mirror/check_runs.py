"""The one way in which a check run reaches GitHub."""

from bot.github import ci
from bot.github.client import Json, RepoApi
from bot.github.models import CheckRun


def post(api: RepoApi, sha: str, fields: Json, over: int | None = None) -> CheckRun:
    return ci.update_run(api, over, fields) if over else ci.create_run(api, sha, fields)
