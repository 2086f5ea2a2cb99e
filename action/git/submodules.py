"""Submodules. The supervisor fetches those that need its token into bare mirrors; the account does the rest.

Their addresses come from the commit under review, so the supervisor never fetches from any server but GitHub's.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from action.git.bare import Store
from action.job import TurnFailed, log
from gates.git import SUBMODULE, Git, GitError

DEPTH = 8


@dataclass
class Module:
    name: str
    path: str
    sha: str
    url: str
    mirror: Path | None = field(default=None, compare=False)
    inner: list["Module"] = field(default_factory=list, compare=False)


class Submodules:
    def __init__(self, store: Store, folder: Path, base: str, others: Sequence[str]) -> None:
        """Mirrors in `folder` what these commits pin. A copy that a trusted step left in the workspace comes first."""
        self.job, self.folder = store.job, folder
        self.mirrors: dict[str, Store] = {}
        self.modules: list[Module] = []
        self.on_base: list[Module] = []
        if not any(store.texts(".gitmodules", base, *others)):
            return
        workspace = self.job.environ.get("GITHUB_WORKSPACE")
        empty = self.job.environ.get("HUMANIZE_EMPTY_SUBMODULES", "").splitlines()  # as the user of `review` has them
        self.on_base = list(_declared(store, base, self.job.clone_url))
        for module in (*self.on_base, *(each for sha in others for each in _declared(store, sha, self.job.clone_url))):
            if module not in self.modules and module.path not in empty:
                self.modules.append(module)
                self._mirror(module, Path(workspace) if workspace else None, DEPTH)

    def follow(self, git: Git) -> None:
        """Moves each to the commit that the index pins. One that the branch itself broke is left for `verify`."""
        for module in self.modules:
            if not git("ls-files", "--stage", f":(literal){module.path}").startswith(f"{SUBMODULE} {module.sha} 0"):
                continue
            try:
                _check_out(git, module, ".")
            except GitError as error:
                problem = f"The submodule `{module.path}` could not be fetched at {module.sha[:10]}."
                if module in self.on_base:
                    remedy = "If it is private, give the action a `github-token` that can read it."
                    raise TurnFailed("environment", f"{problem} {remedy}\n{error}") from error
                log(f"{problem} This branch changed it, so it is left empty.")

    def _mirror(self, module: Module, local: Path | None, depth: int) -> None:
        if module.url not in self.mirrors:
            self.folder.mkdir(exist_ok=True)
            self.mirrors[module.url] = Store(self.job, self.folder / f"{len(self.mirrors)}.git")
        mirror = self.mirrors[module.url]
        copy = local / module.path if local and (local / module.path / ".git").exists() else None
        if any(_fetch(mirror, str(each), module) for each in (copy, on_server(module.url, self.job.clone_url)) if each):
            module.mirror = mirror.path
            module.inner = list(_declared(mirror, module.sha, module.url)) if depth else []
            for inner in module.inner:
                self._mirror(inner, copy, depth - 1)


def on_server(url: str, parent: str) -> str | None:
    """The address to fetch with the job's token, if `url` is on the server of `parent`."""
    server = urlsplit(parent)
    if url.startswith(("./", "../")):
        url = urljoin(f"{parent}/", url)
    origins = (f"{server.scheme}://{server.netloc}/", f"git@{server.hostname}:", f"ssh://git@{server.hostname}/")
    match = re.fullmatch(rf"(?:{'|'.join(map(re.escape, origins))})(\w[\w.-]*/[\w.-]+?)(?:\.git)?/?", url)
    return f"{origins[0]}{match[1]}.git" if match else None


def _fetch(mirror: Store, address: str, module: Module) -> bool:
    try:
        target = f"{module.sha}:refs/heads/pin-{module.sha}"
        mirror.as_holder_of(mirror.job.read_token)("fetch", "--quiet", "--no-tags", "--depth=1", address, target)
    except GitError as error:
        log(f"Submodule {module.path}: {error}")
        return False
    return True


def _declared(store: Store, sha: str, parent: str) -> Iterator[Module]:
    settings = {}
    with contextlib.suppress(GitError):  # there is no such file
        entries = store.git("config", "--null", "--list", "--no-includes", f"--blob={sha}:.gitmodules").split("\0")
        settings = {key: value for key, _, value in (entry.partition("\n") for entry in entries)}
    names = {path: key[10:-5] for key, path in settings.items() if re.fullmatch(r"submodule\..+\.path", key)}
    for path, entry in store.git.tree(sha, "-d").items() if names else ():
        if entry.mode == SUBMODULE and path in names and ".." not in path.split("/"):
            prefix = f"submodule.{names[path]}"
            url = settings.get(f"{prefix}.url", "")
            if settings.get(f"{prefix}.update") != "none":
                yield Module(names[path], path, entry.id, on_server(url, parent) or url)


def _check_out(git: Git, module: Module, parent: str) -> None:
    update = ("submodule", "--quiet", "update", "--init", "--checkout")
    git("-C", parent, "config", f"submodule.{module.name}.url", str(module.mirror or module.url))
    if module.mirror is None:
        git("-C", parent, *update, "--recursive", "--", f":(literal){module.path}")
        return
    git("-C", parent, "-c", "protocol.file.allow=always", *update, "--", f":(literal){module.path}")
    for inner in module.inner:
        _check_out(git, inner, f"{parent}/{module.path}")
