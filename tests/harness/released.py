"""A release's own action, from git's history, as a repository that pinned it runs it."""

import subprocess
import sys

import pytest

from tests.harness.tools import ROOT

FIRST, SECOND = "bf707ce2852fca423772a50b1122c110c2ba320c", "7169b0fc659cc3667a00d9365baf901a3b6675f7"


class PinnedAction:
    """A launcher for the sandbox's runner."""

    def __init__(self, folder, commit):
        archive = subprocess.run(
            ["git", "archive", commit, "action", "gates", "workflows"], cwd=ROOT, capture_output=True
        )
        if archive.returncode:
            pytest.skip(f"needs commit {commit[:7]}, which a shallow clone or a source archive lacks")
        folder.mkdir()
        subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
        self.folder = folder

    def __call__(self, launch):
        """`-m` looks in the working folder first, so its packages hide the installed ones."""
        argv = [sys.executable, "-m", "action", launch.env["HUMANIZE_STEP"]]
        return subprocess.run(argv, cwd=self.folder, env=launch.env, stdin=subprocess.DEVNULL).returncode
