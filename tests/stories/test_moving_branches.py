"""People push, the base moves, and pushes are refused. No commit and no paid turn is lost."""

import pytest

from bot.sandbox.state.mergeable import mergeability
from tests.harness import GREEN, builds, finding, reviews

STRICT = {"type": "required_status_checks", "parameters": {"strict_required_status_checks_policy": True}}

THEIRS = {"colleague.py": "important = True\n"}
WITHHELD = "mkdir -p .github; echo 1 > .github/labeler.yml; echo 1 > feature.py"


def subjects(story):
    return story.repo.git.run("log", "--format=%s", story.head, "^main").splitlines()


def update_branch(story):
    """The button on a pull request."""
    git, parents = story.repo.git, [story.head, story.repo.branches["main"]]
    merge = git.commit_tree(git.merge_tree(*parents), parents, "Merge main", "maintainer")
    story.world.hub.set_branch(story.repo, story.loop.branch, merge, story.maintainer.user)
    story.wait()


@pytest.mark.every_phase
def test_a_persons_push_voids_the_pass_and_so_does_a_force_push(story):
    story.run(max_rounds=1)
    seen = []
    story.agents.always("code_review", builds(meanwhile=lambda: seen.append(story.checks.get("humanize/review"))))

    story.push({"calc.py": "total = 'theirs'\n"})
    story.push({"calc.py": "total = 'rewritten'\n"}, onto=story.repo.branches["main"])

    assert seen == [None, None] and story.checks == GREEN
    assert subjects(story) == ["Change files"]


def test_a_push_during_a_round_loses_neither_sides_commits_and_pays_for_nothing_twice(story):
    theirs = lambda: story.maintainer.push("humanize/issue-1", {"notes.txt": "mine\n"}, "Add notes")  # noqa: E731
    story.agents.on("build", builds(meanwhile=theirs, objective="Add calc"))

    story.run(max_rounds=1)

    assert subjects(story) == ["Add calc", "Add notes"]
    assert story.checks == GREEN and len(story.agents.asked("build")) == 1


def test_a_push_that_conflicts_with_a_round_is_handed_to_the_builder_in_the_same_round(story):
    theirs = lambda: story.maintainer.push("humanize/issue-1", {"calc.py": "theirs\n"}, "Their calc")  # noqa: E731
    resolves = builds(shell="grep -q theirs calc.py; grep -q ours calc.py; echo both > calc.py")
    story.agents.on("build", builds({"calc.py": "ours\n", "more.py": "kept\n"}, meanwhile=theirs), resolves)

    story.run(max_rounds=1)

    assert (story.file("calc.py"), story.file("more.py")) == ("both\n", "kept\n")
    assert "Their calc" in subjects(story) and story.checks == GREEN


@pytest.mark.every_phase
def test_a_conflict_with_the_base_gets_a_round_and_git_decides_whether_it_is_resolved(story):
    story.run()
    story.agents.on(
        "fix",
        builds(shell="git merge --abort", summary="Resolved."),
        builds({}, summary="Resolved."),
        builds({"calc.py": "total = 'both'\n"}),
    )

    story.push({"calc.py": "total = 'main'\n", "huge.py": "x\n" * 3000, ".github/CODEOWNERS": "*\n"}, branch="main")
    story.wait(minutes=1)

    assert [each.turned_back[:1] for each in story.loop.rounds[2:]] == [["merge-resolved"], ["conflict-markers"], []]
    assert "conflicts in `calc.py`" in story.agents.prompt("fix", 0)
    assert story.checks == GREEN and story.file("calc.py") == "total = 'both'\n"
    story.merge()


def test_a_clean_merge_keeps_its_verdict_with_no_model_call_once_verify_passes(story):
    story.run(verify=["test ! -e broken"], max_rounds=1)
    asked, git = len(story.agents.requests), story.repo.git

    story.push({f"upstream/{number}.py": f"{number}\n" for number in range(30)}, branch="main")
    update_branch(story)
    assert story.checks == GREEN

    story.repo.rules["main"] = [STRICT]
    story.push({"huge.py": "x\n" * 3000}, branch="main")
    story.wait(minutes=1)
    assert git.run("rev-parse", f"{story.head}^2") == story.repo.branches["main"]
    assert story.checks == GREEN and len(story.agents.requests) == asked

    story.push({"broken": ""}, branch="main")
    story.wait(minutes=1)
    assert story.checks["humanize/gates"] == story.checks["humanize/review"] == "failure"


def test_a_merge_that_carries_the_bases_workflow_unchanged_needs_no_person(story):
    story.repo.rules["main"] = [STRICT]
    story.run(max_rounds=1, flags="--ci-wait 0")

    story.push({".github/workflows/new.yml": "on: push\n"}, branch="main")
    story.wait(minutes=1)

    assert story.checks == GREEN and story.file(".github/workflows/new.yml")


