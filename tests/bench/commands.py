"""Each command as a user runs it, on an input of the usual size and on a far larger one.

`HUMANIZE_BENCH_SCENES` names some of the scenes, with commas between.
"""

import os
from contextlib import ExitStack, contextmanager, redirect_stderr
from io import StringIO

import httpx
import yaml

from bot.sandbox.people.person import Person
from gates.protocol.state_branch import BRANCH
from tests.bench._report import scratch, table, timed
from tests.bench.no_server_jobs import add_finished_loops
from tests.harness import Act, Story, builds, finding, gh
from tests.harness.agents import Agents
from tests.harness.no_server import nudge
from tests.harness.series import plan_of, step, workflow
from tests.harness.terminal import Shell
from tests.harness.world import World

TRY = ("try", "../plan.md", "--quick")
WHERE = ("--action", f"example/humanize-bot@{'1' * 40}", "--url", "https://bot.example.test", "--app-id", "1")


def seconds_of(shell, *args, exit_code=0):
    seconds, done = timed(lambda: shell.bot(*args))
    assert done.returncode == exit_code, done.stdout + done.stderr
    return seconds


def project(shell, files=None, **config):
    agents = Agents()
    shell.cleanup.callback(agents.stop)
    roles = {"builder": agents.config("one"), "reviewer": agents.config("other")}
    shell.commit({".github/humanize.yml": yaml.safe_dump(roles | config), **(files or {})})
    return agents


@contextmanager
def with_no_server(shell):
    (root := shell.folder.with_name("world")).mkdir()
    with World(root, no_server=True) as world, redirect_stderr(StringIO()):
        yield Story(world)


def modules(count):
    return {f"src/{n // 20}/m{n}.py": f"value = {n}\n" * 60 for n in range(count)}


def criteria(count):
    return "# Count\n\n## Acceptance Criteria\n\n" + "".join(
        f"- AC-{n}: Step {n} works.\n" for n in range(1, count + 1)
    )


def plan_check(shell, size):
    shell.write({"plan.md": criteria(size)})
    yield "`plan check`, criteria", seconds_of(shell, "plan", "check", "plan.md")


def init(shell, size):
    shell.commit(modules(size) | {"Makefile": "test:\n\ttrue\n"})
    yield "`init --check`, files", seconds_of(shell, "init", "--check", *WHERE)


def review(shell, size):
    agents, places = project(shell), range(1, size // 10 + 1)
    shell.write(files := modules(size))
    paths = list(files)
    found = [finding(title=f"Fault {n}", path=paths[n], reproduced_by=n) for n in places]
    probes = "\n".join(f"! humanize-run 'grep -q mended {paths[n]}'" for n in places)
    agents.on("code_review", Act({"findings": found}, shell=probes))
    yield "`review`, files changed, with a probe for each ten", seconds_of(shell, "review", exit_code=1)
    shell.write({paths[n]: "mended = True\n" for n in places})
    yield "`review` again, once they are mended", seconds_of(shell, "review")


def proofs(shell, size):
    agents, places = project(shell), range(1, size + 1)
    shell.write({"../plan.md": criteria(size)})
    agents.on("build", builds({f"step{n}.py": "done = True\n" for n in places}))
    proved = [{"id": f"AC-{n}", "status": "MET", "evidence": "Ran it.", "proved_by": n} for n in places]
    agents.on("review", Act({"criteria": proved}, shell="\n".join(f"humanize-run test -f step{n}.py" for n in places)))
    yield "`try`, proved criteria", seconds_of(shell, *TRY)


def parts(shell, size):
    project(shell).always("build", step)
    shell.write({"../plan.md": plan_of(size)})
    yield "`try`, parts", seconds_of(shell, *TRY)


def race(shell, size):
    agents = project(shell, {"time": "900\n"}, metric={"run": "cat time", "direction": "lower"})
    shell.write({"../plan.md": criteria(1)})
    agents.always("build", lambda request: builds({"time": f"{900 - 50 * request['attempt']}\n"}))
    yield "`try`, attempts", seconds_of(shell, *TRY, "--attempts", size)


def watching(shell, size):
    """With no server, where each command first reads the whole state branch."""
    with with_no_server(shell) as story:
        story.run(quick=True)
        story.merge()
        add_finished_loops(story, size - 1)
        nudge(story)
        shell.git("clone", "--quiet", story.repo.git.path, ".")
    assert BRANCH in shell.git("branch", "--remotes")
    yield "`status`, loops", seconds_of(shell, "status")
    yield "`stats`, loops", seconds_of(shell, "stats")
    terminal = shell.start("humanize-bot", "dashboard")
    seconds, said = timed(lambda: terminal.expect("/dashboard/"))
    yield "`dashboard` starts, loops", seconds
    for name, page in (("list", ""), ("trends", "trends")):
        url = said[said.rindex("http://") :] + page
        yield f"Its {name}, loops", timed(lambda url=url: httpx.get(url, timeout=120).raise_for_status())[0]


def evaluation(shell, size):
    project(shell, {"tests/0.sh": "true\n"}, verify="for test in tests/*.sh; do sh $test; done", quick=True)
    for n in range(1, size + 1):
        shell.commit({f"step{n}.py": "done = True\n", f"tests/{n}.sh": f"test -f step{n}.py\n"})
    yield "`eval`, tasks", seconds_of(shell, "eval", "--direct", "--tasks", size, "--out", "../out")


def installing(shell, size):
    with with_no_server(shell) as story:
        story.install({f".github/workflows/ci{n}.yml": workflow(f"make part{n}") for n in range(size)})
        gh.clone(shell, admin := Person(story.world.hub, story.repo, "admin", "admin"))
        shell.env["HUMANIZE_WRITE_SECONDS"] = "0"
        yield "`setup`, to upgrade, workflows", seconds_of(shell, "setup", "--yes", "--wait", "0", *WHERE[:2])
        admin.merge(max(story.repo.pulls))
        story.world.settle()
        seconds_of(shell, "setup", "--yes", *WHERE[:2])
        yield "`doctor`, workflows", seconds_of(shell, "doctor")


SIZES = {
    plan_check: (10, 100),
    init: (1000, 10_000),
    review: (30, 300),
    proofs: (5, 50),
    parts: (2, 20),
    race: (2, 8),  # the most that the config allows
    evaluation: (2, 20),
    watching: (300, 3000),
    installing: (10, 100),
}


def played(scene, size):
    with scratch() as root, ExitStack() as cleanup:
        return list(scene(Shell(root, cleanup), size))


def rows(wanted):
    for scene, (usual, large) in SIZES.items():
        if not wanted or scene.__name__ in wanted.split(","):
            for (name, short), (_, long) in zip(played(scene, usual), played(scene, large), strict=True):
                yield name, f"{usual:,}: {short:.1f} s", f"{large:,}: {long:.1f} s"


def main():
    table(["Command, and what is counted", "Usual", "Large"], rows(os.environ.get("HUMANIZE_BENCH_SCENES")))
