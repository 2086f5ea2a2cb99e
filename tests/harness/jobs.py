"""A builder's or a reviewer's turn on real git, with no app around it: a fraction of a story's cost."""

import tempfile
from pathlib import Path

from action.git.bare import WORK_REF
from action.job import Job
from action.work import take_turn
from bot.sandbox.state.git import Git
from tests.harness.acts import Act
from tests.harness.agents import Agents
from tests.harness.desk import order_of
from tests.harness.isolated import SYSTEM_PYTHON
from tests.harness.tools import needs_root


class Jobs:
    def __init__(self, root):
        self.root, self.agents, self.origin = root, Agents(), Git(root / "origin", "main")
        self.environ = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "GITHUB_SERVER_URL": "http://127.0.0.1",
            "HUMANIZE_ISOLATION": "none",
            "HUMANIZE_GITHUB_TOKEN": "dummy-token",
        }
        self.base = self.head = None
        self.order = {}  # laid over each order
        self.agent = self.agents.config("one", SYSTEM_PYTHON)

    def isolate(self):
        needs_root()
        self.environ["HUMANIZE_ISOLATION"] = "user"

    def commit(self, files):
        """The first is the base."""
        self.head = self.origin.commit([self.head] if self.head else [], files, "Change", "someone")
        self.base = self.base or self.head
        self.origin.run("update-ref", "refs/heads/main" if self.head == self.base else "refs/heads/work", self.head)
        return self.head

    def build(self, act, **config):
        """Its commits become the head."""
        report = self._take("build", act, config)
        if self.job.bundle_file.exists():
            self.origin.run("fetch", "--quiet", str(self.job.bundle_file), f"+{WORK_REF}:refs/heads/work")
            self.head = self.origin.run("rev-parse", "work")
        return report

    def review(self, shell="", answer=None, **config):
        """`said` then holds what the reviewer's shell printed."""
        report = self._take("review", Act(answer or {}, shell=shell and self._telling(shell)), config)
        self.said = "".join(note["prompt"] for note in self.agents.asked("note")[-1:])
        return report

    @property
    def changed(self):
        names = self.origin.raw("diff", "--name-only", "-z", self.base, self.head)
        return names.decode(errors="replace").split("\0")[:-1]

    def _take(self, task, act, config):
        if self.head is None:
            self.commit({"README.md": "# Project\n"})
        self.agents.always(task, act)
        about = {"base_branch": "main", "default_branch": "main"} | self.order
        config = {"builder": self.agent, "reviewer": self.agent, "network": [f"localhost:{self.agents.port}"]} | config
        self.ordered = order_of("command", task, self.head, self.base, config, **about)
        self.job = Job("1", "", "", str(self.origin.path), Path(tempfile.mkdtemp(dir=self.root)), self.environ)
        return take_turn(self.job, self.ordered)

    def _telling(self, script):
        port = self.agents.port
        send = (
            "import json, socket, sys; text = sys.stdin.buffer.read().decode(errors='replace');"
            f"link = socket.create_connection(('127.0.0.1', {port}));"
            "link.sendall(json.dumps({'task': 'note', 'prompt': text}).encode() + b'\\\\n'); link.recv(1)"
        )
        return f'(set +e\n{script}\n) 2>&1 | {SYSTEM_PYTHON} -I -S -c "{send}"'
