"""The gates that the loop and the app enforce themselves, and what became of each gate of the Humanize plugin."""

from typing import NamedTuple

from gates import limits
from gates.rules.registry import enforced

_RESUME = "Edit the plan and `/humanize approve`, or `/humanize resume`."
_SIZES = {
    "webhook": limits.WEBHOOK_BYTES,
    "plan": limits.PLAN_BYTES,
    "answer": limits.ANSWER_BYTES,
    "result with its diff facts": limits.RESULT_BYTES,
    "one file of a round": limits.FILE_BYTES,
    "round's commits": limits.BUNDLE_BYTES,
    "other request": limits.REQUEST_BYTES,
}
_LIMITS = ", ".join(f"{name} {size >> 20} MB" for name, size in _SIZES.items())
_STATE = "State is typed, migrated and saved in transactions, in a database that no job reaches."
_CONTEXT = "The app writes each prompt from its own records, and a job holds no others."
_READ_ONLY = "The postmortem's job makes no commits, and is never given a write token."
_SNAPSHOT = "The plan is an issue, and the app keeps the approved text."
_CHANNEL = "A round reports in one answer, which has no field for the goal or a criterion's text."

REFUSALS = {  # the gate behind each refusal of a command, for the journal
    "obstacles.bad_config": "config",
    "replies.unknown_flag": "config",
    "replies.flag_needs_value": "config",
    "replies.stray_flag": "config",
    "obstacles.empty_repository": "preflight",
    "obstacles.no_workflow": "preflight",
    "obstacles.no_base": "preflight",
    "obstacles.same_vendor": "same-vendor",
    "obstacles.bad_plan": "plan-readable",
    "planning.bad_count": "plan-input",
    "planning.too_late": "plan-input",
    "planning.bad_comment": "plan-comments",
    "planning.no_comments": "plan-comments",
    "planning.nothing_to_refine": "plan-comments",
    "planning.undecided": "plan-readable",
    "pulls.not_an_approver": "approvers",
    "obstacles.ruleset": "rulesets",
    "workflows.exposed": "own-ci",
    "replies.flag_takes_no_value": "config",
    "replies.plan_changed": "approval",
}


class Counterpart(NamedTuple):
    rows: tuple[int, ...]
    checks: str
    gates: tuple[str, ...] = ()
    why_not: str = ""  # why it cannot arise here


def _gate(rows: tuple[int, ...], checks: str, *gates: str) -> Counterpart:
    return Counterpart(rows, checks, gates)


def _moot(rows: tuple[int, ...], checks: str, why: str) -> Counterpart:
    return Counterpart(rows, checks, why_not=why)


