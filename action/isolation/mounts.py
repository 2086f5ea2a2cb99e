"""What an account sees of the host: everything read-only, the private places empty, and its own folders."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from action.isolation.users import User
from action.job import Job, NotIsolated

PRIVATE_PLACES = ("/home", "/root", "/run")  # /run holds the sockets of Docker, systemd and the like
TEMPORARY_PLACES = ("/tmp", "/var/tmp")


class Mount(NamedTuple):
    kind: Literal["hide", "memory", "read", "write", "link"]
    source: str
    target: str


def mounts(job: Job, folder: Path, user: User) -> list[Mount]:
    """Makes the sources that the account needs in `folder`'s parent, which it cannot reach."""
    by_target = {str(path): Mount("hide", "", str(path)) for path in _private(job)}
    own = [mount for path in _shown(job) for mount in _showing(path)]
    own += [Mount("hide", "", str(path)) for path in _job_files(job, folder.parent)]
    own += [Mount("memory", "", "/dev/shm"), Mount("write", str(folder), str(folder)), *_stand_ins(folder, user)]
    if folder.name.startswith("reviewer-"):  # Codex's sandbox cannot start on a `/tmp` whose source is hidden
        own.append(Mount("memory", "", "/tmp"))
    by_target |= {mount.target: mount for mount in own}
    return sorted(by_target.values(), key=lambda mount: Path(mount.target).parts)


def _private(job: Job) -> Iterator[Path]:
    """Where the runner and the workflow's trusted steps keep their credentials. `read-only` can open these."""
    environ = job.environ
    named = [Path(environ[name]) for name in ("HOME", "GITHUB_WORKSPACE") if environ.get(name)]
    installs = [path for path in Path(environ.get("RUNNER_TEMP", "/")).parents if (path / ".runner").exists()]
    yield from (path.resolve() for path in (*map(Path, PRIVATE_PLACES), *named, *installs) if path != Path("/"))


def _job_files(job: Job, scratch: Path) -> list[Path]:
    named = [Path(job.environ[name]) for name in ("GITHUB_EVENT_PATH", "RUNNER_TEMP") if name in job.environ]
    return [path.resolve() for path in (*named, job.artifact, scratch)]


def _shown(job: Job) -> Iterator[Path]:
    usual = ["/etc/resolv.conf", *map(job.environ.get, ("RUNNER_TOOL_CACHE", "HUMANIZE_CLI"))]
    yield from (Path(path) for path in usual if path and Path(path).exists())
    for line in filter(None, map(str.strip, job.environ.get("HUMANIZE_READ_ONLY", "").splitlines())):
        path = Path(job.environ.get("HOME", "~") + line[1:] if line.partition("/")[0] == "~" else line)
        if not (path.is_absolute() and path.exists()):
            raise NotIsolated(f"`{line}` in the input `read-only` is no absolute path on this runner. Give one a line.")
        if path.resolve() == Path("/") or path.resolve().is_relative_to("/proc"):
            raise NotIsolated(
                f"`{line}` in the input `read-only` would show the job's secrets. Name a folder of tools."
            )
        yield path


def _showing(path: Path) -> Iterator[Mount]:
    """The mounts that show a path.

    It is mounted where it really is, so that what is hidden below it stays hidden. Links lead there as before.
    """
    yield Mount("read", str(path.resolve()), str(path.resolve()))
    yield from _links_in(path)


def _links_in(path: Path) -> Iterator[Mount]:
    for link in filter(Path.is_symlink, (path, *path.parents)):
        folder = link.parent.resolve()
        yield Mount("link", str(link.resolve()), str(folder / link.name))
        yield from _links_in(folder / link.readlink())


def _stand_ins(folder: Path, user: User) -> Iterator[Mount]:
    for place in TEMPORARY_PLACES:
        source = folder.with_name(folder.name + place.replace("/", "-"))
        source.mkdir()
        source.chmod(0o1777)
        yield Mount("write", str(source), place)
    lines = {
        "passwd": f"{user.name}:x:{user.uid}:{user.gid}::{folder / 'home'}:/bin/bash\n",
        "group": "" if user.groups else f"{user.name}:x:{user.gid}:\n",
    }
    for name, line in lines.items():
        source = folder.with_name(f"{folder.name}-{name}")
        source.write_bytes(line.encode() + Path("/etc", name).read_bytes())
        source.chmod(0o644)
        yield Mount("read", str(source), f"/etc/{name}")
