"""The App, its tokens, and the OIDC issuer of Actions."""

import time
import uuid

import jwt
from jwt.algorithms import RSAAlgorithm

from bot.sandbox import keys
from bot.sandbox.errors import ApiError, not_found
from bot.sandbox.routing import Call, allows, covers, route
from bot.sandbox.state.model import Json, Token

KEY_ID = "sandbox"


@route("GET", "/app", "app")
def app(call: Call) -> Json:
    ours = call.hub.app
    return {"id": ours.id, "slug": ours.slug, "permissions": ours.permissions, "events": ours.events}


@route("GET", "/users/{username}", "token")
def user(call: Call) -> Json:
    if call.path["username"] not in call.hub.users:
        raise not_found()
    return call.hub.users[call.path["username"]]


@route("POST", "/app/installations/{installation_id}/access_tokens", "app", 201)
def mint(call: Call) -> Json:
    hub, installation, asked = call.hub, int(call.path["installation_id"]), call.body or {}
    reachable = {repo.id for repo in hub.repos.values() if repo.installation == installation}
    if not reachable:
        raise not_found()
    if installation in hub.suspended:
        raise ApiError(403, "This installation has been suspended")
    permissions = asked.get("permissions") or hub.app.permissions
    repo_ids = set(asked["repository_ids"]) if asked.get("repository_ids") else None
    if not all(allows(hub.app.permissions, f"{name}:{level}") for name, level in permissions.items()):
        raise ApiError(422, "The permissions requested are not granted to this installation.")
    if repo_ids and not repo_ids <= reachable:
        raise ApiError(422, "There is at least one repository that is not accessible to the installation.")
    token = Token(hub.bot, {"metadata": "read", **permissions}, repo_ids, installation, hub.clock() + 3600)
    return {"token": hub.mint(token), "expires_at": hub.timestamp(3600), "permissions": token.permissions}


@route("GET", "/installation/repositories", "token")
def repositories(call: Call) -> Json:
    found = [repo.json for repo in call.hub.repos.values() if call.token and covers(call.token, repo)]
    return {"total_count": len(found), "repositories": call.page(found)}


@route("DELETE", "/installation/token", "token", 204)
def revoke(call: Call) -> None:
    del call.hub.tokens[call.credential]


@route("GET", "/_oidc/.well-known/jwks", "nothing")
def jwks(call: Call) -> Json:
    key = RSAAlgorithm.to_jwk(keys.key("oidc").public_key(), as_dict=True)
    return {"keys": [{**key, "kid": KEY_ID, "alg": "RS256", "use": "sig"}]}


@route("GET", "/_oidc/token", "nothing")
def oidc_token(call: Call) -> Json:
    claims = call.runner.identities.get(call.credential)
    if claims is None:
        raise ApiError(401, "This job has no id-token permission, or has ended.")
    return {"value": sign_identity(call.hub.url, claims | {"aud": call.query.get("audience", call.hub.url)})}


def sign_identity(hub_url: str, claims: Json) -> str:
    now = int(time.time())
    usual = {"iss": f"{hub_url}/_oidc", "jti": str(uuid.uuid4()), "iat": now, "nbf": now - 600, "exp": now + 300}
    return jwt.encode(usual | claims, keys.key("oidc"), "RS256", headers={"kid": KEY_ID})
