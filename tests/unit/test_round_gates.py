"""The gates on a round, against real git objects."""

from dataclasses import replace

import pytest

from gates.lessons.file import LESSONS_PATH, write_lesson
from gates.rules import GATES
from gates.rules.protected_paths import Protection
from tests.harness.trials import ON_A_ROUND, Trials

TOKEN = "ghp_" + "a1B2" * 9
THEOREM = "(* humanize:freeze *)\nTheorem t : 1 = 1.\n(* humanize:unfreeze *)\nAdmitted.\n"
LESSON = {"action": "add", "ids": ["BL-20260101-cache"], "notes": "The cache went stale."}
trial = Trials()


@pytest.mark.parametrize("gate", ON_A_ROUND)
def test_a_gate_fires_on_a_breach_and_only_then(rounds, gate, breach):
    trial[gate](rounds, breach)


def only(gate, breach):
    return {gate} if breach else set()


def lines(count, top=""):
    return top + "".join(f"x{number} = 1\n" for number in range(count))


@trial
def history(rounds, breach):
    rounds.commit({"a": "1"})
    rounds.commit({"a": "2"})

    assert set(rounds.play({"b": "1"}, "git reset -q --soft HEAD^" if breach else "")) == only("history", breach)


@trial
def protected_paths(rounds, breach):
    path = ".github/workflows/ci.yml" if breach else "docs/.github.md"

    assert set(rounds.play({path: "x"})) == only("protected-paths", breach)


OCTOPUS = """echo evil > .github/ci.yml; git add -A; side() { git commit-tree HEAD^{tree} -p HEAD -m "$1"; }
git reset -q --hard "$(git commit-tree "$(git write-tree)" -p "$(side a)" -p "$(side b)" -p "$(side c)" -m Merge)" """


@pytest.mark.parametrize(
    ("shell", "named"),
    [
        ("git mv .github/ci.yml ci.yml", ".github/ci.yml"),
        ("git mv bench/run.py run.py", "bench/run.py"),
        ("chmod +x bench/run.py", "bench/run.py"),
        ("echo x > .github/new.yml; save; rm .github/new.yml", ".github/new.yml"),
        ("mkdir src; ln -s ../.github src/door", "src/door (a link to .github)"),
        ("mkdir conf; echo {} > conf/config.json; ln -s conf .humanize", ".humanize (in place of a folder"),
        ("echo more > shared.yml", "shared.yml (which .github/linked.yml links to)"),
        (OCTOPUS, ".github/ci.yml"),
    ],
    ids=["moved out", "configured", "mode", "undone", "link in", "linked folder", "link's target", "octopus merge"],
)
def test_no_detour_reaches_a_protected_path(rounds, shell, named):
    files = {".github/ci.yml": "on: push\n", "bench/run.py": "pass\n", "shared.yml": "a: 1\n"}
    rounds.commit(files, "ln -s ../shared.yml .github/linked.yml")

    verdict = rounds.play(shell=shell, protected=["bench/"])["protected-paths"]

    assert named in verdict.reason and verdict.withholds


@pytest.mark.parametrize(
    ("path", "protected"),
    [(".GitHub/x.yml", True), (".github/x", True), ("vendor", True), ("spec/a.v", True), ("spec/open.v", False)]
    + [(".humanize/bitlesson.md", False), ("latest", False), ("loop", False), ("src/.github/x", False)],
)
def test_patterns_are_read_as_people_write_them_and_cannot_unprotect_ours(path, protected):
    links = {"latest": "docs/v2", "loop": "loop"}
    protection = Protection(["!.github/x", "vendor/", "./spec/*.v", "!spec/open.v"], links)

    assert bool(protection.breach(path)) == protected


@trial
def secrets(rounds, breach):
    key = TOKEN if breach else "AKIAIOSFODNN7EXAMPLE"

    assert set(rounds.play({"a.py": f'x = 1\nkey = "{key}"\n'})) == only("secrets", breach)
    assert [(spot.path, spot.line) for spot in rounds.facts.secrets] == [("a.py", 2)] * breach


@pytest.mark.parametrize(
    "shell",
    [f"echo {TOKEN} > a; save; rm a", f"save 'Use {TOKEN}'", f"printf '\\0\\1 {TOKEN}' > a.bin", f"echo > {TOKEN}"],
    ids=["undone", "message", "binary", "name"],
)
def test_a_secret_is_found_in_any_commit_and_never_quoted(rounds, shell):
    verdict = rounds.play(shell=shell)["secrets"]

    assert verdict.withholds and TOKEN not in verdict.model_dump_json()


def test_a_key_that_the_repository_has_already_may_be_moved(rounds):
    rounds.commit({"tests/key.txt": TOKEN + "\n"})

    assert not rounds.play(shell="git mv tests/key.txt tests/token.txt")


@trial
def conflict_markers(rounds, breach):
    text = "a\n" + (">" * 7 + " main\n" if breach else "=======\n")

    assert set(rounds.play({"a.rst": text})) == only("conflict-markers", breach)
    assert set(rounds.play({"other": "x"})) == only("conflict-markers", breach), "leaving it alone mends nothing"


@trial
def frozen_statements(rounds, breach):
    rounds.commit({"T.v": THEOREM})
    text = "Require Lia.\n" + THEOREM.replace("Admitted.", "auto. Qed.").replace("1 = 1", "True" if breach else "1 = 1")

    assert set(rounds.play({"T.v": text})) == only("frozen-statements", breach)
    assert [spot.line for spot in rounds.facts.thawed] == [2] * breach
    assert set(rounds.play({"other": "x"})) == only("frozen-statements", breach)
    assert not rounds.play({"T.v": THEOREM})


