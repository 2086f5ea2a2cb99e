"""Which unprivileged user an account is. None is ever added to the host."""

import grp
import os
import pwd
from collections.abc import Mapping
from dataclasses import dataclass

from action.job import NotIsolated

FIRST_ID = 0x7000_0000  # a range that neither distributions nor container tools hand out
POWERFUL_GROUPS = {"root", "sudo", "wheel", "admin", "docker", "podman", "lxd", "incus-admin", "disk", "shadow"}


@dataclass(frozen=True)
class User:
    name: str
    uid: int
    gid: int
    groups: tuple[int, ...] = ()


def made_up(role: str, pid: int) -> User:
    """A user for the role. `pid` lives as long as the account does, so no two accounts on a host share a user."""
    return User(f"humanize-{role}", FIRST_ID + pid, FIRST_ID + pid)


def ready_made(environ: Mapping[str, str]) -> User | None:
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
    return User(name, entry.pw_uid, entry.pw_gid, tuple(groups))
