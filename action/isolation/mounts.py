"""What an account sees: its own folders and, read-only, the system, the toolchains and what was named."""

import os
import socket
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from action.isolation import toolchains
from action.isolation.users import SystemUser
from action.job import Job, NotIsolated

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix/store"),
    *(f"/var/lib/{name}" for name in ("alternatives", "ca-certificates", "dpkg", "gems", "ghc", "texmf")),
    "/var/cache/fontconfig",
)
GPUS = ("nvidia*", "dri", "kfd", "dxg", "accel")
KERNEL_SETTINGS = ("/proc/sys", "/proc/fs", "/proc/acpi", "/proc/asound", "/proc/scsi")
LOGIN_FOLDER = Path("/run/login")
_PRIVATE = (
    "HOME",
    "HUMANIZE_LOCAL",
    "GITHUB_WORKSPACE",
    "RUNNER_TEMP",
    "TMPDIR",
    "XDG_STATE_HOME",
    "GITHUB_EVENT_PATH",
)
Mounts = dict[Path, list[str]]  # bubblewrap's arguments, by the place that they fill


def shown(job: Job, programs: Sequence[Path]) -> set[Path]:
    """What every account of the job may read, with these programs."""
    environ, home = job.environ, Path(job.environ.get("HOME", "/root")).resolve()
    paths = toolchains.of_path(environ.get("PATH", ""), home, job.project) | toolchains.of_programs(programs, home)
    usual = [*SYSTEM, *filter(None, [environ.get("RUNNER_TOOL_CACHE"), environ.get("HUMANIZE_CLI"), rustup_home(job)])]
    return {path for path in (*map(Path, usual), *paths, *_named(job)) if os.path.exists(path)}  # noqa: PTH110


def rustup_home(job: Job) -> str | None:
    """Where rustup keeps the compilers that its programs on PATH start, if it does."""
    folder = job.environ.get("RUSTUP_HOME") or f"{job.environ.get('HOME', '')}/.rustup"
    return folder if os.path.isdir(folder) else None  # noqa: PTH112


def arguments(job: Job, folder: Path, user: SystemUser, readable: Iterable[Path], logins: Path | None) -> list[str]:
    """bubblewrap's arguments. Stand-ins are made in `folder`'s parent, which the account cannot reach."""
    mounts = _showing(readable, [*_private(job), folder.parent])
    mounts |= _devices(job) | _stand_ins(folder, user) | {folder: ["--bind", str(folder), str(folder)]}
    if logins:
        mounts[LOGIN_FOLDER] = ["--bind", str(logins), str(LOGIN_FOLDER)]
    above = {parent for place in mounts for parent in place.parents[:-1]}  # bubblewrap would close them to others
    mounts = {parent: ["--perms", "755", "--dir", str(parent)] for parent in above} | mounts
    ordered = [word for place in sorted(mounts, key=lambda each: each.parts) for word in mounts[place]]
    return [*ordered, "--dir", "/run", "--symlink", "/run", "/var/run", "--remount-ro", "/"]


def _showing(readable: Iterable[Path], private: list[Path]) -> Mounts:
    """Mounts each path where it really is, with the way there as it is spelled, and hides the private places below.

    A hidden folder that the way leaves by `..` is there, and empty.
    """
    paths = set(readable)
    wanted = dict.fromkeys(private, False) | dict.fromkeys((path.resolve() for path in paths), True)

    def is_visible(path: Path) -> bool:
        return next((wanted[parent] for parent in path.parents if parent in wanted), False)

    mounts: Mounts = {}
    for path, is_shown in wanted.items():
        if is_shown and not is_visible(path):
            mounts[path] = ["--ro-bind", str(path), str(path)]
        elif is_visible(path) and not is_shown and path.exists():
            mounts[path] = ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    links = {link for path in paths for link in _links_in(path) if not is_visible(link)}
    passed = {step.parent.resolve() for path in paths for step in (path, *path.parents) if step.name == ".."}
    empty = {each: ["--perms", "755", "--dir", str(each)] for each in passed if each.name and not is_visible(each)}
    return empty | mounts | {link: ["--symlink", str(link.resolve()), str(link)] for link in links}