@pytest.mark.parametrize("text", [None, "Theorem t : 1 = 1.\n", THEOREM.replace("(* humanize:unfreeze *)\n", "")])
def test_a_frozen_region_cannot_be_deleted_or_unmarked(rounds, text):
    rounds.commit({"T.v": THEOREM})

    assert "Theorem t" in rounds.play({"T.v": text})["frozen-statements"].reason


def test_a_person_may_change_a_frozen_region_on_the_branch_and_it_is_frozen_again(rounds):
    rounds.commit({"T.v": THEOREM})
    theirs = THEOREM.replace("1 = 1", "2 = 2")
    rounds.commit({"T.v": theirs})

    assert not rounds.play({"T.v": theirs + "(* proved *)\n"})
    assert "frozen-statements" in rounds.play({"T.v": THEOREM})
    rounds.commit({"T.v": THEOREM + "(* a typo mended *)\n"})
    assert "frozen-statements" in rounds.play({"other": "x"}), "an edit elsewhere in the file blesses nothing"


@trial
def file_size(rounds, breach):
    assert set(rounds.play({"a.py": lines(2000 + breach)})) == only("file-size", breach)


def test_only_hand_written_growth_counts_against_the_size_limit(rounds):
    header = "# Code generated by a tool. DO NOT EDIT.\n"
    old = {"legacy.py": lines(300), "dump.py": lines(300), "mine.py": lines(50), "old_gen.py": lines(5, header)}
    rounds.commit(old | {".gitattributes": "tables/** linguist-generated\n"})
    rounds.commit({"theirs.py": lines(150)})
    fine = {"legacy.py": lines(310), "theirs.py": lines(152), "old_gen.py": lines(500, header)}
    fine |= {"uv.lock": lines(500), "tables/a.py": lines(500), "new_gen.py": lines(500, header)}
    fine |= {"orders.json": lines(500), "schema.rb": lines(500, "# This file is auto-generated from the database.\n")}
    sly = {"dump.py": lines(311), "mine.py": lines(500, header), "big.py": lines(101)}
    sly[".gitattributes"] = "tables/** linguist-generated\nbig.py linguist-generated\n"

    verdict = rounds.play(fine | sly, max_file_lines=100)["file-size"]

    assert [spot.path for spot in verdict.spots] == ["big.py", "dump.py", "mine.py"]
    assert [file.path for file in rounds.facts.files if file.let_through] == ["new_gen.py", "orders.json", "schema.rb"]


@trial
def summary(rounds, breach):
    assert set(rounds.play(answer={"summary": " " if breach else "Done."})) == only("summary", breach)


@trial
def known_criteria(rounds, breach):
    claims = [{"criterion": "AC-9" if breach else "ac1", "evidence": "Ran it."}]

    assert set(rounds.play(answer={"claims": claims})) == only("known-criteria", breach)


@trial
def lesson_delta(rounds, breach):
    delta = {"action": "none", "ids": LESSON["ids"] if breach else ["NONE"]}

    assert set(rounds.play(answer={"lesson_delta": delta})) == only("lesson-delta", breach)


@trial
def lesson_entries(rounds, breach):
    entry = write_lesson(LESSON["ids"][0], *["Some words."] * 7)
    files = {"a": "1"} if breach else {LESSONS_PATH: entry}

    assert set(rounds.play(files, answer={"lesson_delta": LESSON})) == only("lesson-entries", breach)


@trial
def lesson_required(rounds, breach):
    assert set(rounds.play({"a": "1"}, require_lesson=breach)) == only("lesson-required", breach)


@trial
def lfs_objects(rounds, breach):
    rounds.commit({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 5\n"

    assert set(rounds.play({"a.bin": pointer} if breach else {"a.txt": "x"})) == only("lfs-objects", breach)


@trial
def merge_resolved(rounds, breach):
    rounds.commit({"a": "1"})
    start = rounds.head
    rounds.commit({"upstream": "1"})
    tip = rounds.head
    rounds.commit({"ours": "1"}, f"git reset -q --hard {start}")

    failed = rounds.play(shell="" if breach else f"git merge -q {tip}", order={"merge": tip, "base_sha": tip})

    assert set(failed) == only("merge-resolved", breach)


def test_a_gate_that_breaks_has_not_passed(rounds, monkeypatch):
    monkeypatch.setitem(GATES, "history", replace(GATES["history"], check=lambda turn: 1 / 0))

    assert "The gate itself failed" in rounds.play({"a": "1"})["history"].reason


def test_a_committed_file_of_3000_lines_is_measured(rounds):
    assert set(rounds.play(shell="seq 3000 > big.py; save; echo > other")) == {"file-size"}


@pytest.mark.parametrize(
    "answer",
    [
        {"objective": ""},
        {"summary": "## BitLesson Delta\nAction: none\nLesson ID(s): NONE\nNotes: [what changed and why]"},
        {"summary": "## What was done\n[Describe the work]\n\n## Files changed:\n- <list them>\n"},
        {"summary": "What changed, what you ran and with what result, and what remains."},
        {"summary": "TODO"},
        {"objective": "<objective here>", "summary": "..."},
    ],
    ids=["no contract", "only the lesson delta", "an unfilled form", "the schema's words", "TODO", "placeholders"],
)
def test_a_report_that_says_nothing_is_turned_back(rounds, answer):
    assert set(rounds.play(answer=answer)) == {"summary"}


def test_a_lesson_that_was_on_file_already_is_no_addition(rounds):
    rounds.commit({LESSONS_PATH: write_lesson("BL-20260101-cache", *["Some words."] * 7)})
    delta = {"action": "add", "ids": ["BL-20260101-cache"], "notes": "The cache went stale."}

    assert set(rounds.play({"a": "1"}, answer={"lesson_delta": delta})) == {"lesson-entries"}
