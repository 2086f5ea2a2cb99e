"""A sandbox is saved as plain data, which outlives changes to its classes."""

import json
import pickle
from types import SimpleNamespace

import pytest

import workflows
from bot.cli.common import CannotStart
from bot.cli.trial.workspace import keep_sandbox
from bot.sandbox.people.person import Person
from bot.sandbox.sandbox import Sandbox
from tests.harness import stored

A_WRITE = SimpleNamespace(route=SimpleNamespace(method="POST"))


def kept_in(root):
    sandbox = Sandbox(root / "github", workflows.manifest(), "")
    sandbox.app.events = []
    keep_sandbox(sandbox, root)
    return sandbox


def saved_repo(root):
    sandbox = kept_in(root)
    repo = sandbox.hub.add_repo("example/project")
    person = Person(sandbox.hub, repo, "maintainer")
    person.push("main", {"README.md": "# Project\n"})
    person.label(person.open_issue("A title", "Half a pair: \ud83d"))
    repo.resolved, repo.job_logs, repo.free_and_private = {3, 1}, {7: "caf\udce9"}, True
    sandbox.after[-1](A_WRITE)
    return repo


def test_a_repository_comes_back_whole_even_in_another_folder(tmp_path):
    before = saved_repo(tmp_path / "old")

    after = kept_in((tmp_path / "old").rename(tmp_path / "new")).hub.repos[before.name]

    assert vars(after) | {"git": None} == vars(before) | {"git": None}


def test_a_field_that_the_file_lacks_gets_its_default(tmp_path):
    name, file = saved_repo(tmp_path).name, tmp_path / "sandbox.json"
    file.write_text(file.read_text().replace('"free_and_private"', '"since_removed"'))

    assert kept_in(tmp_path).hub.repos[name].free_and_private is False


@pytest.mark.parametrize(
    ("name", "text"), [("sandbox.json", "{"), ("sandbox.json", json.dumps({"version": 99})), ("sandbox.pickle", "")]
)
def test_a_file_that_cannot_be_read_is_refused_and_kept(tmp_path, name, text):
    (tmp_path / name).write_text(text)

    with pytest.raises(CannotStart, match="--fresh"):
        kept_in(tmp_path)

    assert (tmp_path / name).read_text() == text


def test_a_released_pickle_is_read_in_the_protocol_that_users_have(tmp_path):
    """The samples are in pickle's text protocol, and the releases wrote a binary one."""
    text = (stored.STORED / "0.1.0-7169b0f/try/sandbox.pickle.txt").read_text(encoding="utf-8")
    (tmp_path / "sandbox.pickle").write_bytes(pickle.dumps(pickle.loads(text.encode("raw_unicode_escape"))))

    sandbox = kept_in(tmp_path)

    [repo] = sandbox.hub.repos.values()
    assert repo.issues[1]["title"] == "Add a calculator" and not (tmp_path / "sandbox.pickle").exists()
    assert [run.json is repo.runs[id] for id, run in sandbox.runner.runs.items()] == [True, True]
