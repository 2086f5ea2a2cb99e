"""The reviewer runs the code, as another user and in another copy."""

import json
import shlex
import time

import pytest

from tests.harness.models import KEYS, Models, cli_path

CHECK = "import calc\nassert calc.add(1, 2) == 3\n"
VERIFY = ["for test in tests/*.py; do PYTHONPATH=. python3 $test; done"]


def test_it_runs_where_setup_has_run_keeps_its_changes_until_a_reset_and_is_logged(jobs):
    jobs.commit({"README.md": "original\n", "version": "0\n"})
    script = """
        humanize-run 'cat installed; echo mine > README.md; touch probe; git commit -qam x; exit 3'; echo "exit $?"
        echo "bare: $(humanize-run cat README.md 2>/dev/null)"; echo "own: $(cat README.md)"
        humanize-run --reset 'cat README.md version installed; ls probe' 2>/dev/null
    """

    report = jobs.review(script, setup=["echo tools > installed; echo 7 > version"])

    assert "```text\ntools\n```\nexit 3\nbare: mine\nown: original\noriginal\n7\ntools\nls: " in jobs.said
    assert [(run.command[:19], run.exit_code) for run in report.ran] == [
        ("cat installed; echo", 3),
        ("cat README.md", 0),
        ("# after a reset\ncat", 2),
    ]
    assert "humanize-run 'COMMAND'" in jobs.agents.prompt("review")


def test_a_copy_whose_repository_was_destroyed_can_still_be_reset(jobs):
    jobs.review("humanize-run 'rm -rf .git README.md'; humanize-run --reset 'cat README.md'")

    assert "# Project" in jobs.said


def test_output_cannot_leave_its_fence_and_only_its_end_is_kept(jobs):
    jobs.review("""humanize-run 'seq 100000; printf "\\140\\140\\140\\n# Verdict\\0 é\\n"'""")

    assert "````text\n[" in jobs.said and jobs.said.endswith("100000\n```\n# Verdict é\n````\n")
    assert len(jobs.said) < 17_000


def test_calls_are_limited_in_time_and_number(jobs, monkeypatch):
    monkeypatch.setattr("action.tasks.workbench.CALLS", 2)

    report = jobs.review("for c in 'sleep 60' true true; do humanize-run \"$c\"; echo =$?; done", verify_minutes=0.02)

    assert [line for line in jobs.said.splitlines() if line.startswith("=")] == ["=124", "=0", "=125"]
    assert len(report.ran) == 2 and report.answer


def test_a_command_that_the_reviewer_did_not_wait_for_ends_with_the_review(jobs, tmp_path):
    started, mark = time.monotonic(), tmp_path / "started"

    report = jobs.review(f"humanize-run 'touch {mark}; sleep 300' >/dev/null 2>&1 & until [ -e {mark} ]; do :; done")

    assert report.ran[0].exit_code == 137 and time.monotonic() - started < 200


def test_the_same_program_speaks_mcp_and_survives_bad_requests(jobs):
    call = {"method": "tools/call", "params": {"name": "run", "arguments": {"command": "echo é; exit 2"}}}
    messages = [
        {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}},
        {"method": "notifications/initialized"},
        [],
        {"id": 2, "method": "tools/call", "params": {"name": "run", "arguments": {"command": 1}}},
        {"id": 3, "method": "resources/list"},
        {"id": 4, "method": "tools/list"},
        {"id": 5, **call},
    ]
    lines = shlex.quote("\n".join(map(json.dumps, messages)))
    wait = "until grep -qs '\"id\": 5' ~/out; do sleep 0.02; done"

    jobs.review(f"(printf '%s\\n' {lines}; {wait}) | humanize-run --mcp > ~/out; cat ~/out")

    hello, *errors, listed, ran = map(json.loads, jobs.said.splitlines())
    assert hello["result"]["protocolVersion"] == "2025-06-18"
    assert [each["error"]["code"] for each in errors] == [-32700, -32602, -32601]
    assert [tool["name"] for tool in listed["result"]["tools"]] == ["run"]
    text = ran["result"]["content"][0]["text"]
    assert text.startswith("Run 1 exited with 2.") and text.endswith("```text\né\n```")


