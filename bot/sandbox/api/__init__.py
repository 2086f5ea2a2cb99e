"""The REST and GraphQL routes. Importing this package registers them all."""

from bot.sandbox.api import (
    actions,
    administration,
    apps,
    checks,
    ci,
    contents,
    deliveries,
    graphql,
    issues,
    pulls,
    registration,
    repos,
)

__all__ = [
    "actions",
    "administration",
    "apps",
    "checks",
    "ci",
    "contents",
    "deliveries",
    "graphql",
    "issues",
    "pulls",
    "registration",
    "repos",
]
