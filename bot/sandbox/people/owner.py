"""What an owner does to a whole repository or to the App's installation, and the redirects that it leaves."""

import re

from bot.sandbox.errors import ApiError
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Repo


class Administrator:
    def __init__(self, hub: Hub, repo: Repo, login: str = "owner") -> None:
        self.hub, self.repo, self.user = hub, repo, hub.user(login)

    def rename(self, name: str) -> None:
        with self.hub.lock:
            old = self._move(name)
            self._announce("renamed", {"repository": {"name": {"from": old.partition("/")[2]}}})

    def transfer(self, name: str, installation: int | None) -> None:
        """Moves the repository to another owner.

        The old owner's installation loses the repository. The new owner may have none.
        """
        with self.hub.lock:
            self.remove_app()
            old = self._move(name)
            self.repo.installation = installation or 0
            self._announce("transferred", {"owner": {"from": {"user": {"login": old.partition("/")[0]}}}})

    def set_default_branch(self, branch: str) -> None:
        with self.hub.lock:
            old, self.repo.default_branch = self.repo.default_branch, branch
            self.repo.git.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
            self._announce("edited", {"default_branch": {"from": old}})

    def remove_app(self) -> None:
        """Removes the App from this repository alone. Tokens stay valid, and find nothing here."""
        with self.hub.lock:
            installation, self.repo.installation = self.repo.installation, 0
            self._emit("installation_repositories", "removed", installation, repositories_removed=[self.repo.json])

    def uninstall_app(self) -> None:
        hub, installation = self.hub, self.repo.installation
        with hub.lock:
            repos = [repo for repo in hub.repos.values() if repo.installation == installation]
            for repo in repos:
                repo.installation = 0
            for value, token in list(hub.tokens.items()):
                if token.user == hub.bot and token.installation == installation:
                    del hub.tokens[value]
            self._emit("installation", "deleted", installation, repositories=[repo.json for repo in repos])

    def delete_app(self) -> None:
        """Deletes the App, and with it its user and its installation."""
        with self.hub.lock:
            self.uninstall_app()
            del self.hub.users[self.hub.bot["login"]]
            self.hub.app.id, self.hub.app.slug = 0, "deleted"

    def install_app(self, installation: int) -> None:
        with self.hub.lock:
            self.repo.installation = installation
            self._emit("installation", "created", installation, repositories=[self.repo.json])

    def suspend_app(self, suspended: bool = True) -> None:
        """Suspends the installation, or ends that. These two events list no repositories."""
        hub, installation = self.hub, self.repo.installation
        with hub.lock:
            hub.suspended = hub.suspended | {installation} if suspended else hub.suspended - {installation}
            self._emit("installation", "suspend" if suspended else "unsuspend", installation)

    def delete_issue(self, number: int) -> None:
        self._take_issue(number, "deleted", None)

    def transfer_issue(self, number: int, to: Repo) -> None:
        with self.hub.lock:
            issue = self.repo.issues[number]
            new = self.hub.open_issue(to, issue["user"], issue["title"], issue["body"])
            self._take_issue(number, "transferred", f"/repos/{to.name}/issues/{new['number']}")

    def _take_issue(self, number: int, action: str, new_path: str | None) -> None:
        with self.hub.lock:
            self.repo.departed[number] = new_path
            self.hub.announce(self.repo, number, action, self.user)

    def _move(self, name: str) -> str:
        old, self.repo.name = self.repo.name, name
        self.hub.repos[name] = self.hub.former[old] = self.hub.repos.pop(old)
        for issue in self.repo.issues.values():
            issue["repository_url"] = f"{self.hub.url}/repos/{name}"
        return old

    def _announce(self, action: str, changes: Json) -> None:
        self.hub.emit(self.repo, "repository", action, self.user, changes=changes)

    def _emit(self, event: str, action: str, installation: int, **lists: list[Json]) -> None:
        self.hub.hooks.emit(
            event, {"action": action, "installation": {"id": installation}, "sender": self.user} | lists
        )


def current_path(hub: Hub, method: str, path: str, query: str) -> str:
    """The path to route by. Raises the redirect for a repository or an issue that has moved."""

    def moved(to: str) -> ApiError:
        location = hub.url + to + (f"?{query}" if query else "")
        return ApiError(301 if method == "GET" else 307, "Moved Permanently", location=location)

    if by_id := re.fullmatch(r"/repositories/(\d+)(.*)", path):
        names = (repo.name for repo in hub.repos.values() if repo.id == int(by_id[1]))
        path = f"/repos/{next(names, '')}{by_id[2]}"
    if not (named := re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", path)):
        return path
    repo, issue = hub.repos.get(named[1]), re.fullmatch(r"/issues/(\d+)(.*)", named[2])
    if repo is None and named[1] in hub.former:
        raise moved(f"/repositories/{hub.former[named[1]].id}{named[2]}")
    if repo and issue and int(issue[1]) in repo.departed:
        new_path = repo.departed[int(issue[1])]
        raise moved(new_path + issue[2]) if new_path else ApiError(410, "This issue was deleted")
    return path
