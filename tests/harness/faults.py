"""Makes one thing go wrong in a world."""

import shutil

from bot.sandbox.errors import ApiError
from tests.harness.world import in_process


def fail(world, method, ending, status=502, message="Bad Gateway", **headers):
    """GitHub fails every such call, until the function that is returned is called."""

    def hook(call):
        if call.route.method == method and call.route.template.endswith(ending):
            raise ApiError(status, message, **headers)

    world.sandbox.before.append(hook)
    return lambda: world.sandbox.before.remove(hook)


def never_send(world, which=lambda delivery: True):
    """These webhooks are not even listed as failed. Returns the function that ends it."""
    hooks, send = world.hub.hooks, world.hub.hooks.send
    hooks.send = lambda delivery: None if which(delivery) else send(delivery)
    return lambda: setattr(hooks, "send", send)


def jobs_die(world, which, note=None):
    """These jobs fail before our code starts, with GitHub's `note` on them. Returns the function that ends it."""

    def launch(job):
        if not which(job):
            return in_process(job)
        job.run.jobs[job.name]["annotations"] = [{"annotation_level": "failure", "message": note}] if note else []
        job.run.jobs[job.name]["steps"] = [{"name": "Set up job", "number": 1, "conclusion": "failure"}]
        return 1

    world.runner.launcher = launch
    return lambda: setattr(world.runner, "launcher", in_process)


def wait_until(story, condition, seconds=5, at_most=100):
    """Moves the clock in small steps, so that each retry gets its turn."""
    for _ in range(at_most):
        if condition():
            return
        story.wait(seconds=seconds)
    raise AssertionError("It never happened.")


def storage_is_full(world):
    """Every upload fails its job. Returns the function that ends it."""

    def launch(job):
        code = in_process(job)
        if job.name != "work":
            return code
        shutil.rmtree(job.env["HUMANIZE_ARTIFACT"])
        message = "Failed to CreateArtifact: Artifact storage quota has been hit. Unable to upload any new artifacts."
        job.run.jobs[job.name]["annotations"] = [{"annotation_level": "failure", "message": message}]
        return 1

    world.runner.launcher = launch
    return lambda: setattr(world.runner, "launcher", in_process)