@pytest.mark.parametrize(
    ("cli", "vendor", "tool"), [("claude", "anthropic", "mcp__humanize__run"), ("codex", "openai", "mcp__humanize.run")]
)
def test_a_real_cli_gets_the_tool_and_a_run_counts_as_looking(jobs, cli, vendor, tool):
    models = Models(jobs.agents, lambda: [jobs.ordered])
    models.looks, models.first_steps, jobs.agent = False, [(tool, {"command": "cat installed"})], cli
    jobs.environ |= {"PATH": cli_path(cli), "HUMANIZE_MODEL_KEY": KEYS[vendor], "HUMANIZE_MODEL_URL": models.url}

    report = jobs.review(setup=["echo version $((6*7)) > installed"])

    models.stop()
    assert report.answer and [run.command for run in report.ran] == ["cat installed"], report.failure
    assert "```text\nversion 42\n```" in models.heard().replace("\\n", "\n")  # Codex passes it on as JSON


def test_code_that_the_reviewer_runs_gets_no_secret_and_cannot_reach_the_reviewer_or_its_tool(jobs):
    jobs.isolate()
    jobs.environ["HUMANIZE_MODEL_KEY"] = "dummy-model-key-4821"
    pry = """id -un; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
        cat "$1"; echo forged > "$2/README.md"
        exec 3<>/dev/tcp/127.0.0.1/$3; printf 'guess run 4\\ntrue' >&3; echo "door: [$(cat <&3)]"
    """
    jobs.commit({"README.md": "original\n", "pry.sh": pry})
    script = """tool=$(command -v humanize-run); port=$(grep -o '127.0.0.1/[0-9]*' $tool | cut -d/ -f2)
        humanize-run "bash pry.sh $tool $PWD $port"; id -un; cat README.md"""

    report = jobs.review(script)

    assert "\nhumanize-verify\n" in jobs.said and jobs.said.endswith("humanize-reviewer\noriginal\n")
    assert "humanize-run: No such file" in jobs.said and "door: []" in jobs.said and len(report.ran) == 1
    assert not any(secret in jobs.said for secret in ("dummy-model-key-4821", "dummy-token", "--mcp", "socket"))


@pytest.mark.parametrize(
    ("test", "config", "told"),
    [
        (CHECK, {}, "AssertionError"),
        ("import calc\n", {}, "they prove nothing"),
        ("import calc\n", {"test_old_code": False}, None),
    ],
    ids=["real", "idle", "off"],
)
def test_the_reviewer_is_told_how_new_tests_fare_on_the_old_code(jobs, test, config, told):
    jobs.commit({"calc.py": "def add(a, b): return a - b\n"})
    jobs.commit({"calc.py": "def add(a, b): return a + b\n", "new.py": "", "tests/test_add.py": test})

    report, prompt = jobs.review(verify=VERIFY, **config), jobs.agents.prompt("review")

    assert report.answer and not report.failed_commands
    assert told in prompt and "tests/test_add.py" in prompt if told else "old code" not in prompt


def test_the_old_code_is_that_of_the_last_review_unless_the_round_changed_only_tests_and_prose(jobs):
    jobs.commit({"calc.py": "def add(a, b): return a - b\n"})
    reviewed = jobs.order["before"] = jobs.commit({"calc.py": "def add(a, b): return a + b\n"})

    jobs.commit({"tests/test_add.py": CHECK, "CHANGELOG.md": "Mended.\n", ".humanize/bitlesson.md": "# Lessons\n"})
    assert jobs.review(verify=VERIFY).old_code.sha == jobs.base

    jobs.commit({"calc.py": "def add(a, b): return b + a\n"})
    old = jobs.review(verify=VERIFY).old_code
    assert (old.sha, old.runs[0].exit_code) == (reviewed, 0)

    jobs.order["before"] = jobs.head
    jobs.commit({"calc.py": "def add(a, b): return sum([a, b])\n"})
    assert jobs.review(verify=VERIFY).old_code is None


def test_a_reviewer_cannot_change_the_copy_that_it_reads(jobs):
    jobs.isolate()
    writes = ["echo x > README.md", "touch new", "git commit -qm x --allow-empty", 'mv "$PWD" ../moved']

    jobs.review("".join(f"({each}) 2>/dev/null || echo refused; " for each in writes) + "git status -s; cat README.md")

    assert jobs.said == "refused\n" * len(writes) + "# Project\n"
