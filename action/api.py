"""The job's side of the app's job API."""

import ssl
from collections.abc import Callable
from functools import cache
from typing import Any

import httpx
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from action.job import Job
from gates.protocol.order import PROTOCOL, Instruction, Order
from gates.protocol.result import PushReport, Result

# Sends again for two minutes, while the other side is down.
through_an_outage = retry(
    retry=retry_if_exception_type(httpx.HTTPError), wait=wait_exponential(), stop=stop_after_attempt(8), reraise=True
)


class Refused(Exception):
    """A job's call was refused. `harmless` means that another run owns the order, or that nobody wants it."""

    def __init__(self, message: str, harmless: bool = False) -> None:
        super().__init__(message)
        self.harmless = harmless


@cache
def tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def identity_token(job: Job, audience: str) -> str:
    """A new OIDC token of this job."""
    url = httpx.URL(job.environ["ACTIONS_ID_TOKEN_REQUEST_URL"]).copy_add_param("audience", audience)
    bearer = {"Authorization": f"Bearer {job.environ['ACTIONS_ID_TOKEN_REQUEST_TOKEN']}"}
    return str(httpx.get(url, headers=bearer, timeout=30, verify=tls()).raise_for_status().json()["value"])


class AppClient:
    def __init__(self, job: Job) -> None:
        self.job = job

    def claim(self) -> Order:
        environ = self.job.environ
        run = {"run_id": environ["GITHUB_RUN_ID"], "run_attempt": environ["GITHUB_RUN_ATTEMPT"], "protocol": PROTOCOL}
        return Order.model_validate_json(self._call("POST", "/claim", lambda: self.job.ticket, json=run).content)

    def carried_bundle(self, of: str) -> bytes:
        return self._call("GET", "/carry", lambda: self.job.ticket, params={"of": of}).content

    def order(self) -> Order:
        return Order.model_validate_json(self._call("GET", "", self._identity).content)

    def submit(self, result: Result) -> None:
        self._call("POST", "/result", self._identity, json=result.model_dump(mode="json"))

    def instruction(self) -> Instruction:
        reply = self._call("POST", "/instruction", self._identity)
        return Instruction.model_validate_json(reply.content)

    def keep(self, bundle: bytes) -> None:
        self._call("PUT", "/bundle", self._identity, content=bundle)

    def report_push(self, report: PushReport) -> None:
        self._call("POST", "/pushed", self._identity, json=report.model_dump())

    def _identity(self) -> str:
        """A new OIDC token for each call, since the app takes each only once."""
        return identity_token(self.job, self.job.app_url)

    def _call(self, method: str, path: str, token: Callable[[], str], **body: Any) -> httpx.Response:
        """Calls the app's job API.

        Every route is safe to repeat, so an app that is restarting is simply asked again.
        """
        try:
            return _request(method, f"{self.job.app_url}/jobs/{self.job.order_id}{path}", token, body)
        except httpx.HTTPError as error:
            advice = "Re-run only this job once it is up."
            raise Refused(f"The app at {self.job.app_url} cannot be reached: {error}. {advice}") from error


@through_an_outage
def _request(method: str, url: str, token: Callable[[], str], body: dict[str, Any]) -> httpx.Response:
    headers = {"Authorization": f"Bearer {token()}"}
    reply = httpx.request(method, url, headers=headers, timeout=120, verify=tls(), **body)
    if reply.is_client_error:
        raise Refused(f"The app refused ({reply.status_code}): {reply.text}", reply.status_code == 409)
    return reply.raise_for_status()
