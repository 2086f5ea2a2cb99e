"""What a person does on the website, or with git."""

from collections.abc import Mapping

from bot.sandbox.state import merging, reviews, signatures
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Repo, Token


class Person:
    def __init__(self, hub: Hub, repo: Repo, login: str, permission: str | None = "write") -> None:
        self.hub, self.repo, self.login, self.user = hub, repo, login, hub.user(login)
        if permission:
            repo.collaborators[login] = permission

    def log_in(self, may_change_workflows: bool = True) -> str:
        """A token, as `gh auth login` would get."""
        allowed = ["actions", "checks", "contents", "issues", "metadata", "pull_requests"]
        allowed += ["workflows"] * may_change_workflows
        allowed += ["administration"] * (self.repo.collaborators.get(self.login) == "admin")
        return self.hub.mint(Token(self.user, dict.fromkeys(allowed, "write"), {self.repo.id}, 0, float("inf")))

    def open_issue(self, title: str, body: str) -> int:
        with self.hub.lock:
            return int(self.hub.open_issue(self.repo, self.user, title, body)["number"])

    def open_pull(self, branch: str, title: str, body: str = "", base: str | None = None) -> int:
        fields = {"head": branch, "base": base or self.repo.default_branch, "title": title, "body": body}
        with self.hub.lock:
            return int(self.hub.open_pull(self.repo, self.user, fields)["number"])

    def label(self, number: int, name: str = "humanize") -> None:
        with self.hub.lock:
            self.hub.add_label(self.repo, number, self.user, name)

    def unlabel(self, number: int, name: str = "humanize") -> None:
        with self.hub.lock:
            self.repo.issues[number]["labels"].remove({"name": name})
            self.hub.announce(self.repo, number, "unlabeled", self.user, label={"name": name})

    def comment(self, number: int, body: str) -> None:
        with self.hub.lock:
            self.hub.add_comment(self.repo, number, self.user, body)

    def edit(self, number: int, **fields: str) -> None:
        with self.hub.lock:
            self.hub.edit(self.repo, number, self.user, fields)

    def push(
        self, branch: str, files: Mapping[str, str | None], message: str = "Change files", onto: str | None = None
    ) -> str:
        """One commit on the branch, which starts from the default branch if it is new. `onto` makes it a force push."""
        repo = self.repo
        with self.hub.lock:
            parent = onto or repo.branches.get(branch) or repo.branches.get(repo.default_branch)
            sha = repo.git.commit([parent] if parent else [], files, message, self.login)
            self.hub.set_branch(repo, branch, sha, self.user)
        return sha

    def delete_branch(self, branch: str) -> None:
        with self.hub.lock:
            self.hub.set_branch(self.repo, branch, None, self.user)

    def retarget(self, number: int, branch: str) -> None:
        with self.hub.lock:
            self.hub.retarget(self.repo, number, branch, self.user)

    def review(self, number: int, body: str = "", *comments: Json, event: str = "COMMENT") -> None:
        fields = {"body": body, "event": event, "comments": comments}
        with self.hub.lock:
            reviews.submit(self.hub, self.repo, number, self.user, fields)

    def reply(self, first: Json, body: str) -> None:
        with self.hub.lock:
            reviews.reply(self.hub, self.repo, first, self.user, body)

    def rerun(self, sha: str, name: str) -> None:
        """The "Re-run" link beside a check. For a fork's commit, GitHub names no branch and no pull request."""
        with self.hub.lock:
            branch = next((branch for branch, tip in self.repo.branches.items() if tip == sha), None)
            run = self.repo.latest_checks(sha)[name] | {"check_suite": {"head_branch": branch}}
            self.hub.emit(self.repo, "check_run", "rerequested", self.user, check_run=run)

    def merge(self, number: int, squash: bool = False, rebase: bool = False) -> None:
        repo, pull = self.repo, self.repo.pulls[number]
        with self.hub.lock:
            merging.refuse_if_unready(repo, number, pull["head"]["sha"])
            signatures.check(repo, pull["base"]["ref"], pull["head"]["sha"])
            base = repo.branches[pull["base"]["ref"]]
            merging.land(
                self.hub, repo, number, merging.commit(repo, number, base, self.login, squash, rebase), self.user
            )
