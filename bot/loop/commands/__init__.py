"""What each `/humanize` command does."""
