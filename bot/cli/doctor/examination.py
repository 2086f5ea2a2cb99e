"""Reads an installation from the outside in. It stops where a failure hides what lies behind it."""

from collections.abc import Generator, Iterator

import httpx

from bot import templates
from bot.cli import own_ci
from bot.cli.doctor import findings, probing
from bot.cli.doctor.findings import Diagnosis, finding
from bot.cli.doctor.rehearsal import Rehearsal, Served
from bot.engine import tickets
from bot.github import apps, repos
from bot.github.client import App, Rejected, RepoApi, Unavailable
from bot.github.webhooks import LABEL
from bot.loop.model.events import Woke
from bot.loop.model.facts import Facts, Setup
from bot.loop.model.note import note
from bot.loop.model.records import Repo
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.turns import preflight
from bot.settings import Settings
from bot.urls import is_local
from bot.web.probes import SUBJECT


class Examination:
    def __init__(self, settings: Settings, name: str) -> None:
        self.settings, self.name, self.github = settings, name, App(settings)
        self.server = self.connect()
        self.repo: Repo | None = None  # once it is found

    def connect(self) -> httpx.Client:
        ticket = {"Authorization": f"Bearer {tickets.issue(self.settings, SUBJECT)}"}
        return httpx.Client(base_url=self.settings.public_url, headers=ticket, timeout=30)

    def findings(self, run_seconds: float | None, rehearse_seconds: float | None = None) -> Iterator[Diagnosis]:
        """How long to wait for the probes on Actions, and for each step of a rehearsal. None leaves it out."""
        with self.server:
            yield (url := self._url())
            try:
                if (api := (yield from self._installation())) and (loop := (yield from self._repository(api))):
                    if run_seconds is not None and url.level == "ok":
                        yield from probing.run(self.server, api, loop, run_seconds)
                    elif run_seconds is None:
                        yield finding("warn", "not_run")
                    if rehearse_seconds is not None and url.level == "ok":
                        stage = Served(self.server, api, loop)
                        yield from Rehearsal(stage, api, loop.trusted.sha, rehearse_seconds).findings()
            except Rejected as error:
                yield finding("FAIL", "bad_key" if error.status == 401 else "refused", cause=error)
            except (Unavailable, httpx.HTTPError) as error:
                yield finding("FAIL", "unavailable", cause=error)

    def _url(self) -> Diagnosis:
        url = self.settings.public_url
        if is_local(url) and not is_local(self.settings.github_api_url):
            return finding("FAIL", "local_url", url=url)
        try:
            status, ready = self.server.get("/probes").status_code, self.server.get("/readyz")
        except httpx.HTTPError as error:
            return finding("FAIL", "no_answer", url=url, cause=error)
        if status == 401:
            return finding("FAIL", "another_app", url=url)
        if status == 204 and ready.status_code == 503:
            return finding("FAIL", "not_ready", url=url, cause=ready.text)
        return finding("ok", "url", url=url) if status == 204 else finding("FAIL", "no_answer", url=url, cause=status)

    def _installation(self) -> Generator[Diagnosis, None, RepoApi | None]:
        if not apps.is_a_private_key(self.settings.private_key.get_secret_value()):
            yield finding("FAIL", "bad_key", cause="not a private key")
            return None
        app = apps.registration(self.github)
        yield (of_app := findings.access(app, "App"))
        yield findings.webhook(apps.hook_config(self.github), self.settings.public_url)
        installation = apps.installation_on(self.github, self.name)
        if installation is None or installation.suspended_at:
            yield finding("FAIL", "not_installed", name=self.name, slug=app.slug, suspended=bool(installation))
            return None
        if of_app.level != "FAIL":
            yield findings.access(installation, "installation")
        self.repo = apps.repository(self.github, self.name, installation.id)
        return self.github.repo(self.repo)

    def _repository(self, api: RepoApi) -> Generator[Diagnosis, None, Loop | None]:
        """Returns a loop as it would start here, if one could."""
        setup = repos.setup(api, None)
        text = setup.default_sha and repos.file_text(api, repos.WORKFLOW_PATH, setup.default_sha)
        workflow = findings.workflow(text, self.settings.public_url) if text else None
        yield from [workflow] if workflow else []
        loop = yield from self._preflight(api, setup)
        if loop:
            yield findings.own_ci(own_ci.warning(api, setup.default_branch, setup.config_text, self.github.login))
        yield finding("ok", "label") if repos.has_label(api, LABEL) else finding("warn", "no_label")
        if (rules := repos.rules(api, setup.default_branch)) is None:
            yield Diagnosis("warn", templates.say(note("obstacles.checks_only_advise"), None))
        else:
            yield findings.ruleset(rules, self.settings.app_id, setup.default_branch)
        return loop if workflow and workflow.level != "FAIL" else None

    def _preflight(self, api: RepoApi, setup: Setup) -> Generator[Diagnosis, None, Loop | None]:
        """The loop's own check, so that both say the same."""
        loop = Loop(repo=api.repo, number=0, started_by="doctor", started_at=0)
        setup.branch_rules, setup.app_email = repos.rules(api, loop.branch) or [], self.github.author(api.repo).email
        setup.base_rules = repos.rules(api, setup.base_branch) or []
        try:
            preflight.load_config(Step(loop, Woke(id="doctor", repo=api.repo), Facts(now=0, setup=setup)))
        except Refusal as refusal:
            yield Diagnosis("FAIL", templates.say(refusal.why, loop))
            return None
        yield finding("ok", "config", config=loop.config) if loop.config.verify else finding("warn", "no_verify")
        if loop.config.job_minutes > 360:
            yield Diagnosis("warn", templates.say(note("refusals.long_turns", minutes=loop.config.job_minutes), None))
        return loop
