"""What a reviewer cites is run again in a clean copy, and on every later head."""

import json

import pytest

from gates.protocol.evidence import TIMED_OUT, Replay
from tests.harness import builds, finding

ADDS = "grep -q add calc.py"


def proved_by(number):
    return {"criteria": [{"id": "AC-1", "status": "MET", "proved_by": number}]}


def kept(command, exit_code=0):
    return Replay(command=command, limit=30, exit_code=exit_code)


@pytest.fixture(autouse=True)
def change(jobs):
    jobs.commit({"calc.py": "old\n"})
    jobs.commit({"calc.py": "add\n"})
    jobs.order = {"criteria": ["AC-1"]}


@pytest.mark.parametrize(
    ("before", "command", "exit_code", "evidence"),
    [
        ("true", ADDS, 0, "proved"),
        ("true", "test -f calc.py", 0, "kept"),
        ("true", "grep -q sub calc.py", 1, "read"),
        ("echo sub > calc.py", "grep -q sub calc.py", 1, "read"),
        ("echo true > ~/probe; echo true > /tmp/probe", "test -f ~/probe || test -f /tmp/probe", 1, "read"),
    ],
    ids=["proved", "kept", "fails", "needs an edit", "needs a file outside"],
)
def test_a_proof_is_what_it_shows_in_a_clean_copy(jobs, before, command, exit_code, evidence):
    jobs.isolate()

    report = jobs.review(f"humanize-run '{before}'; humanize-run '{command}'", proved_by(2))

    assert [(number, each.exit_code, each.evidence) for number, each in report.cited.items()] == [
        (2, exit_code, evidence)
    ]


def test_the_reviewer_can_run_a_command_on_the_base(jobs):
    report = jobs.review("humanize-run --base 'cat calc.py'; humanize-run cat calc.py")

    assert jobs.said.index("\nold\n") < jobs.said.index("\nadd\n")
    assert [run.command for run in report.ran] == ["# on the base\ncat calc.py", "cat calc.py"]


def test_a_command_is_not_kept_if_it_is_too_long_or_holds_a_secret_or_never_ran(jobs):
    jobs.environ["DB_PASSWORD"] = "hunter2-hunter2"
    script = f"""humanize-run "false $DB_PASSWORD"; humanize-run 'false {"x" * 4000}'; humanize-run false"""
    findings = [finding(reproduced_by=number) for number in (1, 2, 3, 9)]

    report = jobs.review(script, {"findings": findings}, env=["DB_PASSWORD"])

    assert list(report.cited) == [3]


def test_a_command_is_not_kept_if_it_would_be_shown_as_another(jobs):
    script = """humanize-run 'grep a\u200bdd calc.py'; humanize-run "grep $'a\\u200bdd' calc.py" """

    report = jobs.review(script, {"findings": [finding(reproduced_by=number) for number in (1, 2)]})

    assert list(report.cited) == [2]


def test_a_replayed_command_gets_no_key_no_token_and_no_host(jobs):
    jobs.isolate()
    jobs.environ["ANTHROPIC_API_KEY"] = "dummy-model-key"
    look = "id -u; env; cat /proc/*/environ | tr '\\0' '\\n'; cat /proc/net/dev; false"
    jobs.order |= {"replays": {"F-1": kept(f"({look}) | grep -acE '^0$|dummy-|[*]{{3}}|eth0'; false")}}

    assert jobs.review().replayed["F-1"].log.splitlines()[-1] == "0"


def test_an_endless_loop_on_the_old_code_is_stopped_in_proportion(jobs, monkeypatch):
    for module in ("evidence", "old_code"):
        monkeypatch.setattr(f"action.tasks.{module}.time_limit", lambda took, building=0: 1 + took)
    jobs.commit({"tests/ends.sh": f"until {ADDS}; do sleep 0.1; done\n"})

    report = jobs.review(f"humanize-run 'until {ADDS}; do sleep 0.1; done'", proved_by(1), verify="sh tests/ends.sh")

    assert "far longer than it took on the new code" in report.old_code.runs[0].log
    assert report.cited[1].base_exit_code == TIMED_OUT
    moments = map(json.loads, (jobs.job.artifact / "transcript.jsonl").read_text().splitlines())
    assert "`verify` on the old code, with the new tests: sh tests/ends.sh" in [each.get("text") for each in moments]


def test_a_fix_whose_probe_still_fails_buys_no_review(jobs):
    jobs.order |= {"replays": {"F-1": kept("grep sub calc.py", 1)}, "claimed_fixed": ["F-1"]}

    report = jobs.review()

    assert (report.not_fixed, report.answer, jobs.agents.requests) == (["F-1"], None, [])


def test_the_reviewer_hears_of_each_replay_and_finds_the_copy_clean(jobs):
    spoils = kept("echo spoiled > calc.py; touch litter")
    jobs.order |= {"replays": {"F-1": spoils, "AC-1": kept(ADDS), "AC-2": kept("echo No sum; false")}}

    jobs.review("humanize-run 'cat calc.py; ls'")

    prompt = jobs.agents.prompt("review")
    assert all(text in prompt for text in ("probe of F-1 passes", "proof of AC-1 passes", "AC-2 no longer", "No sum"))
    assert "\nadd\ncalc.py\n```" in jobs.said


def test_nothing_runs_again_on_a_commit_that_has_just_passed(jobs):
    jobs.order |= {"verified": True, "replays": {"AC-1": kept("false")}}

    report = jobs.review(verify="false")

    assert (report.verify, report.replayed["AC-1"].exit_code, bool(report.answer)) == ([], 0, True)


def test_the_builder_tries_again_in_its_own_job_until_the_probe_passes(jobs):
    jobs.order |= {"replays": {"F-1": kept("git checkout -qb x; grep -q sub calc.py", 1)}, "open_findings": ["F-1"]}

    jobs.build(builds({"calc.py": "mul\n"}, on_retry=builds({"calc.py": "sub\n"})))

    _, again = jobs.agents.asked("build")
    assert "The probe of F-1 fails" in again["prompt"] and jobs.origin.read(jobs.head, "calc.py") == b"sub\n"


@pytest.mark.parametrize(("action", "tries"), [("fixed", 3), ("disputed", 1)])
def test_the_tries_are_bounded_and_a_dispute_needs_none(jobs, action, tries):
    jobs.order |= {"replays": {"F-1": kept("false", 1)}, "open_findings": ["F-1"]}

    jobs.build(builds({"calc.py": "mul\n"}, responses=[{"finding": "F-1", "action": action}]))

    assert len(jobs.agents.asked("build")) == tries


def test_the_builder_is_told_once_of_a_proof_that_it_broke(jobs):
    jobs.order |= {"replays": {"AC-1": kept(ADDS)}}

    jobs.build(builds({"calc.py": "mul\n"}))

    _, again = jobs.agents.asked("build")
    assert "The proof of AC-1 no longer passes" in again["prompt"]
