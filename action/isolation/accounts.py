"""The accounts that agents and repository code run as."""

import errno
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from action.isolation import logins, mounts, namespaces, process, toolchains
from action.isolation.namespaces import Namespaces
from action.job import Job, NotIsolated, TurnFailed, log
from action.network import settings
from action.network.gate import NetworkGate, forward
from action.network.sockets import served
from gates.config.network import ports_in

PASSED_VARIABLES = ("PATH", "LANG", "LC_ALL", "TZ", "TERM")
_JOB_PREFIXES = ("HUMANIZE_", "GITHUB_", "ACTIONS_")
_NOT_FOUND = "humanize: no such program"
# The user, not root, enters the folder and looks up the program: either may be a link that an agent made.
_START = f'umask 022; cd "$0" && command -v -- "$1" >/dev/null && exec "$@"; printf "{_NOT_FOUND}" >&2; exit 127'


@dataclass(frozen=True)
class Grant:
    """What an account gets beyond the system and the toolchains. It has nothing else."""

    variables: Sequence[str] = ()  # by name
    network: Sequence[str] = ()  # as under `network`
    programs: Sequence[Path] = ()  # to read, each with its installation
    folders: Sequence[Path] = ()  # to read
    login: Path | None = None  # the file in which a CLI keeps one, to read and to refresh


@dataclass(frozen=True)
class Account:
    """A folder of its own, a scratch HOME and an allow-listed environment."""

    folder: Path
    env: Mapping[str, str]
    gate: NetworkGate  # in use only if the account is isolated
    login: Path | None  # where the account finds it

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def limits(self) -> str:
        """A paragraph to follow the output of a user's program that failed, and may work for them outside."""
        return ""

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

    @contextmanager
    def logged_out(self) -> Iterator[None]:
        """Meanwhile an isolated account cannot see its login."""
        yield

    def listen(self) -> socket.socket:
        """A socket that the account can reach, on a free port of its loopback."""
        return socket.create_server(("127.0.0.1", 0))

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
    job: Job
    spaces: Namespaces

    @property
    def limits(self) -> str:
        return (
            f"\n\nIt ran isolated, with a new HOME. If it works outside, name the files that it needs in "
            f"{self.job.read_only_setting}, its variables under `env`, and this machine's ports under `network`, "
            "as `localhost:PORT`."
        )

    def run(
        self,
        argv: Sequence[str],
        cwd: Path,
        seconds: float,
        stdin: process.Input = b"",
        env: Mapping[str, str] | None = None,
    ) -> process.Finished:
        parcels, unpack = _wrapped({**self.env, **(env or {})})
        command = [*self.spaces.entrance, "/bin/sh", "-c", unpack + _START, str(cwd), *argv]
        done = process.run(command, Path("/"), parcels, seconds, stdin)
        if done.exit_code == 127 and done.stderr == _NOT_FOUND.encode():
            reason = f"it is not on PATH, or isolation hides it. Name its folder in {self.job.read_only_setting}"
            raise FileNotFoundError(errno.ENOENT, reason, argv[0])
        return done

    def own(self, path: Path) -> None:
        if not self.job.is_local:
            chown = ["chown", "-hRP", f"{self.spaces.user.uid}:{self.spaces.user.gid}", "--", str(path)]
            subprocess.run(chown, env={"PATH": namespaces.SYSTEM_PATH}, check=True)

    @contextmanager
    def sealed(self, root: Path, paths: Sequence[Path]) -> Iterator[None]:
        """Makes the paths read-only for a while. None may lead through a link."""
        if paths:
            self.spaces.do(["seal", root, paths])
        yield
        if paths:
            self.spaces.do(["unmount", root])

    @contextmanager
    def logged_out(self) -> Iterator[None]:
        if self.login:
            self.spaces.do(["cover", mounts.LOGIN_FOLDER])
        yield
        if self.login:
            self.spaces.do(["unmount", mounts.LOGIN_FOLDER])

    def listen(self) -> socket.socket:
        return self.spaces.do(["listen", 0])[0]


