"""A repository's settings, branches and files."""

import base64
from urllib.parse import quote

from bot.github import pulls
from bot.github.client import Rejected, RepoApi, settled
from bot.github.models import Content, GitCommit, IssueDetails, PullDetails, Ref, Repository, User
from bot.loop.model.facts import Branch, Issue, Mergeable, Pull, Rule, Setup
from gates.config.keys import CONFIG_PATH
from gates.model import Model
from gates.protocol.order import Push

WORKFLOW_FILE = "humanize.yml"
WORKFLOW_PATH = f".github/workflows/{WORKFLOW_FILE}"
CONDUCTOR_FILE, TIMER_FILE, RELAY_FILE = (f"humanize-{name}.yml" for name in ("conductor", "timer", "relay"))
OUR_WORKFLOWS = [f".github/workflows/{file}" for file in (WORKFLOW_FILE, CONDUCTOR_FILE, TIMER_FILE, RELAY_FILE)]


def may_write(api: RepoApi, login: str) -> bool:
    """Whether the permission API gives them write access, of which `author_association` says nothing."""
    found = api.find(f"/collaborators/{quote(login)}/permission")
    return found is not None and found["permission"] in ("admin", "write")


def issue(api: RepoApi, number: int) -> Issue:
    reply = api.find(f"/issues/{number}")
    found = IssueDetails.model_validate(reply) if reply else None
    home = found.repository_url.rpartition("/repos/")[2] if found else None
    elsewhere = home != api.repo.name and home != _about(api).full_name  # fails if it is our access that is gone
    if elsewhere or found is None:
        return Issue(title="", body="", open=False, gone=True)
    return Issue(title=found.title, body=found.body or "", open=found.state == "open", read_at=api.app.answered_at())


def pull(api: RepoApi, number: int) -> Pull:
    found = _read_pull(api, number)
    return Pull(
        number=number,
        open=found.state == "open",
        merged=found.merged,
        mergeable=_mergeable(found),
        head=found.head.sha,
        branch=pulls.own_branch(found, api.repo.id),
        base=found.base.ref,
        default_branch=found.base.repo.default_branch if found.base.repo else "",
        merged_as=(found.merged and found.merge_commit_sha) or "",
        author=found.user.login if found.user else "ghost",
        title=found.title,
        body=found.body or "",
    )


def _read_pull(api: RepoApi, number: int) -> PullDetails:
    """Reads the pull request.

    A fork's head has no branch of ours to be checked against, so two reads in a row must agree on it.
    """
    reads: list[PullDetails] = []

    def read() -> PullDetails:
        reads.append(pulls.get(api, number))
        return reads[-1]

    def is_doubtful(last: PullDetails) -> bool:
        is_confirmed = len(reads) > 1 and reads[-2].head.sha == last.head.sha
        return not (is_confirmed or pulls.own_branch(last, api.repo.id))

    return settled(read, is_doubtful)


def _mergeable(pull: PullDetails) -> Mergeable:
    if pull.mergeable is None:
        return "unknown"
    return "conflicts" if not pull.mergeable else "behind" if pull.mergeable_state == "behind" else "yes"


def branch(api: RepoApi, name: str) -> Branch:
    found = api.find(f"/git/ref/heads/{quote(name)}")
    return Branch(head=Ref.model_validate(found).object.sha if found else None)


class Activity(Model):
    before: str
    after: str
    actor: User | None = None


def with_pushes(api: RepoApi, name: str, old: str, new: str) -> Branch:
    """The branch, with the pushes by people that took it from `old` to `new`. No `old` means all."""
    listed = api.find("/activity", ref=f"refs/heads/{name}", per_page=100) or []
    return pushes_in([Activity.model_validate(each) for each in listed], old, new)


