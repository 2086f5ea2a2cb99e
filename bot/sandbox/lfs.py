"""Git LFS downloads. As on GitHub, the batch call needs a token, and the objects come from signed addresses."""

import hmac
import json
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from bot.sandbox.errors import ApiError, not_found
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Repo

BATCH = "info/lfs/objects/batch"


def stored_at(repo: Repo, oid: str) -> Path:
    return repo.git.path / "lfs" / oid


def batch(hub: Hub, repo: Repo, body: bytes) -> Response:
    asked = json.loads(body)
    if asked["operation"] != "download":
        raise ApiError(403, "The sandbox takes no LFS uploads.")
    objects = [each | _answer(hub, repo, each["oid"]) for each in asked["objects"]]
    return JSONResponse({"transfer": "basic", "objects": objects}, media_type="application/vnd.git-lfs+json")


def download(hub: Hub, repo: Repo | None, request: Request) -> Response:
    oid = request.query_params.get("oid", "")
    if repo is None or request.query_params.get("signature") != _signature(hub, repo, oid):
        raise not_found()
    return Response(stored_at(repo, oid).read_bytes())


def _answer(hub: Hub, repo: Repo, oid: str) -> Json:
    if not (oid.isalnum() and stored_at(repo, oid).is_file()):
        return {"error": {"code": 404, "message": "Object does not exist on the server"}}
    href = f"{hub.url}/{repo.name}.git/lfs?oid={oid}&signature={_signature(hub, repo, oid)}"
    return {"authenticated": True, "actions": {"download": {"href": href}}}


def _signature(hub: Hub, repo: Repo, oid: str) -> str:
    return hmac.new(hub.app.webhook_secret.encode(), f"{repo.id} {oid}".encode(), "sha256").hexdigest()
