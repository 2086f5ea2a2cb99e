"""Which words of a comment go with its command."""

from types import SimpleNamespace

import pytest

from bot.github import issues, repos, webhooks
from bot.loop.parse.comments import find_command, own_words
from tests.harness import PLAN
from tests.harness.table import REPO


@pytest.mark.parametrize(
    ("body", "heard"),
    [
        ("Cover zebras.\n\n/humanize refine Shorter", ["Cover zebras."]),
        ("> A stranger's words\n\nCover zebras.\n/humanize plan", ["Cover zebras."]),
        ("/humanize refine\nCover zebras.", []),
        ("On 3 Mar, humanize-bot wrote:\n> Your move\n\n/humanize idea", []),
    ],
)
def test_planning_hears_the_words_above_a_command(monkeypatch, body, heard):
    monkeypatch.setattr(repos, "may_write", lambda api, login: True)
    api = SimpleNamespace(pages=lambda path: [{"id": 1, "user": {"type": "User", "login": "maintainer"}, "body": body}])
    assert [addition.text for addition in issues.additions(api, 1, PLAN)] == heard


@pytest.mark.parametrize("above", ["Rename it.", "Document this:\n```\n/humanize pause\n```"])
@pytest.mark.parametrize("command", ["/humanize resume", "**/humanise resume**"])
def test_a_review_keeps_the_words_above_its_command(above, command):
    review = {"id": 1, "body": f"{above}\n\n{command}", "state": "commented", "submitted_at": "2026-03-03T10:00:00Z"}
    sender = {"type": "User", "login": "maintainer"}
    payload = {"action": "submitted", "review": review, "pull_request": {"number": 2}, "sender": sender}
    event = webhooks.review(payload, {"repo": REPO})
    assert (event.body, event.command.name) == (above, "resume")


@pytest.mark.parametrize(
    "inside", ["--", "_" * 12, "From: a\nDate: b", "-----Original Message-----", "On 3 May a wrote:"]
)
@pytest.mark.parametrize("tail", ["", "\n-- \nA. Maintainer", "\n\n-----Original Message-----\n/humanize cancel"])
def test_code_that_looks_like_mail_is_kept(inside, tail):
    text = f"```sql\nselect 1\n{inside}\nselect 2\n```\nPlease."
    assert find_command(f"/humanize fix this:\n{text}{tail}") == ("fix", "this:", text)
    assert find_command(f"{text}\n/humanize refine{tail}") == ("refine", "", "")
    assert own_words(text + tail, may_quote="") == text


@pytest.mark.parametrize("code", ["```\nopen", "```"])
def test_an_unclosed_fence_does_not_let_the_earlier_mail_in(code):
    assert own_words(f"{code}\n\n-----Original Message-----\nA stranger's words", may_quote="") == code
