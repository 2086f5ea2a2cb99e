"""A ticket lets a job read one order, while that order is open, and nothing else."""

import hashlib
import time

import jwt

from bot.settings import Settings

LIFETIME_SECONDS = 36 * 3600  # a self-hosted job may queue for a day


def issue(settings: Settings, order: str) -> str:
    claims = {"sub": order, "aud": settings.public_url, "exp": int(time.time()) + LIFETIME_SECONDS}
    return jwt.encode(claims, _key(settings), "HS256")


def check(settings: Settings, ticket: str, order: str) -> None:
    """Raises `jwt.InvalidTokenError`."""
    options: jwt.types.Options = {"require": ["exp", "sub"]}
    jwt.decode(ticket, _key(settings), ["HS256"], audience=settings.public_url, subject=order, options=options)


def _key(settings: Settings) -> bytes:
    """The tickets' key, derived from the App's so that replicas agree on it with nothing more to configure."""
    return hashlib.sha256(b"humanize ticket\n" + settings.private_key.get_secret_value().strip().encode()).digest()
