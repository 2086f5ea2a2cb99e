"""Removes what GitHub does not display: invisible characters, and Markdown that its parser hides."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, dropwhile, takewhile

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from gates.text import footnotes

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
_UNDISPLAYED = r"<(?P<box>svg|math|noscript|template|video|audio|object|rp)\b.{0,20000}?</(?P=box)\s*>"
_RAW_HTML = re.compile(
    rf"{_UNDISPLAYED}|<!--.*?(?:-->|(?P<comment>\Z))|<(?:[!?]|/(?![a-z]))[^>]*>?"
    r"""|</?[a-z](?:=\s*"[^"]*+"|=\s*'[^']*+'|=\s*["'].*(?P<value>\Z)|[^>])*+>?""",
    re.DOTALL | re.IGNORECASE,
)
_TAG_NAME = re.compile(r"</?[A-Za-z][\w-]{0,23}(?![\w-])")
_ATTRIBUTE = re.compile(r"""([^\s=/>]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
_LABELLED = re.compile(r"\s*(?:<(?:b|i|em|strong|code|kbd)>|[*_`])*(?:[^\W_]|<img\b)")
_MARKS = re.compile(r"(?:[\s>|:*+_=-]|\d{1,9}[.)])*+")
_FENCE_INFO = re.compile(r"((?:```|~~~)[`~]*\s*[\w+#.-]{0,24}).*")


def without_invisible(text: str) -> str:
    return text if text.isascii() and text.isprintable() else _JOINERS.sub(_if_needed, _ALWAYS.sub("", text))


def spelled_out(code: str) -> str:
    """The code with a mark such as ⟨U+202E⟩ for each character that cannot be seen, where none may be overlooked."""

    def shown(found: re.Match[str]) -> str:
        is_seen = found[0].isprintable() and without_invisible(found[0])
        return found[0] if is_seen else f"⟨U+{ord(found[0]):04X}⟩"

    return re.sub(r"[^\t\n -~]", shown, code)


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
    """Keeps a joiner only where it is needed.

    Emoji, Persian and Indic scripts need a joiner after a letter. A longer run of them spells a message.
    """
    after_a_letter = not run.string[max(run.start() - 1, 0) : run.start()].isascii()
    return run[0] if after_a_letter and (len(run[0]) == 1 or run[0] == "\ufe0f\u200d") else ""


def _structure(lines: list[str]) -> list[str]:
    """Blanks all but the marks of lists and quotes.

    Between blocks, a line with words on it can only define a link, or a footnote that is not shown.
    """
    return [line if _MARKS.fullmatch(line) else "" for line in lines]


def _blocks(text: str, lines: list[str], env: dict[str, object]) -> Iterator[tuple[int, int, list[str], bool]]:
    tokens: list[Token] = []
    _parser().block.parse(text, _parser(), env, tokens)
    if "[^" in text:
        swallowed = any(each.type == "html_block" and _is_left_open(each.content) for each in tokens)
        tokens = footnotes.without_unused(tokens, _parser(), env, swallowed)
    for index, token in enumerate(tokens):
        first, end = token.map or (0, 0)
        source = lines[first:end]
        if token.type == "fence":
            yield first, end, [_FENCE_INFO.sub(r"\1", source[0]), *source[1:]], False
        elif token.type == "code_block":
            yield first, end, source, False
        elif token.type == "html_block":
            raw = token.content.rstrip("\n")
            shown = _RAW_HTML.sub(lambda match: "" if match["box"] else _bare(match.string, *match.span()), raw)
            yield first, end, _put_back(source, raw, shown), _is_left_open(raw)
        elif token.type == "tr_open":
            row = takewhile(lambda each: each.type != "tr_close", map(tokens.__getitem__, range(index, len(tokens))))
            yield first, end, [_row(source[0], [each.content for each in row if each.type == "inline"], env)], False
        elif token.type == "inline" and tokens[index - 1].type not in ("th_open", "td_open"):
            yield first, end, _put_back(source, token.content, _inline(token.content, env)), False


def _is_left_open(html: str) -> bool:
    """Whether the HTML is cut off. A comment or an attribute's value that never ends takes the rest of the page."""
    return any(each["comment"] is not None or each["value"] is not None for each in _RAW_HTML.finditer(html))


def _put_back(source: list[str], content: str, shown: str) -> list[str]:
    """The source's lines, with `shown` in place of `content`.

    `content` is `source` without the marks of the lists and quotes around it.
    """
    if shown == content:
        return source
    marks = source[0][: max(source[0].find(content.partition("\n")[0].strip()), 0)]
    return (marks + shown.replace("\n", "\n" + re.sub(r"[^>\s]", " ", marks))).split("\n")


def _row(source: str, cells: list[str], env: dict[str, object]) -> str:
    """A table's row as it is shown. Cells beyond the table's last column are not shown."""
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


def _bare(text: str, start: int, end: int) -> str:
    """A tag without its attributes.

    A tag keeps its name: whoever typed `List<T>` meant it. An image, or a link with words, keeps its address too.
    """
    if not (name := _TAG_NAME.match(text, start, end)):
        return ""
    wanted = {"<img": "src", "<a": "href" if _LABELLED.match(text, end) else None}.get(name[0].lower())
    given = ("".join(value) for key, *value in _ATTRIBUTE.findall(text, name.end(), end) if key.lower() == wanted)
    address = re.split(r"""[\s"'>]""", next(given, "").strip())[0]
    return f'{name[0]} {wanted}="{address}">' if address else f"{name[0]}>"


def _html(state: StateInline, start: int, made: list[Token]) -> Edit:
    whole = _RAW_HTML.match(state.src, start)
    return (
        (start, whole.end(), "") if whole and whole["box"] else (start, state.pos, _bare(state.src, start, state.pos))
    )


def _link(state: StateInline, start: int, made: list[Token]) -> Edit:
    label_end = state.md.helpers.parseLinkLabel(state, start)
    opener, *label = dropwhile(lambda token: token.type != "link_open", made)
    if not any(token.type == "image" or _is_legible(token) for token in label):
        return start, state.pos, ""
    return label_end, state.pos, f"]({_first_word(opener.attrs['href'])})"


def _is_legible(token: Token) -> bool:
    return token.type != "html_inline" and bool(without_invisible(token.content).strip())


def _image(state: StateInline, start: int, made: list[Token]) -> Edit:
    return start, state.pos, f"![]({_first_word(made[-1].attrs['src'])})"


def _entity(state: StateInline, start: int, made: list[Token]) -> Edit:
    return start, state.pos, state.src[start : state.pos] if without_invisible(made[-1].content) else ""


def _first_word(address: object) -> str:
    return str(address).strip().partition(" ")[0]


def _noting(rule: Rule, edit: Callable[[StateInline, int, list[Token]], Edit]) -> Rule:
    """Wraps a rule so that it notes its edits.

    Inline tokens carry no position, so each rule notes its own as it matches.
    """

    def noted(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched and not silent and state.src is state.env["source"]:
            state.env["edits"].append(edit(state, start, state.tokens[count:]))
        return matched

    return noted


def _definitions(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Reads a run of links' definitions.

    For GitHub, links' definitions begin a paragraph, so the line below them is not code or an HTML block.
    """
    if not rules_block.reference(state, first, end, silent):
        return False
    ends = state.md.block.ruler.getRules("paragraph")
    while (line := state.line) < end and not (state.isEmpty(line) or any(it(state, line, end, True) for it in ends)):
        if not rules_block.reference(state, line, end, False):
            return rules_block.paragraph(state, line, end, False)
    return True


class _Parser(MarkdownIt):
    """Takes every address as it is written."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


@cache
def _parser() -> MarkdownIt:
    """A parser that reads Markdown as GitHub does.

    For GitHub a table's head is a line that opens no other block, so tables are tried last.
    """
    parser = _Parser("commonmark", {"maxNesting": DEEPEST})
    parser.block.ruler.before("lheading", "last_table", rules_block.table, {"alt": ["paragraph", "reference"]})
    for name, edit in (("html_inline", _html), ("link", _link), ("image", _image), ("entity", _entity)):
        parser.inline.ruler.at(name, _noting(getattr(rules_inline, name), edit))
    parser.block.ruler.at("reference", _definitions)
    footnotes.plug_into(parser)
    return parser
