"""The state branch, through git. Each save is one commit with no parent, so the branch never grows a history."""

import base64
import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from gates.protocol.state_branch import REF

MESSAGE = "State [skip ci]"  # for services that build every push to any branch
PAUSES = (0.2, 1, 4, 10)  # longer in all than GitHub takes to know a new token
PASSED_VARIABLES = ("PATH", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "GIT_SSL_CAINFO")
_QUIET = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


class Halted(BaseException):
    """The conductor must do nothing more. It is no `Exception`, since the engine would store that and go on."""


class Declined(Halted):
    """A rule of the repository refused the save, and will refuse the next."""


class StateBranch:
    def __init__(self, path: Path, url: str, token: str, environ: Mapping[str, str], sleep: Callable[[float], None]):
        self.path, self.url, self.sleep = path, url, sleep
        basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        header = {"GIT_CONFIG_KEY_0": f"http.{url}.extraHeader", "GIT_CONFIG_VALUE_0": f"Authorization: Basic {basic}"}
        passed = {name: environ[name] for name in PASSED_VARIABLES if name in environ}
        self.env = passed | _QUIET | header | {"GIT_CONFIG_COUNT": "1"}
        path.mkdir()
        self._git("init", "--quiet", "--bare", "--template=")
        listed = (line.split() for line in self._remote("ls-remote", url, REF).decode().splitlines())
        self.head = next((sha for sha, ref in listed if ref == REF), None)

    def fetch(self, sha: str) -> None:
        self._remote("fetch", "--quiet", "--no-tags", "--no-auto-gc", "--depth=1", self.url, sha)

    def read(self, sha: str, path: str) -> bytes:
        return self._git("cat-file", "blob", f"{sha}:{path}")

    def save(self, files: Mapping[str, bytes]) -> None:
        """Pushes these files as the state, only if the branch is still where we last saw it."""
        header = f"commit refs/new\nmark :1\ncommitter humanize-bot <> {int(time.time())} +0000\n"
        stream = f"{header}data {len(MESSAGE)}\n{MESSAGE}\n".encode()
        for name, content in files.items():
            stream += f"M 644 inline {name}\ndata {len(content)}\n".encode() + content + b"\n"
        sha = self._git("fast-import", "--quiet", "--force", stdin=stream + b"\nget-mark :1\n").decode().strip()
        lease = f"--force-with-lease={REF}:{self.head or ''}"  # a `+` before the refspec would silently defeat it
        self._remote("push", "--quiet", lease, self.url, f"{sha}:{REF}")
        self.head = sha

    def _remote(self, *args: str) -> bytes:
        for pause in PAUSES:
            try:
                return self._git(*args)
            except Halted as error:
                if re.search(r"rejected\].*declined", str(error)):
                    raise Declined(str(error)) from error
                if "rejected]" in str(error):
                    raise
                self.sleep(pause)
        return self._git(*args)

    def _git(self, *args: str, stdin: bytes = b"") -> bytes:
        done = subprocess.run(["git", *args], cwd=self.path, env=self.env, input=stdin, capture_output=True)
        if done.returncode != 0:
            raise Halted(f"git {args[0]} failed on the state branch: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout
