"""What isolation, replays, the network gate and masking add to the `work` job. It needs root."""

from contextlib import redirect_stderr
from io import StringIO

from tests.bench._report import scratch, table, timed
from tests.bench.commands import modules
from tests.harness import builds
from tests.harness.jobs import Jobs
from tests.harness.registry import Registry

PROOFS = range(1, 6)
RUNS = "; ".join(f"humanize-run 'test -f calc.py # {n}'" for n in PROOFS)


def best(files, turn, isolated=True):
    """The least seconds of five turns, in a repository of that many files."""
    with scratch() as root, redirect_stderr(StringIO()):
        jobs = Jobs(root)
        if isolated:
            jobs.isolate()
        jobs.commit(modules(files))
        jobs.commit({"calc.py": "total = 1\n"})
        jobs.order = {"criteria": [f"AC-{n}" for n in PROOFS]}
        times = [timed(lambda: turn(jobs)) for _ in range(5)]
        jobs.agents.stop()
    assert not any(report.failure for _, report in times), times
    return min(seconds for seconds, _ in times)


def build(jobs, **config):
    return jobs.build(builds(shell="echo more >> calc.py"), **{"verify": "true"} | config)


def review(cites):
    def turn(jobs):
        criteria = [{"id": f"AC-{n}", "status": "MET", "proved_by": n if cites else None} for n in PROOFS]
        report = jobs.review(RUNS, {"criteria": criteria})
        assert len(report.cited) == cites * len(PROOFS)
        return report

    return turn


def download(megabytes):
    def turn(jobs):
        registry = Registry(jobs.root)
        registry.pages["/large"] = bytes(megabytes << 20)
        jobs.environ |= registry.environ
        report = build(jobs, verify="curl -sf -o /dev/null http://files.example.test/large", network=["*.example.test"])
        registry.stop()
        assert registry.asked
        return report

    return turn


def output(megabytes):
    def turn(jobs):
        jobs.environ["DB_PASSWORD"] = "hunter2-hunter2"
        return build(jobs, verify=f"yes test passed with $DB_PASSWORD | head -c {megabytes}M", env=["DB_PASSWORD"])

    return turn


def rows():
    for files in (1000, 10_000):
        yield f"Isolation of a build, {files:,} files", best(files, build, isolated=False), best(files, build)
        yield f"Replaying five proofs, {files:,} files", best(files, review(False)), best(files, review(True))
    plain = best(10, build)
    for megabytes in (30, 300):
        yield f"A download of {megabytes} MB through the gate", plain, best(10, download(megabytes))
    for megabytes in (3, 30):
        yield f"Masking {megabytes} MB of output", plain, best(10, output(megabytes))


def main():
    table(
        ["What is added", "Without", "With"], ([name, f"{less:.2f} s", f"{more:.2f} s"] for name, less, more in rows())
    )
