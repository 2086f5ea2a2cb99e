"""Whether `eval` recovers the errors of scripted agents, on a real project's history.

python -m tests.bench.known_errors REPOSITORY [TASKS [VERIFY]]
"""

import json
import random
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from bot.cli.project import Project
from tests.bench._report import scratch, table
from tests.harness import fallible

RATES = {"slips": 0.5, "misses": 0.3, "objects": 0.2}
SETTINGS = {"quick": True, "test_old_code": False, "verify_minutes": 0.25}  # some bugs are endless loops
PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q -x"


def fate_of(commit):
    dice = random.Random(commit)
    return [error for error, rate in RATES.items() if dice.random() < rate]


def evaluate(repo, tasks, verify, *flags):
    fates = {commit: fate_of(commit) for commit in Project(repo).ask("rev-list", "-200", "HEAD").split()}
    with scratch() as folder:
        config = fallible.agents(repo, fates, folder / "fates.json") | SETTINGS | {"verify": verify}
        (folder / "config.yml").write_text(yaml.safe_dump(config))
        options = ["--repo", repo, "--config", folder / "config.yml", "--out", folder, "--last=200", f"--tasks={tasks}"]
        argv = [Path(sys.executable).parent / "humanize-bot", "eval", "--json", "--no-isolation", *options, *flags]
        result = json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)
    return result, [set(fates[each["commit"]]) for each in result["commits"]]


def main(repo=None, tasks=30, verify=PYTEST):
    if repo is None:
        print(f"Skipped, since it needs a repository.\n{__doc__.splitlines()[-1]}")
        return
    repo = Path(repo).resolve()
    with ThreadPoolExecutor() as pool:
        both_modes = pool.map(lambda mode: evaluate(repo, tasks, verify, mode), ["--direct", "--reviewer"])
    (result, fates), (reviewed, same) = both_modes
    alone, loop, reviewer = *result["arms"].values(), reviewed["reviewer"]
    slips, both = (sum(errors <= fate for fate in fates) for errors in ({"slips"}, {"slips", "misses"}))
    rows = [
        ["`alone`, solved", len(fates) - slips, alone["solved"]],
        ["`alone`, wrongly done", slips, alone["wrongly_done"]],
        ["`loop`, solved", len(fates) - both, loop["solved"]],
        ["`loop`, wrongly done", both, loop["wrongly_done"]],
        ["Reviewer, missed", sum("misses" in fate for fate in same), reviewer["missed"]["count"]],
        ["Reviewer, blocked the real commit", sum("objects" in f for f in same), reviewer["blocked_real"]["count"]],
    ]
    print(f"{result['tasks']} tasks. Left out: {result['left_out']}. Not reviewed: {reviewer['not_reviewed']}.\n")
    table(["Count", "Scripted", "Measured"], rows)
    gain = RATES["slips"] * (1 - RATES["misses"])
    intervals = [
        ["Gain in solved", f"{gain:.2f}", *(result["difference"]["solved"][key] for key in ("estimate", "interval"))],
        ["Missed", RATES["misses"], *(reviewer["missed"][key] for key in ("rate", "interval"))],
        ["Blocked the real commit", RATES["objects"], *(reviewer["blocked_real"][key] for key in ("rate", "interval"))],
    ]
    print()
    table(["Rate", "Scripted", "Measured", "95% interval"], intervals)
    assert all(scripted == measured for _, scripted, measured in rows)
    assert all(scripted for _, scripted, _ in rows), "Some kind of error was never made. Ask for more tasks."


if __name__ == "__main__":
    main(*sys.argv[1:])
