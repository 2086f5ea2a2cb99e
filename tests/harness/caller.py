"""A job, played by hand."""

import httpx

from action.api import tls
from bot.sandbox.api.apps import sign_identity
from bot.sandbox.runner.runner import identity
from gates.protocol.order import PROTOCOL


class Caller:
    """Calls the job API by hand, for the first order of a loop whose run never starts."""

    def __init__(self, story):
        story.world.runner.offline = True
        story.run()
        self.world, self.url = story.world, story.world.local.url
        [self.run] = story.world.runner.runs.values()
        self.order, self.ticket = self.run.inputs["order"], self.run.inputs["ticket"]

    def post(self, path, token, **body):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.post(f"{self.url}/jobs/{self.order}{path}", headers=headers, timeout=120, verify=tls(), **body)

    def claim(self, ticket, **wrong):
        body = {"run_id": self.run.json["id"], "run_attempt": self.run.json["run_attempt"], "protocol": PROTOCOL}
        return self.post("/claim", ticket, json=body | wrong).status_code

    def token(self, job="deliver", **wrong):
        about = {"id": self.world.hub.new_id(), "run_id": self.run.json["id"], "name": job, "status": "queued"}
        self.run.jobs.setdefault(job, about)
        return sign_identity(self.world.hub.url, identity(self.run, job) | {"aud": self.url} | wrong)

    def submit(self, token):
        return self.post("/result", token, json={"failure": {"kind": "auth"}}).status_code