def _links_in(path: Path) -> Iterator[Path]:
    for link in filter(Path.is_symlink, (path, *path.parents)):
        folder = link.parent.resolve()
        yield folder / link.name
        yield from _links_in(folder / link.readlink())


def _private(job: Job) -> Iterator[Path]:
    """Where the runner, the job and its caller keep their own files, which may lie inside a folder that is shown."""
    named = [Path(job.environ[name]) for name in _PRIVATE if job.environ.get(name)]
    named += map(Path, job.environ.get("HUMANIZE_PROJECT_FOLDERS", "").splitlines())
    installs = [path for path in Path(job.environ.get("RUNNER_TEMP", "/")).parents if (path / ".runner").exists()]
    yield from (path.resolve() for path in (*named, *installs, job.artifact) if path != Path("/"))
    if job.is_local:  # the account has the caller's rights, and they may be root's
        yield from _not_for_everyone("/etc")


def _not_for_everyone(folder: str) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink() or not os.access(entry, os.R_OK):
                continue
            if not entry.stat().st_mode & stat.S_IROTH:
                yield Path(entry.path)
            elif entry.is_dir():
                yield from _not_for_everyone(entry.path)


def _named(job: Job) -> Iterator[Path]:
    setting = job.read_only_setting
    for line in filter(None, map(str.strip, job.environ.get("HUMANIZE_READ_ONLY", "").splitlines())):
        path = Path(job.environ.get("HOME", "~") + line[1:] if line.partition("/")[0] == "~" else line)
        if not (path.is_absolute() and path.exists()):
            raise NotIsolated(f"`{line}` in {setting} is no absolute path on this machine. Give one a line.")
        if path.resolve() == Path("/") or path.resolve().is_relative_to("/proc"):
            raise NotIsolated(f"`{line}` in {setting} would show the job's secrets. Name a folder of tools.")
        yield path


def _devices(job: Job) -> Mounts:
    """Another user's rights keep it from the host's devices. The caller's would open their terminals."""
    mounts = {Path("/proc"): ["--proc", "/proc"], Path("/dev/shm"): ["--perms", "1777", "--tmpfs", "/dev/shm"]}
    if not job.is_local:
        return mounts | {Path("/dev"): ["--dev-bind", "/dev", "/dev"]}
    if os.geteuid() == 0:  # root needs no capability to change the kernel's settings
        mounts |= {Path(each): ["--ro-bind-try", each, each] for each in KERNEL_SETTINGS}
    gpus = {path: ["--dev-bind", str(path), str(path)] for pattern in GPUS for path in Path("/dev").glob(pattern)}
    return mounts | gpus | {Path("/dev"): ["--dev", "/dev"]}


def _stand_ins(folder: Path, user: SystemUser) -> Mounts:
    mounts: Mounts = {}
    for place in ("/tmp", "/var/tmp"):
        source = folder.with_name(folder.name + place.replace("/", "-"))
        source.mkdir()
        source.chmod(0o1777)
        mounts[Path(place)] = ["--bind", str(source), place]
    lines = {
        "passwd": f"{user.name}:x:{user.uid}:{user.gid}::{folder / 'home'}:/bin/bash\n",
        "group": "" if user.groups else f"{user.name}:x:{user.gid}:\n",
        "hosts": f"127.0.0.1 localhost {socket.gethostname()}\n",  # the machine's own address is out of reach
    }
    for name, line in lines.items():
        source, file = folder.with_name(f"{folder.name}-{name}"), Path("/etc", name).resolve()
        source.write_bytes(line.encode() + file.read_bytes())
        source.chmod(0o644)
        mounts[file] = ["--ro-bind", str(source), str(file)]
    return mounts
