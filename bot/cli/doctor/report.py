"""What a bug report needs. It holds no secret, and no text of a plan, a prompt or a review."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

import httpx
from sqlalchemy import make_url

from bot.cli.doctor.examination import Examination
from bot.cli.installation.requirement import Diagnosis
from bot.engine.rehearsal import LoopWithLinks
from bot.logs import redacted
from bot.templates.terminal import words

SHOWN = {"github_api_url", "oidc_issuer", "write_seconds", "reconcile_seconds", "keep_days", "keep_uninstalled_days"}


def report(examination: Examination | None, found: Sequence[Diagnosis]) -> str:
    """The text of a bug report. With no server there is no examination, and the findings are all that is known."""
    more = _of_the_server(examination) if examination else {"settings": {"server": "none"}, "loops": [], "metrics": []}
    text = words(
        "doctor.report",
        versions={name: version(name) for name in ("humanize-bot", "dbos", "githubkit")},
        machine=f"Python {platform.python_version()} on {platform.system()} {platform.machine()}",
        found=found,
        **more,
    )
    return redacted(text, examination.settings.secrets if examination else ()) + "\n"


def _of_the_server(examination: Examination) -> dict[str, object]:
    settings, metrics, loops = examination.settings, [], []
    with suppress(httpx.HTTPError, ValueError), examination.connect() as server:  # the findings say what is wrong
        if repo := examination.repo:
            loops = [LoopWithLinks.model_validate(each) for each in _get(server, f"/probes/loops/{repo.id}").json()]
        lines = _get(server, "/metrics").text.splitlines()
        metrics = [line for line in lines if line.startswith("humanize_") and "_created" not in line]
    shown = settings.model_dump(include=SHOWN) | {"database": make_url(settings.database_url).drivername}
    return {"settings": shown, "loops": loops, "metrics": metrics}


def _get(server: httpx.Client, path: str) -> httpx.Response:
    return server.get(path).raise_for_status()
