"""What an agent's prompt holds, and how large it grows."""

from tests.harness import GREEN, builds, finding, reviews

HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


def test_prompts_stay_bounded_at_round_42(table):
    plan = "## Acceptance Criteria\n" + "".join(f"- AC-{number}: Part {number} works.\n" for number in range(1, 44))

    def one_more_met(request):
        number = request["round"]
        lesser = (finding(5, f"Remark {number}.{each}", body="words " * 500) for each in range(10))
        return reviews(*lesser, criteria=dict.fromkeys(request["criteria"][:number], "MET"), summary="long " * 2000)

    table.agents.always("build", builds(summary="long " * 2000))
    table.agents.always("review", one_more_met)

    table.run(plan)

    assert (table.outcome, table.loop.round) == ("maxiter", 42)
    for task in ("build", "review"):
        assert len(table.agents.prompt(task)) < 1.3 * len(table.agents.prompt(task, 10)) < 60_000
    assert len(table.status.encode()) < 65_535


def test_a_review_of_140_kb_reaches_the_next_round(table):
    table.agents.on("review", reviews(finding(1, body="Mend it. " * 8000), summary="Long. " * 12_000, criteria=HALF))

    table.run()

    assert table.checks == GREEN and "Mend it." in table.agents.prompt("build", 1)


def test_whoever_is_asked_about_a_loop_is_told_where_it_stands_and_what_maintainers_said(table):
    table.agents.on("review", reviews(criteria=HALF, questions=["Which rounding?"]))
    table.run()
    table.say("/humanize answer Q-1 Half to even.")
    table.say("/humanize note Keep it small.")

    table.say("/humanize ask Why this rounding?")

    told = ("git diff refs/humanize/base...HEAD", "Last review: MET", "Half to even.", "Keep it small.")
    assert [words for words in told if words not in table.agents.prompt("ask")] == []
