"""Signed webhooks, sent once and in order. Like GitHub, it never retries by itself."""

import hashlib
import hmac
import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from queue import Queue
from threading import Thread

import httpx

from bot.sandbox.state.model import Json, Registration


@dataclass
class Delivery:
    guid: str
    event: str
    payload: Json
    status: int | None = None  # 0 if the app could not be reached, or the delivery was lost
    redelivery: bool = False
    at: float = 0


def sign(secret: str, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


class Hooks:
    def __init__(self, app: Registration, clock: Callable[[], float]) -> None:
        self.app, self.clock = app, clock
        self.deliveries: list[Delivery] = []
        self.lose: Callable[[Delivery], bool] = lambda delivery: False
        self._queue: Queue[Delivery | None] = Queue()
        self._client = httpx.Client(timeout=10, trust_env=False, verify=False)  # plain HTTP on loopback
        self._thread = Thread(target=self._keep_sending, name="webhooks", daemon=True)
        self._thread.start()

    def emit(self, event: str, payload: Json) -> None:
        if event in self.app.events or event.startswith("installation"):
            self.send(Delivery(str(uuid.uuid4()), event, json.loads(json.dumps(payload))))

    def send(self, delivery: Delivery) -> None:
        delivery.at = self.clock()
        self.deliveries.append(delivery)
        self._queue.put(delivery)

    @property
    def busy(self) -> bool:
        return self._queue.unfinished_tasks > 0

    def stop(self) -> None:
        self._queue.put(None)
        self._thread.join()
        self._client.close()

    def _keep_sending(self) -> None:
        while delivery := self._queue.get():
            try:
                delivery.status = 0 if self.lose(delivery) else self._post(delivery)
            except httpx.HTTPError:
                delivery.status = 0
            self._queue.task_done()

    def _post(self, delivery: Delivery) -> int:
        body = json.dumps(delivery.payload).encode()
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.guid,
            "X-Hub-Signature-256": sign(self.app.webhook_secret, body),
        }
        return self._client.post(self.app.webhook_url, content=body, headers=headers).status_code
