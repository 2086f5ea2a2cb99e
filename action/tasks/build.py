"""The builder's turn. Gates and `verify` only advise here, so that a slip costs a retry and not a round."""

import contextlib
import json
from collections.abc import Iterable

from action.agents.ask import ask
from action.git import conflicts, leftovers, proposal, setup_edits, strays
from action.git.checkout import Checkout
from action.git.setup_edits import Edit
from action.job import TurnFailed, log
from action.measure import secrets
from action.measure.diff_facts import measure
from action.no_server.client import connect
from action.tasks import briefing, evidence
from action.tasks.turn import TurnContext
from action.tasks.verify import BaseOracles, failed_setup
from gates.git import GitError
from gates.lessons.file import LESSONS_PATH
from gates.limits import BUNDLE_BYTES, FILE_BYTES
from gates.protocol.answers import BuildAnswer
from gates.protocol.diff import IN_THE_ANSWER, DiffFacts, Spot
from gates.protocol.order import Carry
from gates.protocol.result import LeftOut
from gates.protocol.samples import with_spread
from gates.protocol.verdict import finding_id
from gates.protocol.wording import filled
from gates.rules import Submission, judge
from gates.rules.protected_paths import Protection

TRIES = 3
UNFINISHED = "Save unfinished work"
STRAYED = ("stashed", "elsewhere")


def build(turn: TurnContext) -> None:
    carried, of_the_base = _squashed_carry(turn), _base_reading(turn)
    with turn.checkout("builder", [*carried, *filter(None, [turn.order.merge])]) as checkout:
        advice, edits = _set_up(turn, checkout)
        _lay_out(turn, checkout, carried)
        try:
            _attempt(turn, checkout, advice, edits, of_the_base)
        except (Exception, SystemExit) as error:  # whatever it was, even a cancel, the work so far is paid for
            at_a_limit = isinstance(error, TurnFailed) and error.failure.kind in ("timeout", "allowance")
            with contextlib.suppress(GitError):
                save(turn, checkout, UNFINISHED, cut_short=True, at_a_limit=at_a_limit)
            raise
        if large := [f"`{each.path}`" for each in turn.report.left_out if each.why == "large"]:
            limits = f"{FILE_BYTES >> 20} MB for a file, or {BUNDLE_BYTES >> 20} MB for a round"
            raise TurnFailed(
                "too_large", f"These are over the limit of {limits}, and were dropped: {', '.join(large)}."
            )


def _base_reading(turn: TurnContext) -> list[str]:
    """The base's number in words, while the loop has none to tell."""
    words, value = turn.order.wording, BaseOracles(turn).outcome.metric if turn.order.measure_base else None
    return [] if value is None else [words.measured, filled(words.base_metric, value=with_spread([value]))]


def _lay_out(turn: TurnContext, checkout: Checkout, carried: list[str]) -> None:
    """Lays out carried work, and leaves a merge that conflicts uncommitted for the builder."""
    base, carry = turn.order.merge, turn.order.carry
    if carried:
        with contextlib.suppress(GitError):  # conflict markers are for the builder to resolve
            checkout.move("cherry-pick", "--no-commit", *carried)
    if base and carried:  # git merges only into a commit, and `git merge --abort` keeps only that
        checkout.git("commit", "--quiet", "--all", "--allow-empty", "--message", "Carried work")
    if base and carry and turn.store.contains(carry.head, base):
        conflicts.resume_merge(checkout, base)
    elif base:
        conflicts.begin_merge(turn.store, checkout, base)


def _attempt(
    turn: TurnContext, checkout: Checkout, advice: list[str], edits: list[Edit], of_the_base: list[str]
) -> None:
    prompt = "\n\n".join([briefing.for_builder(turn, checkout), *of_the_base])
    session = turn.session(checkout)
    base = BaseOracles(turn)
    asked: set[str] = set()  # of these strays and proofs, which it may then leave as they are on purpose
    for tries_left in reversed(range(TRIES)):
        try:
            with setup_edits.applied(checkout, edits), checkout.origin_as_ordered():
                answer = ask(session, prompt, "\n\n".join(advice))
        except TurnFailed:
            if turn.report.answer is None:
                raise
            save(turn, checkout, UNFINISHED, cut_short=True)  # the earlier answer stands, and this was paid for too
            return
        turn.report.answer = answer
        parsed = BuildAnswer.model_validate(answer)
        facts = save(turn, checkout, _subject(turn.masker.mask(parsed.objective)) or f"Round {turn.order.round}")
        if not tries_left or facts.unresolved or any(each.why == "large" for each in turn.report.left_out):
            return
        try:
            advice = _advice(turn, checkout, parsed, facts, base, asked, edits)
        except Exception as error:  # the work is saved, and the app judges it in any case
            log(f"The checks could not be run here: {error!r}")
            return
        if not advice:
            return
        log(f"Checks failed; the builder tries again ({tries_left} left).")


