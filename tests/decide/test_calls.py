"""The maintainer is called once for each thing that needs them, and the status comment leads with their move."""

import pytest

from tests.decide.test_wording import MOMENTS
from tests.harness import builds, finding, reviews, scenes
from tests.harness.scenes import HALF, saying, scene


@pytest.mark.parametrize(
    ("play", "command"),
    [
        (lambda: scene(review=[reviews(criteria=HALF, questions=["Which?", "Why?"])]), "/humanize answer Q-1"),
        (scenes.disputed, "/humanize waive F-1"),
        (lambda: scene(review=[reviews(criteria=HALF)], config={"max_rounds": 1}), "/humanize resume --max 6"),
        (lambda: scene(build=[builds(blocked="No licence. " * 300)]), "/humanize resume"),
        (scene, "merge it"),
    ],
)
def test_one_short_call_names_the_approver_and_the_command(play, command):
    [call] = saying(play(), "status", "note Hm.").calls

    assert call.startswith("@maintainer ") and command in call and len(call) < 1000


@pytest.mark.parametrize("play", MOMENTS["halted"].values(), ids=MOMENTS["halted"])
def test_a_halt_leads_with_its_command(play):
    table = play()
    first_line = table.status.split("\n\n")[1]

    assert ("label" if table.loop.over else "`/humanize resume") in first_line


def test_nobody_is_called_for_their_own_pause_or_cancel():
    assert saying(scenes.running(), "pause", "cancel").calls == []


def test_a_merge_of_the_base_is_no_second_completion(table):
    table.pull, table.must_be_current = {}, True
    table.run()
    table.push_to_base({"other.py": ""})

    assert (table.outcome, table.loop.halts, len(table.calls)) == ("complete", 2, 1)


def test_completion_says_that_a_note_came_too_late():
    table = scene(automatic=False, config={"quick": True})
    scenes.step(table).work(review := table.waiting[0])
    table.say("/humanize note Use integers.")
    table.deliver(review)

    assert "no agent has read them" in table.calls[0]


def test_the_move_comes_first_however_much_is_cut():
    asking = scene(review=[reviews(criteria=HALF, questions=[f"{number} " + "w" * 2000 for number in range(35)])])
    ruling = scene(code_review=[reviews(finding(1)), reviews(finding(1, "Undo it", line=90, reverses="F-1"))])

    assert "Cut here" in asking.status and "/humanize answer Q-1" in asking.status[:200]
    assert "/humanize fix F-2" in ruling.status[:200]
