"""This program's repository and commit, as `OWNER/REPO@SHA`. The build runs this file, so it imports none of ours."""

import json
import re
import subprocess
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILT = "bot/built"  # what the build adds to a package
RECORD = f"{BUILT}/origin.txt"
TOP_FILES = ("action.yml", "LICENSE")  # which the action needs, and a wheel would lack


def installed() -> str | None:
    """From the checkout that is being run, or as the build recorded it, or as the installer did."""
    if is_a_checkout(ROOT):
        return of_checkout(ROOT)
    if (ROOT / RECORD).is_file():
        return (ROOT / RECORD).read_text(encoding="utf-8")
    source = json.loads(distribution("humanize-bot").read_text("direct_url.json") or "{}")
    return _pin(source.get("url", ""), source.get("vcs_info", {}).get("commit_id"))


def is_pinned(action: str) -> bool:
    """Whether it names a commit, which unlike a tag or a branch cannot be moved."""
    return bool(re.search(r"@[0-9a-f]{40}$", action))


def is_a_checkout(root: Path) -> bool:
    return (root / ".git").exists()


def of_checkout(root: Path) -> str | None:
    """None if a file was changed, since the commit is then another program."""

    def git(*args: str) -> str:
        return subprocess.run(["git", *args], cwd=root, capture_output=True, text=True, check=True).stdout.strip()

    with suppress(OSError, subprocess.CalledProcessError):
        if is_a_checkout(root) and not git("status", "--porcelain", "--untracked-files=no"):
            return _pin(git("config", "remote.origin.url"), git("rev-parse", "HEAD"))
    return None


def _pin(url: str, sha: str | None) -> str | None:
    """Only the name is kept of the address, which may hold a password."""
    found = re.search(r"[/@]github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", url)
    return f"{found[1]}@{sha}" if found and sha else None
