"""The GitHub App: it decides, and never runs a model or a repository's code."""
