"""The default branch's skills and rules reach an agent through any link that stays in the repository."""

from types import SimpleNamespace

import pytest

from action.agents import trusted
from action.git.bare import Store
from bot.templates import job_wording


@pytest.fixture
def session_with(jobs):
    """Makes a default branch of these files and links."""

    def session(files, links, task="build"):
        entries = [("100644", *each) for each in files.items()] + [("120000", *each) for each in links.items()]
        script = "commit refs/heads/linked\ncommitter a <a@example.invalid> 0 +0000\ndata 0\n"
        script += "".join(f"M {mode} inline {path}\ndata {len(text)}\n{text}\n" for mode, path, text in entries)
        jobs.origin.run("fast-import", "--quiet", stdin=script.encode())
        store = Store(
            SimpleNamespace(environ=jobs.environ, clone_url=str(jobs.origin.path), read_token=""), jobs.root / "s"
        )
        store.fetch(sha := jobs.origin.run("rev-parse", "linked"))
        return SimpleNamespace(store=store, order=SimpleNamespace(task=task, trusted_sha=sha, wording=job_wording()))

    return session


@pytest.mark.parametrize(
    "links",
    [
        {".claude/skills/tidy": "../../tools/tidy"},
        {".claude/skills": "../tools"},
        {".claude/skills/tidy/SKILL.md": "../../../tools/tidy/SKILL.md"},
        {".agents/skills/tidy": "../../tools/tidy", ".claude/skills/tidy": "../../.agents/skills/tidy"},
        {".codex/skills": "../tools", "tools/tidy/self": ".", "tools/out": "/etc", "tools/no": "gone", "tools/o": "o"},
    ],
    ids=["a skill", "the folder", "a file", "two folders", "links to nowhere"],
)
def test_a_linked_skill_is_offered(session_with, links):
    found = trusted.skills(session_with({"tools/tidy/SKILL.md": "Tidies."}, links), "to")

    assert found["to/tidy/SKILL.md"] == b"Tidies." and all(path.startswith("to/tidy/") for path in found)


def test_a_skill_that_is_too_large_leaves_the_others(session_with, monkeypatch):
    monkeypatch.setattr(trusted, "SKILL_BYTES", 5)
    files = {".claude/skills/big/SKILL.md": "123456", ".claude/skills/small/SKILL.md": "1"}

    assert trusted.skills(session_with(files, {}), "to") == {"to/small/SKILL.md": b"1"}


def test_skills_are_described_by_their_front_matter(session_with):
    files = {
        ".claude/skills/a/SKILL.md": "---\nname: a\ndescription: Tidies.\n---\nHow.",
        ".claude/skills/b/SKILL.md": "",
    }

    assert trusted.about_skills(session_with(files, {})).endswith("\n\nname: a\ndescription: Tidies.")


def test_rules_are_instructions(session_with):
    files = {".claude/rules/a.md": "Cents.", "shared/b.md": "Tabs.", "web/.claude/rules/c.md": "Hooks.", "d.md": "No."}

    text = trusted.instructions(session_with(files, {".claude/rules/shared": "../../shared"}))

    assert [words in text for words in files.values()] == [True, True, True, False]


@pytest.mark.parametrize(
    ("task", "given"),
    [
        ("build", ["Use tabs.", "## Why"]),
        ("plan", ["Use tabs."]),
        ("review", ["No floats."]),
        ("code_review", ["No floats."]),
    ],
)
def test_each_role_gets_what_a_contributor_in_it_would_read(session_with, task, given):
    files = {
        "docs/review.md": "No floats.",
        ".github/copilot-instructions.md": "Use tabs.",
        ".github/PULL_REQUEST_TEMPLATE.md": "## Why",
        "docs/pull_request_template.md": "## Unused",
    }

    text = trusted.instructions(session_with(files, {"REVIEW.md": "docs/review.md"}, task))

    assert [words for words in files.values() if words in text] == given
