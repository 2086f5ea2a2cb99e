"""The hosts that a turn may reach: those that were named, and those that the default branch's own commands need."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from action.git.bare import Store
from action.git.checkout import Checkout
from action.isolation.accounts import Grant, account
from action.job import Job, log
from gates.config.network import OPEN, allows, read_entry
from gates.protocol.order import Learned, Order
from gates.protocol.result import REFUSALS_KEPT, Report


@dataclass
class Hosts:
    job: Job
    order: Order
    store: Store
    scratch: Path
    report: Report
    learned: set[str] = field(default_factory=set)
    _learned_at: str = ""  # the default branch's commit

    @property
    def entries(self) -> list[str]:
        return sorted({*self._named, *self.learned})

    def learn(self) -> None:
        """Takes the list that an earlier job learned from these same commands, or else learns it."""
        if self._learned_at or not self._has_a_use:
            return
        if known := next((each for each in self.order.learned if each.commands == self._commands), None):
            self.learned, self._learned_at = set(known.hosts), known.sha
        else:
            self._watch_the_default_branch()

    def learn_again(self, has_failed: bool) -> list[str]:
        """The entries, after one of the config's commands has met a refusal. A job learns at most once."""
        may_differ = has_failed or self._learned_at != self.order.trusted_sha
        if self._has_a_use and may_differ and not self.report.learned:
            self._watch_the_default_branch()
        return self.entries

    def note_refusals(self, refused: list[str]) -> None:
        still = [each for each in dict.fromkeys([*self.report.refused, *refused]) if not allows(self.entries, each)]
        self.report.refused = still[:REFUSALS_KEPT]

    @cached_property
    def _named(self) -> list[str]:
        config = self.order.config
        servers = [read_entry(server.url) for server in config.mcp_servers.values() if server.url]
        return [*config.network, *servers, *service_ports(self.job.environ.get("HUMANIZE_SERVICES", ""))]

    @cached_property
    def _submodules(self) -> str:
        return self.store.texts(".gitmodules", self.order.trusted_sha)[0]

    @property
    def _has_a_use(self) -> bool:
        config = self.order.config
        is_closed = self.job.is_isolated and OPEN not in config.network
        return is_closed and bool(config.setup or config.verify or self._submodules)

    @property
    def _commands(self) -> str:
        config = self.order.config
        return hashlib.sha256(json.dumps([config.setup, config.verify, self._submodules]).encode()).hexdigest()[:16]

    def _watch_the_default_branch(self) -> None:
        """Runs `setup` and `verify` with an open gate, in an account that no other code has touched."""
        log("Running `setup` and `verify` on the default branch, to learn which hosts they need.")
        config, sha = self.order.config, self.order.trusted_sha
        order = self.order.model_copy(update={"sha": sha, "base_sha": sha, "target": None})
        grant = Grant(config.env, [*self._named, OPEN], folders=[self.store.objects])
        with account(self.job, self.scratch, "verify", grant) as user:
            checkout = Checkout(self.store, order, user)
            if not any(run.exit_code for run in checkout.shell(config.setup, stop_at_failure=True)):
                checkout.shell(config.verify)
        hosts = sorted(each for each in user.gate.reached.copy() if not each.startswith("localhost:"))
        self.learned, self._learned_at = self.learned | set(hosts), sha
        self.report.learned = Learned(commands=self._commands, sha=sha, hosts=hosts)
        log(f"They reached: {', '.join(hosts) or 'no host'}.")


def service_ports(services: str) -> list[str]:
    """The entries for the ports that the workflow's services publish. `services` is `job.services`, as JSON."""
    published = (each.get("ports") or {} for each in (json.loads(services or "{}") or {}).values())
    return [f"localhost:{port}" for ports in published for port in ports.values()]
