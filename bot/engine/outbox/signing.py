"""Has GitHub sign a turn's commits, which it does for those that an App makes through its API with no author.

The job has pushed them to a ref that is no branch, so every tree is there already, with its modes and links.
"""

from contextlib import suppress

from bot.github.client import Rejected, RepoApi
from bot.github.models import GitCommit
from bot.github.repos import branch, create_branch, move_branch
from bot.loop.model.effects import MoveBranch, Sign
from bot.loop.model.events import AnyEvent, PushReported, Signed
from bot.loop.model.state import Loop
from bot.store.published import Published


def sign(api: RepoApi, published: Published, effect: Sign, id: str) -> AnyEvent:
    """Has GitHub make signed copies of the commits.

    Each copy is noted, so that a second try goes on where the first stopped.
    """
    own, left = set(effect.commits), [effect.head]
    copies = {sha: noted["sha"] for sha in own if (noted := published.value(f"signed:{sha}"))}
    while effect.head not in copies:
        commit = GitCommit.model_validate(api.get(f"/git/commits/{left[-1]}"))
        if unsigned := [each.sha for each in commit.parents if each.sha in own and each.sha not in copies]:
            left.append(unsigned[0])
            continue
        copies[left.pop()] = copy = _signed_copy(
            api, commit, [copies.get(each.sha, each.sha) for each in commit.parents]
        )
        published.put(f"signed:{commit.sha}", {"sha": copy})
    return Signed(id=id, repo=api.repo, order=effect.order, copies=copies)


def move(api: RepoApi, loop: Loop, effect: MoveBranch, id: str) -> AnyEvent:
    turn = loop.turns.get(effect.order)
    if turn and not turn.superseded:
        now = branch(api, loop.branch).head
        if now != effect.sha:
            (move_branch if now else create_branch)(api, loop.branch, effect.sha)
    clear_away(api, effect.ref)
    return PushReported(id=id, repo=api.repo, order=effect.order)


def clear_away(api: RepoApi, ref: str) -> None:
    with suppress(Rejected):  # it is gone already
        api.send("DELETE", f"/git/{ref}")


def _signed_copy(api: RepoApi, commit: GitCommit, parents: list[str]) -> str:
    made = api.send("POST", "/git/commits", message=commit.message, tree=commit.tree.sha, parents=parents)
    copy = GitCommit.model_validate(made)
    if (copy.tree, [each.sha for each in copy.parents]) != (commit.tree, parents):
        raise Rejected(422, f"Its copy of {commit.sha} has another tree, or other parents.")
    if not copy.verification.verified:
        raise Rejected(422, f"Its copy of {commit.sha} is not signed ({copy.verification.reason}).")
    return copy.sha