# fmt: off
enforced("start", "refuses",
    ("writers-only", "Only a person with write access labels or commands. A bot, or an edited comment, does neither.",
        "Ask a maintainer to give the command."),
    ("config", "The config and the command's flags are valid.", "Mend the key or flag that the reply names."),
    ("preflight", "The repository has a commit, the workflow and the base branch.", "Add what the reply names."),
    ("same-vendor", "The builder and the reviewer are from different vendors.",
        "Change one, or set `allow_same_vendor: true`, which the review check then reports."),
    ("plan-readable", "The plan has criteria with distinct ids, no unfilled placeholder and no pending decision.",
        "Edit the issue. `humanize-bot plan check` reads a plan as the app does."),
    ("plan-input", "`idea` asks for 2 to 10 directions, and no planning command replaces an approved plan.",
        "Give the command as the reply says, or edit the approved plan yourself."),
    ("plan-comments", "`refine` has a plan, and comments on it of which none is nested, stray or left open.",
        "Mend the marker at the line and column that the reply names."),
    ("approvers", "If the config lists `approvers`, only they start paid work.", "Ask one of them."),
    ("rulesets", "No ruleset would refuse the loop's pushes.", "Let the App bypass it, or fit `commits` to it."),
    ("approval", "`approve` binds to the text that was on display when the comment was written.",
        "Read the difference in the reply, and approve again."),
)
enforced("start", "is ignored",
    ("one-loop", "An issue has one live loop.", "`/humanize cancel` it before labelling again."),
)
enforced("review", "turns the round back",
    ("verify", "Every `verify` command exits 0 in the reviewer's job. One that the base fails only bars completion.",
        "Make it pass. The next round gets its log."),
    ("ci", "The repository's own CI is not red on the head.", "Make it pass. The next round gets its log."),
)
enforced("review", "informs the reviewer",
    ("weakened-tests", "Deleted, skipped or weakened tests, and changed snapshots, are named to the reviewer.",
        "Restore them, unless the plan calls for the change."),
)
enforced("review", "is retried twice, then halts",
    ("answer", "An agent answers in time and in the task's schema. A crash or a silence is never a verdict.",
        "Mend the cause in the status comment, then `/humanize resume`."),
)
enforced("review", "starts another round",
    ("completion", "`COMPLETE` stands only with every required criterion met, no blocker open and nothing regressed.",
        "Meet what the review names."),
    ("findings", "No finding at `block_at` or worse is open.", "Fix it, or `/humanize waive F-1 reason`."),
    ("metric", "The `metric` reaches its target. Until then, an implementation round that sets no record is a stall.",
        "Better the number, or change `metric.target` and `/humanize resume`."),
)
enforced("review", "widens the review",
    ("alignment", "Every `full_review_round`th round is audited against the whole plan.", "Mend what the audit finds."),
)
enforced("review", "is reverted",
    ("simplifying", "The simplifying pass gets the gates, `verify` and a review of its own.",
        "Nothing: the branch returns to the cleared tree."),
)
enforced("loop", "voids the pass",
    ("cleared-tree", "`humanize/review` passes only on the tree that was cleared, or its clean merge with the base.",
        "Nothing: the new head is reviewed."),
)
enforced("loop", "pauses",
    ("plan-unchanged", "The issue still says what was approved.", "`/humanize approve`, or undo the edit."),
    ("questions", "An agent's question is answered before the next turn.", "`/humanize answer Q-1 your answer`"),
)
enforced("loop", "halts",
    ("plan-open", "The plan's issue stays open until the loop is done.", "Label an open issue to start a new loop."),
    ("own-ci", "No workflow that a loop starts gives the builder's code a secret, a write token or an OIDC token.",
        "Mend the job, or name its file under `trusted_workflows`, then `/humanize resume`."),
    ("stalls", "Fewer than three rounds in a row make no progress. After two comes a recovery round.", _RESUME),
    ("reviewer-stop", "The reviewer has not said `STOP` or `BLOCKED`.", _RESUME),
    ("round-cap", "The loop stays within `max_rounds` and `max_review_rounds`. Its last round is still reviewed.",
        "`/humanize resume --max N`, or `--max-review-rounds N`."),
    ("budget", "The loop stays within `budget_usd` and `max_tokens`.", "`/humanize resume --budget N`"),
)
enforced("loop", "is ignored",
    ("current-order", "A result counts once, for an order that is still wanted, on the commit that the order named.",
        "Nothing: the loop orders the turn that it needs."),
    ("pushed", "A round's commits count only once the branch's ref shows them.", "Re-run the `deliver` job."),
)
enforced("app", "refuses",
    ("signature", "A webhook carries the App's signature.", "Give the App the secret in `HUMANIZE_WEBHOOK_SECRET`."),
    ("run-identity", "A job needs the order's ticket, then an OIDC token of the one run that claimed it.",
        "Run the shipped workflow from the default branch."),
    ("size-limits", f"Nothing is over its limit: {_LIMITS}.",
        "Make it smaller. The refusal names the limit."),
)
enforced("app", "is removed",
    ("postmortem-privacy", "A postmortem that is filed in another repository holds only counts and categories.",
        "Leave `postmortem_repo` empty to get the whole one, in the loop's own repository."),
    ("hidden-text", "What GitHub does not display of a plan or a command reaches no agent.",
        "Write it as visible text, or in a code block."),
    ("inert-text", "Agents' and users' text holds no live mention, closing keyword, command, marker, tag or image.",
        "Nothing: the text reads as it did."),
)
# fmt: on


