"""The inbox of `try` keeps each key's order, and loses nothing to an interruption."""

import subprocess
import sys
import time
from threading import Event

import pytest

from bot.engine.inbox.in_process import InProcess
from bot.store.database import Database
from bot.store.inbox import take_from_dbos
from tests.harness.tools import ROOT

KILLED = """
import os, sys, threading
from bot.engine.inbox import {module}
from bot.store.database import Database

inbox, database, under_way = {inbox}, Database(sys.argv[1]), threading.Event()
database.migrate()
inbox.start(database, lambda message: message["n"] and (under_way.set(), threading.Event().wait()), "local")
for n in range(4):
    inbox.enqueue("key", "event", {{"key": "key", "n": n}})
under_way.wait()
os._exit(0)
"""


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/app.sqlite")
    yield database
    database.close()


def drain(inbox):
    while inbox.busy():
        time.sleep(0.01)
    inbox.stop()


def handled_at_the_next_start(database):
    inbox, handled = InProcess(), []
    inbox.start(database, lambda message: handled.append(message["n"]), "local")
    drain(inbox)
    return handled


def test_a_slow_message_holds_up_its_own_key_and_no_other(database):
    inbox, handled, other_is_done = InProcess(), [], Event()

    def handle(message):
        if message["n"] == 0:
            other_is_done.wait(10)
        handled.append(message["n"])
        if message["n"] == 3:
            other_is_done.set()

    inbox.start(database, handle, "local")
    for n, key in enumerate("aaab"):
        inbox.enqueue(key, "event", {"n": n})
    drain(inbox)

    assert handled == [3, 0, 1, 2] and handled_at_the_next_start(database) == []


@pytest.mark.parametrize(
    ("module", "inbox"), [("in_process", "in_process.InProcess()"), ("queue", "queue")], ids=["its own", "DBOS's"]
)
def test_what_a_killed_run_left_is_handled_in_order_and_once(database, module, inbox):
    program = KILLED.format(module=module, inbox=inbox)
    subprocess.run([sys.executable, "-c", program, database.url], check=True, cwd=ROOT)
    for _ in range(2):
        with database.begin() as db:
            take_from_dbos(db)

    assert handled_at_the_next_start(database) == [1, 2, 3]
    assert handled_at_the_next_start(database) == []


def test_the_app_runs_without_importing_dbos(tmp_path):
    program = """
import pathlib, sys
from bot.cli.trial.session import Local
with Local(pathlib.Path(sys.argv[1]), in_process=True) as local:
    assert local.engine.running and "dbos" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True, cwd=ROOT)


def test_a_run_of_hints_to_one_loop_is_handled_as_one_and_none_passes_a_command(database):
    events = [
        {"kind": "changed", "branch": "main"},
        {"kind": "changed", "number": 5, "on_pull": True},
        {"kind": "changed", "recheck": "anew"},
        {"kind": "commanded"},
        {"kind": "commanded"},
        {"kind": "changed", "recheck": "anew"},
    ]
    database.migrate()
    inbox, handled = InProcess(threaded=False), []
    inbox.start(database, handled.append, "local")
    for id, event in enumerate(events):
        inbox.enqueue("key", "event", {"key": "key", "loop_id": "1-2-1", "event": event | {"id": id}})

    inbox.drain()

    assert [[each["event"]["id"], *each.get("repeats", [])] for each in handled] == [[0, 1], [2], [3], [4], [5]]
    assert handled_at_the_next_start(database) == []
