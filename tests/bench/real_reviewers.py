"""With each real CLI as the reviewer, a probe shows a planted fault in a real project, and the loop then goes green.

The CLIs, the isolation, the project and its dependencies are real, and pip fetches those through the network gate. The
model is a script. It needs root, the tools that `.ci/install-tools` installs, and a package index.
`HUMANIZE_BENCH_CLIS=codex` picks among the CLIs.
"""

import os
import subprocess
import sys
import tarfile

from tests.bench._report import scratch, table, timed
from tests.harness import GREEN, Act, Story, accepts, builds, finding, reviews
from tests.harness.desk import AGENTS
from tests.harness.isolated import isolate
from tests.harness.models import Models
from tests.harness.registry import FILES, Registry
from tests.harness.world import World

PROJECT, DEPENDENCIES = "python-slugify==8.0.4", ["text-unidecode==1.3", "pytest==8.3.5"]
TOOLS = {"claude": "mcp__humanize__run", "codex": "mcp__humanize.run", "gemini": "mcp_humanize_run"}
TOOLS |= {"opencode": "humanize_run", "acp-opencode": "humanize_run"}
PLAN = """# Tell a slug from other text

## Goal Description

Add `slugify.is_slug(text)`.

## Acceptance Criteria

- AC-1: It is true of what `slugify` makes of any words.
- AC-2: It is false of all other text, the empty text included.
"""
FAULTY = """printf '\\n\\ndef is_slug(text):\\n    return slugify(text) == text\\n' >> slugify/__init__.py
printf 'from slugify import *\\ndef test_it():\\n    assert is_slug(slugify("Ça va"))\\n' > test_is_slug.py"""
MENDED = """sed -i 's/return slugify(text)/return bool(text) and slugify(text)/' slugify/__init__.py
echo '    assert not is_slug("")' >> test_is_slug.py"""
PROBE = """.venv/bin/python -c "from slugify import *; print(slugify('影師'), is_slug('')); assert not is_slug('')" """
PROOF = """.venv/bin/python -c "from slugify import *; assert is_slug(slugify('Ça va'))" """


def download(folder):
    """Returns the project's files, and leaves the wheels of its dependencies in `folder`."""
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder]
    subprocess.run([*pip, *DEPENDENCIES], check=True, capture_output=True)
    subprocess.run([*pip, "--no-deps", "--no-binary", "python-slugify", PROJECT], check=True, capture_output=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        files = [member for member in archive if member.isfile()]
        return {member.name.partition("/")[2]: archive.extractfile(member).read().decode() for member in files}


def loop(cli, files, wheels):
    with scratch() as root, World(root, dbos=False) as world:
        story = Story(world)
        builder = isolate(story)["builder"]
        models = Models.behind(story, cli.removeprefix("acp-"))
        models.looks = False
        registry = Registry(root)
        world.cleanup.callback(registry.stop)
        world.runner.env |= registry.environ
        registry.pages |= {f"/{wheel.name}": wheel.read_bytes() for wheel in wheels.glob("*.whl")}
        registry.pages["/"] = "".join(f'<a href="{wheel.name}">-</a>' for wheel in wheels.glob("*.whl")).encode()

        def probes():
            models.first_steps = [(TOOLS[cli], {"command": command}) for command in (PROBE, PROOF)]

        fault = finding(1, "Empty text is a slug", "slugify/__init__.py", reproduced_by=1)
        story.agents.on("build", builds(shell=FAULTY), builds(shell=MENDED))
        story.agents.on("review", reviews(fault, criteria={"AC-1": "MET", "AC-2": "NOT_MET"}, meanwhile=probes))
        proved = [{"id": "AC-1", "status": "MET", "proved_by": 2}, {"id": "AC-2", "status": "MET", "proved_by": 1}]
        story.agents.on("review", Act({"criteria": proved}, meanwhile=probes))
        story.agents.always("code_review", accepts(meanwhile=probes))
        pip = f"python3 -m pip --python .venv/bin/python install -q --no-index --no-compile --cert ca.pem -f {FILES}/"
        setup = ["python3 -m venv --without-pip .venv", f"{pip} {' '.join(DEPENDENCIES)}"]
        story.install(
            files | {"ca.pem": registry.certificate},
            builder=builder,
            reviewer=AGENTS.get(cli, cli),
            setup=setup,
            verify=".venv/bin/python -m pytest -q test*.py",
        )

        story.run(PLAN)

        assert story.outcome == "complete" and story.checks == GREEN, story.status
        assert story.loop.shown_by("AC-1") == "proved" and "Its probe failed before, and passes" in story.pull["body"]
        assert registry.asked and not story.loop.refused_hosts
        assert "ying-shi True" in models.heard() and "ying-shi False" in models.heard()
        assert "Check that it failed for the right reason" in story.agents.prompt("review")
        assert story.findings == {"F-1": "fixed"} and story.loop.findings[0].seen_in == PROBE
        return len(story.agents.tasks)


def row(cli, files, wheels):
    seconds, turns = timed(lambda: loop(cli, files, wheels))
    return [cli, "probed, mended, proved, green", turns, f"{seconds:.0f} s"]


def main():
    with scratch() as wheels:
        files, clis = download(wheels), os.environ.get("HUMANIZE_BENCH_CLIS", " ".join(TOOLS)).split()
        table(["Reviewer", "Result", "Turns", "Wall"], (row(cli, files, wheels) for cli in clis))
