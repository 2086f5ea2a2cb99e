"""Reads an installation from the outside in. It stops where a failure hides what lies behind it."""

from collections.abc import Generator, Iterator

import httpx

from bot.cli.doctor import probing
from bot.cli.doctor.rehearsal import Rehearsal, Served
from bot.cli.installation.app import access
from bot.cli.installation.requirement import Diagnosis, finding
from bot.cli.installation.requirements import examine
from bot.cli.installation.target import Site, TheApp
from bot.engine import probes, tickets
from bot.github import apps, repos, runs
from bot.github.client import App, Rejected, Unavailable
from bot.github.models import WorkflowRun
from bot.loop.model.records import Repo
from bot.settings import Settings
from bot.urls import is_local
from bot.web.probes import SUBJECT
from gates.protocol.result import Result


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
                if (site := (yield from self._installation())) and (yield from examine(site)):
                    if run_seconds is not None and url.level == "ok":
                        yield from probing.run(self, site.api, run_seconds)
                    elif run_seconds is None:
                        yield finding("warn", "not_run")
                    if rehearse_seconds is not None and url.level == "ok":
                        loop = probes.model_loop(site.api)
                        stage = Served(self.server, site.api, loop)
                        yield from Rehearsal(stage, site.api, loop.trusted.sha, rehearse_seconds).findings()
            except Rejected as error:
                yield finding("FAIL", "bad_key" if error.status == 401 else "refused", cause=error)
            except (Unavailable, httpx.HTTPError) as error:
                yield finding("FAIL", "unavailable", cause=error)

    def start_probes(self, placed: dict[str, probes.Placed]) -> None:
        assert self.repo
        api = self.github.repo(self.repo)
        for role, each in placed.items():
            self.server.post("/probes", json=each.model_dump(mode="json")).raise_for_status()
            runs.dispatch(api, each.stand_in.default_branch, probes.workflow_inputs(api, role, each.order))

    def result_of(self, probe: probes.Placed, run: WorkflowRun | None) -> Result | None:
        result = self.server.post(f"/probes/{probe.stand_in.id}/close").raise_for_status().json()
        return Result.model_validate(result) if result else None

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

    def _installation(self) -> Generator[Diagnosis, None, Site | None]:
        if not apps.is_a_private_key(self.settings.private_key.get_secret_value()):
            yield finding("FAIL", "bad_key", cause="not a private key")
            return None
        app = apps.registration(self.github)
        yield (of_app := access(app, "App"))
        yield self._webhook()
        installation = apps.installation_on(self.github, self.name)
        if installation is None or installation.suspended_at:
            yield finding("FAIL", "not_installed", name=self.name, slug=app.slug, suspended=bool(installation))
            return None
        if of_app.level != "FAIL":
            yield access(installation, "installation")
        self.repo = apps.repository(self.github, self.name, installation.id)
        api = self.github.repo(self.repo)
        return Site(api, repos.default_branch(api), TheApp(self.settings.app_id, app.slug))

    def _webhook(self) -> Diagnosis:
        config, wanted = apps.hook_config(self.github), f"{self.settings.public_url}/webhook"
        right = config.url == wanted and config.content_type == "json" and config.secret
        return finding("ok", "webhook") if right else finding("FAIL", "wrong_webhook", found=config.url, url=wanted)
