"""The job's side of the mode with no server: it reads its order from the state branch, and answers in an artifact."""

import base64
import json
import time
from typing import Any, NoReturn

import httpx

from action.api import AppClient, Refused, through_an_outage, tls
from action.job import Job
from gates.protocol import state_branch
from gates.protocol.order import PROTOCOL, Order
from gates.protocol.result import Failure, Report, Result, Usage
from gates.protocol.state_branch import BRANCH, BUNDLE_FILE, RESULT_FILE, DeliveredResult, Posting

CLAIM_PAUSES = (0.2, 0.5, 1, 1, 2, 2, 3, 5, 5, 10, 10, 20, 30, 30, 60, 60, 60)  # five minutes
NOT_NAMED = "The order is closed, or the conductor did not name this run in time. Nothing was spent."
OTHER_PROTOCOL = (
    "The action speaks job protocol {action}, and the conductor's order {order}. "
    "Pin the same version in each of .github/workflows/humanize*.yml."
)


class _OtherProtocol(Refused):
    """Another version of the conductor posted the order."""


class BranchClient:
    """Takes a turn's order from the state branch, and leaves its result in the artifact."""

    def __init__(self, job: Job) -> None:
        self.job, self.folder = job, job.artifact.with_name("result")

    def claim(self) -> Order:
        """Waits for the state to name this run, and returns its order.

        The conductor saves the run's id just after the dispatch, so we may be here first.
        """
        job = self.job
        if job.environ["GITHUB_RUN_ATTEMPT"] != "1":
            raise Refused("Only a run's first attempt may do the work. There is nothing to do.", harmless=True)
        self._check_trust()
        try:
            posting = self._awaited(CLAIM_PAUSES)
        except _OtherProtocol as refusal:
            self._decline(str(refusal))
        return posting.order if posting and posting.wanted else self._decline(NOT_NAMED)

    def carried_bundle(self, of: str) -> bytes:
        """An earlier order's commits, from its artifact. Empty if that has expired."""
        posting = self._posting()
        run_id = posting and posting.carry_runs.get(of)
        listed = run_id and call(self.job, f"/actions/runs/{run_id}/artifacts")
        id = state_branch.newest_result(listed.json()["artifacts"]) if listed else None
        archive = call(self.job, f"/actions/artifacts/{id}/zip") if id else None
        return (archive and state_branch.unzipped(archive.content, BUNDLE_FILE)) or b""

    def order(self) -> Order:
        self._check_trust()
        try:
            if posting := self._awaited(CLAIM_PAUSES[:4]):
                return posting.order
        except _OtherProtocol as refusal:
            report, declined = self.job.report_file, _declined(str(refusal))
            if not (report.is_file() and report.read_bytes() == declined.model_dump_json().encode()):
                raise  # the work may be paid for, so this job runs again once the conductor has posted the order anew
            self.submit(Result(**dict(declined)))
        raise Refused("The order is closed. There is nothing to deliver.", harmless=True)

    def submit(self, result: Result) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        delivery = DeliveredResult(**dict(result), protocol=PROTOCOL)
        (self.folder / RESULT_FILE).write_text(delivery.model_dump_json(), encoding="utf-8")

    def keep(self, bundle: bytes) -> None:
        (self.folder / BUNDLE_FILE).write_bytes(bundle)

    def _check_trust(self) -> None:
        """Refuses unless the App started the run and the state branch is locked.

        The App's name comes from the workflow, which nothing with a job's token can change.
        """
        environ = self.job.environ
        if environ["GITHUB_ACTOR"].lower() != f"{environ['HUMANIZE_APP'].lower()}[bot]":
            raise Refused("Only the App may start this workflow. There is nothing to do.", harmless=True)
        rules = call(self.job, f"/rules/branches/{BRANCH}", params={"per_page": 100})
        if not (rules and state_branch.is_locked(rule["type"] for rule in rules.json())):
            raise Refused(f"No ruleset guards `{BRANCH}`, so its orders prove nothing. Run `humanize-bot setup`.")

    def _decline(self, why: str) -> NoReturn:
        """Reports that nothing was spent, and ends the job. A named run that reports nothing is charged in full."""
        self.job.artifact.mkdir(parents=True, exist_ok=True)
        self.job.report_file.write_text(_declined(why).model_dump_json())
        raise Refused(why, harmless=True)

    def _awaited(self, pauses: tuple[float, ...]) -> Posting | None:
        for pause in pauses:
            if posting := self._posting():
                return posting
            time.sleep(pause)
        return self._posting()

    def _posting(self) -> Posting | None:
        text = read(self.job, state_branch.posting_file(self.job.order_id))
        if not text:
            return None
        posted = json.loads(text)  # only these two fields are the same in every protocol
        if str(posted["run_id"]) != self.job.environ["GITHUB_RUN_ID"]:
            raise Refused("Another run owns the order. There is nothing to do.", harmless=True)
        if (protocol := posted["order"]["protocol"]) != PROTOCOL:
            raise _OtherProtocol(OTHER_PROTOCOL.format(action=PROTOCOL, order=protocol))
        return Posting.model_validate(posted)


def _declined(why: str) -> Report:
    return Report(failure=Failure(kind="lost", detail=why), usage=Usage())


Client = AppClient | BranchClient


def connect(job: Job) -> Client:
    if not (job.app_url or job.environ.get("HUMANIZE_APP")):
        raise Refused("The action needs the input `url`, or `app` if there is no server.")
    return AppClient(job) if job.app_url else BranchClient(job)


def read(job: Job, path: str) -> bytes | None:
    """One file of the branch. GitHub sends one over 1 MB only as a blob."""
    reply = call(job, f"/contents/{path}", params={"ref": state_branch.REF})
    if reply and reply.json()["encoding"] != "base64":
        reply = call(job, f"/git/blobs/{reply.json()['sha']}")
    return base64.b64decode(reply.json()["content"]) if reply else None


def call(job: Job, path: str, method: str = "GET", **options: Any) -> httpx.Response | None:
    """Calls GitHub with the job's own token. None for what is not there."""
    url = f"{job.environ['GITHUB_API_URL']}/repos/{job.environ['GITHUB_REPOSITORY']}{path}"
    options |= {"headers": {"Authorization": f"Bearer {job.read_token}"}, "follow_redirects": True, "timeout": 120}

    @through_an_outage
    def send() -> httpx.Response | None:
        reply = httpx.request(method, url, verify=tls(), **options)
        if reply.status_code in (404, 410):
            return None
        if reply.is_client_error and reply.status_code != 429:
            raise Refused(f"GitHub refused {path} ({reply.status_code}): {reply.text}")
        return reply.raise_for_status()

    try:
        return send()
    except httpx.HTTPError as error:
        raise Refused(f"GitHub cannot be reached: {error}. Re-run this job once it is up.") from error
