"""What an administrator sets on a repository: rulesets, Environments, and which workflows may run."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from bot.sandbox.errors import ApiError
from bot.sandbox.state.model import Json, Repo

ACTIONS = "github-actions[bot]"
ACTIONS_APP = {"id": 15368, "slug": "github-actions"}
PASSING = ("success", "neutral", "skipped")
PROVIDER_PATTERNS = (
    "gh[pousr]_[A-Za-z0-9]{36}",
    "github_pat_[A-Za-z0-9_]{82}",
    "sk-ant-api03-[A-Za-z0-9_-]{95}",
    "sk_live_[A-Za-z0-9]{24}",
    "npm_[A-Za-z0-9]{36}",
    "hf_[A-Za-z]{34}",
)
Actors = set[tuple[str, int]]

# git runs this for each ref of a push. RULES has a rule's type and a branch's pattern on each line.
UPDATE_HOOK = """#!/bin/sh
change=update
case "$2" in 0000000000*) change=creation;; esac
case "$3" in 0000000000*) change=deletion;; esac
while read -r rule pattern passed; do
  case "$1" in refs/heads/$pattern) ;; *) continue;; esac
  case "$rule $change" in
    "non_fast_forward update") git merge-base --is-ancestor "$2" "$3" && continue;;
    "required_status_checks update") case "$passed" in *"$3"*) continue;; esac;;
    "$change $change") ;;
    *) continue;;
  esac
  echo "error: GH013: Repository rule violations found for $1: $rule" >&2
  exit 1
done <<END
$RULES
END
"""


@dataclass
class Environment:
    branches: list[str] | None = None  # the patterns of those that may use it; None lets every ref
    secrets: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


@dataclass
class RepoSettings:
    rulesets: dict[int, Json] = field(default_factory=dict)
    environments: dict[str, Environment] = field(default_factory=dict)
    policies: dict[int, Json] = field(default_factory=dict)
    disabled: set[str] = field(default_factory=set)  # workflows, by path
    unregistered: set[str] = field(default_factory=set)  # workflows that GitHub has yet to notice, by path
    actions: Json = field(default_factory=lambda: {"enabled": True, "allowed_actions": "all"})
    selected_actions: Json = field(default_factory=dict)  # the allow-list, where `allowed_actions` is "selected"
    private_members: set[str] = field(default_factory=set)  # of the organization, whom events show as strangers
    passing_faults: int = 0  # how many of the next pushes are rejected with "Internal Server Error"
    activity: list[Json] = field(default_factory=list)  # each change of a branch, and who made it
    default_token: str = "read"  # what a job with no `permissions` may do: "read" or "write"
    private_on_pro: bool = False  # that plan has rulesets and Environments, and no policies for Actions
    secret_patterns: list[str] = field(default_factory=list)  # that push protection refuses; none while it is off

    def protect_pushes(self, *custom: str) -> None:
        """Turns on push protection, for some providers' tokens and for these extended regular expressions."""
        self.secret_patterns = [*PROVIDER_PATTERNS, *custom]

    def put_ruleset(self, repo: Repo, id: int, ruleset: Json | None) -> None:
        """Stores the ruleset. None deletes it."""
        for rules in repo.rules.values():
            rules[:] = [rule for rule in rules if rule.get("ruleset_id") != id]
        self.rulesets.pop(id, None)
        if ruleset is None:
            return
        self.rulesets[id] = ruleset | {"id": id}
        for pattern in _patterns(repo, ruleset):
            repo.rules.setdefault(pattern, []).extend(rule | {"ruleset_id": id} for rule in ruleset["rules"])
        hook = repo.git.path / "hooks/update"
        hook.write_text(UPDATE_HOOK)
        hook.chmod(0o755)

    def for_hook(self, repo: Repo, actors: Actors) -> dict[str, str]:
        rules = self._binding(repo, actors)
        lines = (f"{rule['type']} {at} {' '.join(_passed(repo, rule))}" for at, rule in rules)
        return {"RULES": "\n".join(lines), "SECRET_PATTERNS": "|".join(self.secret_patterns)}

    def check_change(self, repo: Repo, branch: str, sha: str | None, actors: Actors) -> None:
        """Refuses a change that breaks a ruleset, when it does not come through git."""
        old = repo.branches.get(branch)
        types = {rule["type"] for pattern, rule in self._binding(repo, actors) if fnmatchcase(branch, pattern)}
        broken = types & {"update" if old and sha else "creation" if sha else "deletion"}
        if broken or ("non_fast_forward" in types and old and sha and repo.git.run("rev-list", old, f"^{sha}")):
            raise ApiError(422, f"Repository rule violations found for refs/heads/{branch}")

    def admits(self, environment: str | None, ref: str) -> bool:
        """Whether the ref may use the Environment.

        An Environment that a workflow names and nobody made has no limits.
        """
        allowed = self.environment(environment).branches
        return allowed is None or any(fnmatchcase(ref, f"refs/heads/{pattern}") for pattern in allowed)

    def environment(self, name: str | None) -> Environment:
        return self.environments.get(name or "", Environment())

    def lets_run(self, path: str, event: str) -> bool:
        """Whether the event may start the workflow.

        A policy's events are an allow-list. With none, a public repository blocks `pull_request_target`.
        """
        lists = [
            rule["parameters"]["allowed_events"]
            for policy in self.policies.values()
            if policy["enforcement"] == "active"
            and {path, "~ALL"} & {*policy["conditions"]["workflow_path"]["include"]}
            for rule in policy["rules"]
            if rule["type"] == "restrict_action_events"
        ]
        usual = self.private_on_pro or event != "pull_request_target"
        allowed = all(event in each for each in lists) if lists else usual
        return allowed and path not in self.disabled | self.unregistered

    def _binding(self, repo: Repo, actors: Actors) -> list[tuple[str, Json]]:
        return [
            (pattern, rule)
            for ruleset in self.rulesets.values()
            if not any((each["actor_type"], each["actor_id"]) in actors for each in ruleset.get("bypass_actors", []))
            for pattern in _patterns(repo, ruleset)
            for rule in ruleset["rules"]
        ]


def satisfies(repo: Repo, sha: str, rule: Json) -> bool:
    """Whether the commit has each check that the rule requires, from the App that it is tied to, if any."""

    def passes(wanted: Json) -> bool:
        named = [run for run in repo.check_runs if (run["head_sha"], run["name"]) == (sha, wanted["context"])]
        theirs = [run for run in named if wanted.get("integration_id") in (None, run["app"]["id"])]
        return bool(theirs) and theirs[-1]["conclusion"] in PASSING

    return all(map(passes, rule["parameters"]["required_status_checks"]))


def _passed(repo: Repo, rule: Json) -> list[str]:
    checked = {run["head_sha"] for run in repo.check_runs} if rule["type"] == "required_status_checks" else ()
    return [sha for sha in checked if satisfies(repo, sha, rule)]


def _patterns(repo: Repo, ruleset: Json) -> list[str]:
    names = ruleset["conditions"]["ref_name"]["include"] if ruleset["enforcement"] == "active" else []
    special = {"~DEFAULT_BRANCH": repo.default_branch, "~ALL": "*"}
    return [special.get(name, name.removeprefix("refs/heads/")) for name in names]
