"""GitHub's own signature on a commit, and the rule that demands one."""

import hashlib
from collections.abc import Sequence

from bot.sandbox.errors import ApiError
from bot.sandbox.state.model import Json, Repo

RULE = "required_signatures"


def signed_commit(repo: Repo, tree: str, parents: Sequence[str], message: str, user: Json, now: float) -> str:
    author = f"{user['login']} <{user['id']}+{user['login']}@users.noreply.github.com>"
    header = [f"tree {tree}", *(f"parent {each}" for each in parents)]
    header += [f"author {author} {int(now)} +0000", f"committer GitHub <noreply@github.com> {int(now)} +0000"]
    seal = hashlib.sha256(f"{header}{message}".encode()).hexdigest()
    text = "\n".join([*header, f"gpgsig sandbox {seal}", "", message])
    return repo.git.run("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())


def is_signed(repo: Repo, sha: str) -> bool:
    return "\ngpgsig " in repo.git.run("cat-file", "commit", sha).partition("\n\n")[0]


def patterns(repo: Repo) -> list[str]:
    return [pattern for pattern, rules in repo.rules.items() if any(rule["type"] == RULE for rule in rules)]


def check(repo: Repo, branch: str, sha: str) -> None:
    """Refuses unsigned commits where a rule demands signatures.

    The rule is about the commits that the branch gains. For a new branch, those that no other has.
    """
    if any(rule["type"] == RULE for rule in repo.rules_on(branch)):
        gained = repo.git.run("rev-list", sha, "--not", repo.branches.get(branch, "--branches")).split()
        if not all(is_signed(repo, each) for each in gained):
            raise ApiError(422, "Repository rule violations found: Commits must have verified signatures.")
