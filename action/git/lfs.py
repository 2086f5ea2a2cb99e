"""Git LFS. Its files are checked out, but new ones cannot be delivered: a bundle holds only their pointers."""

import re
import shutil
from pathlib import Path

from action.git.bare import Store
from action.git.diff import Patch
from action.job import TurnFailed
from gates.git import GitError
from gates.protocol.diff import Spot
from gates.protocol.order import Order

_OID = re.compile(rb"(?m)^oid sha256:[0-9a-f]{64}$")
_SETTINGS = """
[filter "lfs"]
clean = git-lfs clean -- %f
smudge = git-lfs smudge -- %f
process = git-lfs filter-process
required = true
[lfs]
skipdownloaderrors = true
"""


def bring(store: Store, order: Order, git_dir: Path) -> None:
    """Gives a new repository the objects and the filter, before its account owns it."""
    commits = [sha for sha in (order.sha, order.base_sha, order.target) if sha]
    if not _found(store, "filter=lfs", *commits, "--", ":(glob)**/.gitattributes"):
        return
    if not shutil.which("git-lfs", path=store.git.env.get("PATH")):
        raise TurnFailed("environment", "This repository uses Git LFS. Install git-lfs on the runner.")
    _download(store, commits)
    if (store.path / "lfs/objects").exists():
        shutil.copytree(store.path / "lfs/objects", git_dir / "lfs/objects")  # links would share one owner
    with (git_dir / "config").open("a") as config:
        config.write(_SETTINGS)


def new_objects(store: Store, order: Order, patch: Patch) -> list[Spot]:
    """A pointer to an object that the repository did not have. A pointer's second line names its object."""
    oid = _OID.search(patch.added, 0, 1024)
    is_pointer = oid and next(patch.lines_at([patch.added.count(b"\n", 0, oid.start())])) == 2
    if oid and is_pointer and not _found(store, oid[0].decode(), order.sha, order.base_sha):
        return [Spot(path=patch.path, what="LFS object")]
    return []


def _download(store: Store, commits: list[str]) -> None:
    job = store.job
    settings = ("-c", f"lfs.url={job.clone_url}/info/lfs")  # never an address from the repository's own .lfsconfig
    at_hand = Path(job.environ.get("GITHUB_WORKSPACE", store.path), ".git/lfs/objects")
    if at_hand.is_dir():  # a trusted step fetched them already
        shutil.copytree(at_hand, store.path / "lfs/objects", dirs_exist_ok=True)
    try:
        store.as_holder_of(job.read_token)(*settings, "lfs", "fetch", job.clone_url, *dict.fromkeys(commits))
    except GitError as error:
        remedy = "Check that they were pushed to GitHub, and that its LFS quota is not spent."
        raise TurnFailed("environment", f"The Git LFS files could not be fetched. {remedy}\n{error}") from error


def _found(store: Store, text: str, *where: str) -> bool:
    return store.git.ok("grep", "--quiet", "--fixed-strings", "-e", text, *where)
