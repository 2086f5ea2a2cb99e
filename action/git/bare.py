"""The supervisor's private bare repository: the only place where it runs git as itself."""

import base64
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from action.git import objects
from action.job import Job

TEXT_BYTES = 2 * 2**20
DEPTHS = (1, 32, 256, 2048, 2**31 - 1)  # the last is git's number for all history
WORK_REF = "refs/humanize/work"
QUIET_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_DEFAULT_REF_FORMAT": "files",
    "LC_ALL": "C",
}
THROWAWAY = "[core]\nfsync = none\n"  # for a repository that ends with the job
LAG_PAUSES = (0, 0, 0.5, 1.5, 3, 5, 5)
_UNKNOWN_TOKEN = re.compile(r"Authentication failed|could not read Username|error: 40[134]|repository '.*' not found")
_PASSED_VARIABLES = ("PATH", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "GIT_SSL_CAINFO", "SUDO_UID")
_OUTAGE = re.compile(
    r"(error:|HTTP) (5\d\d|429)|Internal Server Error|Could not resolve|Failed to connect|timed out|Connection reset"
    r"|Empty reply|due to timeout"
)


class GitError(Exception):
    @property
    def is_outage(self) -> bool:
        return bool(_OUTAGE.search(str(self)))


class Store:
    def __init__(self, job: Job, path: Path, recent: bool = False) -> None:
        """With `recent`, it fetches only as much history as joins the commits that it is asked for."""
        self.job, self.path, self.objects = job, path, path.resolve() / "objects"
        self._depth = DEPTHS[0] if recent else None
        self._fetched: list[str] = []
        self._tags: dict[str, dict[str, str]] = {}
        self.env = {name: job.environ[name] for name in _PASSED_VARIABLES if name in job.environ} | QUIET_GIT
        path.mkdir(mode=0o700)
        self.git("init", "--quiet", "--bare", "--template=")
        with (path / "config").open("a") as config:
            config.write(THROWAWAY)

    def raw(self, *args: str, stdin: bytes = b"", token: str | None = None) -> bytes:
        env = self.env | (_credential(self.job, token) if token else {})
        done = subprocess.run(  # the umask, because accounts read its objects
            ["git", *args], cwd=self.path, env=env, input=stdin, capture_output=True, timeout=1800, umask=0o022
        )
        if done.returncode != 0:
            raise GitError(f"git {args[0]}: {(done.stdout + done.stderr).decode(errors='replace').strip()}")
        return done.stdout

    def git(self, *args: str, stdin: bytes = b"", token: str | None = None) -> str:
        return self.raw(*args, stdin=stdin, token=token).decode(errors="replace").strip()

    @contextmanager
    def stream(self, *args: str, stdin: bytes = b"") -> Iterator[IO[bytes]]:
        """Yields git's output as a stream, for when it may be too large to hold. Read it to its end."""
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
            source.write(stdin)
            source.seek(0)
            pipes = {"stdin": source, "stdout": subprocess.PIPE, "stderr": errors}
            with subprocess.Popen(["git", *args], cwd=self.path, env=self.env, **pipes) as child:  # type: ignore[call-overload]
                yield child.stdout
            if child.returncode != 0:
                errors.seek(0)
                raise GitError(f"git {args[0]}: {errors.read().decode(errors='replace').strip()}")

    def texts(self, path: str, *commits: str) -> list[str]:
        """One file as each commit has it; empty where it has none."""
        wanted = "".join(f"{commit}:{path}\n" for commit in commits)
        found = self.git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=wanted.encode()).splitlines()
        blobs = {line: self.raw("cat-file", *line.split()) for line in set(found) if line.startswith("blob ")}
        return [blobs.get(line, b"")[:TEXT_BYTES].decode(errors="replace") for line in found]

    def borrow(self) -> None:
        """Starts from a bare copy that is at hand: the install step's, or a trial's. Fetches then add what it lacks."""
        source = self.job.environ.get("HUMANIZE_OBJECTS")
        if source and objects.is_whole(Path(source)):
            refs = self.raw(f"--git-dir={source}", "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads")
            objects.share(Path(source), self.path)
            (self.path / "packed-refs").write_bytes(refs)
            self._depth = None

    def fetch(self, *shas: str | None, tags: bool = False) -> None:
        """Fetches these commits. With `tags`, those that point into their history come too."""
        new = [sha for sha in dict.fromkeys(shas) if sha and sha not in self._fetched]
        if not new:
            return
        if self._depth:
            self._fetch_until_joined([*self._fetched, *new])
        else:
            self._fetch(new, "--update-shallow", *([] if tags else ["--no-tags"]))
        self._fetched += new

    def fetch_below(self, bundle: Path) -> None:
        """Fetches what `recent` left out, if the bundle's commits grow from further back than it has."""
        if not (self._depth and self._cut_at()):
            return
        try:
            self.git("bundle", "verify", "--quiet", str(bundle))
        except GitError:
            self._fetch(self._fetched, "--no-tags", "--unshallow")
            self._depth = None

    def tags(self, sha: str) -> dict[str, str]:
        """Those that this commit can reach, each with its object."""
        if sha not in self._tags:
            listed = self.raw(
                "for-each-ref", f"--merged={sha}", "--format=%(refname:lstrip=2) %(objectname)", "refs/tags"
            )
            self._tags[sha] = dict(os.fsdecode(line).split(" ") for line in listed.splitlines())
        return self._tags[sha]

    def merge_base(self, base: str, head: str) -> str:
        try:
            return self.git("merge-base", base, head)
        except GitError as error:  # git itself says nothing
            if str(error).strip() != "git merge-base:":
                raise
            raise GitError(f"{head[:10]} shares no history with the base. Rebase the branch onto it.") from error

    def holding(self, lines: set[str], *commits: str) -> set[str]:
        """Those of these texts that stand in some file of these commits."""
        search, found = ("grep", "--text", "--fixed-strings", "--only-matching", "-h", "-f", "-", *commits), ""
        if lines:
            with suppress(GitError):  # it exits 1 when nothing matches
                found = self.git(*search, stdin="\n".join(lines).encode(errors="replace"))
        return {line for line in lines if line in found}

    def contains(self, head: str, sha: str) -> bool:
        """Whether `head` reaches `sha`.

        By `merge-base`, since `rev-list` gives up early on commits with misleading dates.
        """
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
        """Pushes `head` to `branch`, which may be a whole ref of ours."""
        ref = branch if branch.startswith("refs/humanize/") else f"refs/heads/{branch}"
        self._remote("push", "--quiet", self.job.clone_url, f"{head}:{ref}", token=token)

    def _remote(self, *args: str, token: str) -> None:
        """Runs git against GitHub, with retries, since GitHub may not know a new token for some seconds."""
        for pause in (*LAG_PAUSES, None):
            try:
                self.git(*args, token=token)
                return
            except GitError as error:
                if pause is None or not _UNKNOWN_TOKEN.search(str(error)):
                    raise
                time.sleep(pause)

    def _fetch(self, shas: list[str], *options: str) -> None:
        refs = [f"{sha}:refs/humanize/{sha}" for sha in shas]
        usual = ("--quiet", "--keep", "--no-auto-gc", "--no-write-fetch-head")
        self._remote("fetch", *usual, *options, self.job.clone_url, *refs, token=self.job.read_token)

    def _fetch_until_joined(self, shas: list[str]) -> None:
        least = max(self._depth or 0, DEPTHS[len(shas) > 1])
        for self._depth in (depth for depth in DEPTHS if depth >= least):  # noqa: B020
            self._fetch(shas, "--no-tags", f"--depth={self._depth}")
            if len(shas) == 1 or self._are_joined(shas):
                return

    def _are_joined(self, shas: list[str]) -> bool:
        """Whether history is cut only below what they all share. Every merge base among them is then the true one."""
        if not (cut := self._cut_at()):
            return True
        try:
            shared = self.git("merge-base", "--octopus", "--all", *shas).split()
        except GitError:  # nothing so far
            return False
        return cut.isdisjoint(self.git("rev-list", *shas, "--not", *shared).split())

    def _cut_at(self) -> set[str]:
        file = self.path / "shallow"
        return set(file.read_text().split()) if file.exists() else set()


def _credential(job: Job, token: str) -> dict[str, str]:
    """The variables that give git the token.

    In the environment, so that it is in neither a command line nor a file. Only GitHub's server is sent it.
    """
    basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    return {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"http.{job.environ['GITHUB_SERVER_URL']}/.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: Basic {basic}",
    }
