"""`python -I -m bot.conductor`"""

import os
import sys

from bot import logs
from bot.conductor.conductor import Machine
from bot.conductor.main import conduct

environ = dict(os.environ)
key = os.environ.pop("HUMANIZE_APP_KEY", "")  # so that no child inherits it
logs.as_json("info", [key])
sys.exit(conduct(Machine(environ)))