def _subject(objective: str) -> str:
    return "".join(each if each.isprintable() else " " for each in objective).strip()[:72]


def save(
    turn: TurnContext, checkout: Checkout, message: str, cut_short: bool = False, at_a_limit: bool = False
) -> DiffFacts:
    """Commits what is left, and puts the commits in the artifact unless they hold a secret."""
    checkout.unlock()
    strays.return_to_branch(checkout)
    if cut_short:
        strays.put_back_new_code(checkout)
    with contextlib.suppress(GitError):  # the plugin has its users ignore `.humanize/`
        checkout.git("add", "--force", LESSONS_PATH)
    if turn.order.merge:
        turn.report.conflicts = conflicts.left_unresolved(checkout)
    named = [each for each in turn.report.left_out if each.why in ("environment", "worktree")]  # ignored since then
    left_at = checkout.git("rev-parse", "HEAD")
    named += leftovers.commit(checkout, message)
    named += _gather(turn, checkout, message, left_at, cut_short)
    if turn.order.merge and turn.order.carry and turn.order.agent and checkout.is_past(turn.order.sha):
        leftovers.squash(checkout, message)  # what was wrong with the carried work stays out of the history
    turn.report.left_out = named + leftovers.ignored(checkout, named)
    bundle = checkout.bundle()
    head = turn.store.unbundle(bundle) if bundle else turn.order.sha
    facts = measure(turn.store, turn.order, head, turn.masker.barred)
    turn.report.patch = None
    if at_a_limit or str((turn.report.answer or {}).get("proposal") or "").strip():
        facts = _without_protected(turn, facts)
    facts.secrets += secrets.new(turn.store, turn.order, secrets.in_answer(turn.report.answer))
    turn.report.secrets, facts.unresolved = facts.secrets, turn.report.conflicts
    turn.job.bundle_file.unlink(missing_ok=True)
    if facts.head != turn.order.sha and not facts.commits_hold_a_secret:
        turn.job.bundle_file.write_bytes(turn.store.bundle(facts.head, turn.order.sha, turn.order.base_sha))
    return facts


def _without_protected(turn: TurnContext, facts: DiffFacts) -> DiffFacts:
    """Moves the edits to protected paths into the report's patch, and returns the facts of what is left.

    The checkout keeps them, for a further try. A patch that masking would alter is dropped, since it would be wrong.
    """
    order, protection = turn.order, Protection(turn.order.config.protected, facts.links)
    paths = [path for path in facts.touched if protection.breach(path) and path not in order.flagged]
    if not (paths and facts.descends) or order.task == "finalize":
        return facts
    head, patch = proposal.split(turn.store, order, facts.head, paths)
    facts = measure(turn.store, order, head, turn.masker.barred)
    if patch and turn.masker.mask(patch.text) != patch.text:
        facts.secrets.append(Spot(path=IN_THE_ANSWER, what="A secret of the proposed patch"))
    else:
        turn.report.patch = patch
    return facts


def _gather(turn: TurnContext, checkout: Checkout, message: str, left_at: str, cut_short: bool) -> list[LeftOut]:
    """Takes in work from outside the branch where that is clearly meant, and returns what stays out."""
    if turn.report.answer:  # otherwise there is nobody to ask, and it is carried as it is
        strays.leave_a_foreign_branch(checkout)
    found = strays.find(checkout)
    is_meant = len(found) == 1 and (cut_short or _would_deliver_nothing(turn, checkout))
    if is_meant and strays.take_in(checkout, found[0], left_at):
        log("The builder left its work outside the branch, and it was taken in.")
        return leftovers.commit(checkout, message)
    return strays.left_out(found)


def _would_deliver_nothing(turn: TurnContext, checkout: Checkout) -> bool:
    """Whether the round has no commit, where that is no answer."""
    order, answer = turn.order, turn.report.answer or {}
    may_be_empty = order.task == "finalize" or order.open_findings or answer.get("blocked") or answer.get("questions")
    return not may_be_empty and checkout.git("rev-parse", "HEAD") == order.sha


