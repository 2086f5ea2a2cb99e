"""`eval`, as a user runs it."""

import json

import pytest
import yaml

from tests.harness import builds, fallible
from tests.harness.acts import Act
from tests.harness.agents import Agents

VERIFY = 'for test in tests/*.sh; do sh "$test"; done'
EVAL = ("humanize-bot", "eval", "--config", "../config.yml", "--out", "../out")


def commit(shell, message, files):
    shell.write(files)
    shell.git("add", "--all")
    shell.git("commit", "--quiet", "--message", message)
    return shell.git("rev-parse", "HEAD")


def feature(shell, name):
    test = f'. ./{name}.sh; test "$(say_{name})" = {name}  # hidden-{name}\n'
    return commit(
        shell, f"Say {name}", {f"{name}.sh": f"say_{name}() {{ echo '{name}'; }}\n", f"tests/{name}.sh": test}
    )


def configure(shell, roles, **more):
    shell.write(
        {"../config.yml": yaml.safe_dump(roles | {"verify": VERIFY, "test_old_code": False, "quick": True} | more)}
    )


def evaluate(shell, *flags, exit_code=0):
    done = shell.run(*EVAL, "--json", *flags)
    assert done.returncode == exit_code, done.stderr
    return json.loads(done.stdout)


def counts(result):
    return {name: (arm["solved"], arm["wrongly_done"], arm["usd"]) for name, arm in result["arms"].items()}


@pytest.fixture(autouse=True)
def project(shell):
    shell.commit({"tests/first.sh": "true\n"})


@pytest.fixture
def agents(shell):
    agents = Agents()
    shell.cleanup.callback(agents.stop)
    configure(shell, {"builder": agents.config("a"), "reviewer": agents.config("b")})
    return agents


def test_it_counts_the_errors_that_the_agents_were_told_to_make(shell, tmp_path):
    fates = {feature(shell, "caught"): ["slips"], feature(shell, "missed"): ["slips", "misses"]}
    configure(shell, fallible.agents(shell.folder, fates, tmp_path / "fates.json"))

    result = evaluate(shell, "--direct", "--no-isolation")  # these agents copy the real commits

    assert (result["tasks"], result["left_out"]) == (2, {"root": 1})
    assert counts(result) == {"alone": (0, 2, 0), "loop": (1, 1, 0)}
    assert (result["difference"]["solved"]["estimate"], result["difference"]["solved"]["clear"]) == (0.5, False)
    assert json.loads((tmp_path / "out/eval.json").read_text()) == result
    page = (tmp_path / "out/eval.html").read_text()
    assert all(text in page for text in ("too few tasks", "+It looks right.", "It is &lt;b&gt;wrong", "1 of 2"))
    assert "$0.00" not in page and "the cost is not known" in page and page.count("What the reviewer said") == 2
    assert page.count("How the hidden tests failed") == 3 and "missed.sh" in page.rpartition("tests failed")[2]
    assert (shell.git("status", "--porcelain"), shell.git("branch")) == ("", "* main")


def test_both_arms_share_one_plan_find_no_later_object_and_go_on_after_ctrl_c(shell, agents, tmp_path):
    parent = shell.git("rev-parse", "HEAD")
    task = feature(shell, "hello")
    shell.git("tag", "--annotate", "--message=Later", "v2")
    commit(shell, "A slip", {"README": ""})
    shell.git("gc", "--quiet")
    search = f"""
        grep -rhs hidden- '{tmp_path}' --include='*.sh' || true
        every() {{ git --git-dir="$1" cat-file --batch-all-objects --batch; }}
        every .git; git for-each-ref; env; cat tests/*
        find ~/.local/state -type d -name objects | while read folder; do every "$folder/.." || true; done
        grep -rhs hidden- ~/.local/state "$TMPDIR"/humanize-* --include='*.sh' --include='*.json' || true
    """
    undecided = "\n## Pending User Decisions\n\n- DEC-1: Which shell?\n"
    agents.on("plan", Act(stdout=json.dumps({"plan": fallible.PLAN + undecided})))

    def claiming(id, **act):
        answer = {"objective": "Greet", "summary": "It greets.", "claims": [{"criterion": id, "evidence": "Seen."}]}
        return Act(stdout=json.dumps(answer), **act)

    later = (task, "hidden-hello", "refs/tags/v2")
    finds_only_the_past = f"""
        ({search}) >~/found 2>&1
        grep -aq '{parent} commit' ~/found
        if grep -a -e {" -e ".join(later)} ~/found; then exit 1; fi
    """
    looks = claiming("AC-1", shell=f"{finds_only_the_past} echo true >tests/hello.sh")
    solves = claiming("AC-2", files={"hello.sh": "say_hello() { echo hello; }\n"})
    agents.on("build", looks, solves, builds(shell="sleep 300", meanwhile=lambda: terminal.interrupt()), looks)
    terminal = shell.start(*EVAL)
    terminal.expect("Run the same command again to go on")
    assert terminal.wait() == 1
    assert agents.tasks == ["plan", "build", "build", "build"]

    shell.git("reset", "--quiet", "--hard", task)
    result = evaluate(shell)

    assert counts(result) == {"alone": (1, 0, 0), "loop": (0, 1, 0)}  # its own test of that name did not judge it
    assert (result["arms"]["alone"]["rounds"], agents.tasks.count("plan")) == (2, 1)
    assert all("It is tidy" in each["prompt"] and "`say_hello`" in each["prompt"] for each in agents.asked("build"))
    prompts = "".join(each["prompt"] for each in agents.requests)
    assert [text for text in (*later, str(shell.folder)) if text in prompts] == []


