"""`doctor`, for a repository with no server. It reads with the user's `gh` login, since no key is at hand."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from bot.cli import own_ci
from bot.cli.doctor import findings
from bot.cli.doctor.findings import Diagnosis, Level
from bot.cli.doctor.rehearsal import Rehearsal
from bot.cli.setup import files
from bot.cli.setup.examine import lacking_keys, rulesets_in_the_way
from bot.cli.setup.target import CONDUCTOR_PATH, Target, TheApp
from bot.cli.status.clone import Copy
from bot.conductor import calls
from bot.engine.rehearsal import LoopWithLinks, newest_loops
from bot.github import administration, repos
from bot.github.administration import POLICIES, RULESETS, is_as_wanted, named
from bot.github.webhooks import LABEL
from bot.store.database import Database
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH
from gates.config.read import ConfigError, read_config
from gates.protocol.state_branch import BRANCH, CONDUCTOR_FILE
from workflows import no_server
from workflows.no_server import CONDUCTOR_ENVIRONMENT, KEY_SECRET, WORK_ENVIRONMENT

RUNNER_SECONDS = 600  # for a conductor to get a runner and act


class Conducted:
    """A rehearsal's stage. The administrator plays the maintainer, and the loop is read from the state branch."""

    hearing_seconds = RUNNER_SECONDS

    def __init__(self, target: Target, app: TheApp) -> None:
        self.copy, self.repo_id, self.login = Copy(target.project), target.about.id, f"{app.slug}[bot]"
        self.deaf = words("setup.no_conductor_ran", url=target.conductor_page)

    def announce(self, number: int) -> None:
        """The issue's mark does that."""

    def look(self, number: int) -> LoopWithLinks | None:
        self.copy.refresh(after=1)
        with closing(Database(f"sqlite:///{self.copy.file}")) as database:
            return next(iter(newest_loops(database, self.repo_id, number)), None)


def diagnoses(target: Target, wants_a_run: bool, rehearse_seconds: float | None = None) -> Iterator[Diagnosis]:
    api = target.api
    target.check()
    if (app := target.app()) is None:
        yield _found("FAIL", "not_set_up")
        return
    yield from (needed := list(_what_a_loop_needs(target, app)))
    if not target.about.private:
        yield _either(is_as_wanted(named(api, POLICIES, no_server.POLICY), no_server.policy()), "policy")
    yield findings.finding("ok", "label") if repos.has_label(api, LABEL) else findings.finding("warn", "no_label")
    yield findings.ruleset(repos.rules(api, target.branch) or [], app.id, target.branch)
    yield from _conductor(target, app)
    yield findings.own_ci(own_ci.warning(api, target.branch, target.file(CONFIG_PATH), f"{app.slug}[bot]"))
    yield from [_found("warn", "no_runs")] if wants_a_run else []
    if rehearse_seconds is None:
        return
    if any(each.level == "FAIL" for each in needed) or not target.is_the_origin:
        yield _found("FAIL", "not_rehearsed", name=None if target.is_the_origin else target.about.full_name)
    else:
        api.app.settings.app_id = app.id  # whose checks are read
        yield from Rehearsal(Conducted(target, app), api, repos.tip(api, target.branch), rehearse_seconds).findings()


def _what_a_loop_needs(target: Target, app: TheApp) -> Iterator[Diagnosis]:
    api = target.api
    yield from _workflows(target, app)
    ruleset = named(api, RULESETS, no_server.STATE_RULESET)
    yield _either(is_as_wanted(ruleset, no_server.state_ruleset(app.id)), "state_ruleset", branch=BRANCH)
    if names := rulesets_in_the_way(target, app):
        yield _found("FAIL", "in_the_way", names=names, branch=BRANCH)
    for name in (CONDUCTOR_ENVIRONMENT, WORK_ENVIRONMENT):
        yield _either(administration.is_limited_to(api, name, target.branch), "environment", name=name)
    yield _either(KEY_SECRET in administration.secret_names(api, CONDUCTOR_ENVIRONMENT), "app_key")
    yield _config(target)


def _workflows(target: Target, app: TheApp) -> Iterator[Diagnosis]:
    action = files.pin_in(target.file(CONDUCTOR_PATH) or "") or ""
    wanted = {path: text for path, text in files.wanted(target, app, action, "").items() if path in repos.OUR_WORKFLOWS}
    differing = [path for path, text in wanted.items() if target.file(path) != text]
    missing = any(target.file(path) is None for path in differing)
    yield _found("FAIL" if missing else "warn" if differing else "ok", "workflows", differing=differing)
    if len(action.rpartition("@")[2]) != 40:
        yield findings.finding("warn", "not_pinned", uses=action)


def _config(target: Target) -> Diagnosis:
    try:
        config = read_config(target.file(CONFIG_PATH) or "")
    except ConfigError as error:
        return _found("FAIL", "bad_config", cause=error)
    lacking = lacking_keys(target, config)
    return _found("warn" if lacking else "ok", "model_keys", lacking=lacking, environment=WORK_ENVIRONMENT)


def _conductor(target: Target, app: TheApp) -> Iterator[Diagnosis]:
    api = target.api
    ended = (run for run in administration.recent_runs(api, CONDUCTOR_FILE) if run.conclusion in ("success", "failure"))
    last, is_on = next(ended, None), administration.workflow_states(api).get(CONDUCTOR_PATH) == "active"
    yield _either(is_on and not (last and last.conclusion == "failure"), "conductor", is_on=is_on, run=last)
    saved = next(calls.activity(api), None)
    by = saved and saved.actor and saved.actor.login
    yield _found("ok" if by == f"{app.slug}[bot]" else "warn", "saved", by=by, slug=app.slug, branch=BRANCH)


def _either(good: bool, macro: str, /, **data: Any) -> Diagnosis:
    return _found("ok" if good else "FAIL", macro, good=good, **data)


def _found(level: Level, macro: str, /, **data: Any) -> Diagnosis:
    return Diagnosis(level, words(f"setup.{macro}", **data))
