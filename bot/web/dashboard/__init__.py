"""A read-only view of every loop, for the app's operator. It needs a database and a clock, and no engine."""

from bot.web.dashboard.access import Dashboard
from bot.web.dashboard.routes import router, standalone

__all__ = ["Dashboard", "router", "standalone"]
