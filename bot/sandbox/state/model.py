"""What the sandbox remembers. GitHub's own objects are kept as the JSON that its API returns."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from bot.sandbox.state.git import Git

Json = dict[str, Any]
SEARCHED = 1000  # how many of a commit's newest check suites, or runs, a list shows


@dataclass
class Registration:
    """The one GitHub App that the sandbox knows."""

    id: int
    slug: str
    private_key: str
    webhook_secret: str
    webhook_url: str
    permissions: dict[str, str]
    events: list[str]
    setup_url: str = ""
    codes: dict[str, float] = field(default_factory=dict)  # of the manifest flow, and when each expires


@dataclass
class Token:
    user: Json
    permissions: dict[str, str]
    repo_ids: set[int] | None  # None: all of the installation's
    installation: int
    expires_at: float


@dataclass
class Repo:
    id: int
    name: str
    git: Git
    default_branch: str
    installation: int  # 0 while the App is not installed on it
    branches: dict[str, str] = field(default_factory=dict)
    collaborators: dict[str, str] = field(default_factory=dict)
    labels: set[str] = field(default_factory=set)
    issues: dict[int, Json] = field(default_factory=dict)  # pull requests too, as on GitHub
    departed: dict[int, str | None] = field(default_factory=dict)  # issues: the new API path, or None if deleted
    pulls: dict[int, Json] = field(default_factory=dict)
    sub_issues: dict[int, list[int]] = field(default_factory=dict)  # numbers, by their parent's
    issue_events: dict[int, list[Json]] = field(default_factory=dict)
    comments: list[Json] = field(default_factory=list)
    reviews: list[Json] = field(default_factory=list)
    review_comments: list[Json] = field(default_factory=list)
    resolved: set[int] = field(default_factory=set)  # by the id of a thread's first comment
    check_runs: list[Json] = field(default_factory=list)
    mergeable: dict[tuple[str, str], Json] = field(default_factory=dict)  # by base and head, once worked out
    statuses: list[Json] = field(default_factory=list)
    job_logs: dict[int, str] = field(default_factory=dict)
    runs: dict[int, Json] = field(default_factory=dict)
    rules: dict[str, list[Json]] = field(default_factory=dict)  # by the pattern of the branches that they apply to
    free_and_private: bool = False  # such a repository has no rulesets
    deletes_merged_branches: bool = False  # "Automatically delete head branches"
    failing_pushes: int = 0  # how many of the next pushes meet an outage
    push_refusal: str = ""  # what a rule answers to every push of code, if there is one

    @property
    def json(self) -> Json:
        owner, name = self.name.split("/")
        return {
            "id": self.id,
            "name": name,
            "full_name": self.name,
            "owner": {"login": owner},
            "default_branch": self.default_branch,
            "private": False,
        }

    def rules_on(self, branch: str) -> list[Json]:
        return [rule for pattern, rules in self.rules.items() if fnmatchcase(branch, pattern) for rule in rules]

    def latest_checks(self, sha: str) -> dict[str, Json]:
        return {run["name"]: run for run in self.check_runs if run["head_sha"] == sha}
