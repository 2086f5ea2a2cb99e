"""A repository's own CI. The sandbox does not run it; whoever plays it says how it went."""

from bot.sandbox.state import ci_runs
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Repo


class OwnCi:
    def __init__(self, hub: Hub, repo: Repo) -> None:
        self.hub, self.repo, self.user = hub, repo, hub.user("github-actions[bot]")

    def job(
        self,
        sha: str,
        name: str,
        conclusion: str | None,
        log: str = "",
        rerun: str | None = "the same",
        workflow: str = "ci.yml",
    ) -> None:
        """An Actions job in a run of its own. With no conclusion it is still running, and the next call ends it.

        `rerun` is how it ends if it is run again.
        """
        with self.hub.lock:
            run = ci_runs.under_way(self.repo, sha, name) or ci_runs.start(self.hub, self.repo, sha, name, workflow)
            run["script"] = {"log": log, "rerun": conclusion if rerun == "the same" else rerun}
            ci_runs.report(self.hub, self.repo, run, conclusion)

    def check(self, sha: str, name: str, conclusion: str | None) -> None:
        """A check of another App. With no conclusion it is still running."""
        with self.hub.lock:
            app, id = {"id": 7, "slug": "another-service"}, self.hub.new_id()
            run = {"id": id, "name": name, "head_sha": sha, "app": app, "check_suite": {"id": int(sha[:8], 16)}}
            run |= {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
            self.repo.check_runs.append(run)
            sender = self.hub.user("another-service[bot]")
            self.hub.emit(self.repo, "check_run", "completed" if conclusion else "created", sender, check_run=run)

    def status(self, sha: str, context: str, state: str, description: str = "") -> None:
        with self.hub.lock:
            status = {"sha": sha, "context": context, "state": state, "description": description}
            self.repo.statuses.append(status)
            self.hub.emit(self.repo, "status", None, self.hub.user("another-service[bot]"), **status)
