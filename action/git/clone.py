"""Lays out a repository like the clone that people's scripts expect, with no fetch and no copy of the history."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from action.git.bare import THROWAWAY, Store
from gates.protocol.order import Order

LITTER = ["__pycache__/", "*.pyc", "*.egg-info/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", "node_modules/"]
SET_UP = ".git/set-up"  # as old as the end of `setup`
ORIGIN = "as-ordered"  # in `.git`: a bare repository with the remote's branches as the order named them
_SETTINGS = """
[user]
name = {name}
email = {email}
[remote "origin"]
url = {url}
fetch = +refs/heads/*:refs/remotes/origin/*
[checkout]
workers = 0
[gc]
auto = 0
[maintenance]
auto = false
"""
_TRACKING = "[branch {}]\nremote = origin\nmerge = {}\n"
_RESERVED = re.compile(r"(origin|refs|heads|remotes|humanize/(start|base))(/.*)?|([A-Z]+_)*HEAD|[0-9a-fA-F]{40}")


def lay_out(store: Store, order: Order, path: Path, extra: Sequence[str]) -> None:
    """Makes a repository, all but its files. `extra` names further commits that the work tree will need."""
    store.git("init", "--quiet", "--template=", str(path))
    git_dir, bases = path / ".git", _branches(store, order)
    refs = {"humanize/start": order.sha, "humanize/base": order.base_sha} | {f"humanize/{sha}": sha for sha in extra}
    refs |= {f"{kind}/{name}": sha for name, sha in bases.items() for kind in ("heads", "remotes/origin")}
    refs.setdefault(f"remotes/origin/{order.branch}", order.sha)  # a fork's branch may be named like the base
    branches = list(dict.fromkeys([*bases, order.branch]))
    tags = store.tags(order.base_sha)
    refs |= {f"tags/{name}": id for name, id in tags.items() if not _shadows(name, branches)}
    values = {"name": order.author.name, "email": order.author.email, "url": store.job.clone_url}
    settings = _SETTINGS.format(**{key: _quoted(value) for key, value in values.items()})
    settings += "".join(_TRACKING.format(_quoted(name), _quoted(f"refs/heads/{name}")) for name in branches)
    files = {
        "packed-refs": "".join(f"{id} refs/{name}\n" for name, id in refs.items()),
        "objects/info/alternates": f"{store.objects}\n",  # which accounts can only read
        "info/exclude": "\n".join(LITTER) + "\n",
        "config": (git_dir / "config").read_text() + THROWAWAY + settings,
    }
    if (store.path / "shallow").exists():
        files["shallow"] = (store.path / "shallow").read_text()
    remote = {
        name.replace("remotes/origin/", "heads/", 1): id for name, id in refs.items() if name.startswith("remotes/")
    }
    files |= {f"{ORIGIN}/{name}": files[name] for name in ("objects/info/alternates", "shallow") if name in files}
    files |= {f"{ORIGIN}/refs/{name}": f"{id}\n" for name, id in remote.items()}
    files[f"{ORIGIN}/HEAD"] = f"ref: refs/{next(iter(remote))}\n"
    if bases:
        files["refs/remotes/origin/HEAD"] = f"ref: refs/remotes/origin/{next(iter(bases))}\n"
    for name, text in files.items():
        (git_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (git_dir / name).write_bytes(os.fsencode(text))
    (path / SET_UP).touch()


def _branches(store: Store, order: Order) -> dict[str, str]:
    """The default branch first. In a trial the base also goes by the names that it has for the user."""
    aliases = store.job.environ.get("HUMANIZE_BASE_NAMES", "").split()
    named = dict.fromkeys(aliases, order.base_sha)
    named.setdefault(order.default_branch, order.trusted_sha)
    named[order.base_branch] = order.base_sha
    return {name: sha for name, sha in named.items() if name and not _nested(name, order.branch)}


def _nested(one: str, other: str) -> bool:
    return one.startswith(f"{other}/") or other.startswith(f"{one}/")


def _shadows(tag: str, branches: list[str]) -> bool:
    """Whether the tag has a name that we use.

    git looks among tags first, so such a tag would be taken for the branch or the commit.
    """
    return tag in branches or bool(_RESERVED.fullmatch(tag))


def _quoted(value: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", " ") + '"'
