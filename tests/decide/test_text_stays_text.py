"""Whatever a user, an agent, a log or a file's name puts in a field stays text, on GitHub and in prompts."""

import re
from typing import get_args

import pytest
from cmarkgfm import Options, github_flavored_markdown_to_html
from jinja2 import Environment
from pydantic import BaseModel

from bot import templates
from bot.loop.checks import checks
from bot.loop.model import effects
from bot.loop.model.note import Note
from bot.templates import job_wording
from bot.templates.escaping import GITHUB, PROMPT
from gates.config.commits import HouseRules
from gates.config.keys import Config
from gates.protocol.tasks import TASKS
from gates.protocol.wording import filled
from tests.decide.test_wording import MOMENTS, PROMPTS
from tests.harness.table import Table

PAYLOADS = [
    "## SPOOF\n\n# SPOOF\n\n[Merge](https://example.invalid/x) @octocat <img src=x> Fixes \\#7\n/lgtm\n",
    "```\n`\u200b`\u200b`\u200b`\r# SPOOF\u2028# SPOOF\n\nSPOOF\n===\n\n[P1]: https://example.invalid/x\n\n~~~",
    "` | SPOOF | `[Merge](https://example.invalid/x)` <!-- humanize:status --> \\",
]
OURS = {
    "id",
    "key",
    "task",
    "what",
    "action",
    "status",
    "right",
    "lost_on",
    "classification",
    "disposition",
    "run_url",
    "url",
    "conflicts_with",
    "finding",
}
LIVE = re.compile(
    r'<a href="https://example\.invalid/x">(?!https)|<img|<!-- h|@octocat|^/lgtm|Fixes \\?#|<td>SPOOF', re.M
)


def html(markdown):
    return github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)


def acts(markdown):
    """Something is live on the page outside code, or in the source, which bots read."""
    prose = re.sub(r"<code>.*?</code>", "", html(markdown), flags=re.DOTALL)
    return LIVE.search(prose) or re.search(r"<!-- h|@octocat|^[ >]*/lgtm|Fixes \\?#", markdown, re.MULTILINE)


def escapes(markdown):
    """The payload made a heading outside a quote, or left a fence open over what follows."""
    page, found = html(markdown + "\n\nThe end."), 1
    while found:
        page, found = re.subn(r"<blockquote>(?:(?!<blockquote>).)*?</blockquote>", "", page, flags=re.DOTALL)
    return bool(re.search(r"<h\d>SPOOF", page)) or not page.endswith("<p>The end.</p>\n")


def is_free_text(annotation):
    return annotation is str or any(map(is_free_text, get_args(annotation)[-1:] + get_args(annotation)[:1]))


def filled_with(payload, value, free=True):
    """A copy in which every field of free text holds the payload."""
    if isinstance(value, Note):
        return value.model_copy(update={"data": filled_with(payload, value.data)})
    if isinstance(value, BaseModel) and not isinstance(value, Config):
        fields = {name: field for name, field in type(value).model_fields.items() if name not in OURS}
        return value.model_copy(
            update={n: filled_with(payload, getattr(value, n), is_free_text(f.annotation)) for n, f in fields.items()}
        )
    if isinstance(value, dict):
        return {key: each if key in OURS else filled_with(payload, each, free) for key, each in value.items()}
    if isinstance(value, list):
        return [filled_with(payload, each, free) for each in value]
    return payload if free and type(value) is str and value else value


@pytest.fixture(scope="module")
def played():
    """Each scene, and each prompt's loop and turn as they were when it was ordered."""
    ordered, order = [], Table._order
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Table, "_order", lambda it, turn: ordered.append(_noted(it, turn)) or order(it, turn))
        tables = [play() for group in (*MOMENTS.values(), PROMPTS) for play in group.values()]
    return tables, list(
        {(turn.task, turn.round, bool(loop.rejection)): (loop, turn) for loop, turn in ordered}.values()
    )


def _noted(table, turn):
    return table.loop.model_copy(deep=True), turn.model_copy(deep=True)


