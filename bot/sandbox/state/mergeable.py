"""Whether a pull request can be merged. Like GitHub, the sandbox does not know when it is first asked."""

from bot.sandbox.state.model import Json, Repo

UNKNOWN = {"mergeable": None, "mergeable_state": "unknown"}


def mergeability(repo: Repo, pull: Json) -> Json:
    base, head = repo.branches.get(pull["base"]["ref"]), pull["head"]["sha"]
    if base is None or pull["state"] != "open":
        return UNKNOWN
    if (base, head) in repo.mergeable:
        return repo.mergeable[base, head]
    repo.mergeable[base, head] = _work_out(repo, pull, base, head)
    return UNKNOWN


def _work_out(repo: Repo, pull: Json, base: str, head: str) -> Json:
    if not repo.git.run("rev-list", "--max-count=1", base, f"^{head}"):
        return {"mergeable": True, "mergeable_state": "clean"}
    if repo.git.merge_tree(base, head) is None:
        return {"mergeable": False, "mergeable_state": "dirty"}
    rules = repo.rules_on(pull["base"]["ref"])
    strict = any(rule.get("parameters", {}).get("strict_required_status_checks_policy") for rule in rules)
    return {"mergeable": True, "mergeable_state": "behind" if strict else "clean"}
