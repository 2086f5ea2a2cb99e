"""The state branch, through git. Each save is one commit with no parent, so the branch never grows a history."""

import io
import re
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from bot.store import archive
from gates.git import Git, GitError
from gates.protocol.state_branch import POSTINGS_FOLDER, REF

MESSAGE = "State [skip ci]"  # for services that build every push to any branch
_FINAL = re.compile(r"rejected\].*(stale info|declined)")  # the lease makes it safe to repeat any other failed push
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--filter=blob:none")


class MustStop(BaseException):
    """The conductor must do nothing more. It is no `Exception`, since the engine would store that and go on."""


class Declined(MustStop):
    """A rule of the repository refused the save, and will refuse the next."""


def retrying(is_worth_it: Callable[[BaseException], bool], sleep: Callable[[float], None]) -> Retrying:
    """Repeats a call for longer than GitHub takes to know a new token."""
    pauses, tries = wait_exponential(0.2, exp_base=4), stop_after_attempt(5)
    return Retrying(retry=retry_if_exception(is_worth_it), wait=pauses, stop=tries, sleep=sleep, reraise=True)


class SavedFiles:
    """The files of one save, or none without a `sha`. `fetch` brings the blobs that the clone lacks."""

    def __init__(self, git: Git, sha: str | None, fetch: Callable[[list[str]], None] = lambda ids: None) -> None:
        self._git, self.sha, self._fetch = git, sha, fetch
        self._ids = {path: entry.id for path, entry in git.tree(sha).items()} if sha else {}
        self._contents: dict[str, bytes] = {}
        self.archived: Collection[str] = {path for path in self._ids if path.startswith(f"{archive.FOLDER}/")}
        self.live = [path for path in self._ids if path not in self.archived]

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The contents of those of the files that exist."""
        present = [path for path in paths if path in self._ids]
        if unread := [path for path in present if path not in self._contents]:
            ids = [self._ids[path] for path in unread]
            self._fetch(ids)
            output = io.BytesIO(self._git.raw("cat-file", "--batch", stdin=_lines(ids)))
            for path in unread:
                size = int(output.readline().split()[2])
                self._contents[path] = output.read(size + 1)[:-1]
        return {path: self._contents[path] for path in present}


class StateBranch:
    def __init__(self, path: Path, url: str, token: str, environ: Mapping[str, str], sleep: Callable[[float], None]):
        self._git, self._url, self._sleep = Git.quiet(path, environ).with_token(url, token), url, sleep
        self._tree: str | None = None  # of the save that was loaded
        path.mkdir()
        self._git("init", "--quiet", "--bare", "--template=")
        listed = (line.split() for line in self._remote("ls-remote", url, REF).splitlines())
        self.head = next((sha for sha, ref in listed if ref == REF), None)

    def load(self, sha: str | None) -> SavedFiles:
        """Fetches the list of a save's files. Each file is fetched only once it is read.

        The fetch is shallow, since only then does a push leave out the files that it shares with an unrelated commit.
        """
        if sha:
            self._remote(*_FETCH, "--depth=1", self._url, sha)
        self._tree = sha and self._git("rev-parse", f"{sha}^{{tree}}")
        return SavedFiles(self._git, sha, self._fetch_blobs)

    def save(self, files: Mapping[str, bytes | None]) -> None:
        """Pushes the loaded save with these files changed, only if the branch is still where we last saw it.

        None deletes a file. The orders are replaced as a whole.
        """
        header = f"commit refs/new\nmark :1\ncommitter humanize-bot <> {int(time.time())} +0000\n"
        message = f"{MESSAGE}\n\n{uuid.uuid4()}"  # a commit that repeats the shallow one would be refused
        stream = [f"{header}data {len(message)}\n{message}\n".encode()]
        if self._tree:
            stream.append(f'M 040000 {self._tree} ""\nD {POSTINGS_FOLDER}\n'.encode())
        for name, content in files.items():
            if content is None:
                stream.append(f"D {name}\n".encode())
            else:
                stream.append(f"M 644 inline {name}\ndata {len(content)}\n".encode() + content + b"\n")
        try:
            sha = self._git("fast-import", "--quiet", "--force", stdin=b"".join([*stream, b"\nget-mark :1\n"]))
        except GitError as error:
            raise MustStop(f"The state cannot be written. {error}") from error
        lease = f"--force-with-lease={REF}:{self.head or ''}"  # a `+` before the refspec would silently defeat it
        self._remote("push", "--quiet", lease, self._url, f"{sha}:{REF}")
        self.head = sha

    def _fetch_blobs(self, ids: list[str]) -> None:
        self._remote("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin", self._url, stdin=_lines(ids))

    def _remote(self, *args: str, stdin: bytes = b"") -> str:
        again = retrying(lambda error: isinstance(error, GitError) and not _FINAL.search(str(error)), self._sleep)
        try:
            return again(self._git, *args, stdin=stdin)
        except GitError as error:
            stop = Declined if re.search(r"rejected\].*declined", str(error)) else MustStop
            raise stop(f"On the state branch, {error}") from error


def _lines(ids: list[str]) -> bytes:
    return "".join(f"{id}\n" for id in ids).encode()
