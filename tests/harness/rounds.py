"""One builder's round in a real git repository, measured and judged as a job does it, with no app around it."""

import os
import subprocess
from types import SimpleNamespace

from action.git.bare import Store
from action.measure.diff_facts import measure
from bot.templates import job_wording
from gates.config.keys import Config
from gates.protocol.answers import BuildAnswer
from gates.protocol.order import Author, Order, Push
from gates.rules import Submission, judge

BOT = "bot"


class Rounds:
    def __init__(self, path):
        self.path = path
        self.store = Store(SimpleNamespace(environ=os.environ, clone_url=str(path), read_token=""), path / ".git")
        self.store.git("config", "core.bare", "false")
        self.base = self.head = None
        self.flagged, self.pushes = [], []

    def commit(self, files=None, shell="", by="person"):
        """A value of None deletes its file. `shell` may call `save` to commit along the way."""
        for name, text in (files or {}).items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_text(text)
        roles = ("AUTHOR", "COMMITTER")
        who = {f"GIT_{role}_{part}": by for role in roles for part in ("NAME", "EMAIL")}
        save = 'save() { git add -A; git commit -q --allow-empty -m "${1:-Work}"; }'
        script = f"{save}\n{shell}\nsave; git rev-parse HEAD"
        done = subprocess.run(["sh", "-ec", script], cwd=self.path, env=self.store.git.env | who, capture_output=True)
        assert done.returncode == 0, done.stderr
        before, self.head = self.head, done.stdout.decode().split()[-1]
        if before and by != BOT:
            self.pushes.append(Push(before=before, after=self.head))
        self.base = self.base or self.head

    def play(self, files=None, shell="", answer=None, order=None, **config):
        """The gates that object, by id. `facts` then holds what was measured."""
        if self.head is None:
            self.commit({"README.md": "# Project\n"})
        shas = {"sha": self.head, "base_sha": self.base, "trusted_sha": self.base}
        about = {"id": "1", "task": "build", "round": 1, "branch": "b", "author": Author(name=BOT, email=BOT)}
        about |= {"wording": job_wording(), "pushes": self.pushes}
        order = Order(**about | shas | (order or {}), config=Config(**config), flagged=self.flagged)
        self.commit(files, shell, by=BOT)
        self.facts = measure(self.store, order, self.head)
        said = BuildAnswer(**{"objective": "Add it", "summary": "Added it."} | (answer or {}))
        failed = judge(Submission("build", said, self.facts, order.config, ["AC-1"], self.flagged))
        self.flagged = [spot.path for verdict in failed for spot in verdict.spots]
        return {verdict.gate: verdict for verdict in failed}
