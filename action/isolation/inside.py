"""Joins an account's namespaces to listen or to mount there, which a process with threads cannot do for itself.

It runs as a script, with the standard library alone. Its input is a socket, on which it hands back what listens.
"""

import contextlib
import ctypes
import json
import os
import re
import socket
import sys
from collections.abc import Callable
from pathlib import Path

_NOSUID_NODEV, _BIND, _RECURSIVE = 0x6, 0x1000, 0x4000
_DETACH_NOFOLLOW = 0xA
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 0x1


def listen(port: int) -> None:
    """Listens on every address of the account's network, which has only a loopback."""
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    listener = socket.create_server(("", port), family=family, backlog=1024, dualstack_ipv6=both)
    socket.send_fds(socket.socket(fileno=os.dup(sys.stdin.fileno())), [b"."], [listener.fileno()])


def seal(root: str, paths: list[str]) -> None:
    """Makes `paths` read-only, until `root` is unmounted.

    Each folder above them becomes a mount too, since a mount cannot be renamed to make way for another folder.
    """
    for folder in sorted({parent for path in paths for parent in Path(path).parents if parent.is_relative_to(root)}):
        _mount(str(folder), str(folder), "", _BIND)
    for path in paths:
        _mount(path, path, "", _BIND | _RECURSIVE)
        change = (ctypes.c_uint64 * 4)(_READ_ONLY)
        size = ctypes.c_size_t(ctypes.sizeof(change))
        _call("syscall", path, ctypes.c_long(_MOUNT_SETATTR), _AT_FDCWD, os.fsencode(path), _AT_RECURSIVE, change, size)


def cover(folder: str) -> None:
    _mount("tmpfs", folder, "tmpfs", _NOSUID_NODEV, "mode=555")


def unmount(path: str) -> None:
    _call("umount2", path, os.fsencode(path), _DETACH_NOFOLLOW)


def overlay(folder: str, changes: str) -> None:
    """Lets the account change a folder, and keeps its changes apart. Where the kernel will not, it stays read-only."""
    with contextlib.suppress(OSError):
        for name in ("upper", "work"):
            Path(changes, name).mkdir(parents=True)
        lower, kept = (re.sub(r"[,:\\]", r"\\\g<0>", path) for path in (folder, changes))
        options = f"lowerdir={lower},upperdir={kept}/upper,workdir={kept}/work,userxattr"
        _mount("overlay", folder, "overlay", _NOSUID_NODEV, options)


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    _call("mount", target, *map(os.fsencode, (source, target, kind)), ctypes.c_ulong(flags), os.fsencode(options))


def _call(function: str, path: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)


STEPS: tuple[Callable[..., None], ...] = (listen, seal, cover, unmount, overlay)


def main() -> None:
    namespaces, steps = json.load(sys.stdin)
    try:
        for descriptor in namespaces:
            _call("setns", "the account's namespaces", descriptor, 0)
        for name, *arguments in steps:
            next(step for step in STEPS if step.__name__ == name)(*arguments)
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
