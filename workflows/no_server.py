"""What a repository needs in order to run with no server."""

import json
import re
from collections.abc import Sequence
from typing import Any

import yaml

from gates.protocol.state_branch import CONDUCTOR_FILE, LOCKS, REF
from workflows import read, workflow

FOLDER = ".github/workflows"
OWN_FILES = (CONDUCTOR_FILE, "humanize-timer.yml", "humanize-relay.yml")
CONDUCTOR_ENVIRONMENT, WORK_ENVIRONMENT, KEY_SECRET = "humanize-conductor", "humanize", "HUMANIZE_APP_KEY"
STATE_RULESET, POLICY = "humanize state", "humanize conductor"
FEDERATION_VARIABLES = ("ANTHROPIC_FEDERATION", "OPENAI_FEDERATION")
_MAY_GET_A_TOKEN = re.compile(r"(?m)^[^#\n]*\bid-token: +write")


def files(action: str, slug: str, app_id: int, default_branch: str, pushers: Sequence[str] = ()) -> dict[str, str]:
    """By path. `action` is the `owner/repo@ref` that holds this project, and `pushers` are workflows that can push."""
    values = {"ACTION": action, "APP": slug, "ID": str(app_id), "BRANCH": default_branch}
    values["PUSHERS"] = json.dumps(sorted(pushers)).replace("'", "''")
    own = {
        f"{FOLDER}/{name}": re.sub(
            r"HUMANIZE_(ACTION|APP|ID|BRANCH|PUSHERS)\b", lambda m: values[m[1]], read(f"no-server/{name}")
        )
        for name in OWN_FILES
    }
    return {f"{FOLDER}/humanize.yml": without_a_server(workflow(action, "URL"), slug)} | own


def without_a_server(turns: str, slug: str) -> str:
    """The workflow of the turns, as shipped or with a user's own steps. `deliver` proves nothing to anyone here."""
    turns = re.sub(r"(?m)^( +step: (?:work|deliver)\n +)(?:url|app): .*", rf"\1app: {slug}", turns)
    turns = re.sub(r"(?m)^ +id-token: write # proves.*\n", "", turns)
    environment = f"    environment:\n      name: {WORK_ENVIRONMENT}\n      deployment: false"
    carrying = "      actions: read # the commits that an earlier turn left in its artifact"
    return re.sub(r"(?m)^    # environment: humanize\b.*", f"{carrying}\n{environment}", turns)


def with_federation(turns: str) -> str:
    """The workflow with what federation needs, which one that a user wrote or installed earlier may lack."""
    shipped = workflow("", "")
    permission = shipped[shipped.index("id-token: write # to reach") :].partition("\n")[0]
    ids = shipped[shipped.index("          model-federation:") : shipped.index("          # read-only:")]
    work, job, deliver = turns.replace(f"# {permission}", permission).partition("\n  deliver:\n")
    if not _MAY_GET_A_TOKEN.search(work):
        work = re.sub(r"(?m)^    permissions:\n", lambda found: f"{found[0]}      {permission}\n", work)
    if "model-federation:" not in work:
        work = re.sub(r"(?m)^          model-key:", lambda found: ids + found[0], work)
    return work + job + deliver


def may_federate(turns: str) -> bool:
    """Whether the job `work` can get an OIDC token, and hands the action the ids."""
    work = turns.partition("\n  deliver:\n")[0]
    return bool(_MAY_GET_A_TOKEN.search(work)) and "model-federation:" in work


def names_a_server(turns: str) -> bool:
    return bool(re.search(r"(?m)^ +step: (?:work|deliver)\n +url: ", turns))


def with_a_server(turns: str, url: str) -> str:
    """The other way. The model keys stay in their Environment."""
    turns = re.sub(r"(?m)^( +step: (?:work|deliver)\n +)app: .*", lambda match: f"{match[1]}url: {url}", turns)
    before, job, rest = turns.partition("\n  deliver:\n")
    identity = "      id-token: write # proves to the app which run is delivering\n"
    return before + job + rest.replace("      contents: read\n", f"      contents: read\n{identity}", 1)


def state_ruleset(app_id: int) -> dict[str, Any]:
    """Not even an administrator may write the branch, since a job may hold their token."""
    return {
        "name": STATE_RULESET,
        "target": "branch",
        "enforcement": "active",
        "conditions": {"ref_name": {"include": [REF], "exclude": []}},
        "bypass_actors": [{"actor_type": "Integration", "actor_id": app_id, "bypass_mode": "always"}],
        "rules": [{"type": rule} for rule in LOCKS],
    }


def policy() -> dict[str, Any]:
    """GitHub blocks `pull_request_target` unless a policy allows it, and then allows only the events that it names."""
    events = list(yaml.load(read(f"no-server/{CONDUCTOR_FILE}"), yaml.BaseLoader)["on"])
    return {
        "name": POLICY,
        "enforcement": "active",
        "conditions": {"workflow_path": {"include": [f"{FOLDER}/{CONDUCTOR_FILE}"], "exclude": []}},
        "rules": [{"type": "restrict_action_events", "parameters": {"allowed_events": events}}],
    }
