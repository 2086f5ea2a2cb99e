"""git over HTTP, by `git http-backend`, for tokens that may."""

import base64
import re
from collections.abc import Iterator
from itertools import chain

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from bot.sandbox import lfs
from bot.sandbox.auth import live_token
from bot.sandbox.errors import ApiError, not_found
from bot.sandbox.routing import allows, covers
from bot.sandbox.state import signatures
from bot.sandbox.state.git import PIECE_BYTES
from bot.sandbox.state.hub import Hub


def serve_git(hub: Hub, request: Request, body: bytes) -> Response:
    name, _, rest = request.url.path[1:].partition(".git/")
    if rest == "lfs":
        return lfs.download(hub, hub.repos.get(name), request)
    basic = request.headers.get("authorization", "").partition(" ")[2]
    token, repo = live_token(hub, base64.b64decode(basic).decode().partition(":")[2]), hub.repos.get(name)
    repo = repo or hub.former.get(name)
    if repo is None or not covers(token, repo):
        raise not_found()
    pushing = "git-receive-pack" in (rest, request.query_params.get("service"))
    if pushing and repo.failing_pushes:
        repo.failing_pushes -= 1
        raise ApiError(502, "Bad Gateway")
    if not allows(token.permissions, "contents:write" if pushing else "contents:read"):
        raise ApiError(403, "Write access to repository not granted.")
    if rest == lfs.BATCH:
        return lfs.batch(hub, repo, body)
    env = {
        "GIT_PROJECT_ROOT": str(repo.git.path.parent),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_CONFIG_PARAMETERS": "'uploadpack.allowFilter=true'",  # GitHub serves partial clones
        "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
        "PATH_INFO": f"/{repo.git.path.name}/{rest}",
        "REMOTE_USER": token.user["login"],
        "REQUEST_METHOD": request.method,
        "QUERY_STRING": request.url.query,
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        "MAY_CHANGE_WORKFLOWS": "1" if allows(token.permissions, "workflows:write") else "",
        "SIGNED_BRANCHES": " ".join(signatures.patterns(repo)),
        "REFUSE_PUSH": repo.push_refusal,
    } | hub.settings[repo.id].for_hook(repo, hub.actors(repo, token.user))
    if rest != "git-receive-pack":
        pieces = repo.git.pieces("http-backend", stdin=body, env=env)
        first = next(pieces, b"")
        return _response(first, pieces) if len(first) == PIECE_BYTES else _response(b"".join([first, *pieces]))
    if hub.settings[repo.id].passing_faults and (command := re.search(rb" (refs/\S+)\0", body)):
        hub.settings[repo.id].passing_faults -= 1
        return _passing_fault(command[1])
    with hub.lock:
        output = repo.git.raw("http-backend", stdin=body, env=env)
        hub.refs_changed(repo, token.user)
    return _response(output)


def _passing_fault(ref: bytes) -> Response:
    """The reply that git shows as `! [remote rejected] ... (Internal Server Error)`."""

    def packet(data: bytes) -> bytes:
        return b"%04x%s" % (len(data) + 4, data)

    report = packet(b"unpack ok\n") + packet(b"ng %s Internal Server Error\n" % ref) + b"0000"
    return Response(packet(b"\1" + report) + b"0000", media_type="application/x-git-receive-pack-result")


def _response(output: bytes, rest: Iterator[bytes] | None = None) -> Response:
    """Turns git's output into a reply. As on GitHub, a large pack can be read while it is being made."""
    head, _, content = output.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    status = int(headers.pop("Status", "200").split()[0])
    return StreamingResponse(chain([content], rest), status, headers) if rest else Response(content, status, headers)
