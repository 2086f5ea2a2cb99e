"""A repository's own CI. The sandbox does not run it; whoever plays it says how it went."""

from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Repo


class OwnCi:
    def __init__(self, hub: Hub, repo: Repo) -> None:
        self.hub, self.repo, self.user = hub, repo, hub.user("github-actions[bot]")

    def job(self, sha: str, name: str, conclusion: str | None, log: str = "") -> None:
        """An Actions job, which is a check run with a log. With no conclusion it is still running."""
        hub = self.hub
        with hub.lock:
            state = {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
            id = hub.new_id()
            run = {"id": id, "name": name, "head_sha": sha, "app": {"id": 15368, "slug": "github-actions"}}
            self.repo.check_runs.append(run | state)
            self.repo.job_logs[id] = "".join(f"{hub.timestamp()} {line}\n" for line in log.splitlines())
            hub.emit(self.repo, "check_run", "completed" if conclusion else "created", self.user, check_run=run | state)

    def status(self, sha: str, context: str, state: str, description: str = "") -> None:
        with self.hub.lock:
            status = {"sha": sha, "context": context, "state": state, "description": description}
            self.repo.statuses.append(status)
            self.hub.emit(self.repo, "status", None, self.user, **status)
