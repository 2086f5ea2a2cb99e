"""Keeps protected paths as they were checked out while the oracles run the builder's code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from action.git.bare import Store
from action.git.checkout import Checkout
from action.measure.guarded import links_in
from action.tasks.new_protected_files import NewProtectedFiles
from gates.protocol.result import CommandRun
from gates.rules.protected_paths import Protection
from gates.rules.registry import listed

CHECK = "protected paths stay read-only"
WROTE = "`setup`, `verify` or `metric` wrote to {}. They may only read what is protected."
MADE = (
    "`setup`, `verify` or `metric` made {}, which `protected` covers. "
    "If that is ordinary output, a maintainer can list it in the base's `.gitignore`."
)


@contextmanager
def sealed(store: Store, checkout: Checkout) -> Iterator[Callable[[], list[CommandRun]]]:
    """Seals protected paths, and yields a function that gives a failed run if one was written.

    Mounts refuse the write. The check is for `isolation: none`, which has no mounts, and for links and new files,
    which take none.
    """
    patterns = checkout.order.config.protected
    if not patterns:
        yield list
        return
    protection = Protection(patterns, links_in(store, checkout.order.sha))
    tracked = checkout.git.paths("ls-files", "-z", "--recurse-submodules")
    names = [name for name in tracked if protection.breach(name)]
    before = {name: _state(checkout.path / name) for name in names}
    tops = {checkout.path / protection.outermost(name) for name in names}
    new_files = NewProtectedFiles(store, checkout, tracked, protection, sealed=tops)
    checkout.after_each_command = new_files.look  # the next command could load one that then deletes itself

    def broken() -> list[CommandRun]:
        written = [ascii(name) for name in names if _state(checkout.path / name) != before[name]]
        made = [ascii(name) for name in sorted(new_files.seen)]
        faults = [WROTE.format(listed(written))] * bool(written) + [MADE.format(listed(made))] * bool(made)
        return [CommandRun(command=CHECK, exit_code=1, log=" ".join(faults))] if faults else []

    with checkout.account.sealed(checkout.path, sorted(top for top in tops if top.exists() and top.resolve() == top)):
        yield broken
    checkout.after_each_command = lambda: None


def _state(path: Path) -> tuple[int, ...] | None:
    """What any write to the path would change.

    It opens nothing. A file's change time also tells of a write that was undone.
    """
    try:
        found = path.lstat()
    except OSError:
        return None
    return found.st_ino, found.st_mode, found.st_size, found.st_ctime_ns
