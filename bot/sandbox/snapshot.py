"""Lets a sandbox outlive its process. Its git repositories and artifacts are on disk already; this saves the rest."""

import pickle
from dataclasses import fields, replace
from itertools import count
from pathlib import Path
from threading import Event

from bot.sandbox.routing import Call
from bot.sandbox.runner.runner import Run
from bot.sandbox.sandbox import Sandbox
from bot.sandbox.state.model import Repo

FORMAT = " ".join(each.name for each in (*fields(Repo), *fields(Run)))  # a file of another format cannot be loaded


def keep(sandbox: Sandbox, file: Path) -> None:
    """Loads the file if it is there, and saves to it before the reply to each write. It must be the user's own."""
    if file.is_file():
        _load(sandbox, file)

    def save_after(call: Call) -> None:
        if call.route.method != "GET":
            _save(sandbox, file)

    sandbox.after.append(save_after)


def _save(sandbox: Sandbox, file: Path) -> None:
    hub = sandbox.hub
    runs = {id: replace(run, cancelled=None) for id, run in sandbox.runner.runs.items()}  # type: ignore[arg-type]
    draft = file.with_suffix(".new")
    draft.write_bytes(pickle.dumps((hub.users, hub.repos, runs, hub.new_id())))
    draft.replace(file)


def _load(sandbox: Sandbox, file: Path) -> None:
    hub = sandbox.hub
    hub.users, hub.repos, runs, last_id = pickle.loads(file.read_bytes())
    hub.ids = count(last_id + 1000)  # clear of any that were given out after the last save
    sandbox.runner.runs = {id: replace(run, cancelled=Event()) for id, run in runs.items()}
    for repo in hub.repos.values():
        repo.branches = repo.git.branches()