def _wrapped(env: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """The variables under names that mean nothing, and the shell code that gives them theirs back.

    The way in starts as root, whose loader would obey `LD_LIBRARY_PATH` and the like. A command line is no place for
    them either, since the whole host can read it.
    """
    parcels = {f"HUMANIZE_PARCEL_{index}": f"{name}={value}" for index, (name, value) in enumerate(env.items())}
    return parcels, "".join(f'command export "${name}" 2>/dev/null; unset {name}; ' for name in parcels)


@contextmanager
def account(job: Job, scratch: Path, role: str, grant: Grant) -> Iterator[Account]:
    """Opens an account for the role. Whatever an isolated account leaves running ends with it."""
    folder = Path(tempfile.mkdtemp(prefix=f"{role}-", dir=scratch)).resolve()
    (folder / "home").mkdir()
    env = _passed(job, grant.variables) | {"HOME": str(folder / "home"), "CI": "true"}
    gate = NetworkGate(grant.network, job.environ)
    if not job.is_isolated:
        yield Account(folder, _inherited(job) if job.is_local else env, gate, grant.login)
        return
    if job.isolation != "user":
        raise NotIsolated(f"The input `isolation` is `{job.isolation}`. Make it `user` or `none`.")
    readable = mounts.shown(job, grant.programs) | set(grant.folders)
    with ExitStack() as stack:
        copies = folder.with_name(f"{folder.name}-login")
        if grant.login:
            stack.enter_context(logins.shared(grant.login, copies))
        view = partial(mounts.arguments, job, folder, readable=readable, logins=grant.login and copies)
        spaces = stack.enter_context(namespaces.opened(job, role, view))
        if job.is_local and (venvs := toolchains.virtual_environments(readable)):  # pip installs nowhere else in one
            spaces.do(*(["overlay", venv, f"{folder}/changes/{index}"] for index, venv in enumerate(venvs)))
        port = stack.enter_context(_connected(spaces, gate))
        packages = toolchains.user_packages(readable, Path(job.environ.get("HOME", "/root")))
        _furnish(folder / "home", settings.files(port) | packages)
        env = _as_user(job, env, spaces.user.name) | settings.variables(port, env)
        isolated = Isolated(folder, env, gate, grant.login and mounts.LOGIN_FOLDER / grant.login.name, job, spaces)
        isolated.own(folder)
        _try_out(isolated)
        yield isolated


@contextmanager
def _connected(spaces: Namespaces, gate: NetworkGate) -> Iterator[int]:
    """Serves the named ports and the gate, and yields the gate's port."""
    ports = sorted(ports_in(gate.entries))
    *named, door = spaces.do(*(["listen", port] for port in (*ports, 0)))
    with ExitStack() as stack:
        for port, listener in zip(ports, named, strict=True):
            stack.enter_context(served(listener, partial(forward, port)))
        yield stack.enter_context(served(door, gate.handle))


def _furnish(home: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


def _passed(job: Job, variables: Sequence[str]) -> dict[str, str]:
    """The variables that an account gets. A credential of the job is withheld under any name."""
    names = ("HUMANIZE_MODEL_KEY", "HUMANIZE_GITHUB_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN")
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


def _as_user(job: Job, env: dict[str, str], name: str) -> dict[str, str]:
    """The environment for the user of this name.

    Toolchains are read-only, so what pip and npm install goes into HOME, and must be found there.
    """
    local = f"{env['HOME']}/.local"
    usual = {"NPM_CONFIG_PREFIX": local, "PIP_BREAK_SYSTEM_PACKAGES": "1"}
    if rustup := mounts.rustup_home(job):
        usual["RUSTUP_HOME"] = rustup
    return usual | env | {"USER": name, "LOGNAME": name, "PATH": f"{local}/bin:{env.get('PATH', os.defpath)}"}


def _inherited(job: Job) -> dict[str, str]:
    """All but the job's own variables, for `--no-isolation`."""
    return {name: value for name, value in job.environ.items() if not name.startswith(_JOB_PREFIXES)}


def _try_out(isolated: Isolated) -> None:
    """Proves the way in."""
    done = isolated.run(["/bin/sh", "-c", ":"], isolated.folder, seconds=120)
    if done.exit_code != 0:
        raise NotIsolated(f"The account could not be entered ({done.output.strip()}).")
