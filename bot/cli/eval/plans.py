"""What agents are told of a task: its message, and the names without which no solution could pass its tests."""

import builtins
import keyword
import re
from pathlib import PurePosixPath

from bot.cli.eval import copies
from bot.cli.eval.records import PastCommit
from bot.cli.project import Project
from bot.templates.terminal import words
from gates.model import readable
from gates.plan import read_plan
from gates.rules.weakened_tests import is_test
from gates.text.markdown import one_line

Names = dict[str, list[str]]  # by the file that gains them
_PROSE_FILE = re.compile(r"\.(md|rst|txt|adoc)$|(^|/)[A-Z]+$")
_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_PROSE = re.compile(rf"""(?s:"{{3}}.*?"{{3}}|'{{3}}.*?'{{3}}|/\*.*?\*/)|(?P<string>{_STRING})|(?<!\S)(?:#|//).*""")
_OTHER_KEYWORDS = "self this new null nil true false const let var function func fn pub use export package public void"
_COMMON = {*keyword.kwlist, *dir(builtins), *_OTHER_KEYWORDS.split()}


def needed_names(project: Project, task: PastCommit) -> Names:
    paths = copies.changed(project, task.parent, task.commit)
    texts = {
        one_line(readable(path)): (
            project.ask("cat-file", "blob", f"{task.parent}:{path}"),
            project.ask("cat-file", "blob", f"{task.commit}:{path}"),
        )
        for path in paths
    }
    return names_in(texts)


def names_in(texts: dict[str, tuple[str, str]]) -> Names:
    """The new names that tests use, from each changed file's old and new text.

    No name comes from the code's strings, which hold answers.
    """
    tests = "\n".join(new for path, (_, new) in texts.items() if is_test(path))
    used, mentioned, found = _identifiers(tests, in_strings=True), set(re.findall(r"[\w-]+", tests)), {}
    for path, (old, new) in texts.items():
        if is_test(path) or _PROSE_FILE.search(path):
            continue
        names = sorted((_identifiers(new) - _identifiers(old)) & used)
        if names or (new and not old and PurePosixPath(path).stem in mentioned):
            found[path] = names
    return found


def draft(task: PastCommit, names: Names) -> str:
    return with_names(task.message or task.subject, names)


def direct(task: PastCommit, names: Names) -> str:
    """The plan whose one criterion is the message.

    A message that the plan reader would take for a placeholder or an option is quoted.
    """
    plain, quoted = (
        words("eval.direct_plan", message=one_line(task.message), quoted=quoted) for quoted in (False, True)
    )
    plan = read_plan(plain)
    return with_names(plain if plan.ok and len(plan.required) == 1 else quoted, names)


def with_names(text: str, names: Names) -> str:
    return f"{text}\n\n{words('eval.names', names=names)}" if names else text


def _identifiers(source: str, in_strings: bool = False) -> set[str]:
    code = _PROSE.sub(lambda found: f" {found['string'] or ''} " if in_strings else " ", source)
    return set(re.findall(r"\b[^\W\d]\w+", code)) - _COMMON
