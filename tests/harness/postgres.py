"""A real PostgreSQL in a temporary folder, for as long as a test or a benchmark needs it."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from shutil import chown

import psycopg
import pytest


def programs():
    """The folder of the newest one that Debian has installed, if any."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return found[-1].parent if found else None


@contextmanager
def reserved_port():
    """Bound but not listening: our own server can bind it too, again and again, and no other program is given it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def postgres(disk=None):
    """Yields the URL of an empty database. With a `disk`, its tables are there, and its log is not."""
    if (folder := programs()) is None:
        pytest.skip("needs PostgreSQL in /usr/lib/postgresql, which .ci/install-tools installs")
    with tempfile.TemporaryDirectory(prefix="humanize-pg-") as data, reserved_port() as port:
        how = {"cwd": data, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": {}}
        if os.geteuid() == 0:  # it refuses to run as root
            chown(data, "nobody")
            how["user"] = "nobody"
        subprocess.run([folder / "initdb", "-N", "-A", "trust", "-U", "app", "-E", "UTF8", data], check=True, **how)
        server = subprocess.Popen(
            [folder / "postgres", "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", ""], **how
        )
        try:
            url = f"postgresql://app@127.0.0.1:{port}/postgres"
            _await(server, url)
            yield _on(disk, url) if disk else url
        finally:
            server.send_signal(signal.SIGQUIT)
            server.wait()


def _await(server, url):
    while server.poll() is None:
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            time.sleep(0.05)
    raise RuntimeError("PostgreSQL did not start.")


def _on(disk, url):
    """A log that cannot be written stops the whole server, which is no fault that the app could mend."""
    (space := disk / "tables").mkdir()
    if os.geteuid() == 0:
        chown(space, "nobody")
    with psycopg.connect(url, autocommit=True) as db:
        db.execute(f"CREATE TABLESPACE small LOCATION '{space}'")
        db.execute("CREATE DATABASE app TABLESPACE small")
    return url.removesuffix("postgres") + "app"
