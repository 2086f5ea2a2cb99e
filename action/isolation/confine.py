"""The first process of an account's namespaces. It lays out what the account sees, and then only waits.

It runs as a script, with the standard library alone. When its standard input closes it exits, and the kernel ends
every process in the namespace and drops every mount. So that happens even if the supervisor is killed.
"""

import ctypes
import json
import os
import signal
import sys
from pathlib import Path

READY = b"ready\n"
_NOSUID_NODEV, _BIND, _RECURSIVE = 0x6, 0x1000, 0x4000
_DETACH_NOFOLLOW = 0xA
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 0x1


def lay_out(mounts: list[tuple[str, str, str]]) -> None:
    """Makes the root read-only, and mounts these on it.

    Each mount is a kind, a source and a target. Outer targets come first.
    """
    sources = {source: os.open(source, os.O_PATH) for _, source, _ in mounts if source}  # before any is covered
    _set_read_only("/", True)
    _mount("proc", "/proc", "proc", _NOSUID_NODEV)
    for kind, source, target in mounts:
        if kind == "link":
            _link(source, Path(target))
        elif source:
            _bind(Path(f"/proc/self/fd/{sources[source]}"), Path(target), writable=kind == "write")
        elif Path(target).is_dir():
            _mount("tmpfs", target, "tmpfs", _NOSUID_NODEV, "mode=1777" if kind == "memory" else "mode=755")
        elif Path(target).exists():
            _mount(os.devnull, target, "", _BIND)


def _link(source: str, target: Path) -> None:
    """Puts back a link that was hidden with its folder."""
    if not os.path.lexists(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.symlink_to(source)


def _bind(source: Path, target: Path, writable: bool) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.mkdir() if source.is_dir() else target.touch()
    _mount(str(source), str(target), "", _BIND if writable else _BIND | _RECURSIVE)
    _set_read_only(str(target), not writable)


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    _call("mount", target, *map(os.fsencode, (source, target, kind)), ctypes.c_ulong(flags), options.encode())


def _set_read_only(path: str, on: bool) -> None:
    change = (ctypes.c_uint64 * 4)(*((_READ_ONLY, 0) if on else (0, _READ_ONLY)))
    size = ctypes.c_size_t(ctypes.sizeof(change))
    _call("syscall", path, ctypes.c_long(_MOUNT_SETATTR), _AT_FDCWD, os.fsencode(path), _AT_RECURSIVE, change, size)


def _call(function: str, path: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)


def seal(namespace: str, root: str, paths: list[str]) -> None:
    """In a running account, makes `paths` read-only. With none, undoes that.

    Each folder above them becomes a mount too, since a mount cannot be renamed to make way for another folder.
    """
    _call("setns", namespace, os.open(namespace, os.O_RDONLY), 0)
    if not paths:
        _call("umount2", root, os.fsencode(root), _DETACH_NOFOLLOW)
    for folder in sorted({parent for path in paths for parent in Path(path).parents if parent.is_relative_to(root)}):
        _bind(folder, folder, writable=True)
    for path in map(Path, paths):
        _bind(path, path, writable=False)


def main() -> None:
    if sys.argv[1:] == ["seal"]:
        seal(*json.load(sys.stdin))
        return
    if os.getpid() != 1:
        sys.exit("This must start in new namespaces, or it would change the host's mounts.")
    os.umask(0o022)
    try:
        lay_out(json.loads(sys.stdin.readline()))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # orphans become ours, and need no reaping this way
    os.write(sys.stdout.fileno(), READY)
    sys.stdin.read()


if __name__ == "__main__":
    main()
