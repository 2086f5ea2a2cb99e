"""Those who act on the sandbox from outside."""
