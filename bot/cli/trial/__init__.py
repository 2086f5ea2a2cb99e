"""One plan through a loop on a local repository, for `demo` and `try`."""
