"""Pull requests from forks. As on GitHub, a fork shares its parent's objects, and only `refs/pull` shows them."""

from collections.abc import Mapping

from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Repo


class Fork:
    def __init__(self, hub: Hub, parent: Repo, login: str) -> None:
        self.hub, self.parent, self.user = hub, parent, hub.user(login)
        name = f"{login}/{parent.json['name']}"
        self.json = parent.json | {"id": hub.new_id(), "full_name": name, "owner": self.user, "fork": True}
        self.branches = dict(parent.branches)

    def push(self, branch: str, files: Mapping[str, str | None], message: str = "Change files") -> str:
        """Commits to a branch of the fork. The parent gets no `push` event for it."""
        hub, repo = self.hub, self.parent
        with hub.lock:
            tip = self.branches.get(branch) or self.branches[repo.default_branch]
            sha = self.branches[branch] = repo.git.commit([tip], files, message, self.user["login"])
            for number, pull in hub.open_pulls(repo).items():
                if (pull["head"]["repo"]["id"], pull["head"]["ref"]) == (self.json["id"], branch):
                    hub.move_head(repo, number, sha, self.user)
        return sha

    def open_pull(self, branch: str, title: str, body: str = "") -> int:
        head: Json = {"ref": branch, "sha": self.branches[branch], "repo": self.json}
        fields = {"base": self.parent.default_branch, "title": title, "body": body}
        with self.hub.lock:
            return int(self.hub.add_pull(self.parent, self.user, head, fields)["number"])
