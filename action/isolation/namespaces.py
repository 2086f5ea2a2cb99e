"""Opens an account's own namespaces with bubblewrap, and says how to enter them as its user.

In a job the supervisor is root, and the user is another. On someone's own machine a user namespace stands in for root.
"""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from action.isolation import inside, users
from action.isolation.users import SystemUser
from action.job import Job, NotIsolated

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"  # never a job's PATH, since these programs start as root
SPACES = {"mount": "mnt", "net": "net", "pid": "pid", "ipc": "ipc"}
_OWNING_USER_NAMESPACE = 0xB701
# The first process only waits, and no signal from inside can end it. When its input closes, even because the
# supervisor was killed, it exits, and the kernel ends every process and drops every mount. Orphans need no reaping.
_HOLD = ["--as-pid-1", "bash", "-c", "trap '' CHLD; echo ready; exec cat >/dev/null"]


@dataclass(frozen=True)
class Namespaces:
    user: SystemUser
    descriptors: dict[str, int]  # by `nsenter`'s option

    @property
    def entrance(self) -> list[str]:
        """The arguments that go before any command of the account."""
        nsenter, user = [_program("nsenter"), "--preserve-credentials"], self.user
        joining = [*nsenter, *(f"--{option}=/proc/{os.getpid()}/fd/{fd}" for option, fd in self.descriptors.items())]
        unprivileged = [_program("setpriv"), "--no-new-privs"]
        if "user" in self.descriptors:  # bubblewrap nests a second one, whose members have no power over the mounts
            return [*joining, *nsenter, "--user=/proc/1/ns/user", *unprivileged]
        groups = f"--groups={','.join(map(str, user.groups))}" if user.groups else "--clear-groups"
        ids = [f"--reuid={user.uid}", f"--regid={user.gid}", groups]
        return [*joining, *unprivileged, *ids, "--inh-caps=-all", "--bounding-set=-all"]

    def do(self, *steps: Sequence[object]) -> list[socket.socket]:
        """Takes steps of `inside.py`, each a name and its arguments. Returns the sockets that they listen on."""
        joined = [fd for option, fd in self.descriptors.items() if option != "pid"]
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                argv = [sys.executable, "-I", "-S", inside.__file__]
                helper = subprocess.Popen(argv, stdin=theirs.fileno(), stderr=subprocess.PIPE, env={}, pass_fds=joined)
            ours.sendall(json.dumps([joined, steps], default=str).encode())
            ours.shutdown(socket.SHUT_WR)
            listeners = [socket.socket(fileno=fd) for [fd] in iter(lambda: socket.recv_fds(ours, 1, 1)[1], [])]
        complaint = helper.communicate()[1].decode(errors="replace")
        if helper.returncode != 0:
            raise NotIsolated(f"The kernel refused ({complaint[-300:].strip()}). Use Linux 5.12 or newer.")
        for each in listeners:
            each.set_inheritable(False)
        return listeners


@contextlib.contextmanager
def opened(job: Job, role: str, mounts: Callable[[SystemUser], list[str]]) -> Iterator[Namespaces]:
    """Starts the namespaces. `mounts` gives bubblewrap's arguments for what the user sees."""
    program = _bubblewrap(job)
    with contextlib.ExitStack() as stack:
        user = users.oneself(role) if job.is_local else users.ready_made(job.environ)
        user = user or stack.enter_context(users.made_up(role))
        as_oneself = ["--unshare-user", "--uid", str(user.uid), "--gid", str(user.gid)] if job.is_local else []
        apart = ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--chdir", "/"]
        pid = stack.enter_context(_held(job, [program, *as_oneself, *apart, *mounts(user)]))
        descriptors = {option: os.open(f"/proc/{pid}/ns/{name}", os.O_RDONLY) for option, name in SPACES.items()}
        if job.is_local:
            descriptors = {"user": fcntl.ioctl(descriptors["mount"], _OWNING_USER_NAMESPACE), **descriptors}
        for descriptor in descriptors.values():
            stack.callback(os.close, descriptor)
        yield Namespaces(user, descriptors)


@contextlib.contextmanager
def _held(job: Job, argv: list[str]) -> Iterator[int]:
    """Runs bubblewrap, and yields the id of the first process inside."""
    ours, theirs = socket.socketpair()  # unlike a pipe, it cannot be opened again through `/proc`
    info, told = os.pipe()
    with theirs, open(told, "wb"):  # noqa: PTH123
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs.fileno())
        argv = [*argv, "--info-fd", str(told), *_HOLD]
        holder = subprocess.Popen(argv, env={"PATH": SYSTEM_PATH}, pass_fds=[told], start_new_session=True, **streams)  # type: ignore[call-overload]
    try:
        with ours, ours.makefile("r", errors="replace") as said, open(info, "rb") as about:  # noqa: PTH123
            if (line := said.readline()) != "ready\n":
                raise NotIsolated(why_refused(line.strip(), job.is_local))
            yield json.load(about)["child-pid"]
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(holder.pid, signal.SIGKILL)
        holder.wait()


def why_refused(words: str, is_local: bool) -> str:
    """What bubblewrap said, and the mend."""
    if not is_local:
        return f"The runner refused ({words}). Use Linux 5.12 or newer, outside an unprivileged container."
    return (
        f"This machine refused ({words}). It must allow unprivileged user namespaces, which most containers do not. "
        "On Ubuntu 24.04, allow them for bubblewrap alone: `sudo apt install apparmor-profiles && sudo install -m 644 "
        "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo apparmor_parser -r "
        "/etc/apparmor.d/bwrap-userns-restrict`."
    )


def _bubblewrap(job: Job) -> str:
    if sys.platform != "linux":
        raise NotIsolated("It needs Linux. Use a Linux machine, a virtual one, or WSL 2.")
    if not job.is_local and os.geteuid() != 0:
        raise NotIsolated("The job needs root or `sudo` without a password. Use a runner that has them.")
    if program := shutil.which("bwrap", path=job.environ.get("PATH") if job.is_local else SYSTEM_PATH):
        return program
    raise NotIsolated("There is no `bwrap`. Install the package bubblewrap, as with `sudo apt install bubblewrap`.")


def _program(name: str) -> str:
    if path := shutil.which(name, path=SYSTEM_PATH):
        return path
    raise NotIsolated(f"There is no `{name}`. Install the package util-linux.")
