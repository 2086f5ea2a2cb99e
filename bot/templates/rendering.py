"""Renders the templates. Every printed value is escaped, so a template cannot forget to."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from bot.loop.model.note import Note
from bot.loop.model.plan_text import difference
from bot.loop.model.state import Loop
from bot.loop.next_task import is_next
from bot.loop.planning.protected import needs_protected
from bot.loop.rounds.tried import against_the_base, reading_of_head, tried
from bot.loop.series.briefs import parts_changed
from bot.loop.whose_move import whose_move
from bot.templates import lists
from bot.templates.escaping import GITHUB, OWN_COMMANDS, PROMPT, Dialect
from bot.templates.filters import FILTERS
from bot.templates.push_patch import push_command
from gates.config.edit import DESCRIPTIONS
from gates.config.prices import needs_token_cap
from gates.lessons.select import Briefing
from gates.limits import PATCH_BYTES
from gates.protocol.result import REFUSALS_KEPT
from gates.protocol.wording import Wording
from gates.text.hidden import without_invisible
from gates.text.safe import JOINER, inert

BODY_BYTES = 64_000  # GitHub takes 65,535, and our mark follows
TITLE_CHARS = 220  # GitHub takes 256, and a house rule may add to it
_COMMAND = re.compile(r"`(/humanize [^`]+)`")
_FENCE_OR_GAP = re.compile(r"^(`{3,}+)[^`\n]*\n.*?^\1$|\n{3,}", re.MULTILINE | re.DOTALL)


def _environment(dialect: Dialect) -> Environment:
    environment = Environment(
        loader=PackageLoader("bot", "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    dialect.enforce(environment)
    environment.filters |= FILTERS
    environment.globals |= {"say": _say_within, "needs_token_cap": needs_token_cap, "difference": difference}
    environment.globals |= {"parts_changed": parts_changed}
    environment.globals |= {"adoptable": DESCRIPTIONS, "needs_protected": needs_protected}
    environment.globals |= {
        "move_in": whose_move,
        "is_next": is_next,
        "push_command": push_command,
        "PATCH_BYTES": PATCH_BYTES,
    }
    environment.globals |= {"REFUSALS_KEPT": REFUSALS_KEPT}
    lists.offer_to(environment)
    environment.globals |= {"tried": tried, "reading_of_head": reading_of_head, "against_the_base": against_the_base}
    return environment


@pass_context
def _say_within(context: Context, note: Note | dict[str, Any]) -> Markup:
    return Markup(_note(context.environment, Note.model_validate(note), context.get("loop_")))


_GITHUB, _PROMPTS, _OWN_COMMANDS = map(_environment, (GITHUB, PROMPT, OWN_COMMANDS))


def _note(environment: Environment, note: Note, loop: Loop | None, **more: Any) -> str:
    file, macro = note.key.split(".")
    module = environment.get_template(f"notes/{file}.j2").make_module({"loop_": loop})
    return str(getattr(module, macro)(**note.data, **more)).strip()


def say(note: Note, loop: Loop | None, **more: Any) -> str:
    return _fit(_note(_GITHUB, note, loop, **more))


def first_command(note: Note, loop: Loop) -> str:
    """The first command that the note offers, if any. A path or an agent's words in it are never taken for one."""
    found = _COMMAND.search(_note(_OWN_COMMANDS, note, loop))
    return found[1] if found else ""


def page(name: str, loop: Loop, **context: Any) -> str:
    return _fit(_GITHUB.get_template(f"github/{name}.md.j2").render(loop_=loop, **context))


def prompt(task: str, loop: Loop, **context: Any) -> str:
    return _tidy(_PROMPTS.get_template(f"prompts/{task}.md.j2").render(loop_=loop, **context))


def briefing(loop: Loop) -> Briefing:
    module = _PROMPTS.get_template("prompts/lessons.md.j2").make_module({"loop_": loop})
    return Briefing(**{name: _tidy(getattr(module, name)()) for name in Briefing.model_fields})


def job_wording() -> Wording:
    module = _PROMPTS.get_template("prompts/job.md.j2").module
    return Wording(**{name: _tidy(getattr(module, name)()) for name in Wording.model_fields})


def postmortem(loop: Loop, **context: Any) -> tuple[str, str]:
    module = _GITHUB.get_template("github/postmortem.md.j2").make_module({"loop_": loop, **context})
    return _filled_form(title(f"#{loop.number} {loop.title}"), module)


def postmortem_counts(figures: object) -> tuple[str, str]:
    module: Any = _GITHUB.get_template("github/postmortem_counts.md.j2").make_module({"figures": figures})
    return _filled_form(str(module.title()), module)


def _filled_form(subject: str, macros: object) -> tuple[str, str]:
    """Title and body, laid out as GitHub lays out the issue form that we ship."""
    form = _postmortem_form()
    fields = [field for field in form["body"] if "id" in field]
    answers = [(field["attributes"]["label"], str(getattr(macros, field["id"])()).strip()) for field in fields]
    body = "\n\n".join(f"### {label}\n\n{answer or 'None.'}" for label, answer in answers)
    return form["title"] + subject, _fit(body)


def title(text: str) -> str:
    """The text as an inert title. GitHub shows a title as plain text, so a tag in it is no tag."""
    words = " ".join(without_invisible(text).split())
    cuts = (f"{words[:size].rstrip()}…" if words[size:] else words for size in (180, 120, 60))
    titles = (inert(each).replace(f"<{JOINER}", "<") for each in cuts)  # which makes them longer
    return next(each for each in titles if len(each) <= TITLE_CHARS)


def first_line(text: str) -> str:
    return text.partition("\n")[0][:200]


@cache
def _postmortem_form() -> dict[str, Any]:
    return dict(yaml.safe_load((files("workflows") / "ISSUE_TEMPLATE/humanize-postmortem.yml").read_bytes()))


def _tidy(text: str) -> str:
    """Shortens each run of blank lines, but for those in code."""
    return _FENCE_OR_GAP.sub(lambda found: found[0] if found[1] else "\n\n", text).strip()


def _fit(text: str) -> str:
    text = _tidy(text)
    kept = text.encode()[:BODY_BYTES].decode(errors="ignore")
    if kept == text:
        return text
    return f"{kept}\n\n{_note(_GITHUB, Note(key='replies.cut', data={'more': len(text) - len(kept)}), None)}"
