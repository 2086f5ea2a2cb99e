"""The gates that the loop and the app enforce themselves."""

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
    ("metric", "The `metric` reaches its target, and is no worse than on the base. A round with no gain is a stall.",
        "Better the number, change `metric.target` and `/humanize resume`, or `/humanize waive metric REASON`."),
)
enforced("review", "turns the round back",
    ("patch-review", "The reviewer does not object to the builder's patch for protected paths.",
        "Propose it again, mended, or do without it."),
    ("probes", "A finding that the builder calls fixed passes its probe. After two such rounds the reviewer looks.",
        "Make the probe pass, or dispute the finding."),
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
