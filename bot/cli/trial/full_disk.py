"""Ends `try` with one line when its disk fills, in place of a traceback from every thread."""

import logging
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.cli.common import CannotStart
from bot.templates.terminal import words

ROOM_BYTES = 2**18


class Disk:
    def __init__(self, folder: Path) -> None:
        self.folder, self._looked_at = folder, 0.0
        self._error: OSError | None = None

    def check(self) -> None:
        """Refuses to go on if the disk is full. It looks once a second, however often it is called."""
        if time.monotonic() > self._looked_at + 1:
            self._looked_at = time.monotonic()
            self.has_room()
        if self._error:
            raise CannotStart(words("try.disk_full", folder=self.folder, cause=self._error.strerror))

    def has_room(self) -> bool:
        """Tests for room by writing, since a quota does not show in the free space. Once full, it counts as full."""
        try:
            with tempfile.TemporaryFile(dir=self.folder) as file:
                file.write(bytes(ROOM_BYTES))
        except OSError as error:
            self._error = self._error or error
        return self._error is None


@contextmanager
def watched(folder: Path) -> Iterator[Disk]:
    """Watches the folder's disk. Whatever fails while the disk is full is put down to that."""
    disk, handler, usual = Disk(folder), logging.StreamHandler(), threading.excepthook
    handler.setLevel(logging.WARNING)
    handler.addFilter(lambda record: disk.has_room())
    logging.getLogger().addHandler(handler)
    threading.excepthook = lambda failure: usual(failure) if disk.has_room() else None
    try:
        disk.check()
        yield disk
    except Exception:
        disk.has_room()
        disk.check()
        raise
    finally:
        if disk.has_room():  # or else threads that are still failing must stay quiet until the exit
            logging.getLogger().removeHandler(handler)
            threading.excepthook = usual
