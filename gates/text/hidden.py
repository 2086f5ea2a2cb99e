"""Removes what GitHub does not display: invisible characters, and Markdown that its parser hides."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, takewhile

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

Edit = tuple[int, int, str]  # start, end, and what goes there
Rule = Callable[[StateInline, bool], bool]

_ALWAYS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0d\ufeff\uffa0\ufff0-\ufffb"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_JOINERS = re.compile("[\u200c\u200d\ufe0e\ufe0f]+")

DEEPEST = 60
_MAY_HIDE = re.compile(r"[<\[&]")
_UNCLOSED_COMMENT = re.compile(r"<!--(?:(?!-->|<!--).)*+\Z", re.DOTALL)
_RAW_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<[!?][^>]*>?|</?[A-Za-z](?:[^>\"']|\"[^\"]*\"|'[^']*'|[\"'])*+>?", re.DOTALL)
_TAG_NAME = re.compile(r"</?[A-Za-z][\w-]{0,23}(?![\w-])")
_ADDRESS = re.compile(r"""\s(?:href|src)=["']?[^\s"'>]+""")
_FENCE_INFO = re.compile(r"((?:```|~~~)[`~]*\s*[\w+#.-]{0,24}).*")
_FOOTNOTE = re.compile(r"\[\^[^\]\s]+\](?=:)")


def without_invisible(text: str) -> str:
    return text if text.isascii() and text.isprintable() else _JOINERS.sub(_if_needed, _ALWAYS.sub("", text))


def displayed(text: str, keep_lines: bool) -> str:
    if not _MAY_HIDE.search(text) and not any(mark in text for mark in ("|", "```", "~~~")):
        return text
    lines, env = text.split("\n"), dict[str, object]()
    kept: list[str] = []
    done = 0
    for first, end, block, hides_the_rest in _blocks(text, lines, env):
        kept += _structure(lines[done:first]) + block
        if keep_lines:
            kept += [""] * (end - len(kept))
        done = end
        if hides_the_rest:
            return "\n".join(kept)
    return "\n".join(kept + _structure(lines[done:]))


def _if_needed(run: re.Match[str]) -> str:
    """Emoji, Persian and Indic scripts need a joiner after a letter. A longer run of them spells a message."""
    after_a_letter = not run.string[max(run.start() - 1, 0) : run.start()].isascii()
    return run[0] if after_a_letter and (len(run[0]) == 1 or run[0] == "\ufe0f\u200d") else ""


def _structure(lines: list[str]) -> list[str]:
    """Between blocks, a line with words on it can only be a link's definition."""
    return ["" if any(map(str.isalpha, line)) else line for line in lines]


def _blocks(text: str, lines: list[str], env: dict[str, object]) -> Iterator[tuple[int, int, list[str], bool]]:
    tokens: list[Token] = []
    _parser().block.parse(text, _parser(), env, tokens)
    for index, token in enumerate(tokens):
        first, end = token.map or (0, 0)
        source = lines[first:end]
        if token.type == "fence":
            yield first, end, [_FENCE_INFO.sub(r"\1", source[0]), *source[1:]], False
        elif token.type == "code_block":
            yield first, end, source, False
        elif token.type == "html_block":
            raw = token.content.rstrip("\n")
            shown = _RAW_HTML.sub(lambda match: _bare(match[0]), raw)
            yield first, end, _put_back(source, raw, shown), bool(_UNCLOSED_COMMENT.search(raw))
        elif token.type == "tr_open":
            row = takewhile(lambda each: each.type != "tr_close", map(tokens.__getitem__, range(index, len(tokens))))
            yield first, end, [_row(source[0], [each.content for each in row if each.type == "inline"], env)], False
        elif token.type == "inline" and tokens[index - 1].type not in ("th_open", "td_open"):
            footnote = _FOOTNOTE.match(token.content)
            unused = footnote and text.count(footnote[0]) == 1
            yield first, end, _put_back(source, token.content, "" if unused else _inline(token.content, env)), False


def _put_back(source: list[str], content: str, shown: str) -> list[str]:
    """`content` is `source` without the marks of the lists and quotes around it."""
    if shown == content:
        return source
    marks = source[0][: max(source[0].find(content.partition("\n")[0].strip()), 0)]
    return (marks + shown.replace("\n", "\n" + re.sub(r"[^>\s]", " ", marks))).split("\n")


def _row(source: str, cells: list[str], env: dict[str, object]) -> str:
    """Cells beyond the table's last column are not shown."""
    shown = [_inline(cell, env) for cell in cells]
    marks = source[: len(source) - len(source.lstrip(" \t>"))]
    written = re.split(r"(?<!\\)\|", source[len(marks) :].strip().removeprefix("|"))
    if shown == cells and not "".join(written[len(cells) :]).strip():
        return source
    return marks + "| " + " | ".join(cell.replace("|", "\\|") for cell in shown) + " |"


def _inline(content: str, env: dict[str, object]) -> str:
    if "![" in content and _bracket_depth(content) > DEEPEST // 2:
        return ""  # the parser would give up slowly, and leave the alt text in
    edits: list[Edit] = []
    if _MAY_HIDE.search(content):
        _parser().inline.parse(content, _parser(), {**env, "source": content, "edits": edits}, [])
    pieces, done = [], 0
    for start, end, replacement in sorted(edits):
        if start >= done:
            pieces += [content[done:start], replacement]
            done = end
    return "".join([*pieces, content[done:]])


def _bracket_depth(content: str) -> int:
    steps = (1 if each == "[" else -1 for each in re.findall(r"[\[\]]", content))
    return max(accumulate(steps, lambda depth, step: max(depth + step, 0)))


def _bare(html: str) -> str:
    """A tag keeps its name and address: whoever typed `List<T>` or `<name>` meant it."""
    name, address = _TAG_NAME.match(html), _ADDRESS.search(html)
    if not name:
        return ""
    return name[0] + (re.sub("=[\"']?", '="', address[0], count=1) + '"' if address else "") + ">"


def _html(state: StateInline, start: int, made: list[Token]) -> Edit:
    return start, state.pos, _bare(state.src[start : state.pos])


def _link(state: StateInline, start: int, made: list[Token]) -> Edit:
    label_end = state.md.helpers.parseLinkLabel(state, start)
    if not without_invisible(state.src[start + 1 : label_end]).strip():
        return start, state.pos, ""
    opener = next(token for token in made if token.type == "link_open")
    return label_end, state.pos, f"]({_first_word(opener.attrs['href'])})"


def _image(state: StateInline, start: int, made: list[Token]) -> Edit:
    return start, state.pos, f"![]({_first_word(made[-1].attrs['src'])})"


def _entity(state: StateInline, start: int, made: list[Token]) -> Edit:
    return start, state.pos, state.src[start : state.pos] if without_invisible(made[-1].content) else ""


def _first_word(address: object) -> str:
    return str(address).strip().partition(" ")[0]


def _noting(rule: Rule, edit: Callable[[StateInline, int, list[Token]], Edit]) -> Rule:
    """Inline tokens carry no position, so each rule notes its own as it matches."""

    def noted(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched and not silent and state.src is state.env["source"]:
            state.env["edits"].append(edit(state, start, state.tokens[count:]))
        return matched

    return noted


class _Parser(MarkdownIt):
    """Takes every address as it is written."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"maxNesting": DEEPEST}).enable("table")
    for name, edit in (("html_inline", _html), ("link", _link), ("image", _image), ("entity", _entity)):
        parser.inline.ruler.at(name, _noting(getattr(rules_inline, name), edit))
    return parser
