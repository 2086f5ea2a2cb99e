"""`deliver` fetches little and holds little, and measures the same."""

import hashlib
import tracemalloc
from types import SimpleNamespace

import pytest

from action.git.bare import WORK_REF, Store
from action.measure.diff_facts import measure


@pytest.fixture
def long_history(jobs):
    """`main` has 600 commits. `side` leaves it at the 500th, and `old` at the 10th."""
    commit = "commit refs/heads/{}\nmark :{}\ncommitter a <a@b> {} +0000\ndata 0\n{}"
    script = [commit.format("main", n, n, "") for n in range(1, 601)]
    script += [commit.format(name, 900 + n, 700, f"from :{n}\n") for name, n in (("side", 500), ("old", 10))]
    jobs.origin.run("fast-import", "--quiet", stdin="".join(script).encode())
    job = SimpleNamespace(environ=jobs.environ, clone_url=f"file://{jobs.origin.path}", read_token="")
    return Store(job, jobs.root / "store", recent=True)


def test_only_the_history_that_joins_the_commits_is_fetched(jobs, long_history):
    store, (main, side, old) = long_history, jobs.origin.run("rev-parse", "main", "side", "old").split()

    store.fetch(main)
    assert store.git("rev-list", "--count", main) == "1"

    store.fetch(side)
    assert store.git("merge-base", main, side) == jobs.origin.run("merge-base", main, side)
    assert int(store.git("rev-list", "--count", main)) < 600

    store.fetch(old)
    assert store.git("merge-base", main, old) == jobs.origin.run("merge-base", main, old)


def test_commits_that_grow_from_further_back_can_still_be_unbundled(jobs, long_history):
    store, bundle = long_history, jobs.root / "work.bundle"
    jobs.origin.run("update-ref", WORK_REF, "old")
    jobs.origin.run("bundle", "create", str(bundle), WORK_REF, "^main")
    store.fetch(jobs.origin.run("rev-parse", "main"))

    store.fetch_below(bundle)

    assert store.unbundle(bundle.read_bytes()) == jobs.origin.run("rev-parse", "old")


def test_the_patch_id_is_the_one_that_stored_clearances_hold(rounds):
    long = [f'it\'s "é" {n}' for n in range(9000)]
    rounds.commit({"a": "1\n2\n3\n", "link": "x\n"})

    rounds.play({"a": "-- 1\n2\n++ 3\n<<<<<<< x", "b é\n": "\n".join(long) + "\n", "empty": ""}, "ln -sf a link")

    changes = [
        ("a", None, "100644", "100644", (["-- 1", "++ 3", "<<<<<<< x"], ["1", "3"])),
        ("b é\n", None, "000000", "100644", (long, [])),
        ("empty", None, "000000", "100644", rounds.store.git("rev-parse", "HEAD:empty")),
        ("link", None, "100644", "120000", (["a"], [])),
    ]
    assert rounds.facts.patch_id == hashlib.sha256("".join(map(ascii, changes)).encode()).hexdigest()
    assert [(spot.path, spot.line) for spot in rounds.facts.markers] == [("a", 4)]


def test_memory_follows_the_largest_file_and_not_the_whole_change(rounds, monkeypatch):
    size, peaks = 200_000, []

    def traced(*arguments):
        measure(*arguments)  # what it imports and compiles is not counted
        tracemalloc.start()
        facts = measure(*arguments)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        return facts

    monkeypatch.setattr("tests.harness.rounds.measure", traced)
    rounds.play({f"{n}.csv": f"{n},{'1' * 37}\n" * (size // 40) for n in range(10)})

    assert peaks[0] < 6 * size
