"""git, as the jobs use it."""
