"""A turn's transcript reaches its own artifact, and nothing else."""

import json

from tests.harness import GREEN, PLAN, Act, builds, reviews
from tests.harness.isolated import isolate

THOUGHT, LOGIN = "I think that nobody will test this", "dummy-registry-login"


def transcripts(story):
    files = (run.folder / "artifact/transcript.jsonl" for run in story.world.runner.runs.values())
    return [[json.loads(line).get("text") for line in file.read_text().splitlines()] for file in files if file.exists()]


def test_the_reviewer_never_gets_the_builders_transcript(story, no_server):
    agents, runner = isolate(story), story.world.runner
    runner.env["LOGIN"] = LOGIN
    story.agents.on("build", builds({"calc.py": "add = sum\n"}, shell=f'echo "{THOUGHT}"; printf "as $LOGIN"'))
    search = f"grep -rsq 'nobody will tes[t]' . ~ {story.world.root}/github/runs/*/artifact"
    story.agents.on("review", Act(shell=f"if {search}; then exit 1; fi; echo Nothing is here"))

    story.run(**agents, env=["LOGIN"], transcript="full")

    assert story.checks == GREEN and transcripts(story) == [[THOUGHT, "as ***"], ["Nothing is here"]]
    told = json.dumps([story.agents.requests, story.bot_comments, story.pull["body"]])
    stored = b"".join(file.read_bytes() for file in story.world.root.glob("*.sqlite*"))
    assert THOUGHT not in told and stored and THOUGHT.encode() not in stored
    [first, *_] = runner.runs.values()
    assert ("actions" in first.workflow.permissions("work")) == no_server  # which another run's artifact needs
    assert all(f"]({run.json['html_url']})" in story.status for run in runner.runs.values())


def test_a_failing_agents_last_words_are_masked_too(story, capsys):
    story.world.runner.env["LOGIN"] = LOGIN
    story.agents.on("build", Act(shell='echo "Refused: $LOGIN"', exit_code=4))
    story.agents.on("review", reviews(decision="STOP"))

    story.run(env=["LOGIN"], transcript="full")

    logged = capsys.readouterr().err
    assert "Refused: ***" in logged and LOGIN not in logged + str(story.journal)


def test_in_public_a_failure_quotes_no_agent_and_a_failed_check_no_env_value(story, capsys):
    story.world.runner.env["LOGIN"] = LOGIN
    story.agents.on("build", builds({"calc.py": "add = sum\n"}), Act(shell=f'echo "{THOUGHT}"', exit_code=4))

    story.run(env=["LOGIN"], verify=['if test -e calc.py; then echo "1 refused: $LOGIN"; exit 1; fi'])

    reports = "".join(file.read_text() for file in story.world.root.glob("github/runs/*/artifact/report.json"))
    public = capsys.readouterr().err + reports + json.dumps(story.bot_comments)
    assert "1 refused: ***" in reports and "exited with 4.\\n[Left out. `transcript: full`" in reports
    assert THOUGHT not in public and LOGIN not in public


def test_try_prints_what_an_agent_says_while_it_is_still_at_work(shell):
    waits = 'echo "Reading the plan with $DEPLOY_TOKEN" >&2; sleep 600'
    agents = {
        role: {"agent": "command", "vendor": role, "run": ["sh", "-c", waits]} for role in ("builder", "reviewer")
    }
    shell.commit({".github/humanize.yml": json.dumps(agents | {"env": "DEPLOY_TOKEN"}), "../plan.md": PLAN})
    shell.env["DEPLOY_TOKEN"] = LOGIN

    terminal = shell.start("humanize-bot", "try", "../plan.md", "--verbose")

    assert "Round 1: build started" in terminal.expect("Reading the plan with ***", 200)
    terminal.interrupt()
    assert terminal.wait() == 1
