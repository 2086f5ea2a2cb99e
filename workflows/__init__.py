"""The files that users install in their repositories."""

import json
from importlib.resources import files
from typing import Any


def read(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8")


def workflow(action: str, url: str) -> str:
    """The workflow's text. `action` is the `owner/repo@ref` that holds this project, and `url` is the app's."""
    return read("humanize.yml").replace("HUMANIZE_ACTION", action).replace("HUMANIZE_URL", url)


def manifest() -> dict[str, Any]:
    return dict(json.loads(read("app-manifest.json")))


def issue_templates() -> list[str]:
    return sorted(f"ISSUE_TEMPLATE/{file.name}" for file in (files(__name__) / "ISSUE_TEMPLATE").iterdir())


def ruleset(app_id: int) -> dict[str, Any]:
    """Requires the three checks from this App alone. Role 5, the repository's administrators, may bypass it."""
    rules = dict(json.loads(read("ruleset.json")))
    for check in rules["rules"][0]["parameters"]["required_status_checks"]:
        check["integration_id"] = app_id
    return rules