def pushes_in(record: list[Activity], old: str, new: str) -> Branch:
    """The branch, with people's pushes from GitHub's record. The record is newest first. What it lacks is nobody's."""
    found, at, pushes = Branch(head=new), new, []
    for each in record[next((index for index, each in enumerate(record) if each.after == new), 0) :]:
        if old in (at, each.after):
            break
        found.unlisted |= each.after != at
        at = each.before if each.before.strip("0") else old
        if each.actor and each.actor.type != "Bot":
            pushes.append(Push(before=at or None, after=each.after))
    found.pushes, found.unlisted = pushes[::-1], found.unlisted or at != old
    return found


def tree_of(api: RepoApi, sha: str) -> str:
    return GitCommit.model_validate(api.get(f"/git/commits/{sha}")).tree.sha


def tip(api: RepoApi, name: str) -> str:
    """The head of a branch that must be there."""
    return Ref.model_validate(api.get(f"/git/ref/heads/{quote(name)}")).object.sha


def branch_in_the_way(api: RepoApi, name: str) -> str | None:
    """A branch whose name is a folder of this one's, or lies in it as in a folder."""
    above = (name[:index] for index, letter in enumerate(name) if letter == "/")
    if found := next((each for each in above if branch(api, each).head), None):
        return found
    below = api.find(f"/git/matching-refs/heads/{quote(name)}/") or []
    return str(below[0]["ref"]).removeprefix("refs/heads/") if below else None


def create_branch(api: RepoApi, name: str, sha: str) -> None:
    api.send("POST", "/git/refs", ref=f"refs/heads/{name}", sha=sha)


def move_branch(api: RepoApi, name: str, sha: str) -> None:
    """Moves the branch, only forwards."""
    api.send("PATCH", f"/git/refs/heads/{quote(name)}", sha=sha, force=False)


def delete_branch(api: RepoApi, name: str) -> None:
    """Deletes the branch, if it is there."""
    if branch(api, name).head:
        api.send("DELETE", f"/git/refs/heads/{quote(name)}")


def content(api: RepoApi, path: str, **ref: str) -> Content | None:
    found = api.find(f"/contents/{quote(path)}", **ref)
    if isinstance(found, list):
        return Content(sha="", type="dir")
    return None if found is None else Content.model_validate(found)


def decoded(file: Content, errors: str = "replace") -> str:
    return base64.b64decode(file.content or "").decode(errors=errors)


def file_text(api: RepoApi, path: str, ref: str) -> str | None:
    found = content(api, path, ref=ref)
    return None if found is None or found.content is None else decoded(found)


def commit_file(api: RepoApi, branch: str, path: str, text: str, message: str, replaces: str | None) -> None:
    """Commits one file. `replaces` is the blob that is there now, if the file is not new."""
    encoded = base64.b64encode(text.encode(errors="surrogateescape")).decode()
    blob = {"sha": replaces} if replaces else {}
    api.send("PUT", f"/contents/{quote(path)}", message=message, content=encoded, branch=branch, **blob)


def has_label(api: RepoApi, name: str) -> bool:
    return api.find(f"/labels/{quote(name)}") is not None


def rules(api: RepoApi, branch: str) -> list[Rule] | None:
    """The rules on the branch. None where the repository's plan has no rulesets."""
    try:
        return [Rule.model_validate(rule) for rule in api.pages(f"/rules/branches/{quote(branch)}")]
    except Rejected as error:
        if error.status not in (403, 404):
            raise
        return None


def default_branch(api: RepoApi) -> str:
    return _about(api).default_branch


def setup(api: RepoApi, base_branch: str | None) -> Setup:
    default = default_branch(api)
    sha, base = branch(api, default).head, base_branch or default
    config = file_text(api, CONFIG_PATH, sha) if sha else None
    return Setup(
        default_branch=default,
        default_sha=sha,
        config_text=config,
        misnamed_config=bool(sha and config is None and file_text(api, CONFIG_PATH.replace(".yml", ".yaml"), sha)),
        has_workflow=sha is not None and file_text(api, WORKFLOW_PATH, sha) is not None,
        has_rulesets=rules(api, base) is not None,
        can_probe=True,
        base_branch=base,
        base_sha=sha if base == default else branch(api, base).head,
    )


def _about(api: RepoApi) -> Repository:
    return Repository.model_validate(api.get(""))
