"""An eval for people: a few lines for the terminal, and one page that needs no other file."""

import json
import time
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.cli.common import CannotStart
from bot.cli.eval import copies, figures
from bot.cli.eval.history import History
from bot.cli.eval.records import EvalRecord, PastCommit
from bot.cli.eval.steps import DIFF_CHARS
from bot.cli.project import Project
from bot.templates.terminal import words
from gates.text.safe import clip

_PAGES = Environment(loader=PackageLoader("bot", "templates"), undefined=StrictUndefined, autoescape=True)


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
    return words("eval.written", page=page)


def write(out: Path, history: History, result: figures.Result, tasks: list[PastCommit], progress: EvalRecord) -> Path:
    counted = {each["commit"] for each in result["commits"]}
    rows = [
        (task, progress.runs[task.commit], clip(copies.diff(history.project, task.parent, task.commit), DIFF_CHARS))
        for task in tasks
        if task.commit in counted
    ]
    page = _PAGES.get_template("eval/page.html.j2").render(
        name=history.project.top.name, config=history.config, result=result, rows=rows, words=words
    )
    try:
        (out / "eval.json").write_text(json.dumps(result, indent=2) + "\n")
        (out / "eval.html").write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise CannotStart(words("eval.bad_out", folder=out, cause=error.strerror)) from error
    return out / "eval.html"
