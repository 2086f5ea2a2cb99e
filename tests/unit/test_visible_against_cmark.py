"""What agents get of a text, held against the page that cmark-gfm, GitHub's own parser, makes of it."""

import random
import re

import pytest
from cmarkgfm import Options, github_flavored_markdown_to_html

from gates.text.safe import visible

NOT_TEXT = re.compile(  # by the rules of HTML's tokenizer
    r"""<!--(?:-?>|.*?(?:--!?>|\Z))|<(?:[!?]|/(?![a-zA-Z]))[^>]*>?"""
    r"""|</?[a-zA-Z](?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*+>?""",
    re.DOTALL,
)
PIECES = [
    *("\n", "\n", "\n\n", "\n\n", " ", "  ", "    ", "\t", "> ", "- ", "1. ", "# ", "`", "```", "~~~", "\\", "a", "*"),
    *("<!--", "-->", "<b>", "<div>", "</div>", "<pre>", "<?", "?>", "<!A", ">", "</", '<b title="', '"', "'"),
    *("[", "]", "(u)", "!", "|", "| a |\n|---|\n", "---", "===", "[^1]", "[^1]: ", "[^2]", "[^2]: ", "[a]: u ", "[a]"),
    *["SECRET word"] * 6,
    *("<!-- SECRET -->", '[a](u "SECRET")', "![SECRET](u)", '<b href="SECRET">', '<a href="SECRET"></a>', "[](SECRET)"),
]


def on_the_page(text):
    html = github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES)
    return NOT_TEXT.sub("", html)


def leaks(text):
    """Addresses, a tag's name and a fence's language are passed on, so the word is never tried as one."""
    kept = re.sub(r"(?:</?|(?:```|~~~)[`~]*\s*)[\w#.-]*SECRET|\]\((?:[^\s()]|\(u\))*", "", visible(text))
    return kept.count("SECRET") > on_the_page(text).count("SECRET")


def texts(seed, count):
    draw = random.Random(seed)
    return ("".join(draw.choices(PIECES, k=draw.randint(2, 12))) for _ in range(count))


def test_no_word_survives_that_the_page_lacks():
    assert [text for text in texts(1, 6000) if "SECRET" in text and leaks(text)] == []


HIDDEN = {
    "second paragraph of an unused footnote": "Shown\n\n[^1]: A note.\n\n    The SECRET words",
    "footnote named in a comment": "Shown <!-- [^1] -->\n\n[^1]: The SECRET words",
    "footnote named in code": "Shown `[^1]`\n\n[^1]: The SECRET words",
    "comment that looks like a table's head": "Shown\n\n<!-- SECRET \\| a |\n|---|\n",
    "footnote named after a backslash": "Shown \\[^1]\n\n[^1]: The SECRET words",
    "footnote defined twice": "Shown\n\n[^1]: The SECRET words\n\n[^1]: Some more words",
    "second definition of a used footnote": "Shown[^a]\n\n[^a]: Words\n\n[^A]: The SECRET words",
    "footnote right below a line": "Shown\n[^1]: The SECRET words",
    "footnote in a list in a quote": "> - Shown\n>   [^1]: The\nSECRET words",
    "comment in a used footnote": "Shown[^1]\n\n[^1]: A note.\n\n    More <!-- SECRET -->",
    "footnote behind an open comment": "Shown[^1]\n\n[^1]: The SECRET words\n\n<!--",
    "HTML link with no text": 'Shown <a href="do_SECRET_things"></a>',
    "link whose text is hidden": "Shown [<!-- a -->&#8203;](do_SECRET_things)",
    "address on a tag that has none": 'Shown <b href="do_SECRET_things">too</b>',
    "address inside another attribute": 'Shown <img alt=" src=SECRET" src="a.png">',
    "what looks like code below a definition": "Shown\n\n[a]: u\n    ![SECRET](u)",
    "attribute left open": 'Shown\n\n<div title="\n\nThe SECRET words',
    "end tag with no name": "<div>Shown </ SECRET></div>",
}


@pytest.mark.parametrize("text", HIDDEN.values(), ids=HIDDEN)
def test_what_the_page_lacks_is_removed(text):
    assert "SECRET" not in on_the_page(text) + visible(text)
    assert "Shown" in visible(text)


@pytest.mark.parametrize("tag", ["svg", "noscript", "video", "rp"])
def test_the_inside_of_an_element_that_a_browser_may_not_show_is_removed(tag):
    assert visible(f"Shown <{tag}>SECRET</{tag}>too") == "Shown too"
    assert visible(f"<div><{tag}>SECRET</{tag}>Shown</div>") == "<div>Shown</div>"


@pytest.mark.parametrize(
    "text",
    [
        "A claim[^a].\n\n[^A]: Its source[^2].\n\n    And more.\n\n[^2]: Another.",
        "[^1]: Defined first.\n\n- Then used[^1]",
        'See <a href="https://example.com">this</a> and <img src="a.png">, in an <svg> element.',
    ],
)
def test_what_the_page_has_is_kept(text):
    assert visible(text) == text
