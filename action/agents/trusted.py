"""What agents get from the default branch. The checkout's own copies may be the work under review."""

import os
import posixpath
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import PurePosixPath
from threading import Lock
from typing import NamedTuple

from action.agents.session import Session
from action.git.diff import read_objects
from action.job import log
from gates.lessons.review_rules import REVIEW_PATH
from gates.protocol.tasks import TASKS
from gates.text.markdown import fence
from gates.text.safe import clip

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
INSTRUCTION_CHARS = 100_000
RULES_FOLDER = ".claude/rules"
COPILOT_PATH = ".github/copilot-instructions.md"
GUIDE_CHARS = 30_000  # for each file that only one role gets
SKILL_FOLDERS = (".gemini/skills", ".codex/skills", ".agents/skills", ".claude/skills")
SKILL_BYTES = 50 * 2**20  # for each
MOST_LINKS = 500  # that are followed from one folder
_one_at_a_time = Lock()  # git locks the index
_FRONT_MATTER = re.compile(r"---(.*?)\n---", re.DOTALL)
_PULL_TEMPLATE = re.compile(r"(?:\.github/|docs/)?pull_request_template(?:\.md|\.txt)?", re.IGNORECASE)
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")


class _File(NamedTuple):
    path: str
    blob: str
    size: int


def instructions(session: Session) -> str:
    """What the default branch tells every agent, and then what it tells only a reviewer or only a builder."""
    paths, task, words = _paths(session), TASKS[session.order.task], session.order.wording
    guides = {}
    if task.verifies:
        guides = {REVIEW_PATH: words.review_rules}
    elif task.role == "builder":
        guides = {COPILOT_PATH: words.copilot_instructions}
    if task.is_round and (templates := list(filter(_PULL_TEMPLATE.fullmatch, paths))):
        guides[min(templates, key=_githubs_order)] = words.pull_template
    texts = {path: _read(session, path).decode(errors="replace").strip() for path in guides if path in paths}
    own = [f"{guides[path]}\n\n{fence(clip(text, GUIDE_CHARS), 'markdown')}" for path, text in texts.items() if text]
    return "\n\n".join(filter(None, [_for_every_agent(session, paths), *own]))


def _githubs_order(template: str) -> int:
    return [".github", "", "docs"].index(posixpath.dirname(template).lower())


def _for_every_agent(session: Session, paths: list[str]) -> str:
    """Every CLAUDE.md, AGENTS.md and rule, nearest the root first, and the files that they import with `@path`."""
    named = [path for path in paths if PurePosixPath(path).name in INSTRUCTION_FILES]
    rules = [path for path in paths if f"/{RULES_FOLDER}/" in path]
    rules += [f"{RULES_FOLDER}/{file.path}" for file in _files_in(session, RULES_FOLDER)]
    queue = sorted([*named, *(path for path in rules if path.endswith(".md"))], key=lambda path: path.count("/"))
    sections: dict[str, str] = {}
    for path in queue:
        text = _read(session, path).decode(errors="replace")
        sections.setdefault(text, f"## {path}\n\n{text}")  # one is often a link to the other
        imported = (posixpath.normpath(PurePosixPath(path).parent / name) for name in _IMPORT.findall(text))
        queue += [each for each in imported if each in paths and each not in queue]
    heading = session.order.wording.instructions
    return clip("\n\n".join([heading, *sections.values()]), INSTRUCTION_CHARS) if sections else ""


def skills(session: Session, into: str) -> dict[str, bytes]:
    """The files of every skill, whichever CLI it was written for, by their path under `into`. One name is one skill."""
    by_name: dict[str, list[_File]] = {}
    for folder in SKILL_FOLDERS:
        found: dict[str, list[_File]] = {}
        for file in _files_in(session, folder):
            found.setdefault(file.path.partition("/")[0], []).append(file)
        by_name = found | by_name
    files = []
    for name, skill in by_name.items():
        if sum(file.size for file in skill) > SKILL_BYTES:
            log(f"The skill {name!r} is over the limit of {SKILL_BYTES >> 20} MB, and is left out.")
        else:
            files += skill
    blobs = read_objects(session.store, list({file.blob for file in files})) if files else {}
    return {f"{into}/{file.path}": blobs[file.blob] for file in files}


def about_skills(session: Session) -> str:
    """Each skill's front matter, for a CLI that tells its model only their names."""
    pages = (text.decode(errors="replace") for path, text in skills(session, "").items() if path.endswith("/SKILL.md"))
    heads = [clip(found[1].strip(), 1000) for page in pages if (found := _FRONT_MATTER.match(page))]
    return clip("\n\n".join([session.order.wording.skills, *heads]), INSTRUCTION_CHARS // 5) if heads else ""


def hide(session: Session, patterns: Sequence[str]) -> None:
    """Takes files out of the work tree of an agent that only reads. `git diff` and `git show` still have them."""
    if not TASKS[session.order.task].writes:
        with _one_at_a_time:
            session.checkout.git("sparse-checkout", "set", "--no-cone", "/*", *(f"!{each}" for each in patterns))


def _files_in(session: Session, folder: str) -> list[_File]:
    """The files under a folder of the default branch. Links are followed, but not out of it or in a circle."""
    files: list[_File] = []
    links: list[tuple[str, tuple[str, ...]]] = [("", ())]  # each with the trees through which it was reached
    for link, above in islice(links, MOST_LINKS):
        name = os.fsencode(f"{session.order.trusted_sha}:{folder}/{link}".rstrip("/") + "\n")
        match session.store.git("cat-file", "--batch-check", "--follow-symlinks", stdin=name).split():
            case [blob, "blob", size] if link:
                files.append(_File(link, blob, int(size)))
            case [tree, "tree", _] if tree not in above:
                for entry in session.store.git.paths("ls-tree", "-r", "-l", "-z", tree):
                    about, _, inner = entry.partition("\t")
                    mode, kind, blob, size = about.split()
                    path = posixpath.join(link, inner)
                    if mode == "120000":
                        links.append((path, (*above, tree)))
                    elif kind == "blob":
                        files.append(_File(path, blob, int(size)))
    return [file for file in files if ".." not in file.path.split("/")]


def _paths(session: Session) -> list[str]:
    return session.store.git("ls-tree", "-r", "-z", "--name-only", session.order.trusted_sha).split("\0")


def _read(session: Session, path: str) -> bytes:
    """A file of the default branch. Empty for a link that leads out of the repository, or to a folder."""
    name = os.fsencode(f"{session.order.trusted_sha}:{path}\n")
    kind, _, content = session.store.git.raw(
        "cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=name
    ).partition(b"\n")
    return content[:-1] if kind == b"blob" else b""
