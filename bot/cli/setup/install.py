"""`setup` and `setup --remove`, as two ways through the list of requirements."""

from bot.cli.common import CannotStart
from bot.cli.installation.conductor import NotMerged
from bot.cli.installation.requirements import examine, requirements
from bot.cli.installation.target import Target, say
from bot.github.repos import WORKFLOW_PATH
from bot.templates.terminal import words
from gates.protocol.state_branch import BRANCH
from workflows import no_server


def install(target: Target) -> None:
    """Meets each requirement, and says what is still amiss. A second run goes on where the first one ended."""
    target.check()
    _refuse_a_server(target)
    needed = requirements(target)
    for each in needed:
        each.prepare()
    say("plan", about=target.about, app=target.app, action=target.action, branch=BRANCH)
    target.choices.confirm()
    try:
        for each in needed:
            each.meet()
    except NotMerged:
        say("not_merged")
    else:
        say("done", amiss=[each for each in examine(target) if each.level != "ok"])


def remove(target: Target) -> None:
    target.check(leaving=True)
    _refuse_a_server(target)
    say("removal", name=target.name, branch=BRANCH)
    target.choices.confirm()
    left = [each.remove() for each in reversed(requirements(target))]
    say("removed", left=filter(None, left))


def _refuse_a_server(target: Target) -> None:
    if no_server.names_a_server(target.file(WORKFLOW_PATH) or ""):
        raise CannotStart(words("setup.served"))
