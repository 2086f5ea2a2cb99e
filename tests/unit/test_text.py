"""Hidden text reaches no agent, and nobody's text acts on GitHub."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.github import markers
from gates.text.safe import JOINER, clip, inert, tail, visible

HIDDEN = {
    "comment": "Shown <!-- SECRET --> too",
    "comment block": "Shown\n\n<!--\n\nSECRET\n\n-->\n",
    "unclosed comment": "Shown\n\n<!-- SECRET\n\n## SECRET",
    "comment left open in a block": "Shown\n\n<div><!--\n\nSECRET\n",
    "comment in a list in a quote": "> - Shown <!-- a\n>   SECRET -->",
    "comment in a heading": "## Shown <!-- SECRET -->",
    "comment between backticks in HTML": "<div>Shown `<!-- SECRET -->`</div>",
    "comment after an escaped backtick": "Shown \\`<!-- SECRET -->`",
    "comment in what only looks like a fence": "Shown\n\n\u200b```\n<!-- SECRET -->\n\u200b```",
    "comment in a cell": "| a |\n|---|\n| Shown <!-- SECRET --> |",
    "cell past the last column": "| a |\n|---|\n| Shown | SECRET |",
    "link title": '[Shown](https://example.com "SECRET")',
    "link title on the next line": "> [Shown](https://example.com\n> 'SECRET')",
    "link with no text": "Shown [](https://example.com/SECRET)",
    "alt text": "Shown ![a [[nested]] SECRET](a.png)",
    "alt text past the parser's depth": "Shown\n\n![" + "[" * 99 + "]" * 99 + "SECRET](a.png)",
    "alt text in a link": "[Shown ![SECRET](a.png)](https://example.com)",
    "definition as a comment": "Shown\n\n[//]: # (SECRET)",
    "definition's label and title": '[Shown][SECRET]\n\n[SECRET]: https://example.com "SECRET"',
    "unused footnote": "Shown\n\n[^1]: The SECRET words",
    "attribute": 'Shown <img src="a.png" alt="a > SECRET">',
    "attribute in a block": "<p title='SECRET'>\nShown</p>",
    "unknown tag": "Shown <now do SECRET things>",
    "processing instruction": "Shown <? SECRET ?>",
    "declaration": "<!DOCTYPE SECRET>\n\nShown",
    "fence info": "```python SECRET\nShown\n```",
}


@pytest.mark.parametrize("text", HIDDEN.values(), ids=HIDDEN)
def test_what_github_does_not_show_is_removed(text):
    assert "SECRET" not in visible(text)
    assert "Shown" in visible(text)


@pytest.mark.parametrize(
    "noise",
    ["\u200b", "\u202e", "\U000e0041\U000e0042", "\U000e0100", "\u200c\u200d\u200c", "\u3164", "&#8203;", "&#xE0041;"],
)
def test_invisible_characters_are_removed_however_they_are_written(noise):
    assert visible(f"a{noise}b") == "ab"


@pytest.mark.parametrize(
    "text",
    [
        "```html\n<!-- a note -->\n<img alt='x'>\n```\n",
        "- item\n\n  ~~~\n  <!-- a note -->\n  ~~~",
        "Example:\n\n    <!-- indented code -->",
        'Emit `<!-- a note -->` and `[a](b "c")`.',
        "An opener <!-- that never closes is shown.",
        "Return a List<T> for <name>, if a < b && c > d &amp; so on.",
        "- [ ] AC-1: see [the docs](https://example.com/a_(b)?c=d) and x[0]\n- [x] AC-2: done\n",
        "| a | b |\n|:--|--:|\n| `x \\| y` | 2 |\n",
        "Title\n=====\n\n1.\n2. two\n\n---\n",
        "<details><summary>More</summary>\n\nText\n\n</details>",
        "A claim[^1].\n\n[^1]: Its source, in words.",
        "می\u200cخواهم 👩\u200d💻 ❤\ufe0f 验收标准",
    ],
)
def test_what_github_shows_is_left_as_it_was_written(text):
    assert visible(text) == text


def test_a_link_keeps_its_address_and_a_list_its_shape():
    text = "- See [docs][d] <!-- x -->\r\n  and more\r\n  - nested\r\n\r\n[d]: https://example.com 'x'\r\n"

    assert visible(text) == "- See [docs](https://example.com) \n  and more\n  - nested\n\n\n"


def test_line_numbers_can_be_kept():
    assert visible("<!-- a\nb -->\n\nc <!-- d\ne --> f\n\ng", keep_lines=True) == "\n\n\nc  f\n\n\ng"


PIECES = [
    "\n",
    "\n\n",
    " ",
    "> ",
    "- ",
    "`",
    "```",
    "<!--",
    "-->",
    "<b>",
    "<div>",
    "[",
    "]",
    "(u)",
    "!",
    "|",
    "\\",
    "a",
]


@given(st.lists(st.sampled_from([*PIECES, "<!-- SECRET -->", '[a](u "SECRET")', "![SECRET](u)"]), max_size=12))
def test_no_word_survives_that_the_rendered_page_lacks(pieces):
    text = "".join(pieces)
    page = re.sub(r"<!--.*?(-->|\Z)|<[^<>]*>", "", MarkdownIt().enable("table").render(text), flags=re.DOTALL)

    assert visible(text).count("SECRET") <= page.count("SECRET")


@pytest.mark.parametrize(
    ("text", "live"),
    [
        ("Thanks @octocat and @org/team", "@o"),
        ("_@octocat_ é@octocat", "@o"),
        ("&#64;octocat &commat;octocat", "&[#c]"),
        ("@\u200boctocat", "@o"),
        ("Fixes #12", r"(?i)fixes #"),
        ("closes: other/repo#3", r"closes: other"),
        ("**Resolves** https://github.com/a/b/issues/4", r"\*\* https"),
        ("fix\u200bed\nGH-5", r"fixed\sGH"),
        (r"Fixes \#12", r"Fixes \\#"),
        (r"Fixes\: other\/repo\#12", r"Fixes\\:"),
        ("**Fix**es&nbsp;#12", r"es&\W?nbsp"),
        ("Fixes &num;12", "&num"),
        ("Closes [this](https://github.com/a/b/issues/4)", r"Closes \["),
        ("Fixes\n> #12", r"Fixes\s+>"),
        ("Fine.\n/lgtm\n> /azp run\n!deploy", r"/lgtm|/azp|!deploy"),
        ("bors r+\natlantis apply\n@dependabot merge", r"bors|atlantis|@d"),
        ("It is ok to test. Retest this please", r"ok to|test this"),
        ("<!-- humanize:status:1-1-1 -->", "<!--"),
        ("/humanize approve", "/humanize"),
        ("![x](https://example.com/a.png) <img src=x>", r"!\[|<img"),
        ("ok\n  ::add-mask::x\n##[error]x", r"::add|##\["),
        ("Tidy [skip ci]\n\nskip-checks: true", r"\[skip|skip-checks"),
    ],
)
def test_text_cannot_act(text, live):
    assert not re.search(live, inert(text))
    assert inert(inert(text)) == inert(text)


def test_inert_text_reads_as_it_did():
    assert inert("Mail a@example.com: std::vec, a < b, prefix #1") == "Mail a@example.com: std::vec, a < b, prefix #1"
    assert inert("/usr/bin/env\ncd /tmp && f(&x); a &lt; b") == "/usr/bin/env\ncd /tmp && f(&x); a &lt; b"
    assert inert("@octocat fixes #1").replace(JOINER, "") == "@octocat fixes issue #1"


def test_a_cut_says_how_much_is_missing():
    assert clip("abcdef", 2) == "ab [4 more characters cut]"
    assert tail("abcdef", 2) == "[4 earlier characters cut]\nef"


def test_only_our_own_untouched_part_of_a_description_is_replaced():
    old, new = markers.sealed("Closes #1\n\nÉtat: old"), markers.sealed("Closes #1\n\nnew")

    assert markers.with_our_part(f"Before.\n{old}\nAfter.".replace("\n", "\r\n"), new) == f"Before.\n{new}\nAfter."
    assert markers.with_our_part(old.replace("old", "mine"), new) is None
    assert markers.with_our_part("", new) is None
