"""Makes a story's jobs run with real unprivileged users."""

from tests.harness.tools import needs_root

SYSTEM_PYTHON = "/usr/bin/python3"  # the tests' own may be in a home folder, which those users cannot see


def isolate(story):
    """Returns the config for the agents and for their way to the test, to pass to `install` or `run`."""
    needs_root()
    runner = story.world.runner
    runner.action_inputs.pop("isolation", None)
    runner.env["PATH"] = "/usr/local/bin:/usr/bin:/bin"
    return {
        "builder": story.agents.config("one", SYSTEM_PYTHON),
        "reviewer": story.agents.config("other", SYSTEM_PYTHON),
        "network": [f"localhost:{story.agents.port}"],
    }
