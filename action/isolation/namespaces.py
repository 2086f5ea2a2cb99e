"""Opens an account's own mount, process and IPC namespaces, and says how to enter them as its user."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from action.isolation import confine, mounts, users
from action.isolation.users import User
from action.job import Job, NotIsolated

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"  # never the job's PATH, since these programs start as root


@contextlib.contextmanager
def opened(job: Job, folder: Path, role: str) -> Iterator[tuple[User, list[str]]]:
    """Yields the user, and the arguments that go before any command of theirs."""
    if sys.platform != "linux" or os.geteuid() != 0:
        raise NotIsolated("The job needs Linux, and root or `sudo` without a password. Use a runner that has them.")
    ready_made = users.ready_made(job.environ)
    unshare = [_program("unshare"), "--mount", "--propagation=private", "--pid", "--ipc", "--fork", "--kill-child"]
    pipe = subprocess.PIPE
    argv = [*unshare, sys.executable, "-I", "-S", confine.__file__]
    holder = subprocess.Popen(argv, 0, cwd="/", env={}, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
    try:
        user = ready_made or users.made_up(role, holder.pid)
        _lay_out(holder, mounts.mounts(job, folder, user))
        yield user, _entrance(holder.pid, user)
    finally:
        with contextlib.suppress(subprocess.TimeoutExpired):  # all are killed by then; one may be stuck in a driver
            holder.communicate(timeout=60)


def seal(entrance: Sequence[str], root: Path, paths: Sequence[Path]) -> None:
    """See `confine.seal`. No path may lead through a link."""
    namespace = next(word.removeprefix("--mount=") for word in entrance if word.startswith("--mount="))
    wanted = json.dumps([namespace, str(root), list(map(str, paths))]).encode()
    done = subprocess.run(
        [sys.executable, "-I", "-S", confine.__file__, "seal"], input=wanted, env={}, capture_output=True
    )
    if done.returncode != 0:
        raise NotIsolated(f"Protected paths could not be made read-only: {done.stderr.decode(errors='replace')[-300:]}")


def _lay_out(holder: "subprocess.Popen[bytes]", wanted: list[mounts.Mount]) -> None:
    assert holder.stdin and holder.stdout and holder.stderr
    with contextlib.suppress(BrokenPipeError):
        holder.stdin.write(json.dumps(wanted).encode() + b"\n")
    if holder.stdout.readline() != confine.READY:
        cause = holder.stderr.read().decode(errors="replace").strip()
        raise NotIsolated(f"The runner refused ({cause}). Use Linux 5.12 or newer, outside an unprivileged container.")


def _entrance(pid: int, user: User) -> list[str]:
    spaces = {"mount": "mnt", "pid": "pid_for_children", "ipc": "ipc"}
    return [
        _program("nsenter"),
        *(f"--{option}=/proc/{pid}/ns/{name}" for option, name in spaces.items()),
        _program("setpriv"),
        f"--reuid={user.uid}",
        f"--regid={user.gid}",
        f"--groups={','.join(map(str, user.groups))}" if user.groups else "--clear-groups",
        "--no-new-privs",
        "--inh-caps=-all",
        "--bounding-set=-all",
    ]


def _program(name: str) -> str:
    if path := shutil.which(name, path=SYSTEM_PATH):
        return path
    raise NotIsolated(f"This runner has no `{name}`. Install util-linux.")
