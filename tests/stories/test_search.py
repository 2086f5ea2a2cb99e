"""A metric as real jobs read it."""

from tests.harness import GREEN, builds, reviews
from tests.harness.acts import races

METRIC = {"run": "cat time", "direction": "lower"}


def test_compared_commits_share_each_seed_and_no_agent_has_one(story, tmp_path):
    log = tmp_path / "seeds"
    story.agents.on("build", builds({"time": "400\n"}, shell='test -z "$HUMANIZE_SEED"'))
    metric = METRIC | {"run": f'echo "$(cat time) $HUMANIZE_SEED" >> {log}; cat time'}

    story.run(files={"time": "900\n"}, flags="--quick", metric=metric, verify='test "$HUMANIZE_SEED" -gt 0')

    for_the_builder, *compared = (line.split() for line in log.read_text().splitlines())
    head, base = ([seed for time, seed in compared if time == each] for each in ("400", "900"))
    assert head == base and len({*head, for_the_builder[1]}) == 3
    assert story.checks == GREEN and "**400** on this commit, and **900** on the base" in story.pull["body"]


def test_a_race_that_only_loses_ground_is_undone_before_the_halt(story):
    story.agents.always("build", races(builds({"time": "950\n"}), builds({"time": "990\n"})))
    story.agents.on("review", reviews(criteria={}))

    story.run(files={"time": "900\n"}, flags="--quick --max 1 --attempts 2", metric=METRIC, setup="touch ready")

    assert (story.outcome, story.file("time")) == ("maxiter", "900\n")
    assert "| round 1, attempt 1 | 950 | undone |" in story.status
    assert story.repo.git.run("log", "-1", "--format=%s", story.head).strip() == "Go back to the best code so far"


def test_a_race_that_is_stopped_for_a_note_goes_on_with_its_work(story):
    def steer():
        story.maintainer.comment(story.number, "/humanize note --now Use integers.")
        story.world.until(lambda: story.loop.race.interrupted)

    before = races(builds({"time": "800\n"}), builds({"half.py": "paid\n"}, meanwhile=steer))
    after = races(builds({"time": "600\n"}), builds({"time": "400\n"}))
    story.agents.always("build", lambda asked: (after if "Use integers." in asked["prompt"] else before)(asked))

    story.run(files={"time": "900\n"}, flags="--attempts 2", metric=METRIC)

    assert (story.checks, story.loop.round, story.file("time"), story.file("half.py")) == (GREEN, 1, "400\n", "paid\n")
