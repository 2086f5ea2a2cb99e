"""What agents get from the default branch. The checkout's own copies may be the work under review."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from threading import Lock

from action.agents.session import Session
from gates.protocol.tasks import TASKS
from gates.text.safe import clip

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
INSTRUCTION_CHARS = 100_000
SKILL_FOLDERS = (".claude/skills/", ".agents/skills/", ".codex/skills/", ".gemini/skills/")
_one_at_a_time = Lock()  # git locks the index
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")


def instructions(session: Session) -> str:
    """Every CLAUDE.md and AGENTS.md, those nearest the root first, and the files that they import with `@path`."""
    paths = _paths(session)
    queue = sorted(
        (path for path in paths if PurePosixPath(path).name in INSTRUCTION_FILES), key=lambda p: p.count("/")
    )
    sections: dict[str, str] = {}
    for path in queue:
        text = _read(session, path).decode(errors="replace")
        sections.setdefault(text, f"## {path}\n\n{text}")  # one is often a link to the other
        imported = (posixpath.normpath(PurePosixPath(path).parent / name) for name in _IMPORT.findall(text))
        queue += [each for each in imported if each in paths and each not in queue]
    heading = session.order.wording.instructions
    return clip("\n\n".join([heading, *sections.values()]), INSTRUCTION_CHARS) if sections else ""


def skills(session: Session, into: str) -> dict[str, bytes]:
    """The files of every skill, whichever CLI it was written for, by their path under `into`."""
    return {
        f"{into}/{path.removeprefix(folder)}": _read(session, path)
        for path in _paths(session)
        for folder in SKILL_FOLDERS
        if path.startswith(folder) and ".." not in path.split("/")
    }


def hide(session: Session, patterns: Sequence[str]) -> None:
    """Takes files out of the work tree of an agent that only reads. `git diff` and `git show` still have them."""
    if not TASKS[session.order.task].writes:
        with _one_at_a_time:
            session.checkout.git("sparse-checkout", "set", "--no-cone", "/*", *(f"!{each}" for each in patterns))


def _paths(session: Session) -> list[str]:
    return session.store.git("ls-tree", "-r", "-z", "--name-only", session.order.trusted_sha).split("\0")


def _read(session: Session, path: str) -> bytes:
    """A file of the default branch. Empty for a link that leads out of the repository, or to a folder."""
    name = f"{session.order.trusted_sha}:{path}\n".encode()
    kind, _, content = session.store.raw(
        "cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=name
    ).partition(b"\n")
    return content[:-1] if kind == b"blob" else b""
