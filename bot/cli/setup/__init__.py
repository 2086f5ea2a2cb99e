"""`humanize-bot setup`: the mode with no server, installed, removed, or left for `serve`."""
