"""A reviewer's program that lives in the repository runs from the default branch's commit, with its neighbours."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from action.agents.session import Session
from action.job import TurnFailed
from gates.protocol.tasks import TASKS

VARIABLE = "HUMANIZE_TRUSTED"
_PYTHON = r"(?:python|pypy)[\d.]*"
_SHELL = r"(?:ba|da|z)?sh"
_INTERPRETER = rf"{_PYTHON}|{_SHELL}|node|deno|bun|tsx|ruby|perl|php|lua|java|go|uv|poetry|pipenv|pdm|source"
_WRAPPER = re.compile(r"env|exec|export|command|timeout|time|nice|nohup|stdbuf|if|then|else|do|!|\{")
_LAUNCHER = re.compile(rf"{_INTERPRETER}|{_WRAPPER.pattern}")
_OWN_WORD = re.compile(r"-|\d|(?:run|exec)$")  # of a launcher: an option, a time limit or a verb
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_WORD = re.compile(r"""[;&|(\n]+|(?:[^\s;&|()'"]|'[^']*'|"[^"]*")+""")
_MODULE = "import runpy; sys.argv.pop(0); runpy.run_module(sys.argv[0], run_name='__main__', alter_sys=True)"


def with_trusted_program(session: Session) -> Session:
    """The session, with a `command` reviewer's program taken from the default branch.

    It still starts in the checkout, which is what it reviews.
    """
    argv, store, order = list(session.agent.run), session.store, session.order
    if session.agent.agent != "command" or TASKS[order.task].role != "reviewer":
        return session
    account = session.checkout.account
    root = account.home / "trusted"
    # The change's own files come second, or one named like an option's value would be taken for the program.
    listed = (store.git("ls-tree", "-r", "-t", "-z", "--name-only", sha) for sha in (order.trusted_sha, order.sha))
    tries = (redirected(argv, set(each.split("\0")), str(root)) for each in listed)
    moved = next((each for each in tries if each != argv), argv)
    if VARIABLE in " ".join(argv):
        moved = ["env", f"{VARIABLE}={root}", *moved]
    if moved != argv:
        archive = store.git.raw("archive", "--worktree-attributes", order.trusted_sha)  # the store has no attributes
        unpack = ["sh", "-c", 'mkdir -p "$0" && tar -xf - -C "$0"', str(root)]
        if (done := account.run(unpack, account.home, 600, archive)).exit_code:
            raise TurnFailed("environment", f"The default branch could not be copied for the reviewer: {done.output}")
    return replace(session, agent=session.agent.model_copy(update={"run": moved}))


def redirected(argv: Sequence[str], paths: set[str], root: str) -> list[str]:
    """The command, with its program under `root`.

    Only the program moves. Later arguments are its data, and may well name files of the change.
    """
    words = list(argv)
    launcher: str | None = ""  # what the next word is an argument of; None for a program that we do not know
    for index, word in enumerate(argv):
        name, path = posixpath.basename(word), posixpath.normpath(word)
        follows_an_option = index > 0 and argv[index - 1].startswith("-") and argv[index - 1] != "--"
        if launcher is None:  # it may start an interpreter in its turn
            launcher = name if re.fullmatch(_INTERPRETER, name) and not follows_an_option else None
        elif _ASSIGNMENT.match(word):
            words[index] = _search_path(word, paths, root)
        elif _LAUNCHER.fullmatch(name) and not ("/" in word and path in paths):
            launcher = name
        elif _is_the_program(word, launcher, paths):
            words[index] = f"{root}/{path}"
            if not (follows_an_option and _is_a_folder(path, paths)):  # as in `ruby -I lib review.rb`
                break
        elif rest := _with_inline_code(launcher, words[index:], paths, root):
            return words if _has_a_safe_path(launcher, words[:index]) else [*words[:index], *rest]
        elif not (launcher and (_OWN_WORD.match(word) or (follows_an_option and word[:1] not in "/$~"))):
            launcher = None
    return words


def _is_the_program(word: str, launcher: str, paths: set[str]) -> bool:
    """Whether the word names a program in the repository.

    A bare name is looked up on `PATH`, unless an interpreter is given it. Node adds the extension itself.
    """
    if word.startswith("-") or ("/" not in word and (not launcher or _WRAPPER.fullmatch(launcher))):
        return False
    endings = ("", ".js", ".ts") if launcher in ("node", "tsx", "bun") else ("",)
    return word.rstrip("/") == "." or any(posixpath.normpath(word) + ending in paths for ending in endings)


def _is_a_folder(path: str, paths: set[str]) -> bool:
    return path == "." or any(each.startswith(f"{path}/") for each in paths)


def _with_inline_code(launcher: str, words: list[str], paths: set[str], root: str) -> list[str] | None:
    """Redirects code that is given as an argument.

    For `sh -c`, and for `python -m` and `-c`, which both import from the working directory.
    """
    option, *rest = words
    if rest and re.fullmatch(_SHELL, launcher) and re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", option):
        return [option, _in_script(rest[0], paths, root), *rest[1:]]
    found = re.fullmatch(r"(?s)-([bBdEiIOPqsSuvx]*)([mc])(.*)", option) if re.fullmatch(_PYTHON, launcher) else None
    if not (found and (found[3] or rest)):
        return None
    code, *more = [_MODULE] * (found[2] == "m") + [found[3]] * bool(found[3]) + rest
    return [f"-{found[1]}c", f"import sys; sys.path[:] = [each or {root!r} for each in sys.path]\n{code}", *more]


def _has_a_safe_path(launcher: str, before: list[str]) -> bool:
    """With `-I` or `-P`, Python imports nothing from the working directory, so no copy is needed."""
    options = takewhile(lambda word: word.startswith("-"), reversed(before))
    return bool(re.fullmatch(_PYTHON, launcher)) and not {"-I", "-P"}.isdisjoint(options)


def _search_path(assignment: str, paths: set[str], root: str) -> str:
    """Moves a search path under `root`. `PYTHONPATH=src` says where the program's modules are."""

    def moved(part: re.Match[str]) -> str:
        path = posixpath.normpath(part[0])
        return f"{root}/{path}" if path == "." or path in paths else part[0]

    is_a_search_path = re.match(r"\w*(PATH|LIB)=", assignment)
    return re.sub(r"""(?<=[=:'"])[\w.][^:'"]*""", moved, assignment) if is_a_search_path else assignment


def _in_script(script: str, paths: set[str], root: str) -> str:
    """Redirects each simple command, and leaves every other word as it was written."""
    commands: list[list[re.Match[str]]] = [[]]
    for word in _WORD.finditer(script):
        commands.append([]) if word[0][0] in ";&|(\n" else commands[-1].append(word)
    for words in reversed([each for each in commands if each]):
        plain = [re.sub(r"""^(['"])(.*)\1$""", r"\2", word[0], flags=re.DOTALL) for word in words]
        plain[0] = "source" if plain[0] == "." else plain[0]
        written = dict(zip(plain, (word[0] for word in words), strict=True))
        if (moved := redirected(plain, paths, root)) != plain:
            line = " ".join(written.get(each) or _quoted(each) for each in moved)
            script = script[: words[0].start()] + line + script[words[-1].end() :]
    return script


def _quoted(word: str) -> str:
    """Quotes a word for the shell. An assignment is still as the shell had it, and would stop being one in quotes."""
    return word if _ASSIGNMENT.match(word) else shlex.quote(word)
