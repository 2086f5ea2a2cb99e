"""The one way in which a check run reaches GitHub."""

from bot.github import ci
from bot.github.client import Json, RepoApi
from bot.github.models import CheckRun

OF_A_LOOP, OF_A_COMMIT = "loop", "commit"  # who wrote a run last. A loop takes its own to be as it left them


def post(api: RepoApi, sha: str, fields: Json, over: int | None = None, by: str = OF_A_LOOP) -> CheckRun:
    fields = fields | {"external_id": by}
    return ci.update_run(api, over, fields) if over else ci.create_run(api, sha, fields)
