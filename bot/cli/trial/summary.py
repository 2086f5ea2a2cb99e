"""How a trial ended: the object that `--json` prints."""

from collections.abc import Sequence
from typing import Any

from bot import templates
from bot.loop.checks import NAMES
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.loop.rounds.tried import figures
from bot.sandbox.state.model import Repo
from bot.templates.terminal import words
from gates.text.hidden import without_invisible
from gates.text.markdown import with_plain_code

Summary = dict[str, Any]
_OF_A_FINDING = {"id", "priority", "status", "title", "body", "path", "line"}


def not_started(outcome: str, reason: str) -> Summary:
    nothing = dict.fromkeys(("branch", "head", "metric", "postmortem"))
    return {
        "outcome": outcome,
        "reason": reason,
        "rounds": 0,
        "checks": dict.fromkeys(NAMES),
        "criteria": [],
        "parts": [],
        "findings": [],
        **nothing,
    }


def summarize(
    repo: Repo, loop: Loop | None, stuck: bool, parts: Sequence[Loop] = (), at_hand: Loop | None = None
) -> Summary:
    """For a series, the branch and the checks are those of its last part that has code, and the reason `at_hand`'s."""
    stopped = {"outcome": "unexpected", "reason": words("try.stuck")} if stuck else {}
    if loop is None:
        return not_started("waiting", words("try.not_begun")) | stopped
    built = last_built(loop, parts)
    checks = repo.latest_checks(built.head)
    postmortems = [issue for issue in repo.issues.values() if f"humanize:postmortem:{loop.id}" in (issue["body"] or "")]
    return {
        "outcome": loop.outcome or "waiting",
        "reason": with_plain_code(whose_move(at_hand or loop)),
        "rounds": loop.round,
        "branch": built.branch if built.pushed else None,
        "head": built.head or None,
        "checks": {name: checks[name]["conclusion"] if name in checks else None for name in NAMES},
        "criteria": [_criterion(loop, id) for id in (loop.approved.plan.ids if loop.approved else [])],
        "parts": [_part(each) for each in parts],
        "findings": [each.model_dump(include=_OF_A_FINDING) | {"command": each.seen_in} for each in loop.findings],
        "metric": _metric(built, parts) if loop.config.metric else None,
        "postmortem": postmortems[0]["body"] if postmortems else None,
    } | stopped


def last_built(loop: Loop, parts: Sequence[Loop]) -> Loop:
    """The loop whose branch has all the work so far."""
    return next((each for each in reversed(parts) if each.pushed), loop)


def _part(loop: Loop) -> dict[str, str | None]:
    code = {"branch": loop.branch, "head": loop.head} if loop.pushed else dict.fromkeys(("branch", "head"))
    return {"title": loop.title, **code, "outcome": loop.outcome or "waiting"}


def _metric(built: Loop, parts: Sequence[Loop]) -> dict[str, float | None]:
    """The metric's figures. A series' base is that of its first part."""
    return figures(built)._asdict() | {"base": figures(parts[0] if parts else built).base}


def _criterion(loop: Loop, id: str) -> dict[str, str | None]:
    state, shown, proof = loop.criteria.get(id), loop.shown_by(id), loop.evidence.replays.get(id)
    command = proof.command if proof and shown in ("proved", "kept") else None
    status = "DEFERRED" if id in loop.deferred else state.status if state else None
    return {"id": id, "status": status, "evidence": shown, "command": command}


def patch_on_offer(loop: Loop) -> str:
    """The builder's patch, with what both agents say of it, for a terminal."""
    return without_invisible(with_plain_code(templates.say(note("patches.offer"), loop)))


def whose_move(loop: Loop) -> str:
    return templates.say(loop.halt.why if loop.halt else note("replies.status"), loop)
