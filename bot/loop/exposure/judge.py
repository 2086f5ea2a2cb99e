"""The one rule: no job that a loop starts may have both the builder's code and a secret or a token that writes.

A job is judged whole. Its runner holds every secret that any step names, and one step can take over the rest.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, Literal

from bot.loop.exposure import triggers
from bot.loop.exposure.expressions import EVERY_SECRET, asks_for_status, may_hold, secrets_in, value_of
from bot.loop.exposure.triggers import ON_THE_BRANCH, ON_THE_DEFAULT, ON_THE_MERGE, LoopPush, TriggeredRun
from bot.loop.exposure.workflow import JobDefinition, JobStep, Permissions, WorkflowFile, read_workflow
from bot.loop.model.facts import Exposure
from gates.config.keys import WORKFLOWS_FOLDER

Files = Mapping[str, str | None]  # by name in the workflows' folder. None if GitHub would not give the text
DefaultToken = Literal["read", "write", "unknown"]
DEEPEST_CALL = 10  # GitHub's limit

# Any other action may check the code out by itself.
_ONLY_CALL_THE_API = (
    *("actions/labeler", "actions/stale", "actions/first-interaction", "actions/add-to-project"),
    *("amannn/action-semantic-pull-request", "release-drafter/release-drafter", "dependabot/fetch-metadata"),
)
_FETCHING_ACTION = re.compile(r"clone|download", re.IGNORECASE)
_FETCHING_COMMAND = re.compile(r"\bgit\s|\bgh\s.*\b(?:checkout|clone|download)\b|downloadArtifact")
_NAMES_THE_HEAD = re.compile(r"head[._](?:sha|ref|branch|commit)|merge_commit_sha|refs/pull/", re.IGNORECASE)
_NOT_FOR_STEPS = {"name", "condition", "needs", "concurrency", "environment", "outputs", "steps"}  # keys of a job


@dataclass(frozen=True)
class Commits:
    """The workflow files of each commit that GitHub takes some from."""

    default: Files
    base: Files
    head: Files
    merge_base: Files


@dataclass(frozen=True)
class ActionsSettings:
    """What the repository's settings add. The defaults excuse nothing."""

    default_token: DefaultToken = "unknown"
    environments: Mapping[str, list[str]] = field(default_factory=dict)  # patterns of the refs that each lets in
    disabled: frozenset[str] = frozenset()


def exposures(commits: Commits, push: LoopPush, settings: ActionsSettings) -> list[Exposure]:
    """Each job that has both the builder's code and a secret or a token that writes, once."""
    changed = {name: text for name, text in commits.head.items() if text != commits.merge_base.get(name)}
    sources = [  # the base's own are pushed too, once the loop merges it
        (commits.base, ON_THE_BRANCH + ON_THE_MERGE, False),
        (commits.default, ON_THE_DEFAULT, False),
        (commits.head, ON_THE_BRANCH, True),
        ({**commits.base, **changed}, ON_THE_MERGE, True),
    ]
    names = _started_by_name([commits.base, commits.head, commits.default], push)
    found: dict[tuple[str, str], Exposure] = {}
    for files, events, on_the_branch in sources:
        for name in sorted(files.keys() - settings.disabled):
            for each in _in_file(_Scope(files, push, settings, name), events, names):
                found.setdefault((name, each.job), each.replace(only_on_the_branch=on_the_branch))
    return list(found.values())


def untrusted(found: list[Exposure], trusted_workflows: list[str]) -> list[Exposure]:
    return [each for each in found if each.workflow not in trusted_workflows]


@dataclass(frozen=True)
class _Scope:
    """A workflow that is being judged, with what the jobs that call it hand down."""

    files: Files
    push: LoopPush
    settings: ActionsSettings
    started: str  # the file that the event starts
    callers: tuple[str, ...] = ()
    permissions: Permissions = None
    handed: tuple[str, ...] = ()  # what any step can read: `env`, a matrix, a container, a caller's inputs
    passed: Mapping[str, set[str]] | None = None  # the secrets behind each name. None if nothing called it


def _started_by_name(commits: list[Files], push: LoopPush) -> dict[str, bool]:
    names: dict[str, bool] = {}
    events = ON_THE_BRANCH + ON_THE_MERGE + ON_THE_DEFAULT
    for workflow in filter(None, (read_workflow(text) for files in commits for text in files.values())):
        names[workflow.name] = names.get(workflow.name) or any(triggers.runs(workflow, events, push, {}))
    return names


def _in_file(scope: _Scope, events: tuple[str, ...], names: Mapping[str, bool]) -> Iterator[Exposure]:
    if (workflow := read_workflow(scope.files[scope.started])) is None:
        yield Exposure(workflow=scope.started)
        return
    for run in triggers.runs(workflow, events, scope.push, names):
        yield from _in_jobs(workflow, run, scope)


