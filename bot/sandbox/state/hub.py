"""The sandbox's state, and the changes to it that send webhooks."""

import secrets
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from threading import RLock
from typing import Any

from bot.sandbox.errors import check_length, invalid
from bot.sandbox.state.git import Git
from bot.sandbox.state.hooks import Hooks
from bot.sandbox.state.model import Json, Registration, Repo, Token
from bot.sandbox.state.settings import RepoSettings

NO_COMMIT = "0" * 40


class Hub:
    def __init__(self, root: Path, url: str, app: Registration, clock: Callable[[], float]) -> None:
        self.root, self.url, self.app, self.clock = root, url, app, clock
        self.lock = RLock()
        self.edits: dict[int, str] = {}  # when each comment or review was last edited
        self.hooks = Hooks(app, clock)
        self.users: dict[str, Json] = {}
        self.repos: dict[str, Repo] = {}
        self.organizations: dict[str, dict[str, str]] = {}  # each one's members, with "admin" or "member"
        self.former: dict[str, Repo] = {}  # by a name that a repository no longer has
        self.suspended: set[int] = set()  # installations
        self.tokens: dict[str, Token] = {}
        self.ids = count(1000)
        self.settings: defaultdict[int, RepoSettings] = defaultdict(RepoSettings)  # by the repository's id
        self.listeners: list[Callable[[Repo, str, Json], None]] = []  # hear each event, whether or not the App does

    def new_id(self) -> int:
        return next(self.ids)

    def timestamp(self, ahead: float = 0) -> str:
        return datetime.fromtimestamp(self.clock() + ahead, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def user(self, login: str) -> Json:
        if login not in self.users:
            self.users[login] = {"login": login, "id": self.new_id(), "type": "Bot" if "[bot]" in login else "User"}
        return self.users[login]

    @property
    def bot(self) -> Json:
        return self.user(f"{self.app.slug}[bot]")

    def add_repo(self, name: str, default_branch: str = "main", installation: int = 1) -> Repo:
        id = self.new_id()
        self.repos[name] = Repo(id, name, Git(self.root / f"{id}.git", default_branch), default_branch, installation)
        return self.repos[name]

    def mint(self, token: Token) -> str:
        value = f"ghs_{secrets.token_hex(18)}"
        self.tokens[value] = token
        return value

    def emit(self, repo: Repo, event: str, action: str | None, sender: Json, **payload: Any) -> None:
        payload = ({"action": action} if action else {}) | {"repository": repo.json, "sender": sender} | payload
        for listener in self.listeners:
            listener(repo, event, payload)
        if repo.installation and repo.installation not in self.suspended:
            self.hooks.emit(event, {"installation": {"id": repo.installation}} | payload)

    def stamp(self, kind: str, user: Json) -> Json:
        id, now = self.new_id(), self.timestamp()
        return {"id": id, "node_id": f"{kind}_{id}", "user": user, "created_at": now, "updated_at": now}

    def reword(self, written: Json, body: str) -> None:
        """Edits a comment or a review."""
        self.edits[written["id"]] = written["updated_at"] = self.timestamp(1)
        written["body"] = body

    def new_issue(self, repo: Repo, user: Json, title: str, body: str | None) -> Json:
        check_length(body)
        if not 0 < len(title) <= 256:
            raise invalid("title must have 1 to 256 characters")
        number = max(repo.issues, default=0) + 1
        about = {"number": number, "title": title, "body": body, "state": "open", "labels": [], "assignees": []}
        about["repository_url"] = f"{self.url}/repos/{repo.name}"
        repo.issues[number] = self.stamp("I", user) | about | {"html_url": f"{self.url}/{repo.name}/issues/{number}"}
        return repo.issues[number]

    def open_issue(self, repo: Repo, user: Json, title: str, body: str | None) -> Json:
        issue = self.new_issue(repo, user, title, body)
        self.emit(repo, "issues", "opened", user, issue=issue)
        return issue

    def announce(self, repo: Repo, number: int, action: str, user: Json, **payload: Any) -> None:
        if number in repo.pulls:
            self.emit(
                repo, "pull_request", action, user, number=number, pull_request=self.pull(repo, number), **payload
            )
        else:
            self.emit(repo, "issues", action, user, issue=repo.issues[number], **payload)

    def add_label(self, repo: Repo, number: int, user: Json, name: str) -> None:
        labels = repo.issues[number]["labels"]
        if {"name": name} not in labels:
            labels.append({"name": name})
            repo.issues[number]["updated_at"] = self.timestamp()
            happening = {"id": self.new_id(), "event": "labeled", "actor": user, "label": {"name": name}}
            repo.issue_events.setdefault(number, []).append(happening | {"created_at": self.timestamp()})
            self.announce(repo, number, "labeled", user, label={"name": name})

    def edit(self, repo: Repo, number: int, user: Json, fields: Json) -> None:
        check_length(fields.get("body"))
        issue = repo.issues[number]
        if number in repo.pulls and (issue["state"], fields.get("state")) == ("closed", "open"):
            self._ready_to_reopen(repo, number)
        changes = {key: {"from": issue[key]} for key in ("title", "body") if fields.get(key, issue[key]) != issue[key]}
        issue.update({key: fields[key] for key in changes})
        if changes:
            self.announce(repo, number, "edited", user, changes=changes)
        if fields.get("state", issue["state"]) != issue["state"]:
            issue["state"] = fields["state"]
            self.announce(repo, number, "closed" if issue["state"] == "closed" else "reopened", user)

    def _ready_to_reopen(self, repo: Repo, number: int) -> None:
        """Refuses to reopen a pull request that is merged or lacks a branch. Otherwise it follows its head again."""
        pull = repo.pulls[number]
        is_own = pull["head"]["repo"]["id"] == repo.id
        if pull["merged"]:
            raise invalid("state cannot be changed. The pull request has been merged.")
        for branch in {pull["base"]["ref"], *([pull["head"]["ref"]] if is_own else [])} - repo.branches.keys():
            raise invalid(f"state cannot be changed. The {branch} branch has been deleted.")
        if is_own:
            pull["head"]["sha"] = repo.branches[pull["head"]["ref"]]
            repo.git.run("update-ref", f"refs/pull/{number}/head", pull["head"]["sha"])

    def retarget(self, repo: Repo, number: int, branch: str, user: Json) -> None:
        if repo.issues[number]["state"] == "closed":
            raise invalid("Cannot change the base branch of a closed pull request.")
        if branch not in repo.branches:
            raise invalid(f"Proposed base branch '{branch}' was not found")
        base = repo.pulls[number]["base"]
        changes = {"base": {"ref": {"from": base["ref"]}, "sha": {"from": base["sha"]}}}
        base.update(ref=branch, sha=repo.branches[branch])
        self.announce(repo, number, "edited", user, changes=changes)

    def add_comment(self, repo: Repo, number: int, user: Json, body: str) -> Json:
        check_length(body)
        issue = repo.issues[number]
        comment = self.stamp("IC", user) | {"body": body, "issue_number": number}
        comment["html_url"] = f"{issue['html_url']}#issuecomment-{comment['id']}"
        is_shown = user["login"] in repo.collaborators.keys() - self.settings[repo.id].private_members
        comment["author_association"] = "COLLABORATOR" if is_shown else "NONE"
        repo.comments.append(comment)
        self.emit(repo, "issue_comment", "created", user, issue=issue, comment=comment)
        return comment

    def pull(self, repo: Repo, number: int) -> Json:
        """The pull request as GitHub shows it: an issue with more fields."""
        issue, pull = repo.issues[number], repo.pulls[number]
        base = pull["base"] | {"repo": repo.json}
        return {key: value for key, value in issue.items() if key != "pull_request"} | pull | {"base": base}

    def open_pull(self, repo: Repo, user: Json, fields: Json) -> Json:
        ref = fields["head"].rpartition(":")[2]
        if ref not in repo.branches:
            raise invalid("head is not a branch")
        return self.add_pull(repo, user, {"ref": ref, "sha": repo.branches[ref], "repo": repo.json}, fields)

    def add_pull(self, repo: Repo, user: Json, head: Json, fields: Json) -> Json:
        base, label = fields["base"], f"{head['repo']['owner']['login']}:{head['ref']}"
        if base not in repo.branches:
            raise invalid("base is not a branch")
        if not repo.git.run("rev-list", "--max-count=1", head["sha"], f"^{repo.branches[base]}"):
            raise invalid(f"No commits between {base} and {head['ref']}")
        if any(
            (each["head"]["label"], each["base"]["ref"]) == (label, base) for each in self.open_pulls(repo).values()
        ):
            raise invalid(f"A pull request already exists for {label}.")
        issue = self.new_issue(repo, user, fields["title"], fields.get("body"))
        number = issue["number"]
        issue |= {
            "pull_request": {},
            "node_id": f"PR_{issue['id']}",
            "html_url": f"{self.url}/{repo.name}/pull/{number}",
        }
        sides = {"head": head | {"label": label}, "base": {"ref": base, "sha": repo.branches[base], "repo": repo.json}}
        repo.pulls[number] = sides | {"draft": fields.get("draft", False), "merged": False}
        repo.git.run("update-ref", f"refs/pull/{number}/head", head["sha"])
        self.announce(repo, number, "opened", user)
        return self.pull(repo, number)

    def move_head(self, repo: Repo, number: int, sha: str, user: Json) -> None:
        head = repo.pulls[number]["head"]
        before, head["sha"] = head["sha"], sha
        if head["repo"]["id"] != repo.id:
            head["repo"]["pushed_at"] = self.timestamp()
        repo.git.run("update-ref", f"refs/pull/{number}/head", sha)
        self.announce(repo, number, "synchronize", user, before=before, after=sha)

    def open_pulls(self, repo: Repo) -> dict[int, Json]:
        return {number: pull for number, pull in repo.pulls.items() if repo.issues[number]["state"] == "open"}

    def set_branch(self, repo: Repo, branch: str, sha: str | None, user: Json) -> None:
        self.settings[repo.id].check_change(repo, branch, sha, self.actors(repo, user))
        repo.git.run("update-ref", *((f"refs/heads/{branch}", sha) if sha else ("-d", f"refs/heads/{branch}")))
        self.refs_changed(repo, user)

    def actors(self, repo: Repo, user: Json) -> set[tuple[str, int]]:
        """What a ruleset's list of those who may bypass it can call this user."""
        if user["login"] == f"{self.app.slug}[bot]":
            return {("Integration", self.app.id)}
        return {("RepositoryRole", 5)} if repo.collaborators.get(user["login"]) == "admin" else set()

    def refs_changed(self, repo: Repo, user: Json) -> None:
        before, repo.branches = repo.branches, repo.git.branches()
        for branch in sorted(before.keys() | repo.branches.keys()):
            old, new = before.get(branch, NO_COMMIT), repo.branches.get(branch, NO_COMMIT)
            if old != new:
                change = {"ref": f"refs/heads/{branch}", "before": old, "after": new, "actor": user}
                self.settings[repo.id].activity.append(change)
                self.emit(
                    repo,
                    "push",
                    None,
                    user,
                    ref=f"refs/heads/{branch}",
                    before=old,
                    after=new,
                    deleted=new == NO_COMMIT,
                    forced=NO_COMMIT not in (old, new) and bool(repo.git.run("rev-list", "-1", old, f"^{new}")),
                )
                self._move_pulls(repo, branch, new, user)

    def _move_pulls(self, repo: Repo, branch: str, sha: str, user: Json) -> None:
        for number, pull in self.open_pulls(repo).items():
            head = pull["head"]["ref"] if pull["head"]["repo"]["id"] == repo.id else None
            if sha == NO_COMMIT and branch in (head, pull["base"]["ref"]):
                self.edit(repo, number, user, {"state": "closed"})
            elif head == branch:
                self.move_head(repo, number, sha, user)
