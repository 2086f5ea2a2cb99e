"""The facts about a pull request and its base that only some decisions need."""

from bot.engine.services import Services
from bot.github import ci, pulls, repos, webhooks
from bot.github.client import RepoApi, settled
from bot.loop import sync
from bot.loop.checks import PLAN
from bot.loop.commands import review
from bot.loop.model.events import AnyEvent, Commanded, PushReported, Reviewed
from bot.loop.model.facts import Branch, Facts, Pull, Remark, Rule
from bot.loop.model.state import Loop
from bot.loop.rounds import pushers
from bot.loop.turns import preflight
from bot.store import ownership
from bot.store.published import Published
from gates.protocol.diff import ProposedPatch

NEW_BRANCH_RULES = ("creation", "branch_name_pattern")


def add_for_start(services: Services, api: RepoApi, previous: Loop | None, event: AnyEvent, facts: Facts) -> None:
    assert event.number
    pull = repos.pull(api, event.number)
    pull = facts.pull = current(pull, repos.branch(api, pull.branch) if pull.branch else None)
    setup = facts.setup = repos.setup(api, pull.base)
    setup.app_email = services.github.author(event.repo).email
    holder = ownership.loop_of(services.database, event.repo.id, "commit", pull.head)
    if holder and not holder.released:
        facts.head_held_by = holder.pull or holder.number
    if pull.branch and pull.branch != setup.default_branch:
        setup.branch_rules = _on_an_existing_branch(api, pull.branch)
        if review.may_have_a_builders_commits(previous, facts):
            _, rest = pushers.inherited(previous)
            facts.branch = repos.with_pushes(api, pull.branch, rest.since, pull.head)
    pull.author_may_write = pull.branch is None and repos.may_write(api, pull.author)
    if setup.base_sha:
        facts.ci = ci.read(api, pull.head, [setup.base_sha], first_look=True)
    _add_head_since(api, event, facts)


def branch(api: RepoApi, loop: Loop, event: AnyEvent) -> Branch:
    """Reads the loop's branch.

    Believing a stale answer would void a pass or end the loop, so a branch that went backwards is read again.
    """
    landings = [turn.landing.head for turn in loop.turns.values() if turn.stage == "pushing" and turn.landing]
    just_pushed = landings and isinstance(event, PushReported) and not (event.error or event.kept)

    def is_doubtful(found: Branch) -> object:
        if found.head is None:
            return just_pushed or (loop.pushed and not loop.over and "branch" not in loop.gone)
        if found.head == loop.head:
            return just_pushed
        may_be_older = loop.pushed and not loop.over and found.head not in landings
        was_its_head = any(each.head == found.head for each in loop.rounds)
        return may_be_older and (was_its_head or not pulls.between(api, loop.head, found.head))

    found = settled(lambda: repos.branch(api, loop.branch), is_doubtful)
    if found.head and (loop.unattributed or found.head not in (loop.head, *landings)) and not loop.over:
        found = repos.with_pushes(
            api, loop.branch, loop.unattributed.since if loop.unattributed else loop.head, found.head
        )
    if found.head and found.head not in (loop.head, *landings) and loop.pending_patch and not loop.over:
        found.patched = _is_patched(api, loop.pending_patch.patch, found.head)
    return found


def _is_patched(api: RepoApi, patch: ProposedPatch, head: str) -> bool:
    """Whether the commit has changed a file of the patch. Where that changes only modes, any commit counts."""
    files = ((repos.content(api, path, ref=head), blob) for path, blob in patch.before.items())
    return not patch.before or any((file.sha if file else "") != blob for file, blob in files)


def current(pull: Pull, branch: Branch | None) -> Pull:
    """The pull request, at its branch's head.

    A pull request's head, and whether it can be merged, lag a push to its branch.
    """
    if pull.open and branch and branch.head and branch.head != pull.head:
        return pull.model_copy(update={"head": branch.head, "mergeable": "unknown"})
    return pull


def push_rules(api: RepoApi, loop: Loop) -> list[Rule]:
    if loop.read_only:
        return []
    return _on_an_existing_branch(api, loop.branch) if loop.adopted else repos.rules(api, loop.branch) or []


def add_base(api: RepoApi, loop: Loop, event: AnyEvent, facts: Facts) -> None:
    """Adds the facts on the base.

    The pull request says what the base is. Without one, a base that is gone can be replaced.
    """
    facts.new_base = facts.pull.base if facts.pull else loop.base_branch
    facts.base = repos.branch(api, facts.new_base)
    if (tip := facts.base.head) and tip != loop.base.tip and loop.pushed and not loop.over:
        facts.base_rewound = pulls.compare(api, tip, loop.base.tip) != {}
    if facts.base.head is None:
        facts.default_branch = repos.default_branch(api)
    if facts.base.head is None and not facts.pull:
        flags = event.rest if isinstance(event, Commanded) and event.name == "resume" else ""
        facts.new_base = sync.wanted_base(loop, preflight.wanted_base(None, flags), facts.default_branch)
        facts.base = repos.branch(api, facts.new_base)


def add_for_feedback(api: RepoApi, loop: Loop, event: AnyEvent, published: Published, facts: Facts) -> None:
    if isinstance(event, Reviewed):
        assert event.number
        facts.remarks = [
            Remark(text=each.body or "", is_reply=bool(each.in_reply_to_id), **webhooks.place_of(each))
            for each in pulls.thread_comments(api, event.number)
            if each.pull_request_review_id == event.review
        ]
    elif event.thread:
        ours = (
            each.id for each in loop.findings if (published.value(f"thread:{each.id}") or {}).get("id") == event.thread
        )
        facts.thread_finding = next(ours, None)
    if loop.read_only and facts.pull and facts.pull.head == loop.head:  # else no writer was shown it here
        _add_head_since(api, event, facts)


def _add_head_since(api: RepoApi, event: AnyEvent, facts: Facts) -> None:
    """Adds when we first saw the head.

    A comment does not say which commit its writer saw, and a commit's own dates are its author's to choose.
    """
    asks = isinstance(event, Commanded) and event.name == "review"
    if asks and facts.pull and (run := ci.latest_run(api, facts.pull.head, PLAN)) and run.started_at:
        facts.head_since = max(run.started_at.timestamp(), _fork_at_rest_since(api, facts.pull))


def _fork_at_rest_since(api: RepoApi, pull: Pull) -> float:
    """The time after the fork's last push.

    A check can be older than the push, if the head was there before. GitHub's times are whole seconds.
    """
    fork = None if pull.branch else pulls.get(api, pull.number).head.repo
    return fork.pushed_at.timestamp() + 1 if fork and fork.pushed_at and fork.id != api.repo.id else 0


def _on_an_existing_branch(api: RepoApi, branch: str) -> list[Rule]:
    return [rule for rule in repos.rules(api, branch) or [] if rule.type not in NEW_BRANCH_RULES]
