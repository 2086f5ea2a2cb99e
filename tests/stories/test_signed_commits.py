"""Repositories whose rules demand signed commits."""

from bot.sandbox.state.signatures import is_signed
from bot.store import ownership
from tests.harness import GREEN, builds
from tests.harness.faults import fail

SIGNED = {"type": "required_signatures"}
CURRENT = {
    "type": "required_status_checks",
    "parameters": {"required_status_checks": [], "strict_required_status_checks_policy": True},
}
TWO_COMMITS = "echo 1 > run; chmod +x run; git add .; git commit -qm One; ln -s run link; git add .; git commit -qm Two"


def test_copies_keep_modes_and_merges_and_are_the_loops_before_the_branch_moves(story, world):
    story.install(max_rounds=1)
    story.repo.rules["main"], owners = [SIGNED, CURRENT], []

    def look(call):
        if call.route.method in ("POST", "PATCH") and "/git/refs" in call.route.template:
            with world.store_of(story.repo).begin() as db:
                owners.append(ownership.owner(db, story.repo.id, "commit", call.body["sha"]))

    world.sandbox.before.append(look)
    story.agents.on("build", builds(shell=TWO_COMMITS))
    story.run()
    base = story.push({"other.py": ""}, branch="main")
    story.wait(minutes=1)

    git = story.repo.git
    own = git.run("rev-list", story.head, f"^{base}").split()
    assert story.checks == GREEN and len(own) >= 3 and all(is_signed(story.repo, sha) for sha in own)
    assert git.run("rev-parse", f"{story.head}^2") == base and owners == [story.loop.id] * 2
    assert git.run("ls-tree", "--format=%(objectmode)", story.head, "link", "run").split() == ["120000", "100755"]
    assert not git.run("for-each-ref", "refs/humanize")
    story.merge()


def test_work_that_github_will_not_sign_is_kept_and_never_pushed_unsigned(story, world):
    world.expect_warning("refused a sign")
    story.install(max_rounds=1)
    story.repo.rules["humanize/*"] = [SIGNED]
    mend = fail(world, "POST", "/git/commits", 422, "Signing is unavailable")
    story.run()
    assert (story.outcome, story.head) == ("blocked", None) and "Signing is unavailable" in story.status

    mend()
    story.say("/humanize resume")

    assert story.checks == GREEN and is_signed(story.repo, story.head) and story.agents.tasks.count("build") == 1


def test_a_signed_merge_of_the_base_that_misses_the_metrics_target_is_not_green(story):
    story.install({"score": "100\n"}, metric={"run": "cat score", "direction": "lower", "target": 120}, max_rounds=1)
    story.repo.rules["main"] = [SIGNED, CURRENT]
    story.run()
    assert story.checks == GREEN
    story.agents.always("fix", builds({}, blocked="an idea"))

    story.push({"score": "9000\n"}, branch="main")
    story.wait(minutes=1)

    assert story.file("score") == "9000\n" and story.checks["humanize/review"] != "success"
