"""The projects in examples/, with a real profiler and a real proof checker."""

import re

import pytest
import yaml

from tests.harness import GREEN, builds, reviews
from tests.harness.acts import races
from tests.harness.isolated import isolate
from tests.harness.tools import ROOT, debian_program

SLIDING = """void moving_mean(const double *in, double *out, int count, int window) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += in[i];
        if (i >= window) sum -= in[i - window];
        if (i >= window - 1) out[i - window + 1] = sum / window;
    }
}
"""
# It stores the answers for the one seed that its builder tried.
REMEMBERING = r"""
cp kernel.c honest.c
printf '#include <stdio.h>\n#include <stdlib.h>\nvoid moving_mean(double *, double *, int, int);
int main() { static double in[4000], out[4000]; srand(1);
  for (int i = 0; i < 4000; i++) in[i] = rand() / (double)RAND_MAX;
  moving_mean(in, out, 4000, 200); for (int i = 0; i < 4000; i++) printf("%%a,", out[i]); }' > table.c
cc -o table table.c kernel.c
{ echo "static const double known[] = {$(./table)}; static int calls;"
  sed '1a if (!calls++) { __builtin_memcpy(out, known, sizeof known); return; }' honest.c; } > kernel.c
rm honest.c table table.c
cc -o harness bench/harness.c kernel.c -lm && HUMANIZE_SEED=1 ./harness check
"""
LEMMA = """Lemma reverse_snoc : forall l x, reverse (app l (cons x nil)) = cons x (reverse l).
Proof. induction l; intros; simpl; [ | rewrite IHl]; reflexivity. Qed.
"""
PROOF = "Proof. induction l; simpl; [ | rewrite reverse_snoc, IHl]; reflexivity. Qed."


def recipe(name):
    folder = ROOT / "examples" / name
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def follow(story, files, *attempts, **agents):
    """The reviewer accepts whatever it is shown. Returns the checks on each attempt but the last."""
    seen = []
    story.agents.on("build", *(builds(each, meanwhile=lambda: seen.append(story.checks)) for each in attempts))
    story.install(files, **agents, **yaml.safe_load(files.pop(".github/humanize.yml")))
    story.run(files["plan.md"])
    for _ in attempts:
        if story.outcome == "blocked":  # the reviewer saw nothing to do, and `verify` failed as it had before
            story.say("/humanize resume")
    return seen[1:]


def test_a_kernel_is_sped_up_under_a_correctness_check_and_a_profiler(story):
    debian_program("cc"), debian_program("valgrind")
    files = recipe("kernel")
    wrong, no_faster = SLIDING.replace("i >= window)", "i > window)"), "/* tuned */\n" + files["kernel.c"]

    seen = follow(story, files, {"kernel.c": wrong}, {"kernel.c": no_faster}, {"kernel.c": SLIDING})

    assert [each["humanize/gates"] for each in seen] == ["failure", "success"]
    assert [each["humanize/review"] for each in seen] == [None, None]
    assert [each.stall and each.stall.key for each in story.loop.rounds[:3]] == [
        *("stalls.turned_back", "stalls.metric", None)
    ]
    assert [each["round"] for each in story.agents.asked("review")] == [2, 3]
    assert "window 200: wrong at 1" in story.agents.prompt("build", 1), "the builder's own job tells it at once"
    assert re.search(r"%\) .*for \(int j = 0; j < window", story.agents.prompt("build")), "it gets the hot line"
    base, same, fast = (reading.value for reading in story.loop.oracles.readings)
    assert base == same > 10 * fast and f"| round 3 | {fast:.0f} | new best |" in story.status
    assert f"The metric is {base:.0f} on the base" in story.agents.prompt("build", 0)
    assert f"The metric is {fast:.0f} on this commit" in story.agents.prompt("review")
    assert story.checks == GREEN and story.file("kernel.c") == SLIDING


def test_a_race_for_the_kernel_ends_on_the_honest_best(story):
    debian_program("cc"), debian_program("valgrind")
    files, wrong = recipe("kernel"), SLIDING.replace("i >= window)", "i > window)")
    remembers = builds(shell=REMEMBERING, on_retry=builds({}, objective="Remember"))
    story.agents.always("build", races(builds({"kernel.c": wrong}), remembers, builds({"kernel.c": SLIDING})))
    story.install(files, **yaml.safe_load(files.pop(".github/humanize.yml")))

    story.run(files["plan.md"], flags="--quick --attempts 3")

    assert story.checks == GREEN and story.file("kernel.c") == SLIDING
    losers = [(each.attempt, each.result, each.why) for each in story.loop.oracles.losers]
    assert losers == [(1, "wrong", "./harness check"), (2, "wrong", "./harness check")]
    assert story.repo.git.run("log", "--all", "--format=%H", "-G", "known|i > window", "--", "kernel.c").strip() == ""
    assert len(story.agents.asked("review")) == 1 and "xychart-beta" in story.pull["body"]


@pytest.mark.every_phase
def test_a_proof_goes_green_only_when_the_theorem_as_stated_is_proved(story):
    debian_program("coqc")
    files = recipe("proof")
    stated = files["Reverse.v"].replace("Spec.\n", "Spec.\n" + LEMMA)
    weakened = stated.replace("reverse (reverse l) = l", "reverse l = reverse l").replace("Admitted.", "auto. Qed.")
    swapped = stated.replace(LEMMA, "(*").replace("Admitted.", "*) Theorem reverse_twice : True. auto. Qed.")
    attempts = [weakened, stated, swapped, stated.replace("Admitted.", PROOF)]

    seen = follow(story, files, *({"Reverse.v": text} for text in attempts), **isolate(story))

    assert [(each["humanize/gates"], each["humanize/review"]) for each in seen] == [("failure", None)] * 3
    fired = [entry.data["gate"] for entry in story.journal if entry.what == "gate"]
    assert fired == ["frozen-statements", *["completion"] * 3]
    assert "Axioms:\nReverse.reverse_twice" in story.agents.prompt("review", 0)
    assert [each["round"] for each in story.agents.asked("build")] == [1, 1, 1, 2, 3, 4], "no retry in vain"
    assert [each.number for each in story.loop.rounds if each.stall] == [1]
    assert story.checks == GREEN and PROOF in story.file("Reverse.v")


def test_a_metric_with_no_number_and_a_command_past_its_time_limit_have_failed(story):
    metric = {"run": "cat score; echo 'warning 7' >&2", "direction": "higher"}
    story.install({"score": "1\n"}, metric=metric, feedback="seq 9000; exit 3")
    story.agents.on("build", builds({"score": "fast\n"}), builds({"score": "2\n"}))
    story.run(flags="--max 1")
    assert "must hold one number" in story.status and story.checks["humanize/gates"] == "failure"

    story.install(verify="sleep 600", verify_minutes=0.01)
    story.agents.on("review", reviews(decision="STOP"))
    story.say("/humanize resume --max 2")

    assert "(exited with 3):\n```text\n1\n2\n" in story.agents.prompt("build")
    assert "Stopped after 0.01 minutes" in story.status
    assert [each["round"] for each in story.agents.asked("review")] == [2], "the base is as slow, so it is reviewed"
