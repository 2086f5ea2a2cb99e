"""Lets a sandbox outlive its process. Its git repositories and artifacts are on disk already; this saves the rest.

The file is plain JSON. A field that `Repo` or `Run` gains needs only a default, which older files then get.
"""

import json
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from bot.sandbox.routing import Call
from bot.sandbox.runner.runner import Run
from bot.sandbox.runner.workflow import Workflow
from bot.sandbox.sandbox import Sandbox
from bot.sandbox.state.git import Git
from bot.sandbox.state.model import Json, Repo

VERSION = 1  # raise it, and upgrade older files, when a saved field changes its name or shape
_REBUILT = {Repo: ("git", "branches", "mergeable"), Run: ("repo", "workflow", "json", "folder", "cancelled")}


class Unreadable(Exception):
    """The file is damaged, or a newer version wrote it."""


def keep(sandbox: Sandbox, file: Path) -> None:
    """Loads the file if it is there, and saves to it before the reply to each write."""
    if file.is_file():
        try:
            _load(sandbox, json.loads(file.read_bytes()))
        except (ValueError, LookupError, TypeError) as error:
            raise Unreadable(str(error)) from error

    def save_after(call: Call) -> None:
        if call.route.method != "GET":
            write(file, _as_data(sandbox))

    sandbox.after.append(save_after)


def write(file: Path, data: Json) -> None:
    draft = file.with_suffix(".new")
    draft.write_text(json.dumps(data, default=sorted))  # a set becomes a list
    draft.replace(file)


def _as_data(sandbox: Sandbox) -> Json:
    hub = sandbox.hub
    runs = [
        _saved_fields(run) | {"id": id, "repo": run.repo.name, "workflow": [run.workflow.path, run.workflow.text]}
        for id, run in list(sandbox.runner.runs.items())
    ]
    repos = [_saved_fields(repo) | {"activity": hub.settings[repo.id].activity} for repo in hub.repos.values()]
    return {"version": VERSION, "users": hub.users, "repos": repos, "runs": runs, "last_id": hub.new_id()}


def _saved_fields(record: Repo | Run) -> Json:
    names = (each.name for each in fields(record))
    return {name: getattr(record, name) for name in names if name not in _REBUILT[type(record)]}


def _load(sandbox: Sandbox, data: Json) -> None:
    if data["version"] != VERSION:
        raise Unreadable(f"It has version {data['version']}, and this humanize-bot reads {VERSION}.")
    hub = sandbox.hub
    hub.users = data["users"]
    hub.ids = count(data["last_id"] + 1000)  # clear of any that were given out after the last save
    for saved in data["repos"]:
        git = Git(hub.root / f"{saved['id']}.git", saved["default_branch"])
        hub.repos[saved["name"]] = Repo(git=git, branches=git.branches(), **_loaded_fields(Repo, saved))
        hub.settings[saved["id"]].activity = saved["activity"]
    for saved in data["runs"]:
        id, repo = saved["id"], hub.repos[saved["repo"]]
        about: Json = {"repo": repo, "workflow": Workflow(*saved["workflow"]), "json": repo.runs[id]}
        sandbox.runner.runs[id] = Run(folder=hub.root / "runs" / str(id), **about, **_loaded_fields(Run, saved))


def _loaded_fields(kind: type[Repo | Run], saved: Json) -> dict[str, Any]:
    """The saved fields in their declared types, since JSON has no sets and no numbers as keys."""
    types = get_type_hints(kind).items()
    known = ((name, hint) for name, hint in types if name in saved and name not in _REBUILT[kind])
    return {name: TypeAdapter(hint).validate_python(saved[name]) for name, hint in known}
