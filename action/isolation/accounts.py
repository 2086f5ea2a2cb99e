"""The accounts that agents and repository code run as."""

import errno
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from action.isolation import namespaces, process
from action.isolation.users import User
from action.job import Job, NotIsolated, TurnFailed, log

PASSED_VARIABLES = ("PATH", "LANG", "LC_ALL", "TZ", "TERM")
_JOB_PREFIXES = ("HUMANIZE_", "GITHUB_", "ACTIONS_")
_NOT_FOUND = "humanize: no such program"
# The user, not root, enters the folder and looks up the program: either may be a link that an agent made.
_START = f'umask 022; cd "$0" && command -v -- "$1" >/dev/null && exec "$@"; printf "{_NOT_FOUND}" >&2; exit 127'


@dataclass(frozen=True)
class Account:
    """A folder of its own, a scratch HOME and an allow-listed environment."""

    folder: Path
    env: Mapping[str, str]

    @property
    def home(self) -> Path:
        return self.folder / "home"

    def run(
        self,
        argv: Sequence[str],
        cwd: Path,
        seconds: float,
        stdin: process.Input = b"",
        env: Mapping[str, str] | None = None,
    ) -> process.Finished:
        return process.run(argv, cwd, {**self.env, **(env or {})}, seconds, stdin)

    def own(self, path: Path) -> None:
        """Hands over something that the supervisor made, before any untrusted code has run."""

    @contextmanager
    def sealed(self, root: Path, paths: Sequence[Path]) -> Iterator[None]:
        """Meanwhile an isolated account cannot change, move or add to these paths below `root`."""
        yield

    def read(self, path: Path) -> bytes | None:
        """Reads as the account, so that a link which it planted leads nowhere new. None if there is no such file."""
        done = self.run(["cat", "--", str(path)], self.folder, seconds=60)
        return done.stdout if done.exit_code == 0 else None

    def write(self, path: Path, content: bytes) -> None:
        script = 'mkdir -p -- "$0" && rm -rf -- "$1" && cat > "$1"'
        done = self.run(["sh", "-c", script, str(path.parent), str(path)], self.folder, 60, content)
        if done.exit_code != 0:
            raise TurnFailed("crash", f"`{path.name}` could not be written: {done.output}")


@dataclass(frozen=True)
class Isolated(Account):
    user: User
    entrance: Sequence[str]

    def run(
        self,
        argv: Sequence[str],
        cwd: Path,
        seconds: float,
        stdin: process.Input = b"",
        env: Mapping[str, str] | None = None,
    ) -> process.Finished:
        parcels, unpack = _wrapped({**self.env, **(env or {})})
        command = [*self.entrance, "/bin/sh", "-c", unpack + _START, str(cwd), *argv]
        done = process.run(command, Path("/"), parcels, seconds, stdin)
        if done.exit_code == 127 and done.stderr == _NOT_FOUND.encode():
            reason = "the unprivileged user cannot find it. If it is in a home folder, list it in the input `read-only`"
            raise FileNotFoundError(errno.ENOENT, reason, argv[0])
        return done

    def own(self, path: Path) -> None:
        chown = ["chown", "-hRP", f"{self.user.uid}:{self.user.gid}", "--", str(path)]
        subprocess.run(chown, env={"PATH": namespaces.SYSTEM_PATH}, check=True)

    @contextmanager
    def sealed(self, root: Path, paths: Sequence[Path]) -> Iterator[None]:
        if paths:
            namespaces.seal(self.entrance, root, paths)
        yield
        if paths:
            namespaces.seal(self.entrance, root, [])


def _wrapped(env: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """The variables under names that mean nothing, and the shell code that gives them theirs back.

    The way in starts as root, whose loader would obey `LD_LIBRARY_PATH` and the like. A command line is no place for
    them either, since the whole host can read it.
    """
    parcels = {f"HUMANIZE_PARCEL_{index}": f"{name}={value}" for index, (name, value) in enumerate(env.items())}
    return parcels, "".join(f'command export "${name}" 2>/dev/null; unset {name}; ' for name in parcels)


@contextmanager
def account(job: Job, scratch: Path, role: str, variables: Sequence[str] = ()) -> Iterator[Account]:
    """Opens an account for the role.

    `variables` are the config's `env`. Whatever an isolated account leaves running ends with it.
    """
    folder = Path(tempfile.mkdtemp(prefix=f"{role}-", dir=scratch)).resolve()
    (folder / "home").mkdir()
    env = _passed(job, variables) | {"HOME": str(folder / "home"), "CI": "true"}
    mode = job.environ.get("HUMANIZE_ISOLATION", "").strip().lower() or "user"
    if mode == "none":
        yield Account(folder, _inherited(job) if job.environ.get("HUMANIZE_INHERIT_ENV") else env)
        return
    if mode != "user":
        raise NotIsolated(f"The input `isolation` is `{mode}`. Make it `user` or `none`.")
    with namespaces.opened(job, folder, role) as (user, entrance):
        isolated = Isolated(folder, _as_user(env, user), user, entrance)
        isolated.own(folder)
        _try_out(isolated)
        yield isolated


def _passed(job: Job, variables: Sequence[str]) -> dict[str, str]:
    """The variables that an account gets. A credential of the job is withheld under any name."""
    names = ("HUMANIZE_MODEL_KEY", "HUMANIZE_GITHUB_TOKEN")
    credentials = [value for name in names if (value := job.environ.get(name, "").strip())]
    env = {name: job.environ[name] for name in PASSED_VARIABLES if name in job.environ}
    for name in variables:
        if name not in job.environ:
            log(f"`env` names {name}, which this job does not have. Set it in the workflow.")
        elif any(credential in job.environ[name] for credential in credentials):
            log(f"{name} holds the model key or the job's token, so it is withheld.")
        else:
            env[name] = job.environ[name]
    return env


def _as_user(env: dict[str, str], user: User) -> dict[str, str]:
    """The environment for this user.

    Toolchains are read-only, so what pip and npm install goes into HOME, and must be found there.
    """
    local = f"{env['HOME']}/.local"
    path = f"{local}/bin:{env.get('PATH', os.defpath)}"
    return {"NPM_CONFIG_PREFIX": local} | env | {"USER": user.name, "LOGNAME": user.name, "PATH": path}


def _inherited(job: Job) -> dict[str, str]:
    """All but the job's own variables, since a trial on someone's machine needs their toolchains and logins."""
    return {name: value for name, value in job.environ.items() if not name.startswith(_JOB_PREFIXES)}


def _try_out(isolated: Isolated) -> None:
    """Proves the way in, and names the toolchains that the user will miss."""
    folders = [folder for folder in isolated.env.get("PATH", "").split(os.pathsep) if Path(folder).is_dir()]
    script = 'for folder; do [ -x "${folder:-.}" ] || echo "$folder"; done'
    done = isolated.run(["/bin/sh", "-c", script, "sh", *folders], isolated.folder, seconds=120)
    if done.exit_code != 0:
        raise NotIsolated(f"The user could not start ({done.output.strip()}). Check the runner's `TMPDIR`.")
    if missed := done.output.splitlines():
        log(f"On PATH, but hidden from {isolated.user.name} unless `read-only` lists them: {', '.join(missed)}")