def _advice(
    turn: TurnContext,
    checkout: Checkout,
    answer: BuildAnswer,
    facts: DiffFacts,
    base: BaseOracles,
    asked: set[str],
    edits: list[Edit],
) -> list[str]:
    order, words = turn.order, turn.order.wording
    failed = judge(Submission(order.task, answer, facts, order.config, order.criteria, order.flagged))
    problems = [filled(words.gate_failed, **dict(verdict)) for verdict in failed]
    found = [each for each in strays.find(checkout) if each.sha not in asked] if _has_strays(turn) else []
    if any(verdict.withholds for verdict in failed):
        checkout.move("reset", "--quiet", "--soft", order.sha)  # a later commit cannot undo these, so drop the commits
        if order.merge and not facts.lacks_base:
            conflicts.resume_merge(checkout, order.merge)
    if not problems:
        head = checkout.git("rev-parse", "HEAD")  # with what it proposes, which the facts' head lacks
        with setup_edits.applied(checkout, edits):
            runs = checkout.shell(order.config.verify)
            lost = [] if any(run.exit_code for run in runs) else _lost_evidence(turn, checkout, answer, head, asked)
        checkout.discard_leftovers()
        broken = [run for run in runs if run.exit_code and not base.fails(run.command)]  # the rest may take rounds
        problems = [filled(words.command_failed, **dict(run)) for run in broken] + lost
        if broken and base.has_run and not turn.job.is_isolated:  # its `setup` may have taken over a shared install
            _set_up(turn, checkout)
    if found:
        asked.update(each.sha for each in found)
        problems.append(filled(words.strays, names=_listed(each.name for each in found)))
    if problems and (files := [each.path for each in turn.report.left_out if each.why not in STRAYED]):
        problems.append(filled(words.left_out, paths=_listed(files)))
    return [filled(words.last_try, summary=answer.summary), *problems] if problems else []


def _lost_evidence(turn: TurnContext, checkout: Checkout, answer: BuildAnswer, head: str, told: set[str]) -> list[str]:
    """Names each "fixed" whose probe still fails, and once each, a proof or a probe that has stopped passing."""
    order, words = turn.order, turn.order.wording
    fixed = {finding_id(each.finding) for each in answer.responses if each.action == "fixed"}
    due = {id: each for id, each in order.replays.items() if id in fixed or (each.exit_code == 0 and id not in told)}
    if not due:
        return []

    def clean() -> Checkout:
        checkout.go_back_to(head)
        return checkout

    failed = {id: each for id, each in evidence.replay(turn, clean, due).items() if each.fails}
    clean()
    told.update(failed)
    return [evidence.in_words(words, id, each) for id, each in failed.items()] + [words.not_fixed] * bool(failed)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(json.dumps(name, ensure_ascii=False) for name in names)


def _has_strays(turn: TurnContext) -> bool:
    return any(each.why in STRAYED for each in turn.report.left_out)


def _set_up(turn: TurnContext, checkout: Checkout) -> tuple[list[str], list[Edit]]:
    """Runs `setup`, and returns its problems and its edits to tracked files.

    A failure on untouched code is the environment's. After that it may be the builder's, to mend.
    """
    failed = failed_setup(checkout)
    edits = []
    if turn.order.config.setup:
        leftovers.set_aside(checkout)
        edits = setup_edits.take(checkout)
    problems = [filled(turn.order.wording.setup_failed, **dict(run)) for run in failed]
    if problems and turn.store.contains(turn.order.base_sha, turn.order.sha):
        raise TurnFailed("setup", problems[0] + checkout.account.limits)
    return problems, edits


def fetch_carry(turn: TurnContext, carry: Carry) -> None:
    """Puts an earlier turn's unpushed commits in the store."""
    if not (bundle := connect(turn.job).carried_bundle(carry.order)):
        raise TurnFailed("expired", "The kept commits have expired or never arrived, so the round is built again.")
    turn.store.fetch(carry.start)
    turn.store.git("update-ref", f"refs/humanize/kept-{carry.head}", turn.store.unbundle(bundle))


def _squashed_carry(turn: TurnContext) -> list[str]:
    """Fetches the carried work as one commit, so that what was wrong with the earlier ones stays out of the history."""
    carry = turn.order.carry
    if carry is None:
        return []
    fetch_carry(turn, carry)
    identity = ("-c", f"user.name={turn.order.author.name}", "-c", f"user.email={turn.order.author.email}")
    squashed = turn.store.git(
        *identity, "commit-tree", f"{carry.head}^{{tree}}", "-p", carry.start, "-m", "Carried work"
    )
    turn.store.git("update-ref", "refs/humanize/carry", squashed)
    return [squashed]
