"""What must be in place before any money is spent: a config, an approver, safe CI, and rulesets that allow pushes."""

import re

from bot.loop.exposure.judge import untrusted
from bot.loop.model.facts import Rule
from bot.loop.model.note import Note, note
from bot.loop.model.records import Options, Trusted
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.parse.flags import with_flags
from gates.config.commits import HouseRules
from gates.config.keys import Config
from gates.config.read import ConfigError, read_config
from gates.protocol.tasks import Task


def load_config(step: Step, flags: str = "") -> None:
    """Reads the default branch's config into the loop, or refuses and changes nothing."""
    loop, setup = step.loop, step.facts.setup
    assert setup
    loop.checks_only_advise = not setup.has_rulesets
    options = with_flags(loop.options, flags)
    if setup.default_sha is None:
        raise Refusal(note("obstacles.empty_repository"), gate="preflight")
    if not setup.has_workflow:
        raise Refusal(note("obstacles.no_workflow", branch=setup.default_branch), gate="preflight")
    if setup.base_sha is None:
        raise Refusal(note("obstacles.no_base", branch=setup.base_branch), gate="preflight")
    if setup.misnamed_config:
        raise Refusal(note("obstacles.misnamed_config"))
    try:
        config = read_config(setup.config_text, options.overrides)
    except ConfigError as error:
        raise Refusal(note("obstacles.bad_config", problems=error.problems), gate="config") from error
    require_approver(config, step.event.sender)
    if loop.part:
        config = _within_the_series(loop, config, flags)
    if config.same_vendor and not config.allow_same_vendor:
        raise Refusal(note("obstacles.same_vendor", vendor=config.builder.vendor), gate="same-vendor")
    signatures = [] if loop.read_only else [rule for rule in setup.base_rules if rule.type == SIGNATURES]
    if setup.branch_in_the_way:
        raise Refusal(note("checkout.branch_in_the_way", branch=loop.branch, other=setup.branch_in_the_way))
    rules = setup.branch_rules + signatures
    if why := ruleset_in_the_way(rules, config.commits, loop.branch, loop.number, setup.app_email):
        raise Refusal(why, gate="rulesets")
    loop.config, loop.options = config, options
    loop.obstacle = None
    loop.rehearsal = setup.rehearsal
    loop.signs = must_sign(rules, config.commits)
    loop.linear = config.commits.check_rulesets and any(rule.type == LINEAR for rule in setup.branch_rules)
    loop.trusted = Trusted(branch=setup.default_branch, sha=setup.default_sha)


def _within_the_series(loop: Loop, config: Config, flags: str) -> Config:
    """The config, with what only the part's series may change."""
    if with_flags(Options(), flags).overrides.keys() & {"budget_usd", "max_tokens"}:
        raise Refusal(note("series.one_budget"))
    return config.model_copy(update={key: getattr(loop.config, key) for key in ("budget_usd", "max_tokens", "metric")})


def wanted_base(loop: Loop | None, flags: str) -> str | None:
    """The base branch that the engine should look up. None is the default branch."""
    if loop and loop.base_branch:
        return loop.base_branch
    try:
        return with_flags(loop.options if loop else Options(), flags).base_branch
    except Refusal:  # the command itself will say so
        return None


# Any writer may give these. A new command is for approvers until it is listed.
FREE_COMMANDS = ("status", "help", "pause", "cancel", "release", "adopt")


def is_approver(config: Config, login: str) -> bool:
    return not config.approvers or login.lower() in map(str.lower, config.approvers)


def require_approver(config: Config, login: str | None) -> None:
    if login and not is_approver(config, login):
        raise Refusal(note("pulls.not_an_approver", login=login, approvers=config.approvers), gate="approvers")


def exposure_in_the_way(step: Step, task: Task | None) -> Note | None:
    """Why the repository's own CI would give the builder's code a secret or a token. A mere review pushes no code."""
    loop, trusted = step.loop, step.loop.config.trusted_workflows
    found = untrusted(step.facts.exposures, trusted)
    if not found or loop.rehearsal or (loop.adopted and not (task and task.writes)):
        return None
    return note("workflows.exposed", found=found, trusted=trusted, branch=loop.branch)


def require_no_exposure(step: Step, task: Task | None) -> None:
    if why := exposure_in_the_way(step, task):
        raise Refusal(why, gate="own-ci")


SIGNATURES = "required_signatures"
SIGNER = "noreply@github.com"
LINEAR = "required_linear_history"
ALWAYS_REFUSE = ("creation", "update", "pull_request", "required_status_checks")


def ruleset_in_the_way(rules: list[Rule], house: HouseRules, branch: str, issue: int, email: str) -> Note | None:
    """Why one of `rules`, which are on the loop's branch, would refuse the app's pushes. `email` is the App's."""
    address = house.identity[1] if house.identity else email
    subjects = {
        "branch_name_pattern": branch,
        "commit_author_email_pattern": address,
        "committer_email_pattern": SIGNER if must_sign(rules, house) else address,
        "commit_message_pattern": house.message("", issue, f"author <{address}>"),
    }
    for rule in rules if house.check_rulesets else []:
        if rule.type == SIGNATURES and house.author:
            return note("refusals.signed_author")
        unfitted = rule.type == "commit_message_pattern" and not (
            house.message_pattern or rule.parameters.get("negate")
        )
        if rule.type in ALWAYS_REFUSE or unfitted or (rule.type in subjects and not _allows(rule, subjects[rule.type])):
            return note("obstacles.ruleset", type=rule.type, pattern=rule.parameters.get("pattern"), branch=branch)
    return None


def must_sign(rules: list[Rule], house: HouseRules) -> bool:
    """Whether we will have GitHub sign the commits. GitHub signs only what is the App's own."""
    return house.sign or (not house.author and any(rule.type == SIGNATURES for rule in rules))


def _allows(rule: Rule, text: str) -> bool:
    pattern = rule.parameters["pattern"]
    literal = re.escape(pattern)
    by_operator = {"starts_with": rf"\A{literal}", "ends_with": rf"{literal}\Z", "contains": literal, "regex": pattern}
    try:
        return bool(re.search(by_operator[rule.parameters["operator"]], text)) != bool(rule.parameters.get("negate"))
    except re.error:  # GitHub's dialect, not Python's; if the push is refused, its work is kept
        return True