# Plugin 1.16's gates are numbered in the order in which it runs them: its stop hook (1-46), its prompt and tool
# validators (47-77), its setup (78-91) and its other commands (92-96).
PLUGIN = [
    _gate((1, 77), "The caller is the session that owns the loop", "run-identity", "current-order"),
    _moot((2,), "A parked loop is not taken over", "An order belongs to the first run that claims it."),
    _moot((3,), "No background job still runs", "A turn ends with its job, which ends what the agent left running."),
    _moot((4, 5, 6, 39, 47, 48), "The state file is whole, current and not forged", _STATE),
    _moot((7, 15), "git answers", "A git error fails the turn, and a gate that cannot tell has not passed."),
    _gate((8,), "The branch is the one that the loop began on", "history", "pushed"),
    _moot((9, 11, 51, 52, 57, 86), "The plan's file and its copy are kept and unedited", _SNAPSHOT),
    _gate((10,), "The plan still exists", "plan-open"),
    _gate((12,), "The plan equals its copy", "plan-unchanged", "approval"),
    _gate((13,), "The task list can be read", "answer"),
    _gate((14,), "No mainline or blocking task is open", "completion", "findings"),
    _gate((16,), "No file is over 2,000 lines", "file-size"),
    _moot((17, 46), "An analysis is written at exit", "The app itself files the postmortem, at every halt."),
    _moot((18, 66, 68), "Nothing is edited during the analysis", _READ_ONLY),
    _gate((19,), "The loop's records stay out of git", "protected-paths"),
    _moot((20,), "The work tree is clean", "The job commits whatever the builder leaves."),
    _gate((21,), "The branch is pushed", "pushed"),
    _gate((22,), "The round has a summary", "summary"),
    _gate((23,), "The round has a contract", "summary", "known-criteria"),
    _gate((24, 25), "The lesson delta has one known action", "answer"),
    _gate((26, 28), "The lesson delta agrees with itself, and has notes", "lesson-delta"),
    _gate((27,), "A first lesson is recorded", "lesson-required"),
    _gate((29,), "Each lesson named is on file", "lesson-delta", "lesson-entries"),
    _moot((30,), "The goal tracker is filled in", "The app makes the tracker from every criterion of the plan."),
    _gate((31,), "Rounds remain", "round-cap", "budget"),
    _gate((32,), "The final clean-up is done", "simplifying", "cleared-tree"),
    _gate((33,), "A full review is due", "alignment"),
    _gate((34, 80), "The reviewer and other tools are installed", "preflight", "answer"),
    _gate((35, 36, 37, 40), "The reviewer ran, answered and gave a verdict", "answer"),
    _gate((38,), "The reviewer said COMPLETE", "completion"),
    _gate((41,), "Code review found nothing", "findings"),
    _gate((42, 44), "Rounds make progress", "stalls"),
    _gate((43,), "The reviewer did not say STOP", "reviewer-stop"),
    _gate((45,), "The reviewer has no open question", "questions"),
    _moot((49, 50, 90), "The checkout is sound between prompts", "Each job makes a fresh one, of a pinned commit."),
    _gate((53,), "Input is well formed and bounded", "signature", "size-limits", "answer"),
    _moot((54, 59, 60, 63, 76), "Tasks, tracker, summary and contract are written by the rules", _CHANNEL),
    _moot((55, 58, 64, 65, 75), "Prompts and round files are the current ones, and unedited", _CONTEXT),
    _moot((56, 72, 73), "No tool or shell command writes or moves the state", _STATE),
    _gate((61,), "A report is for the current round", "current-order"),
    _moot((62,), "Nothing is written into another loop", "A job's ticket and token are good for one order."),
    _gate((67,), "The analysis gives away nothing of the project", "postmortem-privacy"),
    _moot(
        (69,), "The builder does not run its own judge", "Only the app dispatches, and it records each order's role."
    ),
    _moot((70,), "The builder does not push", "No agent holds a write token. Another job pushes, to one branch."),
    _moot((71,), "`git add` does not stage the loop's records", "The checkout holds none."),
    _gate((74,), "Only the user cancels", "writers-only"),
    _gate((78, 82), "Options are known and usable", "config"),
    _gate((79, 91), "There is a commit, and a base branch", "preflight"),
    _gate((81,), "No other loop is active", "one-loop"),
    _moot((83, 84, 85), "One plan is named, by a safe path", "The plan is the labelled issue, so there is no path."),
    _gate((87,), "The plan has content", "plan-readable"),
    _moot((88,), "Branch names are safe to store", "The app names the branch, and stores every name as a bound value."),
    _gate((89,), "The model and effort are valid", "config", "same-vendor"),
    _moot((92,), "A late cancel is confirmed", "A cancel loses nothing: the branch and pull request stay."),
    _gate((93, 94), "An idea or a draft is usable", "plan-input"),
    _gate((95, 96), "There is a plan to refine, and its comments are well formed", "plan-comments"),
]
