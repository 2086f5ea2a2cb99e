"""The files that `init` writes."""

import json
from pathlib import Path
from typing import Any

import yaml

from bot.cli.common import CannotStart
from bot.cli.init.plugin import PLUGIN_CONFIG, carry_over
from bot.cli.init.suggest import suggestion
from bot.cli.installation.files import RULESET_PATH, with_a_server
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH, Config


def install(top: Path, action: str, url: str, app_id: int) -> dict[str, Any]:
    """Writes what is not there yet, and returns what there is to say about it."""
    return install_config(top, url, with_a_server(top, action, url, app_id)) | {"ruleset": RULESET_PATH}


def install_config(top: Path, url: str | None, beside: dict[str, str]) -> dict[str, Any]:
    """The config, and any files that go beside it."""
    config, report = new_config(top, url)
    files = {CONFIG_PATH: config, **beside}
    written = [path for path, text in files.items() if _create(top / path, text)]
    return report | {"written": written, "kept": [path for path in files if path not in written]}


def new_config(top: Path, url: str | None) -> tuple[str, dict[str, Any]]:
    """A new config's text, and what there is to say about it."""
    is_new = not (top / CONFIG_PATH).exists()
    carried = carry_over(_usual_config(), _plugin_config(top) if is_new else {})
    found = suggestion(top)
    checks = {"setup": carried.config.pop("setup", found.setup), "verify": carried.config.pop("verify", found.verify)}
    config = words("init.config", url=url, sections=_yaml(carried.config), checks=_yaml(checks))
    return f"{config}\n", {
        "suggested": bool(found.verify) or not is_new,
        "found": found if is_new and checks["verify"] == found.verify else None,
        "carried": carried.taken,
        "dropped": carried.dropped,
    }


def _usual_config() -> dict[str, Any]:
    agent = {"agent", "model", "effort"}
    return Config().model_dump(include={"builder": agent, "reviewer": agent}) | {"budget_usd": int(Config().budget_usd)}


def _plugin_config(top: Path) -> dict[str, Any]:
    if not (top / PLUGIN_CONFIG).is_file():
        return {}
    try:
        return {**json.loads((top / PLUGIN_CONFIG).read_bytes())}
    except (ValueError, TypeError) as error:
        raise CannotStart(words("init.bad_plugin_config", path=PLUGIN_CONFIG, cause=error)) from error


def _yaml(data: dict[str, Any]) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=1000)


def _create(file: Path, text: str) -> bool:
    if file.exists() or file.is_symlink():
        return False
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as new:
            new.write(text)
    except OSError as error:
        raise CannotStart(words("init.cannot_write", path=file, cause=error.strerror)) from error
    return True
