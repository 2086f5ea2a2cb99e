"""`humanize-bot setup`: the mode with no server, installed, examined, removed, or left for `serve`."""
