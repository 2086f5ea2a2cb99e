"""Shares one repository's objects with another by hard links, so that history is on the disk once."""

import os
import re
import shutil
from pathlib import Path

_FOLDER = re.compile(r"pack|[0-9a-f]{2}")
_OBJECT = re.compile(r"pack-\w+\.(pack|idx|rev)|[0-9a-f]{38}")


def is_whole(git_dir: Path) -> bool:
    """Whether the repository has all its objects, with none in another repository or still on a server."""
    objects = git_dir / "objects"
    return objects.is_dir() and not (objects / "info/alternates").exists() and not any(objects.glob("pack/*.promisor"))


def share(source: Path, target: Path) -> None:
    """Links the source's objects into the target. Both are git folders that no agent can write."""
    for folder in (each for each in (source / "objects").iterdir() if _FOLDER.fullmatch(each.name)):
        into = target / "objects" / folder.name
        into.mkdir(exist_ok=True)
        for file in (each for each in folder.iterdir() if _OBJECT.fullmatch(each.name)):
            _link(file, into / file.name)
    if (source / "shallow").exists():
        shutil.copyfile(source / "shallow", target / "shallow")


def share_graph(source: Path, target: Path) -> None:
    """Links the source's index of commits, if it has one. git then need not read each commit to walk the history."""
    if (graph := source / "objects/info/commit-graph").exists():
        _link(graph, target / "objects/info" / graph.name)


def _link(file: Path, link: Path) -> None:
    try:
        os.link(file, link)
    except FileExistsError:  # a name is a hash of the content
        pass
    except OSError:  # another file system
        shutil.copy(file, link)
