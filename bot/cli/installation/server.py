"""What only a repository with a server needs: a workflow that calls it."""

from collections.abc import Iterator

import yaml

import workflows
from bot.cli.installation.requirement import Diagnosis, Requirement, finding
from bot.cli.installation.target import Site
from bot.github.repos import WORKFLOW_PATH
from bot.origin import is_pinned


class ServedWorkflow(Requirement[Site]):
    def check(self) -> Iterator[Diagnosis]:
        if text := self.site.file(WORKFLOW_PATH):  # if there is none, the config's check says so
            yield _judged(text, self.api.app.settings.public_url)


def _judged(text: str, public_url: str) -> Diagnosis:
    try:
        inputs, steps = _inputs(text), _action_steps(text)
    except (yaml.YAMLError, LookupError, TypeError, AttributeError) as error:
        return finding("FAIL", "broken_workflow", cause=" ".join(repr(error).split())[:200])
    shipped = workflows.workflow("", "")
    missing = sorted(_inputs(shipped) - inputs) + [each for each in ("inputs.order", "id-token") if each not in text]
    if missing:
        return finding("FAIL", "broken_workflow", cause=", ".join(missing))
    if wrong := [url for _, url in steps if url.rstrip("/") != public_url and "${{" not in url]:
        return finding("FAIL", "workflow_url", found=wrong[0], url=public_url)
    if loose := [uses for uses, _ in steps if not is_pinned(uses)]:
        return finding("warn", "not_pinned", uses=loose[0])
    return finding("ok", "workflow")


def _inputs(text: str) -> set[str]:
    return set(yaml.load(text, yaml.BaseLoader)["on"]["workflow_dispatch"]["inputs"])


def _action_steps(text: str) -> list[tuple[str, str]]:
    jobs = yaml.load(text, yaml.BaseLoader)["jobs"]
    by_name = {step.get("with", {}).get("step"): step for name in ("work", "deliver") for step in jobs[name]["steps"]}
    return [(by_name[name]["uses"], by_name[name]["with"]["url"]) for name in ("work", "deliver")]
