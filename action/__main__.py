"""`python -I -m action work|deliver`"""

import gc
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

gc.set_threshold(50_000)  # at the usual 700, a tenth of a short job goes to collecting

from action.main import run  # noqa: E402  (slow to import, and not needed above)

exit_code = run(step, os.environ)
gc.freeze()  # Python would search all that it has loaded for cycles, just to end
sys.exit(exit_code)
