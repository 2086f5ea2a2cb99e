"""Checks the App's JWTs and installation tokens."""

import time
from email.utils import formatdate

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
    """Checks the App's token. By the real clock, which a refusal shows, since whoever signs does not have the hub's."""
    options: jwt.types.Options = {"require": ["exp", "iat"], "verify_exp": False, "verify_iat": False}
    try:
        claims = jwt.decode(credential, keys.key("app").public_key(), ["RS256"], options=options)
    except jwt.PyJWTError as error:
        raise ApiError(401, "A JSON web token could not be decoded") from error
    now = time.time()
    faults = {
        "'Issuer' claim ('iss') is not an App's": str(claims.get("iss")) != str(hub.app.id),
        "'Expiration time' claim ('exp') is too far in the future": claims["exp"] > now + 600,
        "'Expiration time' claim ('exp') must be a numeric value representing the future time": claims["exp"] <= now,
        "'Issued at' claim ('iat') must be an Integer representing a time in the past": claims["iat"] > now,
    }
    if fault := next((words for words, holds in faults.items() if holds), None):
        raise ApiError(401, fault, date=formatdate(now, usegmt=True))
