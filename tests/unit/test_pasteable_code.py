"""Code on the page that cmark-gfm makes is the code that was given, and its source starts nothing."""

import random
import re
from html import unescape

import pytest
from cmarkgfm import Options, github_flavored_markdown_to_html

from bot import templates
from bot.loop.model.note import note
from bot.loop.parse.comments import find_command
from bot.loop.planning.work import publishable
from bot.templates.escaping import GITHUB
from gates.plan import read_plan
from gates.text.markdown import fence, span, with_plain_code
from gates.text.safe import visible

LINES = [
    "@dataclass",
    "@claude.please fix it",
    "/lgtm",
    "bors r+",
    "echo /humanize approve",
    "<!-- humanize:status -->",
    "git commit -m 'Fixes #12 [skip ci]'",
    "handlers[0](x) <img src=x> &#64; &copy; *a* _b_ \\* http://example.invalid/a_b `c` | d",
    "</code></pre> @octocat",
]
BLOCKS = [*LINES, "\n".join(LINES), "a = 1\n\n\n\tb = 2  \n\t```\n<b>", "cat <<EOF\nx\nEOF"]
COMMAND = re.compile(r"@\w|^[\s>]*(?:/lgtm|bors)|/humanize|<!--|Fixes #|\[skip ci", re.MULTILINE)
CODE = re.compile(r"<code>(.*?)</code>", re.DOTALL)


def page(markdown):
    return github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES)


def copied(markdown):
    return [unescape(re.sub("<.*?>", "", each)).removesuffix("\n") for each in CODE.findall(page(markdown))]


def indented(text):
    return "\n".join(f"    {each}" if each else "" for each in text.split("\n"))


@pytest.mark.parametrize("code", BLOCKS)
@pytest.mark.parametrize("frame", [GITHUB.prose, GITHUB.quoted, publishable], ids=["prose", "quoted", "plan"])
def test_a_block_is_copied_as_it_was_given(frame, code):
    for block in (fence(code, "sh"), f"1.  Run:\n{indented(fence(code))}", indented(code)):
        text = frame(f"See, @octocat:\n\n{block}\n\nThat is all.")

        assert copied(text) == [code] and not COMMAND.search(text), text


@pytest.mark.parametrize("code", BLOCKS)
def test_a_block_on_a_whole_page_is_copied_as_it_was_given(code):
    text = templates.say(note("planning.unwritten", why="refused", text=code), None)

    assert copied(text) == [code] and not COMMAND.search(text)
    assert copied(with_plain_code(text)) == [code] and "<pre" not in with_plain_code(text).replace("</pre", "")


@pytest.mark.parametrize("code", LINES)
def test_a_span_is_copied_as_it_was_given(code):
    said = f"Run {span(code)} now."
    row = f"| a |\n|---|\n| {GITHUB.cell(said)} |"
    for text in (GITHUB.code(code), GITHUB.text(said), GITHUB.quoted(said), publishable(said), row):
        assert copied(text) == [code] and not COMMAND.search(text), text


def test_code_that_starts_nothing_stays_a_fence():
    text = "```python\n@functools.cache\ndef first(items: List<T>):\n    return items[0](1)\n```"

    assert GITHUB.prose(text) == text


@pytest.mark.parametrize("code", [".github/humanize.yml", "origin/humanize/issue-1", "/humanize approve --yolo"])
def test_a_path_or_our_command_within_a_sentence_stays_a_plain_span(code):
    said = f"See `{code}` in example/humanize-bot."

    assert (GITHUB.code(code), GITHUB.text(said), GITHUB.prose(said)) == (f"`{code}`", said, said)
    assert find_command(f"`{code}`") is None


@pytest.mark.parametrize(
    "text", ["/humanize cancel", "/humanise cancel", "__/humanize cancel__", "`\n/humanize cancel"]
)
def test_no_spelling_of_our_command_is_left_in_the_source(text):
    assert "/humani" not in GITHUB.prose(text)


def test_agents_get_the_code_of_a_published_plan_as_it_was_written():
    plan = "## Acceptance Criteria\n\n- AC-1: `@app.get` takes `List<T>`.\n\n## Hints\n\n```text\n@app.get\nx\n```"

    assert visible(publishable(plan)) == plan
    assert read_plan(publishable(plan)).criteria[0].text == "`@app.get` takes `List<T>`."


PIECES = [
    *("\n", "\n", "\n", "\n\n", " ", "  ", "    ", "\t", "> ", "- ", "1. ", "# ", "`", "`", "``", "```", "\n```\n"),
    *(
        "~~~",
        "\\",
        "a",
        "|",
        "| a |\n|---|\n",
        "---",
        "[^1]: ",
        "[a]: ",
        "[a](",
        ")",
        '"',
        "http://a.b/",
        "<",
        "</code>",
    ),
    *(" @octocat", " @os.path", "<img src=x>", "[a](//evil)", "\n/lgtm\n", "<!-- x -->", "&#64;octocat"),
]


@pytest.mark.parametrize("frame", [GITHUB.prose, GITHUB.quoted, GITHUB.text], ids=["prose", "quoted", "bare"])
def test_nothing_acts_where_parsers_could_disagree_on_what_is_code(frame):
    draw = random.Random(1)
    for _ in range(1500):
        text = frame("".join(draw.choices(PIECES, k=draw.randint(2, 14))))

        assert not re.search(r'@o|<img|<!--|href="//', CODE.sub("", page(text))), text
        assert not re.search(r"@octocat|^[\s>]*/lgtm\s|<!--", text, re.MULTILINE), text
