"""The GitHub App: it decides, and never runs a model or a repository's code."""

import gates  # noqa: F401 (it keeps the released import paths working)
