"""Whole loops with the real CLIs, talking to a scripted model service."""

import subprocess
import sys
import tarfile

import pytest

from tests.harness import GREEN, Act, builds, finding, reviews
from tests.harness.models import KEYS, Models, error
from tests.harness.tools import needs_root

LIBRARY = "shortuuid==1.0.13"
PLAN = """# Check a short UUID without decoding it

## Goal Description

Add `shortuuid.is_valid(text)`.

## Acceptance Criteria

- AC-1: It is true of what `shortuuid.uuid()` returns.
- AC-2: It is false of anything else that is not made of the alphabet's characters, or is empty.
"""
FIRST_TRY = """cat >> shortuuid/__init__.py <<'END'


def is_valid(text):
    return set(text) <= set(get_alphabet())
END
cat > shortuuid/test_is_valid.py <<'END'
import unittest

from shortuuid import is_valid, uuid


class IsValidTest(unittest.TestCase):
    def test_only_the_alphabet(self):
        self.assertTrue(is_valid(uuid()))
        self.assertFalse(is_valid("0!"))
END
git add -A && git commit -qm 'Add is_valid'"""
SECOND_TRY = """sed -i 's/return set(text)/return bool(text) and set(text)/' shortuuid/__init__.py
echo '        self.assertFalse(is_valid(""))' >> shortuuid/test_is_valid.py"""
TRY_EMPTY = """python3 -c "import shortuuid; print('empty is', shortuuid.is_valid(''))" """


@pytest.fixture
def library(tmp_path):
    """The files of a real project's source archive."""
    only_source = ["--no-deps", "--no-binary", "shortuuid", "--dest", tmp_path / "download"]
    done = subprocess.run([sys.executable, "-m", "pip", "download", *only_source, LIBRARY], capture_output=True)
    if done.returncode != 0:
        pytest.skip(f"needs a package index, to fetch {LIBRARY}")
    with tarfile.open(next((tmp_path / "download").iterdir())) as archive:
        members = [member for member in archive if member.isfile()]
        return {member.name.partition("/")[2]: archive.extractfile(member).read().decode() for member in members}


@pytest.mark.every_phase
def test_claude_and_codex_take_a_real_library_through_the_whole_loop(story, library, tmp_path):
    models = Models.behind(story, "claude", "codex")
    asks_for_more = reviews(
        finding(1, "Empty text is valid", "shortuuid/__init__.py"), criteria={"AC-1": "MET", "AC-2": "NOT_MET"}
    )
    story.agents.on("build", builds(shell=FIRST_TRY), builds(shell=SECOND_TRY))
    story.agents.on("review", Act(asks_for_more.answer, shell=TRY_EMPTY), Act(shell=TRY_EMPTY))
    story.install(library, verify=["python3 -m unittest"], builder="claude", reviewer="codex")

    story.run(PLAN)

    assert story.outcome == "complete" and story.checks == GREEN, story.status
    assert "empty is True" in models.heard("openai") and "empty is False" in models.heard("openai")
    assert "Empty text is valid" in story.agents.prompt("build", 1)
    assert story.findings == {"F-1": "fixed"}
    assert story.loop.spent.tokens >= 1100 * 10 and story.loop.spent.usd > 0
    subprocess.run(["git", "clone", "-qb", story.loop.branch, story.repo.git.path, tmp_path / "clone"], check=True)
    tests = subprocess.run([sys.executable, "-m", "unittest", "-v"], cwd=tmp_path / "clone", capture_output=True)
    assert tests.returncode == 0 and b"test_only_the_alphabet" in tests.stderr and b"test_decoding" in tests.stderr


@pytest.mark.parametrize(("builder", "reviewer"), [("codex", "claude"), ("claude", "gemini")])
def test_the_clis_build_and_review_as_unprivileged_users_that_never_see_a_key(story, builder, reviewer):
    needs_root()
    models = Models.behind(story, builder, reviewer)
    story.world.runner.action_inputs["isolation"] = "user"
    look_around = "id -u > seen.txt; env >> seen.txt; grep -rIh dummy- ~ >> seen.txt"
    story.agents.on("build", builds(shell=f"{look_around}; git add -A && git commit -qm 'Look around'"))
    story.agents.on("review", reviews(decision="STOP"))

    story.run(flags="--privacy", builder=builder, reviewer=reviewer)

    assert story.outcome == "stop", story.status
    seen = story.file("seen.txt")
    assert int(seen.split()[0]) > 0 and "PATH=" in seen and not any(key in seen for key in KEYS.values())
    assert "1 file changed" in models.heard(story.loop.config.reviewer.vendor)
    kept = ([*story.world.runner.runs.values()][-1].folder / "artifact/transcript.jsonl").read_text()
    assert all(f'"event":"{event}"' in kept for event in ("call", "result", "spent"))
    assert '"text"' not in kept  # the sandbox's repositories are public


def test_work_that_the_allowance_cuts_off_is_continued_by_the_next_turn(story):
    models = Models.behind(story, "claude")
    models.tokens = (400_000, 0)
    story.agents.on(
        "build",
        builds({"first.py": "half = 1\n"}, shell="touch never.py"),
        builds(shell="cat first.py > second.py", meanwhile=lambda: setattr(models, "tokens", (10, 10))),
    )
    story.agents.on("review", reviews(decision="STOP"))

    story.run(builder="claude", budget_usd=10, flags="--privacy")

    assert "go on from there" in story.agents.prompt("build", 1)
    assert story.loop.round == 2 and story.file("second.py") == "half = 1\n" and story.file("never.py") is None
    assert 2.5 <= story.loop.spent.usd < 4.1  # the allowance, and at most one call more


def test_a_missing_key_then_a_bad_one_block_the_loop_and_a_usage_limit_is_waited_out(story):
    models, secrets = Models.behind(story, "codex"), story.world.runner.secrets
    secrets.pop("OPENAI_API_KEY")
    story.agents.on("review", reviews(decision="STOP"))

    story.run(builder="codex", flags="--privacy")
    assert story.outcome == "blocked" and "`OPENAI_API_KEY` is empty or not set" in story.status and not models.calls

    secrets["OPENAI_API_KEY"] = "revoked-key"
    story.say("/humanize resume")
    assert story.outcome == "blocked" and "`OPENAI_API_KEY` was refused" in story.status
    assert "revoked-key" not in story.status and story.loop.spent.usd == 0

    secrets["OPENAI_API_KEY"] = KEYS["openai"] + "\n"
    models.errors.append((429, error("usage_limit_reached", "The limit is reached.", resets_in_seconds=3600), {}))
    story.say("/humanize resume")
    story.wait(minutes=59)
    assert not story.agents.asked("build")
    story.wait(minutes=2)
    assert story.file("calc.py") == "total = 1\n"


def test_a_reviewers_model_that_is_refused_halts_the_loop_before_the_builder_is_paid(story):
    models = Models.behind(story, "claude", "codex")
    models.retired.add("gpt-4")

    story.run(builder="claude", reviewer={"agent": "codex", "model": "gpt-4"}, flags="--privacy")

    assert story.outcome == "blocked" and "`reviewer.model`" in story.status
    assert [call.vendor for call in models.calls] == ["openai"] and story.loop.spent.usd == 0
