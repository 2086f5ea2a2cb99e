"""Copies of the user's repository: one kind for running tests, and one that is safe to hand to agents."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.cli.project import Project
from gates.git import SUBMODULE, joined
from gates.rules.weakened_tests import is_test

_ALTERNATES = ".git/objects/info/alternates"
_LFS = ("-c", "filter.lfs.process=git-lfs filter-process")


def diff(repo: Project, old: str, new: str) -> str:
    return repo.plain_git("diff-tree", "-p", "-M", old, new)


def changed(repo: Project, old: str, new: str) -> list[str]:
    return list(repo.plain_git.changes("diff-tree", old, new))


@contextmanager
def borrowed(project: Project, *others: Path) -> Iterator[Project]:
    """An empty work tree that sees every object of the project and of the bare `others`. No agent may get it."""
    with tempfile.TemporaryDirectory(prefix="humanize-eval-", ignore_cleanup_errors=True) as folder:
        yield _borrowing(project, Path(folder) / project.top.name, *others)


def check_out(project: Project, copy: Project, commit: str) -> list[Path]:
    """Returns the folders of objects that the copy and its submodules borrow."""
    copy.plain_git(*(_LFS if _lfs_objects(project).is_dir() else ()), "checkout", "--quiet", "--detach", commit)
    borrowed = [Path(line) for line in (copy.top / _ALTERNATES).read_text().splitlines()]
    for path, module, pinned in _submodules(project, copy, commit):
        borrowed += check_out(module, _borrowing(module, copy.top / path), pinned)
    return borrowed


def with_tests_of(copy: Project, code: str, tests: str) -> str:
    """A commit on top of `code`, in which the test files are those of `tests`, and no others."""
    entries = {path: entry for path, entry in copy.plain_git.tree(code).items() if not is_test(path)}
    entries |= {path: entry for path, entry in copy.plain_git.tree(tests).items() if is_test(path)}
    listed = joined(f"{mode} {id}\t{path}" for path, (mode, id) in entries.items())
    copy.plain_git("update-index", "-z", "--index-info", stdin=listed)
    tree = copy.plain_git("write-tree")
    copy.plain_git("read-tree", "--empty")
    return commit_of(copy, tree, code, "Take the tests")


def commit_of(copy: Project, tree: str, parent: str, message: str) -> str:
    return copy.plain_git("commit-tree", f"{tree}^{{tree}}", "-p", parent, stdin=message.encode())


def up_to(project: Project, commit: str, folder: Path, source: Project | None = None) -> Project:
    """A repository with what `commit` reaches and nothing else. `source` has the commit, if the project does not.

    Objects come by a fetch, never by links: a pack file of the project holds later commits too.
    """
    copy, source = _empty(folder), source or project
    tags = _tags(source, commit)
    quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--update-shallow")
    upload = "--upload-pack=git -c safe.directory='*' upload-pack"
    wanted = "".join(f"{each}\n" for each in [commit, *(f"{name}:{name}" for name in tags)])
    copy.plain_git("fetch", *quietly, upload, "--stdin", str(_git_dir(source)), stdin=os.fsencode(wanted))
    copy.plain_git("update-ref", "--no-deref", "HEAD", commit)
    _copy_lfs(project, copy, commit)
    for path, module, pinned in _submodules(project, copy, commit):
        up_to(module, pinned, folder / path)
    return copy


def _empty(folder: Path) -> Project:
    folder.mkdir(parents=True, exist_ok=True)
    Project(folder).plain_git("init", "--quiet", "--template=")
    return Project(folder)


def _borrowing(project: Project, folder: Path, *others: Path) -> Project:
    copy, source = _empty(folder), _git_dir(project)
    (folder / _ALTERNATES).write_text("".join(f"{each}/objects\n" for each in (source, *others)))
    if (source / "shallow").exists():
        shutil.copyfile(source / "shallow", folder / ".git/shallow")
    tags = project.plain_git.raw("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    (folder / ".git/packed-refs").write_bytes(tags)  # builds read their version there
    return copy


def _git_dir(project: Project) -> Path:
    return Path(project.plain_git.found("rev-parse", "--path-format=absolute", "--git-common-dir"))


def _tags(project: Project, commit: str) -> list[str]:
    return project.plain_git.found(
        "for-each-ref", f"--merged={commit}", "--format=%(refname)", "refs/tags"
    ).splitlines()


def _submodules(project: Project, copy: Project, commit: str) -> Iterator[tuple[str, Project, str]]:
    """The submodules that the commit pins and that the user has fetched."""
    for path, (mode, pinned) in copy.plain_git.tree(commit, "-d").items():
        module = Project(project.top / path)
        if mode == SUBMODULE and (module.top / ".git").exists() and module.commit(pinned):
            yield path, module, pinned


def _lfs_objects(project: Project) -> Path:
    return _git_dir(project) / "lfs/objects"


def _copy_lfs(project: Project, copy: Project, commit: str) -> None:
    if not (store := _lfs_objects(project)).is_dir():
        return
    for line in copy.ask("grep", "-h", "--no-color", "-E", "^oid sha256:[0-9a-f]{64}$", commit).splitlines():
        oid = line[-64:]
        if (store / (name := Path(oid[:2], oid[2:4], oid))).is_file():
            target = copy.top / ".git/lfs/objects" / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(store / name, target)
