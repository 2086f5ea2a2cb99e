"""A reviewer's program that lives in the repository runs from the default branch's commit, with its neighbours."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from action.agents.session import Session
from action.job import TurnFailed
from gates.protocol.tasks import TASKS

VARIABLE = "HUMANIZE_TRUSTED"
_PYTHON = r"(?:python|pypy)[\d.]*"
_SHELL = r"(?:ba|da|z)?sh"
_LAUNCHER = re.compile(rf"{_PYTHON}|{_SHELL}|node|deno|bun|tsx|ruby|perl|php|lua|java|go|uv|env|exec")
_WORD = re.compile(r"""[;&|(\n]+|(?:[^\s;&|()'"]|'[^']*'|"[^"]*")+""")
_MODULE = "import runpy; sys.argv.pop(0); runpy.run_module(sys.argv[0], run_name='__main__', alter_sys=True)"


def with_trusted_program(session: Session) -> Session:
    """It still starts in the checkout, which is what it reviews."""
    argv, store, order = list(session.agent.run), session.store, session.order
    if session.agent.agent != "command" or TASKS[order.task].role != "reviewer":
        return session
    account = session.checkout.account
    root = account.home / "trusted"
    listed = (store.git("ls-tree", "-r", "-t", "-z", "--name-only", sha) for sha in {order.trusted_sha, order.sha})
    moved = redirected(argv, {path for each in listed for path in each.split("\0")}, str(root))
    if VARIABLE in " ".join(argv):
        moved = ["env", f"{VARIABLE}={root}", *moved]
    if moved != argv:
        archive = store.raw("archive", "--worktree-attributes", order.trusted_sha)  # the store has no attributes
        unpack = ["sh", "-c", 'mkdir -p "$0" && tar -xf - -C "$0"', str(root)]
        if (done := account.run(unpack, account.home, 600, archive)).exit_code:
            raise TurnFailed("environment", f"The default branch could not be copied for the reviewer: {done.output}")
    return replace(session, agent=session.agent.model_copy(update={"run": moved}))


def redirected(argv: Sequence[str], paths: set[str], root: str) -> list[str]:
    """Only the program moves. Later arguments are its data, and may well name files of the change."""
    for index, word in enumerate(argv):
        before, rest = list(argv[:index]), list(argv[index + 1 :])
        names = [name for each in before if _LAUNCHER.fullmatch(name := posixpath.basename(each))]
        if index and not names:
            break
        if (index or "/" in word) and posixpath.normpath(word) in paths and not _LAUNCHER.fullmatch(word):
            return [*before, f"{root}/{posixpath.normpath(word)}", *rest]
        if names and rest and re.fullmatch(_SHELL, names[-1]) and re.fullmatch(r"-\w*c", word):
            return [*before, word, _in_script(rest[0], paths, root), *rest[1:]]
        if names and rest and re.fullmatch(_PYTHON, names[-1]) and word in ("-m", "-c"):  # both import from `.`
            start = f"import sys; sys.path[:] = [each or {root!r} for each in sys.path]\n"
            code, *more = [_MODULE, *rest] if word == "-m" else rest
            return [*before, "-c", start + code, *more]
        if word.startswith(("/", "$", "~")) and not _LAUNCHER.fullmatch(posixpath.basename(word)):
            break  # a program outside the repository
    return list(argv)


def _in_script(script: str, paths: set[str], root: str) -> str:
    """Redirects each simple command, and leaves every other word as it was written."""
    commands: list[list[re.Match[str]]] = [[]]
    for word in _WORD.finditer(script):
        commands.append([]) if word[0][0] in ";&|(\n" else commands[-1].append(word)
    for words in reversed([each for each in commands if each]):
        plain = [re.sub(r"""^(['"])(.*)\1$""", r"\2", word[0], flags=re.DOTALL) for word in words]
        written = dict(zip(plain, (word[0] for word in words), strict=True))
        if (moved := redirected(plain, paths, root)) != plain:
            line = " ".join(written.get(each) or shlex.quote(each) for each in moved)
            script = script[: words[0].start()] + line + script[words[-1].end() :]
    return script
