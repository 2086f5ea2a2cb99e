"""What a job moves of the state branch."""

import os
import time

import pytest

from bot.conductor.branch import StateBranch
from gates.git import Git
from gates.protocol.state_branch import REF, STORE_FILE

ARCHIVED = "archive/loops/ab/1-1.json"


@pytest.fixture
def origin(tmp_path):
    (tmp_path / "origin").mkdir()
    origin = Git.quiet(tmp_path / "origin", os.environ)
    origin("init", "--quiet", "--bare")
    origin("config", "uploadpack.allowFilter", "true")
    return origin


def job(origin, folder):
    branch = StateBranch(folder, origin.path.as_uri(), "dummy", os.environ, lambda seconds: None)
    branch.load(branch.head)
    return branch


def test_saves_never_fetch_the_archive(origin, tmp_path):
    job(origin, tmp_path / "first").save({STORE_FILE: b"one", ARCHIVED: b"at rest"})

    second = job(origin, tmp_path / "second")
    second.save({STORE_FILE: b"two"})
    second.save({STORE_FILE: b"three"})

    held = Git.quiet(tmp_path / "second", os.environ)("cat-file", "--batch-all-objects", "--batch-check")
    assert origin("rev-parse", f"{REF}:{ARCHIVED}") not in held
    assert origin("show", f"{REF}:{STORE_FILE}") == "three"


def test_a_save_may_go_back_to_the_loaded_files_within_the_same_second(origin, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    job(origin, tmp_path / "first").save({STORE_FILE: b"idle"})

    second = job(origin, tmp_path / "second")
    second.save({STORE_FILE: b"under way"})
    second.save({STORE_FILE: b"idle"})

    assert origin("show", f"{REF}:{STORE_FILE}") == "idle"