def _in_jobs(workflow: WorkflowFile, run: TriggeredRun, scope: _Scope) -> Iterator[Exposure]:
    skipped = _skipped(workflow, run, scope.settings)
    for name, job in workflow.jobs.items():
        if name in skipped:
            continue
        stated = (job.permissions, workflow.permissions, scope.permissions)
        permissions = next((each for each in stated if each is not None), None)
        handed = (*scope.handed, *_texts([workflow.env, job.model_dump(exclude=_NOT_FOR_STEPS)]))
        inner = replace(scope, callers=(*scope.callers, name), permissions=permissions, handed=handed)
        if called := _called(job, inner):
            yield from _in_jobs(called, run, replace(inner, passed=_passed(job, scope)))
        elif _has_the_code(job, run, inner):
            secrets = _secrets([job.model_dump(), workflow.env], scope, job)
            secrets |= {EVERY_SECRET} if job.secrets == "inherit" else set()
            yield from _exposure(job, run, inner, secrets)


def _exposure(job: JobDefinition, run: TriggeredRun, scope: _Scope, secrets: set[str]) -> Iterator[Exposure]:
    writes, default = _writes(scope.permissions), scope.settings.default_token
    default_token = default if scope.permissions is None and default != "read" else None
    if secrets or writes or default_token:
        yield Exposure(
            workflow=scope.started,
            job=" / ".join(scope.callers),
            event=run.event,
            secrets=sorted(secrets),
            writes=writes,
            default_token=default_token,
            environment=_environment(job, run),
        )


def _skipped(workflow: WorkflowFile, run: TriggeredRun, settings: ActionsSettings) -> set[str]:
    """The jobs that cannot run: by their `if`, their Environment, or a job that they need."""
    jobs = workflow.jobs.items()
    skipped = {name for name, job in jobs if not (may_hold(job.condition, run.known) and _let_in(job, run, settings))}
    needs = {name: job.needs for name, job in jobs if not asks_for_status(job.condition)}
    while more := {name for name in needs.keys() - skipped if skipped.intersection(needs[name])}:
        skipped |= more
    return skipped


def _environment(job: JobDefinition, run: TriggeredRun) -> str:
    name = value_of(job.environment, run.known)
    return name.lower() if isinstance(name, str) else ""


def _let_in(job: JobDefinition, run: TriggeredRun, settings: ActionsSettings) -> bool:
    """Whether the job's Environment may admit the run. Here `*` also crosses a slash, which errs towards yes."""
    patterns = settings.environments.get(_environment(job, run), ["*"])
    if (ref := run.known.get("github.ref")) is None:
        return bool(patterns)
    names = (ref, ref.removeprefix("refs/heads/"))
    return any(fnmatchcase(name, pattern.replace("**/", "*")) for pattern in patterns for name in names)


def _called(job: JobDefinition, scope: _Scope) -> WorkflowFile | None:
    """The workflow that the job calls, if it is in this commit and can be read."""
    name = job.uses.removeprefix(f"./{WORKFLOWS_FOLDER}/")
    return read_workflow(scope.files.get(name)) if len(scope.callers) <= DEEPEST_CALL else None


def _passed(job: JobDefinition, scope: _Scope) -> dict[str, set[str]]:
    if isinstance(job.secrets, str):
        return {EVERY_SECRET: {EVERY_SECRET}} if scope.passed is None else dict(scope.passed)
    return {name.upper(): _secrets(value, scope, job) for name, value in job.secrets.items()}


def _secrets(section: Any, scope: _Scope, job: JobDefinition) -> set[str]:
    """The secrets that reach the section. In a called workflow they are the caller's, or its own Environment's."""
    named = {name for text in _texts(section) for name in secrets_in(text)} - {"GITHUB_TOKEN"}
    if scope.passed is None:
        return named
    wanted = scope.passed.keys() if EVERY_SECRET in named else {*named, EVERY_SECRET}
    return (named if job.environment else set()).union(*(scope.passed.get(name, ()) for name in wanted))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _writes(permissions: Permissions) -> list[str]:
    if isinstance(permissions, str):
        return [] if permissions == "read-all" else ["write-all"]
    return sorted(name for name, level in (permissions or {}).items() if level not in ("read", "none"))


def _has_the_code(job: JobDefinition, run: TriggeredRun, scope: _Scope) -> bool:
    """Whether a step may bring the builder's code. A job whose steps we cannot see may."""
    if not job.steps:
        return True
    if run.event in ON_THE_DEFAULT:
        return any(_fetches_the_head(step, run, scope) for step in job.steps)
    return any(step.uses.lower().partition("@")[0] not in _ONLY_CALL_THE_API for step in job.steps)


def _fetches_the_head(step: JobStep, run: TriggeredRun, scope: _Scope) -> bool:
    """Whether a step of a run on the default branch may go beyond that branch and the base."""
    if "checkout" in step.uses.lower():
        is_usual = step.uses.lower().startswith("actions/checkout@")
        ref = value_of(str(step.inputs.get("ref", "")), run.known) or ""
        reviewed = ("", scope.push.default_branch, scope.push.base)
        return not (is_usual and str(ref).removeprefix("refs/heads/") in reviewed)
    text = "\n".join([*_texts(step.model_dump()), *scope.handed])
    if _FETCHING_ACTION.search(step.uses) or _FETCHING_COMMAND.search(text):
        return True
    return bool(step.run or step.uses.startswith("./")) and bool(_NAMES_THE_HEAD.search(text))