@pytest.mark.parametrize("payload", PAYLOADS, ids=range(len(PAYLOADS)))
def test_no_field_acts_on_github(played, payload):
    texts = []
    for table in played[0]:
        loop = filled_with(payload, table.loop)
        notes = [
            each.note for each in (*table.of(effects.Reply), *table.of(effects.ReplyInThread), *checks(table.loop))
        ]
        texts += [templates.say(filled_with(payload, each), loop) for each in notes if each.key != "planning.answer"]
        texts += [
            templates.say(filled_with(payload, each.note), loop, in_body=loop.findings)
            for each in table.of(effects.PostReview)
        ]
        texts += [templates.page(name, loop, links={}) for name in ("status", "pull")[: 1 + bool(loop.approved)]]

    assert sum("SPOOF" in text for text in texts) > 100
    for text in set(texts):
        assert not escapes(text) and not acts(text), text


@pytest.mark.parametrize("payload", PAYLOADS, ids=range(len(PAYLOADS)))
def test_no_field_passes_for_a_part_of_a_prompt(played, payload):
    for loop, turn in (each for each in played[1] if TASKS[each[1].task].answer):
        prompt = templates.prompt(turn.task, filled_with(payload, loop), turn=filled_with(payload, turn))

        assert "SPOOF" in prompt and not escapes(prompt), prompt


@pytest.mark.parametrize("payload", PAYLOADS, ids=range(len(PAYLOADS)))
@pytest.mark.parametrize(
    "shape",
    ["v", "v | line", "v | cell", "v | code", "v | fenced", "v | quoted", "(v | code) ~ v", "[v | code, v] | join"],
)
def test_a_new_template_is_safe_without_trying(shape, payload):
    for dialect in (PROMPT, GITHUB):
        dialect.enforce(environment := Environment())
        environment.filters |= templates.filters.FILTERS
        text = environment.from_string("{{ " + shape + " }}\n\n[P1]").render(v=payload)

        assert not escapes(text) and (dialect is PROMPT or not acts(text)), text


@pytest.mark.parametrize("payload", PAYLOADS, ids=range(len(PAYLOADS)))
def test_prose_keeps_its_shape_but_cannot_act_or_run_on(payload):
    text = GITHUB.prose(payload) + "\n\n[P1]"

    assert not acts(text) and html(text).endswith("<p>[P1]</p>\n")


@pytest.mark.parametrize("label", [r"a\]b", r"a\[b", "a\\]\nb", "a\\\\"])
def test_no_definition_makes_a_link_whatever_its_label(label):
    assert not LIVE.search(html(GITHUB.prose(f"[{label}]: https://example.invalid/x\n\n[Merge][{label}]")))


@pytest.mark.parametrize("frame", [GITHUB.prose, GITHUB.quoted], ids=["prose", "quoted"])
@pytest.mark.parametrize("opening", ["```suggestion", "~~~ suggestion", "- ````Mermaid", "```math", "```&#115;tl"])
def test_a_fence_is_shown_as_code_and_neither_drawn_nor_offered_as_a_commit(frame, opening):
    [language] = re.findall(r'<pre lang="(.*?)"', html(frame(f"{opening}\n  @cache")))

    assert language.lower() not in ("suggestion", "mermaid", "math", "stl")
    assert '<pre lang="python"' in html(frame("```python\nx = 1"))


@pytest.mark.parametrize("text", ["word " * 60, "Bump " + "@a " * 90, "fix#1 " * 60], ids=["long", "mentions", "fixes"])
def test_a_title_fits_once_it_is_inert_and_has_room_for_a_house_rule(text):
    title = HouseRules(title_pattern="^feat: ").title(templates.title(text), 1)

    assert 60 < len(title) <= 256 and title.endswith("…")


@pytest.mark.parametrize("payload", PAYLOADS, ids=range(len(PAYLOADS)))
def test_what_a_job_adds_to_a_prompt_stays_in_its_place(payload):
    values = dict.fromkeys(("summary", "reason", "log"), payload) | {"command": "make"}

    assert not any(escapes(filled(words, **values)) for _, words in job_wording())


@pytest.mark.parametrize(
    ("template", "subject", "made"),
    [
        ("fix: {subject}", "#12 is related", "fix: issue #12 is related"),
        ("fix: {subject}", "other/repo#12", "fix: issue other/repo#12"),
        ("fix: #{issue} {subject}", "Add sums", "fix: #3 Add sums"),
    ],
)
def test_a_house_rule_makes_no_closing_keyword_of_a_subject(template, subject, made):
    rules = HouseRules(
        message_pattern="^fix: ", message_template=template, title_pattern="^fix: ", title_template=template
    )

    assert rules.subject(subject, 3) == rules.title(subject, 3) == made
