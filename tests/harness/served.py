"""A world in real time, whose app is one or more `humanize-bot serve` processes that can be killed."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from threading import Lock, Thread

import httpx
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import select

from bot.cli.trial.local import Local
from bot.store import tables
from tests.harness.postgres import reserved_port
from tests.harness.world import Clock, in_process

PATIENCE_SECONDS = 500
SERVE = ("-c", "from bot.cli.main import app; app()", "serve")


def until(condition, what="It", pause=0.1):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"{what} never happened."
        time.sleep(pause)
    return found


class Replica:
    def __init__(self, env, port, log, program=SERVE):
        self.argv = [sys.executable, *program, "--port", str(port)]
        self.env, self.port, self.log, self.process = env, port, log, None
        self._restarting = Lock()
        self.client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, verify=False, timeout=120)

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.argv, env=self.env, cwd=Path(__file__).parents[2], stdout=log, stderr=log
            )

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        with self._restarting:
            self.kill()
            self.start()

    def is_ready(self):
        with self._restarting:
            assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.client.get("/readyz").is_success
        return False

    @property
    def lines(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    @property
    def metrics(self):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        return {":".join([each.name, *each.labels.values()]): each.value for one in families for each in one.samples}


class Balancer:
    """Hands each connection to the next replica that takes it."""

    def __init__(self, socket, ports):
        self.ports, self._turns = ports, count()
        self.watch = lambda data: None
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = Thread(target=self._run, args=[socket], daemon=True)
        self._thread.start()

    def stop(self):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _run(self, socket):
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            server = runner.run(asyncio.start_server(self._connect, sock=socket))
            runner.run(self._stop.wait())
            server.close()

    async def _connect(self, reader, writer):
        first = next(self._turns) % len(self.ports)
        for port in self.ports[first:] + self.ports[:first]:
            with suppress(OSError, asyncio.CancelledError):
                replies, requests = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(self._pass(reader, requests), self._pass(replies, writer))
                break
        writer.close()

    async def _pass(self, source, sink):
        with suppress(OSError):
            while data := await source.read(2**16):
                self.watch(data)
                sink.write(data)
        sink.close()


class Served:
    """Takes `Story`s as `World` does, but their verbs return at once: wait with `until`."""

    def __init__(self, root, database_url=None, replicas=1, **settings):
        self.clock, self.cleanup = Clock(), ExitStack()  # stories move this clock; the app reads the real one
        self.local = Local(root, database_url=database_url)  # for its sandbox and its readers; its app never starts
        self.sandbox, self.hub, self.runner = self.local.sandbox, self.local.sandbox.hub, self.local.sandbox.runner
        self.database = self.local.engine.services.database
        self.runner.launcher = in_process
        values = {name: value for name, value in self.local.settings if value is not None} | settings
        env = {f"HUMANIZE_{name.upper()}": _plain(value) for name, value in values.items()}
        env |= {"PATH": os.environ["PATH"], "HOME": str(root)}
        ports = [self.cleanup.enter_context(reserved_port()) for _ in range(replicas)]
        self.replicas = [Replica(env, port, root / f"serve-{port}.log") for port in ports]

    def __enter__(self):
        self.balancer = Balancer(self.local.server.socket, [each.port for each in self.replicas])
        self.sandbox.start()
        for stop in (self.database.close, self.sandbox.stop, self.balancer.stop):
            self.cleanup.callback(stop)
        for replica in self.replicas:
            self.cleanup.callback(replica.kill)
        self.cleanup.callback(self.sandbox.after.clear)  # so that no hook starts one again
        self.cleanup.callback(self.runner.stop)
        return self

    def __exit__(self, *exception):
        self.cleanup.close()

    def start(self):
        for replica in self.replicas:
            replica.start()
        self.await_start()

    def await_start(self):
        until(lambda: all(replica.is_ready() for replica in self.replicas), "The start")

    def settle(self, **time):
        pass

    wait = settle

    def is_quiet(self):
        """Nothing is queued, held or waiting for a retry."""
        sent, numbers = len(self.hub.hooks.deliveries), self.replicas[0].metrics
        with self.database.begin() as db:
            retries = db.scalars(select(tables.timers.c.name).where(tables.timers.c.name.endswith(":again"))).all()
        busy = any(numbers[f"humanize_{name}"] for name in ("queued_messages", "held_events", "pending_effects"))
        return not (busy or retries or self.sandbox.busy) and sent == len(self.hub.hooks.deliveries)


def _plain(value):
    return value.get_secret_value() if hasattr(value, "get_secret_value") else str(value)
