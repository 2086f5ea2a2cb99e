"""The runs that a loop's push and its pull request start, and what is known of each beforehand."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bot.loop.exposure.expressions import Known
from bot.loop.exposure.workflow import Filters, WorkflowFile

# Events, by the commit that their workflows come from and check out.
ON_THE_BRANCH = ("push", "create", "deployment", "deployment_status")
ON_THE_MERGE = ("pull_request", "pull_request_review", "pull_request_review_comment")
ON_THE_DEFAULT = ("pull_request_target", "workflow_run", "issue_comment", "check_run", "check_suite", "status")

_OF_THE_PULL = ("pull_request", "pull_request_target")
_ONLY_BY_PEOPLE = ("closed", "reopened", "labeled", "unlabeled", "dismissed", "deleted")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}


@dataclass(frozen=True)
class LoopPush:
    """A push that a loop would make."""

    repository: str  # owner/name, or empty if that is not known
    branch: str
    base: str
    default_branch: str
    app: str  # its login
    author: str  # of the pull request


@dataclass(frozen=True)
class TriggeredRun:
    event: str
    known: Known


def runs(
    workflow: WorkflowFile, events: tuple[str, ...], push: LoopPush, names: Mapping[str, bool]
) -> Iterator[TriggeredRun]:
    """The workflow's runs on these events. `names` says of each workflow's name whether the loop starts it.

    Filters on paths excuse nothing, since a builder may change any.
    """
    for event, filters in workflow.on.items():
        if event not in events or not _admits(event, filters, push):
            continue
        if event == "workflow_run" and not any(names.get(name, True) for name in filters.workflows or [""]):
            continue
        known = _known(event, push)
        actions = filters.types or (["opened", "synchronize"] if event in _OF_THE_PULL else [])
        if not actions:
            yield TriggeredRun(event, known)
        for action in actions:
            if action not in _ONLY_BY_PEOPLE:
                yield TriggeredRun(event, {**known, "github.event.action": action})


def _admits(event: str, filters: Filters, push: LoopPush) -> bool:
    if event not in ("push", "workflow_run", *_OF_THE_PULL):
        return True  # GitHub has no filters on branches for it
    branch = push.base if event in _OF_THE_PULL else push.branch
    try:
        if filters.branches is not None:
            return _matches(filters.branches, branch)
        if filters.branches_ignore is not None:
            return not _matches(filters.branches_ignore, branch)
    except re.error:
        return True
    return event != "push" or (filters.tags is None and filters.tags_ignore is None)


def _matches(patterns: list[str], branch: str) -> bool:
    """Whether the last pattern that fits the branch includes it."""
    fitting = [each for each in patterns if re.fullmatch(_as_regex(each.removeprefix("!")), branch)]
    return bool(fitting) and not fitting[-1].startswith("!")


def _as_regex(pattern: str) -> str:
    pieces = re.findall(r"\*\*/?|\[[\w-]+\]|\\?.", pattern)
    return "".join(_WILDCARDS.get(each) or (each if each[1:] else re.escape(each)) for each in pieces)


def _known(event: str, push: LoopPush) -> Known:
    known: dict[str, object] = {
        "event_name": event,
        "repository": push.repository,
        "repository_owner": push.repository.partition("/")[0],
        "event.repository.full_name": push.repository,
        "event.repository.default_branch": push.default_branch,
        "head_ref": push.branch if event in _OF_THE_PULL else "",
        "base_ref": push.base if event in _OF_THE_PULL else "",
    }
    if not event.startswith("deployment"):  # whoever deploys the push chooses the ref
        known |= _ref(event, push)
    if event in ("push", "create", "pull_request_target", "issue_comment", *ON_THE_MERGE):
        known |= dict.fromkeys(("actor", "triggering_actor", "event.sender.login"), push.app)
    known |= _pull_request(push) if event.startswith("pull_request") else {"event.pull_request": None}
    if event in ON_THE_DEFAULT:
        known["sha"] = push.default_branch  # stands for its tip
    if event == "workflow_run":
        known["event.workflow_run.head_branch"] = push.branch
    else:
        known["event.workflow_run"] = None
    unnamed = () if push.repository else ("repository", "repository_owner", "full_name")
    return {f"github.{name}": value for name, value in known.items() if not name.endswith(unnamed)}


def _ref(event: str, push: LoopPush) -> dict[str, str]:
    if event in ON_THE_MERGE:
        return {"ref": "refs/pull/1/merge", "ref_name": "1/merge", "ref_type": "branch"}
    branch = push.default_branch if event in ON_THE_DEFAULT else push.branch
    return {"ref": f"refs/heads/{branch}", "ref_name": branch, "ref_type": "branch"}


def _pull_request(push: LoopPush) -> dict[str, object]:
    fields = {
        "head.ref": push.branch,
        "head.repo.full_name": push.repository,
        "base.ref": push.base,
        "base.sha": push.base,  # stands for its tip
        "base.repo.full_name": push.repository,
        "user.login": push.author,
        "merged": False,
    }
    return {f"event.pull_request.{name}": value for name, value in fields.items()}
