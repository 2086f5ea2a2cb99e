"""The App itself: its registration, its installations, and the deliveries of its webhook."""

from collections.abc import Iterator
from itertools import takewhile

import jwt

from bot.github.client import App, Rejected
from bot.github.models import AppRegistration, HookConfig, HookDelivery, Installation, Repository
from bot.github.tokens import private_key
from bot.loop.model.records import Repo


def is_a_private_key(text: str) -> bool:
    try:
        jwt.encode({}, private_key(text), "RS256")
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):  # the last two: a passphrase, and a public key
        return False
    return True


def registration(app: App) -> AppRegistration:
    return AppRegistration.model_validate(app.call("GET", "/app"))


def hook_config(app: App) -> HookConfig:
    return HookConfig.model_validate(app.call("GET", "/app/hook/config"))


def installations(app: App) -> Iterator[Installation]:
    return map(Installation.model_validate, app.listed("/app/installations"))


def repositories(app: App, installation: int) -> Iterator[Repo]:
    """The installation's repositories that the app serves."""
    for each in map(Repository.model_validate, app.listed("/installation/repositories", installation, "repositories")):
        if not each.archived and app.settings.serves(each.full_name):
            yield Repo(id=each.id, name=each.full_name, installation=installation)


def installation_on(app: App, name: str) -> Installation | None:
    try:
        return Installation.model_validate(app.call("GET", f"/repos/{name}/installation"))
    except Rejected as error:
        if error.status != 404:
            raise
        return None


def repository(app: App, name: str, installation: int) -> Repo:
    """The repository that this name leads to now."""
    found = Repository.model_validate(app.call("GET", f"/repos/{name}", installation))
    return Repo(id=found.id, name=found.full_name, installation=installation)


def failed_deliveries(app: App, since: float = 0) -> Iterator[HookDelivery]:
    """The webhooks that failed, newest first. GitHub's own filter may leave out those that timed out."""
    listed = map(HookDelivery.model_validate, app.listed("/app/hook/deliveries"))
    recent = takewhile(lambda each: each.delivered_at.timestamp() > since, listed)
    return (each for each in recent if not 200 <= each.status_code < 300)


def resend(app: App, delivery: int) -> None:
    app.call("POST", f"/app/hook/deliveries/{delivery}/attempts")
