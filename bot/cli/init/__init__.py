"""`humanize-bot init`, and what it works out about a repository."""
