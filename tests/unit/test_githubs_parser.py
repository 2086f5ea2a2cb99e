"""The shipped workflows, as GitHub's own parser and evaluator read them."""

import json
import re
import shutil
import subprocess
from itertools import product

import pytest

import workflows
from bot.sandbox.runner.expressions import expand, holds
from bot.sandbox.runner.workflow import Workflow
from tests.harness.tools import ROOT, npm_package
from tests.unit.test_sandbox_actions import APP, EVENTS, PERSON
from workflows import no_server

ACTION = f"example/humanize-bot@{'a' * 40}"
FILES = no_server.files(ACTION, "ours", 7, "main", [".github/workflows/it's a release.yml"]) | {
    "served.yml": workflows.workflow(ACTION, "https://bot.example.com"),
    "action.yml": (ROOT / "action.yml").read_text(),
}
NEWER_THAN_THE_PARSER = "Unexpected value 'cache-mode'"


def ask_github(**question):
    packages = npm_package("@actions/workflow-parser").parent
    argv = [shutil.which("node") or pytest.skip("needs Node"), ROOT / "tests/harness/githubs_parser.mjs", packages]
    done = subprocess.run(argv, input=json.dumps(question), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_parser_takes_every_file_that_we_ship_and_refuses_a_broken_one():
    conductor = FILES[".github/workflows/humanize-conductor.yml"]
    broken = {"key": conductor.replace("queue:", "line:"), "if": conductor.replace("startsWith(", "beginsWith(")}
    known = {name: re.sub(r"(?m)^ +cache-mode: .*\n", "", text) for name, text in (FILES | broken).items()}

    errors, whole = ask_github(files=known)["errors"], ask_github(files=FILES)["errors"]

    assert [name for name in known if errors[name]] == list(broken), errors
    assert {each for found in whole.values() for each in found} == {NEWER_THAN_THE_PARSER}


def test_the_sandbox_and_github_agree_on_every_condition():
    jobs = [job for name, text in FILES.items() if name != "action.yml" for job in Workflow(name, text).jobs.values()]
    steps = Workflow("", FILES["action.yml"]).data["runs"]["steps"]
    events = [
        {"github": {"event_name": name, "event": {"sender": sender, "repository": {"default_branch": "main"}} | body}}
        for (name, body, _), sender in product(EVENTS, (PERSON, APP))
    ]
    inputs = [{"inputs": {"step": step, "url": url}} for step in ("work", "deliver", "conduct") for url in ("", "u")]
    cases = [(job["if"], each) for job in jobs if "if" in job for each in events]
    cases += [(step["if"], each) for step in steps if "if" in step for each in inputs]

    theirs = [each["holds"] for each in ask_github(expressions=cases)["values"]]

    assert [holds(*case) for case in cases] == theirs and set(theirs) == {True, False}


def test_the_sandbox_and_github_give_a_turn_the_same_key_address_and_federation():
    given = Workflow("", FILES["served.yml"]).jobs["work"]["steps"][-1]["with"]
    lines = [each.strip()[3:-2] for each in given.values() if each.startswith("${{")]
    names = re.findall(r"(?:secrets|vars)\.(\w+)", FILES["served.yml"])
    stores = [{name: name for name in names[start::2]} for start in (0, 1)]
    asked = product(lines, ("anthropic", "openai", "google", "other"), ("", "builder", "reviewer"), stores)
    cases = [
        (line, {"inputs": {"vendor": v, "role": r}, "secrets": store, "vars": store}) for line, v, r, store in asked
    ]

    theirs = [each["text"] for each in ask_github(expressions=cases)["values"]]

    assert [expand("${{" + line + "}}", contexts) for line, contexts in cases] == theirs
    assert set(theirs) == {"", *names}
