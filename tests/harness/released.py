"""The first release's own action and workflow, from git's history, as a repository that pinned them runs them."""

import subprocess
import sys

import pytest

from tests.harness.tools import ROOT

COMMIT = "bf707ce2852fca423772a50b1122c110c2ba320c"


class PinnedAction:
    """A launcher for the sandbox's runner."""

    def __init__(self, folder):
        archive = subprocess.run(
            ["git", "archive", COMMIT, "action", "gates", "workflows"], cwd=ROOT, capture_output=True
        )
        if archive.returncode:
            pytest.skip(f"needs commit {COMMIT[:7]}, which a shallow clone or a source archive lacks")
        folder.mkdir()
        subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
        self.folder = folder

    def workflow(self, url):
        text = (self.folder / "workflows/humanize.yml").read_text()
        return text.replace("HUMANIZE_ACTION", f"sandbox/humanize-bot@{COMMIT}").replace("HUMANIZE_URL", url)

    def __call__(self, launch):
        """`-m` looks in the working folder first, so its packages hide the installed ones."""
        argv = [sys.executable, "-m", "action", launch.env["HUMANIZE_STEP"]]
        return subprocess.run(argv, cwd=self.folder, env=launch.env, stdin=subprocess.DEVNULL).returncode

    @property
    def modules_run(self):
        return {f"{file.parents[1].name}.{file.name.partition('.')[0]}" for file in self.folder.glob("*/*/*.pyc")}
