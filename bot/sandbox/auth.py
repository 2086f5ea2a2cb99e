"""Checks the App's JWTs and installation tokens."""

import time

import jwt

from bot.sandbox import keys
from bot.sandbox.errors import ApiError
from bot.sandbox.routing import Call
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Token


def authenticate(call: Call) -> None:
    needs = call.route.needs
    if needs == "app":
        _check_app(call.hub, call.credential)
    elif needs != "nothing":
        call.token = live_token(call.hub, call.credential)
        if needs != "token":
            call.require(needs)


def live_token(hub: Hub, value: str) -> Token:
    token = hub.tokens.get(value)
    if token is None or token.expires_at <= hub.clock():
        raise ApiError(401, "Bad credentials")
    if token.user == hub.bot and token.installation in hub.suspended:
        raise ApiError(403, "This installation has been suspended")
    return token


def _check_app(hub: Hub, credential: str) -> None:
    try:
        claims = jwt.decode(credential, keys.key("app").public_key(), ["RS256"], options={"require": ["exp", "iat"]})
    except jwt.PyJWTError as error:
        raise ApiError(401, "A JSON web token could not be decoded") from error
    if str(claims.get("iss")) != str(hub.app.id) or claims["exp"] > time.time() + 600:
        raise ApiError(401, "The JSON web token's 'iss' or 'exp' claim is not valid")
