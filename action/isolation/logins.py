"""Shares a CLI's login with an account, through a copy that is kept in step with the person's own file.

A refresh token works once, so each side must get the other's refresh at once. A mount of the file itself would not do:
CLIs save by renaming a new file over the old one, which fails on a mount and is not seen through one.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

LOGIN_BYTES = 2**20
SECONDS_BETWEEN_LOOKS = 0.25


@contextmanager
def shared(login: Path, folder: Path) -> Iterator[None]:
    """Makes `folder`, with a copy of the login. Meanwhile a change to either file reaches the other."""
    own, copy, over = login.resolve(), folder / login.name, Event()
    folder.mkdir(mode=0o700)
    first = _carry_over(own, copy, None)

    def keep_in_step(agreed: bytes | None) -> None:
        while not over.wait(SECONDS_BETWEEN_LOOKS):
            agreed = _carry_over(own, copy, agreed)
        _carry_over(own, copy, agreed)

    keeper = Thread(target=keep_in_step, args=(first,), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        over.set()
        keeper.join()


def _carry_over(own: Path, copy: Path, agreed: bytes | None) -> bytes | None:
    """Returns what both files now hold. If both have changed since they held `agreed`, the person's stands."""
    with suppress(OSError, ValueError, RecursionError):  # gone or half written, so it is left for the next look
        if (content := _read(own)) != agreed:
            _replace(copy, content)
        elif (content := _read(copy)) != agreed:
            _replace(own, content)
        return content
    return agreed


def _read(file: Path) -> bytes:
    """The file's whole JSON. An agent may have left a link or a pipe in its place."""
    descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        content = os.read(descriptor, LOGIN_BYTES)
    finally:
        os.close(descriptor)
    json.loads(content)
    return content


def _replace(file: Path, content: bytes) -> None:
    descriptor, name = tempfile.mkstemp(dir=file.parent)
    try:
        with os.fdopen(descriptor, "wb") as new:
            new.write(content)
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)
