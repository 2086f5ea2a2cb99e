"""The one way in which jobs, the conductor and the command line run git and read what it lists.

Paths keep every byte, as `os.fsdecode` gives them. A model's `Text` makes them fit to send.
"""

import base64
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, NamedTuple, Self

from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

QUIET = {  # none of the machine's settings, and no prompt
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_DEFAULT_REF_FORMAT": "files",
    "LC_ALL": "C",
}
PASSED_VARIABLES = ("PATH", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "GIT_SSL_CAINFO", "SUDO_UID")
ABSENT, LINK, SUBMODULE = "000000", "120000", "160000"  # modes
_CHANGE = re.compile(r":(\d+) (\d+) (\w+) (\w+) (?:[RC]\d*\0([^\0]*)|\w+)\0([^\0]*)\0")
_UNKNOWN_TOKEN = re.compile(r"Authentication failed|could not read Username|error: 40[134]|repository '.*' not found")
_OUTAGE = re.compile(
    r"(error:|HTTP) (5\d\d|429)|Internal Server Error|Could not resolve|Failed to connect|timed out|Connection reset"
    r"|Empty reply|due to timeout"
)
_LAG_PAUSES = wait_exponential(0.06, max=5)

Ran = tuple[int, bytes, bytes]  # the exit code, the output and the complaints


class GitError(Exception):
    @property
    def is_outage(self) -> bool:
        return bool(_OUTAGE.search(str(self)))


def _is_a_token_unknown(error: BaseException) -> bool:
    return isinstance(error, GitError) and bool(_UNKNOWN_TOKEN.search(str(error)))


class TreeEntry(NamedTuple):
    mode: str
    id: str

    @property
    def blob(self) -> str:
        """The id of its content, which is empty for a submodule and where there is no file."""
        return "" if self.mode in (ABSENT, SUBMODULE) else self.id


class PathChange(NamedTuple):
    old: TreeEntry
    new: TreeEntry
    renamed_from: str | None = None


@dataclass(frozen=True)
class Git:
    """Runs git in one folder. Called with git's arguments, it returns the output as stripped text."""

    path: Path
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)
    run: Callable[[Sequence[str], bytes], Ran] | None = None  # for a folder in which only another user may run git
    umask: int = -1

    @classmethod
    def quiet(cls, path: Path, environ: Mapping[str, str]) -> Self:
        """A git that gets only the variables that it needs. What it writes, other users can read."""
        return cls(path, {name: environ[name] for name in PASSED_VARIABLES if name in environ} | QUIET, umask=0o022)

    def configured(self, settings: Mapping[str, str]) -> Self:
        """This git with these settings, which stand in neither a command line nor a file."""
        env = {**self.env, "GIT_CONFIG_COUNT": str(len(settings))}
        for index, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return replace(self, env=env)

    def with_token(self, url: str, token: str) -> Self:
        """This git, which sends the token to addresses under `url` and to no other."""
        basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        return self.configured({f"http.{url}.extraHeader": f"Authorization: Basic {basic}"})

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return self.raw(*args, stdin=stdin).decode(errors="replace").strip()

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        return self._output(args, stdin, accepted=(0,))[1]

    def ok(self, *args: str) -> bool:
        """Whether git's answer is yes. It says no by exiting with 1, and any other failure raises."""
        return self._output(args, b"", accepted=(0, 1))[0] == 0

    def found(self, *args: str, stdin: bytes = b"") -> str:
        """The output with every byte kept, or nothing if git says no, as when `grep` has no match."""
        code, output = self._output(args, stdin, accepted=(0, 1))
        return "" if code else os.fsdecode(output).removesuffix("\n")

    def paths(self, *args: str) -> list[str]:
        """The fields of output that NULs end."""
        return os.fsdecode(self.raw(*args)).split("\0")[:-1]

    def on_paths(self, paths: Iterable[str], *args: str) -> None:
        """Runs a command that takes pathspecs on exactly these paths, however many they are."""
        listed = joined(f":(literal){path}" for path in paths)
        self.raw(*args, "--pathspec-from-file=-", "--pathspec-file-nul", stdin=listed)

    def tree(self, commit: str, *options: str) -> dict[str, TreeEntry]:
        """Every file, link and submodule of the commit, by its path."""
        entries = (each.partition("\t") for each in self.paths("ls-tree", "-r", "-z", *options, commit))
        return {path: TreeEntry(*about.split()[::2]) for about, _, path in entries}

    def changes(self, command: str, *args: str) -> dict[str, PathChange]:
        """What a command such as `diff-tree` lists as changed, by path. Of a `log`, the last mention stands."""
        return dict(self.each_change(command, *args))

    def each_change(self, command: str, *args: str) -> list[tuple[str, PathChange]]:
        """The changes in git's order. Renames are found only with `-M`."""
        listed = os.fsdecode(self.raw(*command.split(), "--raw", "-r", "-z", "--no-abbrev", "--no-renames", *args))
        return [
            (path, PathChange(TreeEntry(old_mode, old_id), TreeEntry(mode, id), source or None))
            for old_mode, mode, old_id, id, source, path in _CHANGE.findall(listed)
        ]

    @contextmanager
    def stream(self, *args: str, stdin: bytes = b"") -> Iterator[IO[bytes]]:
        """Yields the output as a stream, for when it may be too large to hold. Read it to its end."""
        assert self.run is None
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
            source.write(stdin)
            source.seek(0)
            pipes = {"stdin": source, "stdout": subprocess.PIPE, "stderr": errors}
            with subprocess.Popen(["git", *args], cwd=self.path, env=self.env, **pipes) as child:  # type: ignore[call-overload]
                yield child.stdout
            if child.returncode != 0:
                errors.seek(0)
                raise _failure(args, errors.read())

    @retry(retry=retry_if_exception(_is_a_token_unknown), wait=_LAG_PAUSES, stop=stop_after_attempt(10), reraise=True)
    def remote(self, *args: str) -> str:
        """Runs git against GitHub, and again for some 15 seconds while GitHub may not know a new token."""
        return self(*args)

    def _output(self, args: Sequence[str], stdin: bytes, accepted: tuple[int, ...]) -> tuple[int, bytes]:
        code, output, complaints = (self.run or self._run_here)(args, stdin)
        if code not in accepted:
            raise _failure(args, output + complaints)
        return code, output

    def _run_here(self, args: Sequence[str], stdin: bytes) -> Ran:
        argv = ["git", *args]
        done = subprocess.run(
            argv, cwd=self.path, env=self.env, input=stdin, capture_output=True, timeout=1800, umask=self.umask
        )
        return done.returncode, done.stdout, done.stderr


def joined(paths: Iterable[str]) -> bytes:
    """The paths as input for `-z --stdin`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _failure(args: Sequence[str], said: bytes) -> GitError:
    return GitError(f"git {args[0]}: {said[-4000:].decode(errors='replace').strip()}")