def test_a_merge_that_makes_a_workflow_of_its_own_asks_a_person_and_goes_on_when_they_have_merged(story):
    path, text = ".github/workflows/docs.yml", "name: {}\n\n\n\non: {}\n"
    story.install({path: text.format("a", "fork")}, max_rounds=1)
    story.repo.rules["main"] = [STRICT]
    story.run(flags="--ci-wait 0")
    story.push({path: text.format("b", "fork")})

    story.push({path: text.format("a", "gollum")}, branch="main")
    story.wait(minutes=1)
    assert story.outcome == "blocked" and "Merge it yourself" in story.status

    update_branch(story)
    assert story.checks == GREEN


def test_a_refused_push_keeps_the_work_says_why_and_is_retried_unpaid(story):
    story.repo.push_refusal = "GH013: Repository rule violations found"
    story.run(max_rounds=1)
    assert (story.outcome, story.head) == ("blocked", None) and "GH013" in story.status

    story.repo.push_refusal = ""
    story.say("/humanize resume")

    assert story.checks == GREEN and len(story.agents.asked("build")) == 1


def test_a_ruleset_that_would_refuse_our_pushes_is_found_before_any_money_is_spent(story):
    story.repo.rules["main"] = [{"type": "required_signatures"}]

    story.run(commits={"author": "Bot <bot@example.invalid>"})

    assert "`commits.author` gives another" in story.last_reply and not story.repo.runs


@pytest.mark.every_phase
def test_house_rules_are_met_by_every_commit_merges_and_reverts_included(story):
    rules = {"message_pattern": r"^(feat|chore): [a-z]", "title_pattern": "^feat: ", "sign_off": True}
    story.repo.rules["main"] = [STRICT]
    own_commit = "echo 1 > calc.py; git add .; git commit -qm 'feat: add calc' --author 'Agent <agent@example.invalid>'"
    story.agents.on("build", builds(shell=own_commit))
    story.agents.on("finalize", builds({"broken": ""}, objective="Tidy up"))

    story.run(commits=rules | {"author": "Project Bot <bot@example.invalid>"}, verify=["test ! -e broken"])
    story.push({"later.txt": "x\n"}, branch="main")
    story.wait(minutes=1)

    assert story.checks == GREEN and story.pull["title"] == "feat: Add a calculator"
    assert subjects(story) == [
        "chore: merge the base branch",
        "chore: revert the simplifying pass",
        "chore: tidy up",
        "feat: add calc",
    ]
    stamps = story.repo.git.run("log", "--format=%ae %ce %(trailers:separator=)", story.head, "^main")
    assert set(stamps.splitlines()) == {"bot@example.invalid " * 2 + "Signed-off-by: Project Bot <bot@example.invalid>"}


@pytest.mark.every_phase
def test_a_waiver_does_not_call_off_the_round_that_a_conflict_needs(story):
    def the_base_moves():
        story.maintainer.push("main", THEIRS | {"calc.py": "total = 'main'\n"})
        mergeability(story.repo, story.pull)

    story.agents.on("code_review", reviews(finding(1)), reviews(finding(1, "Another fault"), meanwhile=the_base_moves))
    story.agents.on("fix", builds(), builds(shell="echo 'total = 7' > calc.py; git add calc.py"))
    story.run(max_review_rounds=1)
    before = len(story.agents.tasks)

    story.say("/humanize waive F-2 Acceptable.")
    story.say("/humanize resume --max-review-rounds 2")

    assert story.agents.tasks[before:][:2] == ["fix", "code_review"]
    assert story.checks == GREEN and story.file("colleague.py") == THEIRS["colleague.py"]


def test_work_that_was_withheld_outlives_a_conflict_that_came_meanwhile(story):
    withheld = builds(shell=WITHHELD, meanwhile=lambda: story.maintainer.push("main", {"calc.py": "theirs\n"}))
    story.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))
    story.agents.on("build", builds({"calc.py": "ours\n"}), withheld, builds(shell="rm .github/labeler.yml"))

    story.run()
    story.wait(minutes=2)

    assert story.checks == GREEN and story.file("feature.py")


def test_work_that_was_withheld_without_its_merge_is_laid_out_with_the_merge(story):
    story.run()
    mended = builds(shell="rm .github/labeler.yml; grep -q theirs calc.py; echo both > calc.py")
    story.agents.on("fix", builds(shell=f"git merge --abort || :; {WITHHELD}"), mended)

    story.push({"calc.py": "theirs\n"}, branch="main")
    story.wait(minutes=1)

    assert story.checks == GREEN and story.file("feature.py") and story.file("calc.py") == "both\n"
    assert "Carried work" not in subjects(story)
    story.merge()
