"""`eval`: what the reviewer adds, measured on a repository's own history."""