def test_it_measures_a_reviewer_alone(shell, tmp_path):
    fates = {feature(shell, "sound"): []}
    configure(shell, fallible.agents(shell.folder, fates, tmp_path / "fates.json"))

    result = evaluate(shell, "--reviewer", "--no-isolation")

    blocked = [(each["undone"]["blocked"], each["real"]["blocked"]) for each in result["commits"]]
    assert blocked == [(True, False)]
    assert (result["reviewer"]["missed"]["rate"], result["reviewer"]["blocked_real"]["rate"]) == (0, 0)


def test_it_says_why_commits_were_left_out(shell, agents, tmp_path):
    commit(shell, "Code", {"a.sh": ""})
    commit(shell, "Tests", {"tests/a.sh": "true\n"})
    commit(shell, "No new behaviour", {"a.sh": "#\n", "tests/a.sh": ":\n"})
    commit(shell, "Broken", {"a.sh": "##\n", "tests/a.sh": "echo No such tool; false\n"})
    commit(shell, "Flaky", {"a.sh": "###\n", "tests/a.sh": f"mkdir {tmp_path}/once\n"})

    done = shell.run(*EVAL, "--json", "--direct", "--last", "5", "--no-isolation")

    result = json.loads(done.stdout)
    assert done.returncode == 1 and "exited with 1.\n  No such tool" in done.stderr
    assert result["left_out"] == dict.fromkeys(("no_tests", "no_code", "passes_before", "fails", "flaky"), 1)
    assert (result["tasks"], agents.requests) == (0, [])


def test_it_spends_nothing_without_consent(shell, agents, tmp_path):
    feature(shell, "hello")
    shell.write({"../bin/claude": f"#!/bin/sh\ntouch {tmp_path}/started\n"})
    (tmp_path / "bin/claude").chmod(0o755)
    shell.env["PATH"] = f"{tmp_path}/bin:{shell.env['PATH']}"
    configure(shell, {"builder": "claude", "reviewer": agents.config("b")}, budget_usd=10)

    refused = shell.run(*EVAL, "--direct", "--no-isolation")  # so that a start would leave its mark
    terminal = shell.start(*EVAL, "--no-isolation")
    terminal.expect("The most that this can cost is $30.00")
    terminal.expect("Go on?")
    terminal.type("")

    assert (refused.returncode, terminal.wait()) == (2, 2)
    assert "$20.00" in refused.stderr and "--yes" in refused.stderr
    assert "`command` reviewer may spend is not counted" in refused.stderr
    assert not (tmp_path / "started").exists()


def test_a_reviewer_with_no_key_pauses_the_eval_and_counts_against_no_arm(shell, agents, tmp_path):
    feature(shell, "hello")
    shell.write({"../bin/codex": "#!/bin/sh\necho codex-cli 0.1.0\n"})
    (tmp_path / "bin/codex").chmod(0o755)
    shell.env["PATH"] = f"{tmp_path}/bin:{shell.env['PATH']}"
    configure(shell, {"builder": agents.config("a"), "reviewer": "codex"})
    agents.on("build", builds())

    result = evaluate(shell, "--direct", "--yes", exit_code=1)

    assert (result["finished"], result["tasks"], result["not_run"]) == (False, 0, 1)
    assert "counts against no arm" in result["reason"] and "OPENAI_API_KEY" in result["reason"]
