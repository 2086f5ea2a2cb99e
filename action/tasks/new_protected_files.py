"""Notices a protected name, such as `conftest.py`, that running code makes where no mount can refuse it."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from action.git.bare import Store
from action.git.checkout import Checkout
from gates.git import GitError
from gates.rules.protected_paths import Protection


class NewProtectedFiles:
    """Watches the commit's own folders for new protected names. Others, such as `.venv`, are full of them."""

    def __init__(
        self, store: Store, checkout: Checkout, tracked: list[str], protection: Protection, sealed: set[Path]
    ) -> None:
        self.store, self.root, self.base, self.protection = store, checkout.path, checkout.order.base_sha, protection
        self.seen: set[str] = set()
        folders = {self.root / parent for name in tracked for parent in PurePosixPath(name).parents}
        self._known = {each: _entries(each) for each in folders if sealed.isdisjoint([each, *each.parents])}
        self._ignored: dict[Path, GitIgnoreSpec] = {}

    def look(self) -> None:
        new = [path for folder, known in self._known.items() for path in _entries(folder) - known]
        while new:
            path = new.pop()
            name = path.relative_to(self.root)
            if path.name == "__pycache__" or not self.protection.breach(str(name)) or self._is_output(name):
                continue
            if _is_folder(path):
                new += _entries(path)
            else:
                self.seen.add(str(name))

    def _is_output(self, name: Path) -> bool:
        """Whether the path is ignored, as a build's output is.

        People protect what must not be committed, such as `dist/`. The base says what that is, never the change.
        """
        end = "/" * _is_folder(self.root / name)
        return any(self._ignores(folder).match_file(f"{name.relative_to(folder)}{end}") for folder in name.parents)

    def _ignores(self, folder: Path) -> GitIgnoreSpec:
        if folder not in self._ignored:
            self._ignored[folder] = GitIgnoreSpec.from_lines([])
            with suppress(GitError, ValueError):  # it has no such file, or one that is no list of patterns
                text = self.store.git("cat-file", "blob", f"{self.base}:{folder / '.gitignore'}")
                self._ignored[folder] = GitIgnoreSpec.from_lines(text.splitlines())
        return self._ignored[folder]


def _entries(folder: Path) -> set[Path]:
    with suppress(OSError):
        return set(folder.iterdir()) if _is_folder(folder) else set()
    return set()


def _is_folder(path: Path) -> bool:
    """Whether the path is a real folder. No link is followed, since the builder's code may have made it."""
    with suppress(OSError):
        return os.path.realpath(path) == str(path) and path.is_dir()
    return False
