"""Finds and upgrades the runs that 0.1.0 left: it named their folders in another way, and pickled their sandboxes."""

import pickle
from contextlib import closing
from pathlib import Path
from typing import Any

import yaml

from bot.sandbox import snapshot
from bot.sandbox.state.hub import NO_COMMIT
from bot.store import inbox
from bot.store.database import Database

# 0.1.0 hashed this into the name of each run's folder.
FOLDER_SALT = (
    "id name git default_branch installation branches collaborators labels issues departed pulls issue_events "
    "comments reviews review_comments resolved check_runs mergeable statuses job_logs runs rules free_and_private "
    "failing_pushes push_refusal repo workflow inputs json folder jobs cancelled"
)
_CONFIG_KEYS = (
    "agent_teams allow_same_vendor block_at budget_usd builder ci_for_people ci_ignore ci_rerun ci_wait_minutes "
    "commits env feedback full_review_round knowledge max_file_lines max_loops max_review_rounds max_rounds "
    "max_tokens mcp_servers metric planning_rounds postmortem_analysis protected quick require_lesson reviewer "
    "runner setup test_old_code transcript turn_minutes verify verify_minutes"
)


def former_config(config: str) -> str:
    """The config with only the keys of 0.1.0, which hashed that text into the name of an eval's folder."""
    return yaml.safe_dump({key: value for key, value in yaml.safe_load(config).items() if key in _CONFIG_KEYS.split()})


def from_pickle(root: Path, file: Path) -> None:
    """Rewrites the pickled sandbox under `root`, if there is one, as version 1 of the snapshot in `file`."""
    if not (pickled := root / "sandbox.pickle").is_file():
        return
    with closing(Database(f"sqlite:///{root / 'app.sqlite'}")) as database, database.begin() as db:
        inbox.take_from_dbos(db)  # at first, `try` ran on the queue of `serve`
    try:
        with pickled.open("rb") as stream:
            users, repos, runs, last_id = _Unpickler(stream).load()
    except (pickle.UnpicklingError, EOFError) as error:
        raise snapshot.Unreadable(str(error)) from error
    data = {"repos": [_repo(repo) for repo in repos.values()], "runs": [_run(id, run) for id, run in runs.items()]}
    snapshot.write(file, {"version": 1, "users": users, "last_id": last_id} | data)
    pickled.unlink()


class _Record:
    """Holds the fields of a pickled object, whatever its class was called."""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("pathlib"):
            return lambda *parts: None  # the snapshot derives every path
        return _Record if module.startswith("bot.") else super().find_class(module, name)


def _repo(repo: Any) -> dict[str, Any]:
    """Returns a pickled repository as plain data.

    The pickle has no log of pushes. Each branch counts as nobody's push, which vouches for nothing.
    """
    activity = [
        {"ref": f"refs/heads/{branch}", "before": NO_COMMIT, "after": head, "actor": None}
        for branch, head in repo.branches.items()
    ]
    kept = {name: value for name, value in vars(repo).items() if name not in ("git", "branches", "mergeable")}
    return kept | {"activity": activity}


def _run(id: int, run: Any) -> dict[str, Any]:
    workflow = [run.workflow.path, run.workflow.text]
    return {"id": id, "repo": run.repo.name, "workflow": workflow, "inputs": run.inputs, "jobs": run.jobs}
