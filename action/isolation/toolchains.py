"""Finds the files that the programs on PATH need, and no others beside them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

# What an installation keeps beside its `bin`. Its other files may be a person's, such as `~/.cargo/credentials.toml`.
BESIDE_BIN = (
    *("bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"),
    *("conf", "boot", "jmods", "release"),  # Java and Maven
    *("Cellar", "opt", "ssl", "conda-meta"),  # Homebrew and conda
)
_WHOLE_IF_IT_HAS = ("shims", "go.env")  # a version manager's folder, such as `~/.pyenv`, and Go's


def of_path(path: str, home: Path, project: Path | None) -> set[Path]:
    """The folders on PATH, with the installations that they and the links in them belong to.

    Of the project, only environments count. Its other files are the checkout's to show, at the right commit.
    """
    folders = [folder for folder in map(Path, path.split(os.pathsep)) if folder.is_absolute() and folder.is_dir()]
    folders = [folder for folder in folders if not home.is_relative_to(folder.resolve())]
    links = [link for folder in {each.resolve() for each in folders} for link in _links_in(folder)]
    found = {*folders, *(part for folder in folders for part in _installation(folder, home))} | of_programs(links, home)
    return {each for each in found if _may_be_shown(each.resolve(), project)}


def of_programs(programs: Iterable[Path], home: Path) -> set[Path]:
    """The files, each with its installation, and likewise whatever a link or a script's first line leads to."""
    found: set[Path] = set()
    queue = list(programs)
    for program in queue:
        if program in found or not program.exists() or program.is_dir():
            continue
        found.add(program)
        if program.is_symlink():
            queue.append(Path(os.path.normpath(program.parent.resolve() / program.readlink())))
        elif not program.is_relative_to("/usr") and (interpreter := _interpreter(program)):
            queue.append(interpreter)
    return found | {part for folder in {each.parent for each in found} for part in _installation(folder, home)}


def virtual_environments(paths: Iterable[Path]) -> set[Path]:
    return {path.resolve() for path in paths if (path / "pyvenv.cfg").is_file()}


def user_packages(shown: Iterable[Path], home: Path) -> dict[str, str]:
    """The files that lead an account's Python to what `pip install --user` put in `home`, if that is shown."""
    libraries = [path for path in shown if path.resolve() == (home / ".local/lib").resolve()]
    return {
        f".local/lib/{folder.relative_to(library)}/humanize.pth": f"import site; site.addsitedir({str(folder)!a})\n"
        for library in libraries
        for folder in library.glob("python*/site-packages")
    }


def _installation(folder: Path, home: Path) -> Iterator[Path]:
    """What belongs with a folder of programs, however it is spelled. If it is a link, that holds at both its ends."""
    for place in {Path(os.path.normpath(folder.parent.resolve() / folder.name)), folder.resolve()}:
        yield from _belonging_with(place, home)


def _belonging_with(folder: Path, home: Path) -> Iterator[Path]:
    root = folder.parent
    if "node_modules" in folder.parts:
        yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    elif folder.name not in ("bin", "sbin", "shims") or home.is_relative_to(root):
        return
    elif root == (home / ".local").resolve():  # its `share` holds keyrings, and its `state` the other trials
        yield root / "lib"
    elif any((root / name).exists() for name in ("pyvenv.cfg", *_WHOLE_IF_IT_HAS)) and not _is_a_project(root):
        yield root
    elif not (root / ".git").exists():
        yield from (root / name for name in BESIDE_BIN)


def _is_a_project(root: Path) -> bool:
    """Whether an environment was made at the top of a clone. Version managers are clones too."""
    return (root / ".git").exists() and not (root / "versions").exists()


def _may_be_shown(path: Path, project: Path | None) -> bool:
    if not (project and path.is_relative_to(project)):
        return True
    return "node_modules" in path.parts or any((each / "pyvenv.cfg").exists() for each in (path, *path.parents[:2]))


def _links_in(folder: Path) -> list[Path]:
    """The folder's links that lead out of `/usr`, which is shown in any case."""
    with suppress(OSError), os.scandir(folder) as entries:
        links = [Path(entry.path) for entry in entries if entry.is_symlink()]
        return [link for link in links if not os.path.realpath(link).startswith("/usr/")]
    return []


def _interpreter(script: Path) -> Path | None:
    if not (script.is_file() and os.access(script, os.R_OK)):
        return None
    with script.open("rb") as file:
        found = re.match(rb"#!\s*(/[^\s\0]+)", file.read(256))
    return Path(os.fsdecode(found[1])) if found else None
