"""Which unprivileged user an account is. None is ever added to the host."""

import grp
import os
import pwd
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from action.job import NotIsolated

FIRST_ID = 0x7000_0000  # a range that neither distributions nor container tools hand out
ORDINARY_ID = 1000
POWERFUL_GROUPS = {"root", "sudo", "wheel", "admin", "docker", "podman", "lxd", "incus-admin", "disk", "shadow"}


@dataclass(frozen=True)
class SystemUser:
    name: str
    uid: int
    gid: int
    groups: tuple[int, ...] = ()


@contextmanager
def made_up(role: str) -> Iterator[SystemUser]:
    """A new user for the role. Its id is that of a port which it holds, so no two accounts on a host share one."""
    with socket.socket() as lease:
        lease.bind(("127.0.0.1", 0))
        id = FIRST_ID + lease.getsockname()[1]
        yield SystemUser(f"humanize-{role}", id, id)


def oneself(role: str) -> SystemUser:
    """The caller, under the role's name. Root gets an ordinary id, since many programs refuse to run as root."""
    return SystemUser(f"humanize-{role}", os.geteuid() or ORDINARY_ID, os.getegid() or ORDINARY_ID)


def ready_made(environ: Mapping[str, str]) -> SystemUser | None:
    """The action's `user` input: a user of the host, whose groups open its devices and data."""
    if not (name := environ.get("HUMANIZE_USER", "").strip()):
        return None
    try:
        entry = pwd.getpwnam(name)
    except KeyError:
        raise NotIsolated(f"This runner has no user `{name}`. Create it, or change the input `user`.") from None
    if str(entry.pw_uid) in ("0", environ.get("SUDO_UID")):
        raise NotIsolated(f"`{name}` is root or the runner's own user. Name another in the input `user`.")
    groups = os.getgrouplist(name, entry.pw_gid)
    if powerful := sorted({group.gr_name for group in grp.getgrall() if group.gr_gid in groups} & POWERFUL_GROUPS):
        raise NotIsolated(f"`{name}` is in the group `{powerful[0]}`, which is as good as root. Take it out.")
    return SystemUser(name, entry.pw_uid, entry.pw_gid, tuple(groups))
