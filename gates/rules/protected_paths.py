"""Which paths a builder may not change, under any name that they go by."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

ALWAYS_PROTECTED = ["/.github", "/.humanize/config.json"]
LINKS_FOLLOWED = 8


class Protection:
    def __init__(
        self, patterns: Sequence[str], links: Mapping[str, str], ours: Sequence[str] = ALWAYS_PROTECTED
    ) -> None:
        """`links` holds every symlink of the tree. Case is ignored, as the file systems of macOS and Windows do."""
        patterns = [_folded(pattern.strip().removeprefix("./")) for pattern in patterns]
        self._specs = [GitIgnoreSpec.from_lines(lines) for lines in (ours, patterns)]  # no `!` undoes ours
        self._has_exceptions = any(pattern.startswith("!") for pattern in patterns)
        self._above = {folder for pattern in (*ours, *patterns) for folder in _folders(pattern.strip("/"))}
        self._targets = {link: posixpath.normpath(posixpath.join(link, "..", target)) for link, target in links.items()}
        self._links_to = defaultdict(list)
        for link, target in self._targets.items():
            self._links_to[target].append(link)

    def breach(self, path: str) -> str | None:
        """How changing `path` changes something protected, or None if it does not."""
        if self._covers(path):
            return path
        if _folded(path) in self._above:
            return f"{path} (in place of a folder that holds protected paths)"
        if target := next((each for each in self._followed(path) if self._covers(each)), None):
            return f"{path} (a link to {target})"
        if alias := next((each for each in self._aliases(path) if self._covers(each)), None):
            return f"{path} (which {alias} links to)"
        return None

    def outermost(self, path: str) -> str:
        """The highest folder above a protected path that is protected as a whole, or else the path."""
        folders = [] if self._has_exceptions else reversed(_folders(path))
        return next((folder for folder in folders if self._covers(folder) and self._covers(f"{folder}/?")), path)

    def _covers(self, path: str) -> bool:
        """Whether a pattern matches the path. A link or a submodule can stand where a pattern expects a folder."""
        return any(spec.match_file(name) for spec in self._specs for name in (_folded(path), _folded(path) + "/"))

    def _followed(self, path: str) -> list[str]:
        chain = [path]
        while chain[-1] in self._targets and len(chain) <= LINKS_FOLLOWED:
            chain.append(self._targets[chain[-1]])
        return chain[1:]

    def _aliases(self, path: str) -> list[str]:
        names = [path]
        for name in names:  # which grows as links to links turn up
            for start in (name, *_folders(name)):
                names += [link + name[len(start) :] for link in self._links_to.get(start, ())]
            if len(names) > LINKS_FOLLOWED**2:
                break
        return names[1:]


def _folded(name: str) -> str:
    """The name as patterns see it.

    Neither case, nor how an accent is composed, nor a line break takes a name out of a pattern.
    """
    return unicodedata.normalize("NFC", name).lower().replace("\n", "?")


def _folders(path: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(path).parents][:-1]
