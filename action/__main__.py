"""`python -I -m action work|deliver`"""

import os
import signal
import sys

from action.isolation import elevate


def _unwind(*_: object) -> None:
    """Exits by an exception, so that a cancelled job still ends its agent and reports its cost.

    Ignores later signals.
    """
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    sys.exit(143)


signal.signal(signal.SIGINT, _unwind)
signal.signal(signal.SIGTERM, _unwind)
step = sys.argv[-1]
if elevate.MARK in sys.argv:
    elevate.take_over()
elif sudo := elevate.sudo(step, os.environ):
    sys.exit(elevate.start(sudo, step, os.environ))

from action.main import run  # noqa: E402  (slow to import, and not needed above)

sys.exit(run(step, os.environ))
