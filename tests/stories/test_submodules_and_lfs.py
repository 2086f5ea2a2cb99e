"""Repositories that keep part of themselves elsewhere. The jobs run with real users."""

import hashlib
import html
import shutil

import pytest

from action.git.submodules import on_server
from bot.sandbox import lfs
from bot.sandbox.people.person import Person
from tests.harness import builds, reviews
from tests.harness.isolated import isolate

WEIGHTS = b"the weights\n"
OID = hashlib.sha256(WEIGHTS).hexdigest()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{OID}\nsize {len(WEIGHTS)}\n"
COMMIT_IN_LIB = "git -C lib -c user.name=builder -c user.email=builder@example.invalid commit -qam New"
IN_LFS = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "model.bin": POINTER}


def link(hub, repo, path, url, sha):
    """Pins the default branch's one submodule."""
    git, person = repo.git, Person(hub, repo, "maintainer")
    head = person.push("main", {".gitmodules": f'[submodule "{path}"]\npath = {path}\nurl = {url}\n'})
    others = [line for line in git.run("ls-tree", head).splitlines() if not line.startswith("160000")]
    tree = git.run("mktree", stdin="\n".join([*others, f"160000 commit {sha}\t{path}\n"]).encode())
    with hub.lock:
        hub.set_branch(repo, "main", git.commit_tree(tree, [head], "Add a submodule", "maintainer"), person.user)
    return repo.branches["main"]


def with_submodules(story):
    """project -> `the lib` -> core, all private."""
    hub = story.world.hub
    core, lib = hub.add_repo("example/core"), hub.add_repo("example/lib")
    pinned = Person(hub, core, "maintainer").push("main", {"core.txt": "pinned\n"})
    Person(hub, core, "maintainer").push("main", {"core.txt": "later\n"})
    link(hub, story.repo, "the lib", "../lib", link(hub, lib, "core", "git@127.0.0.1:example/core.git", pinned))


def let_jobs_read_every_repository(world):
    """As a `github-token` of the user's own would."""
    start = world.runner.launcher

    def launcher(launch):
        world.hub.tokens[launch.env["HUMANIZE_GITHUB_TOKEN"]].repo_ids = {repo.id for repo in world.hub.repos.values()}
        return start(launch)

    world.runner.launcher = launcher


def needs_lfs():
    if not shutil.which("git-lfs"):
        pytest.skip("needs git-lfs, which .ci/install-tools installs")


def test_submodules_and_lfs_files_are_checked_out_and_a_new_lfs_object_is_refused(story):
    needs_lfs()
    present = "grep -q pinned 'the lib/core/core.txt' && grep -q 'the weights' *.bin"
    no_token = "! grep -rqiE --exclude-dir=.github 'extraheader|x-access-token|ghs_' .."
    story.install(IN_LFS, **isolate(story), verify=[present, no_token], max_rounds=2)
    lfs.stored_at(story.repo, OID).parent.mkdir()
    lfs.stored_at(story.repo, OID).write_bytes(WEIGHTS)
    with_submodules(story)
    let_jobs_read_every_repository(story.world)
    story.agents.on(
        "build",
        builds(shell=f"{present}; echo retrained > model.bin"),
        builds(shell="git checkout HEAD model.bin; git mv model.bin best.bin; echo litter > 'the lib/built.o'"),
    )

    story.run()

    assert "New Git LFS objects cannot be pushed: model.bin." in story.agents.prompt("build")
    assert [entry.data["gate"] for entry in story.journal if entry.what == "gate"] == ["lfs-objects"]
    assert story.file("best.bin") == POINTER and story.file("model.bin") is None
    assert story.checks["humanize/gates"] == "success" and not story.loop.oracles.failing


def test_merging_the_base_moves_a_submodule_that_a_trusted_step_fetched(story, tmp_path):
    hub = story.world.hub
    lib = hub.add_repo("example/lib")
    old, new = (Person(hub, lib, "maintainer").push("main", {"version": text}) for text in ("old", "new"))
    lib.git.run("clone", "--quiet", ".", str(tmp_path / "workspace/lib"))
    story.world.runner.env["GITHUB_WORKSPACE"] = str(tmp_path / "workspace")
    story.install(verify=f"cat lib/version >> {tmp_path}/verified")
    link(hub, story.repo, "lib", "../lib", old)
    up_to_date = {"strict_required_status_checks_policy": True}
    story.repo.rules["main"] = [{"type": "required_status_checks", "parameters": up_to_date}]
    story.run()

    with hub.lock:  # so that the app sees its two commits as one move
        link(hub, story.repo, "lib", "../lib", new)
    story.world.settle()
    story.wait(minutes=1)

    assert story.repo.git.run("rev-parse", f"{story.head}:lib") == new
    assert (tmp_path / "verified").read_text().endswith("new") and story.outcome == "complete"


def test_what_cannot_be_fetched_stops_the_loop_unpaid_and_says_why(story):
    needs_lfs()
    story.install()
    with_submodules(story)

    story.run()

    assert story.outcome == "blocked" and not story.agents.asked("build")
    assert all(words in html.unescape(story.status) for words in ("`the lib` could not be fetched", "`github-token`"))

    story.push(IN_LFS, branch="main")
    story.number = None
    story.run()

    assert story.outcome == "blocked" and "The Git LFS files could not be fetched" in story.status


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("../lib.git", "https://github.com/example/lib.git"),
        ("../../other/lib/", "https://github.com/other/lib.git"),
        ("git@github.com:other/lib.git", "https://github.com/other/lib.git"),
        ("ssh://git@github.com/other/lib", "https://github.com/other/lib.git"),
        ("https://github.com.example.invalid/other/lib", None),
        ("https://github.com@example.invalid/other/lib", None),
        ("http://github.com/other/lib", None),
        ("/srv/secrets.git", None),
        ("--upload-pack=x", None),
    ],
)
def test_the_token_goes_only_to_submodules_on_the_same_server(url, address):
    assert on_server(url, "https://github.com/example/project.git") == address


@pytest.mark.parametrize(
    "then",
    ["", "git -C lib checkout -q .; touch lib/new", f"{COMMIT_IN_LIB}; git commit -qam Pin"],
    ids=["edited", "added", "committed"],
)
def test_work_inside_a_submodule_moves_no_pin_and_the_builder_is_told(story, then):
    hub = story.world.hub
    pinned = Person(hub, hub.add_repo("example/lib"), "maintainer").push("main", {"version": "old"})
    story.install()
    link(hub, story.repo, "lib", "../lib", pinned)
    let_jobs_read_every_repository(story.world)
    story.agents.on("build", builds({"calc.py": "1\n", "lib/version": "new"}, then), builds({}, blocked="a release"))
    story.agents.on("review", reviews(criteria={}))

    story.run()

    assert story.repo.git.run("rev-parse", f"{story.head}:lib") == pinned and story.file("calc.py")
    assert "`lib`: it is a submodule" in story.agents.prompt("build")
