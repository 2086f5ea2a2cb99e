"""One agent and one checkout, without the app around them: for what only the real CLIs can show."""

import json
from contextlib import contextmanager

import pytest

from action.agents.ask import ask
from action.agents.cli import PINS
from action.git.bare import Store
from action.job import Job, TurnFailed
from action.masking import Masker
from action.tasks.turn import TurnContext
from bot.sandbox.state.git import Git
from bot.templates import job_wording
from gates.config.keys import Config
from gates.protocol.order import Author, Order
from gates.protocol.result import Report
from gates.protocol.tasks import TASKS
from gates.protocol.verdict import Terms, schema_of
from tests.harness.agents import Script
from tests.harness.models import KEYS, Models, cli_path
from tests.harness.tools import debian_program

_PROVIDER = {"npm": "@ai-sdk/openai-compatible", "models": {"deepseek-v4-pro": {}}}
_PROVIDER["options"] = {"baseURL": "{env:OPENAI_BASE_URL}", "apiKey": "{env:OPENAI_API_KEY}"}
_OPENCODE = {
    "provider": {"proxy": _PROVIDER},
    "model": "proxy/deepseek-v4-pro",
    "permission": {"bash": "ask", "edit": "ask"},
    "agent": {"title": {"disable": True}},
    "experimental": {"continue_loop_on_deny": True},
}
_QUIET = [f"OPENCODE_DISABLE_{name}=1" for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")]
_QUIET += ["npm_config_offline=true"]
_GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
_START_GEMINI = 'mkdir -p ~/.gemini; echo "$0" >~/.gemini/settings.json; exec gemini --acp --skip-trust'
AGENTS = {  # those that need more than a name
    "opencode": {"agent": "opencode", "model": "deepseek/deepseek-v4-pro"},
    "acp-opencode": {
        "agent": "acp",
        "model": "deepseek/deepseek-v4-pro",
        "run": ["env", *_QUIET, f"OPENCODE_CONFIG_CONTENT={json.dumps(_OPENCODE)}", "opencode", "acp"],
    },
    "acp-gemini": {
        "agent": "acp",
        "model": "google/gemini-3.1-pro-preview",
        "run": ["env", "GEMINI_CLI_NO_RELAUNCH=true", "sh", "-c", _START_GEMINI, json.dumps(_GEMINI)],
    },
}


def order_of(cli, task="review", sha="1" * 40, base="0" * 40, config=None, **more):
    config = Config.model_validate({TASKS[task].role: AGENTS.get(cli, cli)} | (config or {}))
    usual = {"prompt": f"Do the {task}.", "criteria": ["AC-1"], "allowance_usd": 25, "branch": "work", "round": 1}
    criteria = (usual | more)["criteria"]
    terms = Terms(criteria=criteria, required=criteria, findings=more.get("open_findings", []))
    return Order(
        id="1",
        task=task,
        sha=sha,
        base_sha=base,
        trusted_sha=base,
        author=Author(name="bot", email="bot@example.invalid"),
        agent=config.agent_for(TASKS[task].role),
        answer_schema=schema_of(TASKS[task].answer, terms),
        terms=terms,
        config=config,
        wording=job_wording(),
        **usual | more,
    )


class Desk:
    def __init__(self, root):
        self.root, self.script, self.report = root, Script(), Report()
        self.models = Models(self.script, lambda: [self.order])
        self.events = []
        self.environ = {}  # laid over the job's
        self.default_branch, self.pull_request = {"README.md": "# Project\n"}, {"calc.py": "total = 1\n"}

    def isolate(self):
        """As `try` does."""
        debian_program("bwrap")
        self.environ |= {"HUMANIZE_ISOLATION": "user", "HUMANIZE_LOCAL": str(self.root / "project")}

    @contextmanager
    def session(self, cli, task="review", **order):
        git = Git(self.root / "origin", "main")
        base = git.commit([], self.default_branch, "Begin", "maintainer")
        head = git.commit([base], self.pull_request, "Change", "builder")
        self.order = order_of(cli, task, head, base, **order)
        environ = {
            "PATH": cli_path(cli.removeprefix("acp-")),
            "GITHUB_SERVER_URL": "http://127.0.0.1",
            "HUMANIZE_ISOLATION": "none",
            "HUMANIZE_GITHUB_TOKEN": "dummy-token",
            "HUMANIZE_MODEL_KEY": KEYS.get(self.order.agent.provider, KEYS["chat"]),
            "HUMANIZE_MODEL_URL": self.models.url,
        }
        job = Job("1", "", "", str(git.path), self.root, environ | self.environ)
        turn = TurnContext(
            job, self.order, Store(job, self.root / "store"), self.root, self.report, Masker(job, self.order)
        )
        turn.store.fetch(base, head)
        with turn.checkout(TASKS[task].role) as self.checkout:
            session = turn.session(self.checkout)
            session.versions["gemini"] = PINS["google"].rpartition("@")[2]  # it takes seconds to say; whole loops ask
            session.on_event = self.events.append
            if not job.is_isolated:  # or else the gate records what it asks for
                session.env["HTTPS_PROXY"] = self.models.url
            yield session

    def ask(self, cli, task="review", **order):
        with self.session(cli, task, **order) as session:
            return ask(session, self.order.prompt)

    def failure(self, cli, task="review", **order):
        with self.session(cli, task, **order) as session:
            return self.failure_in(session)

    def failure_in(self, session):
        with pytest.raises(TurnFailed) as failed:
            ask(session, self.order.prompt)
        return failed.value.failure
