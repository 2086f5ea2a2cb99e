"""The conductor's job, from its environment to its exit code."""

import json
import logging
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from pydantic import SecretStr

from bot import templates
from bot.conductor import calls, trust
from bot.conductor.branch import Declined, MustStop, StateBranch
from bot.conductor.conductor import Conductor, Machine
from bot.conductor.declined import MessageDeclined
from bot.conductor.events import Heard, hear
from bot.github import apps, issues, repos
from bot.github.client import App, Json, Rejected, RepoApi, Unavailable
from bot.loop.model.events import AnyEvent, Commanded, Labelled
from bot.loop.model.note import note
from bot.loop.model.records import Repo
from bot.settings import Settings
from bot.store.versions import TooNew
from gates.protocol.state_branch import BRANCH

NO_KEY = "The App's key is missing or wrong. Generate one, and run `humanize-bot setup --key-file FILE` in a clone."
NOT_INSTALLED = "The App is not installed on this repository, or is suspended. Run `humanize-bot setup` in a clone."
DEPENDABOT = "dependabot[bot]"
DEPENDABOT_HAS_NO_KEY = "GitHub gives Dependabot's events no secret. The end of its CI starts a conductor that has it."
log = logging.getLogger(__name__)


def conduct(machine: Machine) -> int:
    try:
        with ExitStack() as cleanup:
            _conduct(machine, Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="humanize-"))), cleanup)
    except (MustStop, Rejected, Unavailable, TooNew) as error:
        log.error("The conductor stops here. %s", error)
        return 1
    return 0


def _conduct(machine: Machine, folder: Path, cleanup: ExitStack) -> None:
    environ, file = machine.environ, folder / "store.sqlite"
    payload = json.loads(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())
    if _is_denied_the_key(environ, payload):
        log.info(DEPENDABOT_HAS_NO_KEY)
        return
    url = f"{environ['GITHUB_SERVER_URL']}/{environ['GITHUB_REPOSITORY']}"
    settings = Settings(
        app_id=int(environ["HUMANIZE_APP_ID"]),
        private_key=SecretStr(environ.get("HUMANIZE_APP_KEY", "")),
        webhook_secret=SecretStr(""),
        public_url=url,
        database_url=f"sqlite:///{file}",
        github_api_url=environ["GITHUB_API_URL"],
        keep_days=0,  # the state may be public, and a loop that is over needs no orders
        write_seconds=0,  # one job at a time makes few writes
    )
    github = App(settings, machine.clock)
    cleanup.callback(github.close)
    api = github.repo(_repo(github, environ["GITHUB_REPOSITORY"], payload["repository"]["id"]))
    heard = hear(api.repo, environ["GITHUB_EVENT_NAME"], payload, environ["GITHUB_RUN_ID"])
    try:
        trust.require_ruleset(api)
    except trust.Unguarded as refusal:
        _tell(api, heard.event, str(refusal))
        raise
    token = github.push_token(api.repo)
    cleanup.callback(calls.revoke, api, token)
    branch = StateBranch(folder / "state.git", f"{url}.git", token, environ, machine.sleep)
    try:
        _run(api, branch, file, machine, heard)
    except Declined:
        _tell(api, heard.event, templates.say(note("conductor.declined", branch=BRANCH, url=machine.run_url), None))
        calls.switch(api, repos.TIMER_FILE, on=False)  # each try would be billed, and end the same way
        raise


def _is_denied_the_key(environ: Mapping[str, str], payload: Json) -> bool:
    """Whether the key is missing only because Dependabot pushed, or opened this pull request."""
    author = (payload.get("pull_request", {}).get("user") or {}).get("login")
    is_restricted = environ["GITHUB_EVENT_NAME"] in ("push", "pull_request_target")
    return is_restricted and DEPENDABOT in (environ["GITHUB_ACTOR"], author) and not environ.get("HUMANIZE_APP_KEY")


def _run(api: RepoApi, branch: StateBranch, file: Path, machine: Machine, heard: Heard) -> None:
    """Runs the conductor. After a refused save it starts again from the last good one, as it would after dying."""
    refused: list[MessageDeclined] | None = None
    while True:
        try:
            conductor = Conductor(api, branch, file, machine, refused)
            conductor.run(heard)
            if conductor.lacks_the_timer and isinstance(heard.event, Labelled | Commanded):
                _tell(api, heard.event, templates.say(note("conductor.no_timer", file=repos.TIMER_FILE), None))
            return
        except MessageDeclined as one:
            refused = [*(refused or []), one]
        except Declined:
            if refused is not None:  # no message is to blame
                raise
            refused = []
        for each in file.parent.glob(f"{file.name}*"):  # with SQLite's own files beside it
            each.unlink()


def _repo(github: App, name: str, id: int) -> Repo:
    if not apps.is_a_private_key(github.settings.private_key.get_secret_value()):
        raise MustStop(NO_KEY)
    try:
        installation = apps.installation_on(github, name)
    except Rejected as error:
        if error.status != 401:
            raise
        raise MustStop(f"{NO_KEY} {error}") from error
    if installation is None or installation.suspended_at:
        raise MustStop(NOT_INSTALLED)
    return Repo(id=id, name=name, installation=installation.id)


def _tell(api: RepoApi, event: AnyEvent | None, text: str) -> None:
    """Posts the text as a comment.

    Nobody reads a job's log unprompted, so a maintainer who asked for something is answered.
    """
    with suppress(Rejected):
        if event and event.number and event.sender and repos.may_write(api, event.sender):
            issues.comment(api, event.number, text)
