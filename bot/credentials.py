"""Where the App's credentials are kept when the setup page made them. Outside any repository, for the owner alone."""

import json
import os
import secrets
import tempfile
from pathlib import Path
from typing import Any

VARIABLES = ("HUMANIZE_APP_ID", "HUMANIZE_PRIVATE_KEY", "HUMANIZE_WEBHOOK_SECRET")


def path() -> Path:
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "humanize-bot/credentials.json"
    return Path(os.environ.get("HUMANIZE_CREDENTIALS_FILE") or usual)


def in_environment() -> bool:
    return any(os.environ.get(name) for name in VARIABLES)


def exist() -> bool:
    return in_environment() or path().exists()


def stored() -> dict[str, Any]:
    """The saved credentials. Nothing if the environment names an App, so that two Apps are never mixed."""
    return dict(json.loads(path().read_bytes())) if exist() and not in_environment() else {}


def make_room() -> None:
    """Raises `OSError` now if `store` would later, when the App exists and its key cannot be had again."""
    path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path().parent).close()


def setup_token() -> str:
    """The token in the setup link.

    The same at every start until the App is made, so that a restart midway loses nothing.
    """
    if not (_token_file().exists() and _token_file().read_text()):
        _write(_token_file(), secrets.token_urlsafe(24))
    return _token_file().read_text()


def store(settings: dict[str, Any]) -> None:
    _write(path(), json.dumps(settings, indent=2))
    _token_file().unlink(missing_ok=True)


def _token_file() -> Path:
    return path().with_name(f"{path().name}.setup")


def _write(file: Path, text: str) -> None:
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as private:  # mode 0600
        private.write(text)
    Path(private.name).replace(file)
