"""Escaping, which is the default in Markdown and prompt templates and the last thing done to a value.

A value that is printed bare is one line, and opens no block. More room is given only by a filter here, each of which
cuts first, then cleans, and then frames. Our own words, from a macro, are `Markup` and pass as they are.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from jinja2 import Environment, nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.filters import make_attrgetter
from jinja2.runtime import Context
from markupsafe import Markup

from gates.text import markdown, pasteable
from gates.text.hidden import without_invisible
from gates.text.safe import JOINER, clip, inert, tail

_LINK = re.compile(r"\](?=\()|^[ \t\d>*+.)-]*+(?:\[(?:\\.|[^\[\]])*+|[^\[\]\n]*+)\](?=:)", re.MULTILINE)
_LIVE_FENCE = re.compile(rf"(?:```|~~~)[ \t]*+(?=(?:suggestion|{markdown.DRAWN})\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    in_line: Callable[[str], str]
    in_prose: Callable[[str], str]
    as_span: Callable[[str], str]
    as_block: Callable[[str, str], str]  # given the code and its language
    guard: str  # goes before a mark that would open a block

    def text(self, value: Any) -> Markup:
        if isinstance(value, Markup):
            return value
        line = self.in_line(markdown.one_line("" if value is None else str(value)))
        indent = len(line) - len(line.lstrip())
        return Markup(line[:indent] + self.guard + line[indent:] if markdown.opens_a_block(line) else line)

    def join(self, values: Iterable[Any], between: str = "") -> str:
        """Joins values, escaping each.

        Jinja's own would take the text beside a `Markup` for HTML, and then call all of it safe.
        """
        listed = list(values)
        if any(isinstance(each, Markup) for each in listed):
            return Markup(between.join(map(self.text, listed)))
        return between.join(map(str, listed))

    def cell(self, value: Any, limit: int = 200) -> Markup:
        text = self.text(value if isinstance(value, Markup) else line(value, limit))
        return Markup(" ".join(text.split()).replace("|", "\\|"))

    def code(self, value: Any) -> Markup:
        return Markup(self.as_span(line(value, 300)))

    def command(self, value: Any) -> Markup:
        """Quotes a shell command for a prompt, in which every line and space counts."""
        return Markup(self.as_span(markdown.hanging(without_invisible(str(value)))))

    def fenced(self, value: Any, language: str = "text", limit: int = 6000) -> Markup:
        return Markup(self.as_block(tail(str(value).strip("\n"), limit), language))

    def quoted(self, value: Any, limit: int = 4000) -> Markup:
        return Markup(markdown.quote(self._lines(value, limit)))

    def prose(self, value: Any, limit: int = 100_000) -> Markup:
        """Keeps its own paragraphs, lists and headings. The words around it must say whose text it is."""
        return Markup(markdown.closed(self._lines(value, limit)))

    def _lines(self, value: Any, limit: int) -> str:
        return self.in_prose("\n".join(clip(str(value).strip(), limit).splitlines()))

    def enforce(self, environment: Environment) -> None:
        @pass_context  # which stops Jinja from applying it to the template's own text
        def finalize(context: Context, value: Any) -> Markup:
            return self.text(value)

        def join(values: Iterable[Any], d: str = "", attribute: str | None = None) -> str:
            return self.join(map(make_attrgetter(environment, attribute), values), d)

        environment.autoescape, environment.finalize = True, finalize  # the first makes macros return `Markup`
        environment.code_generator_class = _JoiningByFilter
        named = (self.cell, self.code, self.command, self.fenced, self.quoted, self.prose)
        environment.filters |= {each.__name__: each for each in named} | {"join": join}


class _JoiningByFilter(CodeGenerator):
    """Compiles `a ~ b` as `[a, b] | join`."""

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        self.write("environment.filters['join'](")
        self.visit(nodes.List(node.nodes), frame)
        self.write(")")


def line(value: Any, limit: int = 200) -> str:
    return clip(" ".join(str(value or "").split()), limit)


def _without_links(text: str) -> str:
    """Makes the text inert, and breaks its links and the fences that GitHub does not show as code.

    A link's words could hide its address, and a definition would make links of our own brackets. A `suggestion` is
    offered as a writer's commit.
    """
    return _LIVE_FENCE.sub(rf"\g<0>{JOINER}", _LINK.sub(rf"\g<0>{JOINER}", inert(text)))


GITHUB = Dialect(
    in_line=partial(pasteable.line, clean=_without_links),
    in_prose=partial(pasteable.document, clean=_without_links),
    as_span=partial(pasteable.span, clean=_without_links),
    as_block=pasteable.block,
    guard=JOINER,
)
PROMPT = Dialect(
    in_line=without_invisible,
    in_prose=without_invisible,
    as_span=lambda code: markdown.span(without_invisible(code)),
    as_block=lambda code, language: markdown.fence(without_invisible(code), language),
    guard="\\",
)


def _without_commands(text: str, language: str = "") -> str:
    return text.replace("/", "").replace("`", "")


# For finding the commands that the bot offers. No value can spell one in it, so each is a template's own.
OWN_COMMANDS = Dialect(
    in_line=_without_commands,
    in_prose=_without_commands,
    as_span=_without_commands,
    as_block=_without_commands,
    guard="",
)
