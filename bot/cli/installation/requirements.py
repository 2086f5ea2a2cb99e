"""The one list. `doctor` checks each item, `setup` meets each in order, and `setup --remove` goes backwards."""

from collections.abc import Generator
from typing import Any

from bot.cli.installation.action import PinnedAction
from bot.cli.installation.app import GitHubApp
from bot.cli.installation.conductor import RunningConductor, Workflows
from bot.cli.installation.keys import ModelKeys
from bot.cli.installation.permissions import AllowedActions, AllowedEvents
from bot.cli.installation.repository import RequiredChecks, SafeWorkflows, StartLabel, ValidConfig
from bot.cli.installation.requirement import Diagnosis, Requirement
from bot.cli.installation.server import ServedWorkflow
from bot.cli.installation.storage import Environments, GuardedState
from bot.cli.installation.target import Site, Target


def requirements(site: Site) -> list[Requirement[Any]]:
    """The required checks come last, so that nobody is blocked by a bot that does not work."""
    in_both_modes: list[Requirement[Any]] = [ValidConfig(site), SafeWorkflows(site), StartLabel(site)]
    if not isinstance(site, Target):
        return [ServedWorkflow(site), *in_both_modes, RequiredChecks(site)]
    keys = ModelKeys(site)
    return [
        PinnedAction(site),
        AllowedActions(site),
        Environments(site),
        GitHubApp(site),
        GuardedState(site),
        keys,
        AllowedEvents(site),
        Workflows(site),
        *in_both_modes,
        keys,  # again, since the user may have changed the config before the merge
        RunningConductor(site),
        RequiredChecks(site),
    ]


def examine(site: Site) -> Generator[Diagnosis, None, bool]:
    """Checks each requirement. Returns whether a run on Actions could work."""
    can_run = True
    for requirement in dict.fromkeys(requirements(site)):
        for found in requirement.check():
            can_run &= not (found.level == "FAIL" and requirement.stops_every_run)
            yield found
    return can_run
