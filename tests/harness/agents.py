"""Scripted `command` agents. The program in the job is a puppet: it asks the test what to do, and does it."""

import json
import shutil
import sys
import tempfile
import weakref
from collections import defaultdict, deque
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer, ThreadingUnixStreamServer
from threading import Thread

from tests.harness.acts import Act, answer_of, files_of

PUPPET = """
import json, os, socket, sys
link = socket.socket(socket.AF_UNIX)
link.connect(*sys._xoptions)
link.sendall(sys.stdin.buffer.read() + b"\\n")
act = json.loads(link.makefile("rb").readline())
for path, text in act["files"].items():
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    if text is not None:
        open(path, "w", encoding="utf-8", newline="").write(text)
    elif os.path.lexists(path):
        os.remove(path)
if act["shell"] and os.system("(set -e\\n" + act["shell"] + "\\n) >&2"):
    sys.exit(3)
sys.stdout.write(act["stdout"])
sys.exit(act["exit_code"])
"""


class Script:
    """Which act comes next for each task, and what each agent was asked."""

    def __init__(self):
        self.requests = []
        self._next = defaultdict(deque)
        self._always = {}
        self._last = {}

    def on(self, task, *acts):
        """One act for each turn, in order. An act may be a function of the request."""
        self._next[task].extend(acts)

    def always(self, task, act):
        self._always[task] = act

    def asked(self, task):
        return [request for request in self.requests if request["task"] == task]

    def prompt(self, task, index=-1):
        return self.asked(task)[index]["prompt"]

    @property
    def tasks(self):
        """One for each turn, however often its job sent the builder back."""
        return [request["task"] for request in self.requests if not is_retry(request)]

    def act_for(self, request):
        self.requests.append(request)
        task = request["task"]
        builder = task, request.get("attempt")
        if is_retry(request):
            return self._last[builder].on_retry or self._last[builder]
        queued = self._next[task] or (self._next["review"] if task == "alignment" else None)
        always = self._always.get(task) or (self._always.get("review") if task == "alignment" else None)
        act = queued.popleft() if queued else always or Act()
        act = self._last[builder] = act(request) if callable(act) else act
        if act.meanwhile:
            act.meanwhile()
        return act


def is_retry(request):
    return "\n# Your last try\n" in request["prompt"]


class Agents(Script):
    def __init__(self):
        super().__init__()
        script = self

        class Handler(StreamRequestHandler):
            def handle(self):
                request = json.loads(self.rfile.readline())
                act = script.act_for(request)
                stdout = json.dumps(answer_of(act, request)) if act.stdout is None else act.stdout
                reply = {
                    "files": files_of(act, request),
                    "shell": act.shell,
                    "stdout": stdout,
                    "exit_code": act.exit_code,
                }
                self.wfile.write(json.dumps(reply).encode() + b"\n")

        # A file that `run` names is shown to an isolated agent. The port is for commands, if `network` names it.
        self.socket = Path(tempfile.mkdtemp(prefix="agents-"), "socket")
        weakref.finalize(self, shutil.rmtree, self.socket.parent, True)
        self._servers = [
            ThreadingTCPServer(("127.0.0.1", 0), Handler),
            ThreadingUnixStreamServer(str(self.socket), Handler),
        ]
        self.socket.chmod(0o777)
        self.port = self._servers[0].server_address[1]
        for server in self._servers:
            server.daemon_threads = True
            Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

    def config(self, vendor, python=sys.executable):
        run = [python, "-X", str(self.socket), "-I", "-S", "-c", PUPPET, str(self.port)]
        return {"agent": "command", "vendor": vendor, "run": run}

    def stop(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()
