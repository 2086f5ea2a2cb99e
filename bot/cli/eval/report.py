"""An eval for people: a few lines for the terminal, and one page that needs no other file."""

import json
import time
from contextlib import suppress
from pathlib import Path

from bot.cli.common import CannotStart
from bot.cli.eval import copies, figures
from bot.cli.eval.history import History
from bot.cli.eval.records import EvalRecord, PastCommit
from bot.cli.eval.steps import DIFF_CHARS
from bot.cli.project import Project
from bot.templates import pages
from bot.templates.terminal import words
from gates.text.safe import clip

MAIN, ASIDE = "eval", "eval-partial"
_PAGES = pages.environment("", links=False)  # a halt's words link to a sandbox that has ended


def name_for(project: Project) -> str:
    return f"{project.top.name}-{time.strftime('%Y%m%d-%H%M%S')}"


def folder(path: Path) -> Path:
    """Makes the report's folder at the start, so that a bad path is refused before anything is spent."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CannotStart(words("eval.bad_out", folder=path, cause=error.strerror)) from error
    return path


def in_words(result: figures.Result) -> str:
    return words("eval.summary", result=result)


def whereabouts(page: Path) -> str:
    return words("eval.written", page=page, aside=page.stem == ASIDE)


def write(out: Path, history: History, result: figures.Result, tasks: list[PastCommit], progress: EvalRecord) -> Path:
    """Writes the figures and the page, and returns the page. Only a whole report replaces a whole one."""
    counted = {each["commit"] for each in result["commits"]}
    rows = [
        (task, progress.runs[task.commit], clip(copies.diff(history.project, task.parent, task.commit), DIFF_CHARS))
        for task in tasks
        if task.commit in counted
    ]
    page = _PAGES.get_template("eval/page.html.j2").render(
        name=history.project.top.name, config=history.config, result=result, rows=rows
    )
    name = MAIN if figures.is_whole(result) or not _holds_a_whole_report(out) else ASIDE
    try:
        for suffix, text in ((".html", page), (".json", json.dumps(result, indent=2) + "\n")):
            draft = out / f"{ASIDE}{suffix}"
            draft.write_text(text, encoding="utf-8", errors="replace")
            draft.replace(out / f"{name}{suffix}")
    except OSError as error:
        raise CannotStart(words("eval.bad_out", folder=out, cause=error.strerror)) from error
    return out / f"{name}.html"


def _holds_a_whole_report(out: Path) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return figures.is_whole(json.loads((out / f"{MAIN}.json").read_bytes()))
    return False
