"""What the conductor asks of GitHub, beyond what the engine does."""

import contextlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime

import httpx

from bot.github import missed_events, runs
from bot.github.client import Json, Rejected, RepoApi, Unavailable
from bot.github.models import Comment, Conversation, Job, PullHeads, User, WorkflowRun
from bot.github.repos import TIMER_FILE
from bot.github.webhooks import LABEL, shrink
from bot.loop.model.events import AnyEvent, Commanded, Reviewed
from bot.loop.model.records import Repo
from gates.model import Model
from gates.protocol import state_branch

_GITHUBS_STEPS = ("Set up job", "Post ", "Stop containers", "Complete job", "Complete runner")
_EDITS = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(last: 100) { nodes { fullDatabaseId lastEditedAt } }
  } }
}"""


class Activity(Model):
    after: str
    actor: User | None = None


class ListedComment(Comment):
    issue_url: str
    html_url: str


class ListedPull(PullHeads):
    updated_at: datetime


class JobStep(Model):
    name: str
    conclusion: str | None = None


class RunJob(Job):
    runner_id: int | None = None
    steps: list[JobStep] = []


def event(repo: Repo, name: str, id: str, /, **payload: object) -> AnyEvent | None:
    """What the App's webhook would have made of it."""
    where = {"repository": {"id": repo.id, "full_name": repo.name}, "installation": {"id": repo.installation}}
    return shrink(name, id, payload | where)


# The state branch, and tokens


def activity(api: RepoApi) -> Iterator[Activity]:
    """Who moved the state branch, newest first."""
    path = f"/repos/{api.repo.name}/activity"
    return map(Activity.model_validate, api.app.listed(path, api.repo.installation, ref=state_branch.REF))


def revoke(api: RepoApi, token: str) -> None:
    with contextlib.suppress(httpx.HTTPError):  # it expires within the hour anyway
        url = f"{api.app.settings.github_api_url}/installation/token"
        httpx.delete(url, headers={"Authorization": f"Bearer {token}"}, verify=url.startswith("https"))


# Runs


def start_turn(api: RepoApi, ref: str, inputs: dict[str, str], tried_before: bool) -> int:
    """The run's id. Anyone with a write token can start one with the same title, so ours is the App's."""
    found = runs.find_run(api, inputs["order"]) if tried_before else None
    by_us = found and found.actor and found.actor.login == api.app.login
    if found and by_us and found.status != "completed" and found.run_attempt == 1:
        return found.id
    # That token can also give a tag the branch's name, and we would believe the result of the tag's workflow.
    if (run_id := runs.dispatch(api, f"refs/heads/{ref}", inputs)) is None:
        raise Unavailable("GitHub did not say which run it started")
    return run_id


def jobs_of(api: RepoApi, run_id: int) -> list[RunJob]:
    return [RunJob.model_validate(each) for each in api.get(f"/actions/runs/{run_id}/jobs")["jobs"]]


def never_began(run: WorkflowRun, jobs: list[RunJob]) -> bool:
    """Whether GitHub shows that an ended run never reached the action, which is the last step of `work`."""
    work = next((job for job in jobs if job.name == "work"), None)
    if run.run_attempt != 1 or run.conclusion == "success":
        return False
    if work is None:
        return run.conclusion in ("startup_failure", "cancelled") and not jobs
    if not work.steps:
        return not work.runner_id
    own = [step for step in work.steps if not step.name.startswith(_GITHUBS_STEPS)]
    return own[-1].conclusion == "skipped" if own else work.steps[0].conclusion == "failure"


def delivered(api: RepoApi, run_id: int) -> bytes | None:
    """The result's artifact. It counts only if `deliver` succeeded, and so replaced any other of that name."""
    if not any((job.name, job.conclusion) == ("deliver", "success") for job in jobs_of(api, run_id)):
        return None
    id = state_branch.newest_result(api.get(f"/actions/runs/{run_id}/artifacts")["artifacts"])
    try:
        path = f"/repos/{api.repo.name}/actions/artifacts/{id}/zip"
        return api.app.request("GET", path, api.repo.installation).content if id else None
    except Rejected as error:
        if error.status not in (404, 410):
            raise
        return None


def switch(api: RepoApi, file: str, on: bool) -> None:
    try:
        api.send("PUT", f"/actions/workflows/{file}/{'enable' if on else 'disable'}")
    except Rejected as error:
        if on or "not active" not in str(error):
            raise


def start(api: RepoApi, ref: str, file: str = TIMER_FILE) -> None:
    api.send("POST", f"/actions/workflows/{file}/dispatches", ref=ref)


def relayed_pull(run: WorkflowRun) -> int | None:
    """The pull request that a relay's title points at. Its author may have chosen it."""
    match = re.search(r"#(\d{1,9})$", run.display_title or "")
    return int(match[1]) if match else None


# What people wrote


def commands(api: RepoApi, since: float) -> Iterator[tuple[AnyEvent, bool]]:
    """Those in any conversation, oldest first, each with whether it was edited."""
    listed = api.pages("/issues/comments", since=datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    for comment in sorted(map(ListedComment.model_validate, listed), key=lambda each: each.id):
        on_pull: Json | None = {} if re.search(r"/pull/\d+#", comment.html_url) else None
        issue = Conversation(number=int(comment.issue_url.rpartition("/")[2]), pull_request=on_pull)
        about = {"action": "created", "sender": comment.user, "comment": comment.model_dump(), "issue": issue}
        if comment.user and (found := event(api.repo, "issue_comment", "", **about)):
            yield found, comment.created_at.timestamp() < int(since) or missed_events.was_edited(api, comment)


def feedback(api: RepoApi, number: int, since: float) -> Iterator[tuple[AnyEvent, bool]]:
    """The same for reviews, their threads and their own text. Only GraphQL says whether one was edited."""
    found, recent = {}, missed_events.recent_reviews(api, number, since)
    yield from ((each, False) for each in missed_events.reviewed(api, number, recent))
    yield from missed_events.in_threads(api, number, since, recent)
    for review in recent:
        about = {"sender": review.user, "review": review.model_dump(), "pull_request": {"number": number}}
        said = event(api.repo, "pull_request_review", "", action="submitted", **about)
        if isinstance(command := said.command if isinstance(said, Reviewed) else said, Commanded):
            found[str(review.id)] = command
    if found:
        owner, name = api.repo.name.split("/")
        nodes = api.graphql(_EDITS, owner=owner, name=name, number=number)["repository"]["pullRequest"]["reviews"]
        as_written = {str(each["fullDatabaseId"]) for each in nodes["nodes"] if each["lastEditedAt"] is None}
        yield from ((command, id not in as_written) for id, command in found.items())


def label(api: RepoApi, number: int) -> None:
    api.send("POST", f"/issues/{number}/labels", labels=[LABEL])


def open_pulls(api: RepoApi) -> list[ListedPull]:
    return [ListedPull.model_validate(each) for each in api.pages("/pulls", state="open")]
