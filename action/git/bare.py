"""The supervisor's private bare repository: the only place where it runs git as itself."""

import base64
import os
import subprocess
from pathlib import Path

from action.job import Job

TEXT_BYTES = 2 * 2**20
WORK_REF = "refs/humanize/work"
QUIET_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
}
_PASSED_VARIABLES = ("PATH", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "GIT_SSL_CAINFO", "SUDO_UID")


class GitError(Exception):
    pass


class Store:
    def __init__(self, job: Job, path: Path) -> None:
        self.job, self.path = job, path
        self.env = {name: job.environ[name] for name in _PASSED_VARIABLES if name in job.environ} | QUIET_GIT
        path.mkdir(mode=0o700)
        self.git("init", "--quiet", "--bare", "--template=")

    def raw(self, *args: str, stdin: bytes = b"", token: str | None = None) -> bytes:
        env = self.env | (_credential(self.job, token) if token else {})
        done = subprocess.run(["git", *args], cwd=self.path, env=env, input=stdin, capture_output=True, timeout=1800)
        if done.returncode != 0:
            raise GitError(f"git {args[0]}: {(done.stdout + done.stderr).decode(errors='replace').strip()}")
        return done.stdout

    def git(self, *args: str, stdin: bytes = b"", token: str | None = None) -> str:
        return self.raw(*args, stdin=stdin, token=token).decode(errors="replace").strip()

    def texts(self, path: str, *commits: str) -> list[str]:
        """One file as each commit has it; empty where it has none."""
        wanted = "".join(f"{commit}:{path}\n" for commit in commits)
        found = self.git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=wanted.encode()).splitlines()
        blobs = {line: self.raw("cat-file", *line.split()) for line in set(found) if line.startswith("blob ")}
        return [blobs.get(line, b"")[:TEXT_BYTES].decode(errors="replace") for line in found]

    def fetch(self, *shas: str | None) -> None:
        refs = [f"{sha}:refs/humanize/{sha}" for sha in dict.fromkeys(shas) if sha]
        options = ("--quiet", "--no-tags", "--no-auto-gc", "--update-shallow")
        self.git("fetch", *options, self.job.clone_url, *refs, token=self.job.read_token)

    def contains(self, head: str, sha: str) -> bool:
        """By `merge-base`, since `rev-list` gives up early on commits with misleading dates."""
        return self.git("merge-base", sha, head) == sha

    def unbundle(self, bundle: bytes) -> str:
        """Takes in untrusted commits, and returns their head."""
        file = self.path / "incoming.bundle"
        file.write_bytes(bundle)
        self.git(
            "-c", "transfer.fsckObjects=true", "fetch", "--quiet", "--no-auto-gc", str(file), f"+{WORK_REF}:{WORK_REF}"
        )
        return self.git("rev-parse", "--verify", f"{WORK_REF}^{{commit}}")

    def bundle(self, head: str, *known: str) -> bytes:
        self.git("update-ref", WORK_REF, head)
        return self.raw("bundle", "create", "--quiet", "-", WORK_REF, "--not", *known)

    def push(self, head: str, branch: str, token: str) -> None:
        self.git("push", "--quiet", self.job.clone_url, f"{head}:refs/heads/{branch}", token=token)


def _credential(job: Job, token: str) -> dict[str, str]:
    """In the environment, so that it is in neither a command line nor a file. Only GitHub's server is sent it."""
    basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    return {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"http.{job.environ['GITHUB_SERVER_URL']}/.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: Basic {basic}",
    }
