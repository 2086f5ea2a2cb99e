"""The fields that we read from GitHub's replies and webhooks. All others are ignored."""

from datetime import datetime
from typing import Any

from gates.model import Model


class User(Model):
    login: str
    type: str = ""


class Label(Model):
    name: str


class Identified(Model):
    id: int


class Numbered(Model):
    number: int


class Repository(Identified):
    full_name: str
    default_branch: str = ""  # an installation's webhook leaves it out
    archived: bool = False


class Commit(Model):
    sha: str


class Verification(Model):
    verified: bool = False
    reason: str = "unsigned"


class GitCommit(Commit):
    message: str
    tree: Commit
    parents: list[Commit]
    verification: Verification = Verification()


class Ref(Model):
    ref: str
    object: Commit


class Content(Commit):
    type: str = "file"
    size: int = 0
    encoding: str | None = None
    content: str | None = None


class Posted(Identified):
    """Something on GitHub, by the fields that we store when it is ours."""

    node_id: str = ""
    number: int = 0
    html_url: str | None = None
    draft: bool | None = None
    status: str | None = None


class Written(Posted):
    user: User | None = None  # None once the account is deleted
    body: str | None = None


class Comment(Written):
    created_at: datetime
    updated_at: datetime | None = None


class ListedComment(Comment):
    issue_url: str
    html_url: str


class ThreadComment(Comment):
    path: str
    line: int | None = None
    original_line: int | None = None
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None


class PullReview(Written):
    state: str
    submitted_at: datetime | None = None  # None while it is pending


class Conversation(Numbered):
    """An issue or a pull request, as webhooks and lists show both."""

    user: User | None = None
    body: str | None = None
    labels: list[Label] = []
    created_at: datetime | None = None
    updated_at: datetime | None = None
    pull_request: dict[str, Any] | None = None


class IssueDetails(Written):
    title: str
    state: str
    repository_url: str


class IssueEvent(Identified):
    event: str
    created_at: datetime
    actor: User | None = None
    label: Label | None = None


class Home(Identified):
    default_branch: str = ""
    pushed_at: datetime | None = None


class Side(Commit):
    ref: str
    repo: Home | None = None  # None for a deleted fork


class PullHeads(Numbered):
    head: Side
    base: Side
    updated_at: datetime | None = None
    user: User | None = None
    labels: list[Label] = []


class PullRequest(Written, PullHeads):
    state: str
    title: str


class PullDetails(PullRequest):
    merged: bool
    merge_commit_sha: str | None = None  # until it is merged, that of a trial
    mergeable: bool | None
    mergeable_state: str = ""


class Output(Model):
    title: str | None = None
    summary: str | None = None
    text: str | None = None


class Maker(Model):
    slug: str = ""


class CheckRun(Posted):
    name: str
    conclusion: str | None
    started_at: datetime | None = None
    external_id: str | None = None
    output: Output = Output()
    app: Maker | None = None
    check_suite: Identified | None = None


class CommitStatus(Model):
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None


class WorkflowRun(Identified):
    html_url: str
    status: str | None = None
    conclusion: str | None = None
    run_attempt: int = 1
    head_branch: str | None = None
    path: str | None = None
    event: str | None = None
    display_title: str | None = None
    check_suite_id: int | None = None
    head_sha: str | None = None
    actor: User | None = None


class ListedJob(Identified):
    name: str
    conclusion: str | None = None
    status: str = "completed"
    started_at: datetime | None = None  # until it has a runner, this is when it joined the queue


class Annotation(Model):
    annotation_level: str | None
    message: str | None


class Access(Model):
    permissions: dict[str, str] = {}
    events: list[str] = []


class AppRegistration(Access):
    slug: str


class Installation(Access, Identified):
    suspended_at: datetime | None = None


class HookConfig(Model):
    url: str | None = None
    content_type: str | None = None
    secret: str | None = None  # masked


class HookDelivery(Identified):
    guid: str
    event: str
    status_code: int
    delivered_at: datetime


# Webhooks. Each model is as much of a payload as one reader needs.


class Hook(Model):
    repository: Repository | None = None
    installation: Identified | None = None


class Acted(Model):
    action: str


class Sent(Acted):
    sender: User


class LabelHook(Sent):
    label: Label | None = None


class IssueHook(LabelHook):
    issue: Conversation


class CommentHook(Sent):
    issue: Conversation
    comment: Comment


class HookedPull(Conversation):
    head: Commit


class PullHook(LabelHook):
    pull_request: HookedPull
    changes: dict[str, Any] = {}


class HeadHook(Model):
    pull_request: PullHeads


class SubmittedReview(PullReview):
    submitted_at: datetime


class ReviewHook(Sent):
    pull_request: Numbered
    review: SubmittedReview


class ThreadHook(Sent):
    pull_request: Numbered
    comment: ThreadComment


class PushHook(Model):
    ref: str
    forced: bool = False


class MergeGroup(Model):
    head_sha: str
    head_ref: str
    base_ref: str


class MergeGroupHook(Acted):
    merge_group: MergeGroup


class OnBranch(Model):
    head_branch: str | None = None


class Suite(OnBranch):
    head_sha: str


class SuiteHook(Acted):
    check_suite: Suite


class HookedCheck(Model):
    name: str
    head_sha: str
    check_suite: OnBranch | None = None


class CheckHook(Acted):
    check_run: HookedCheck


class StatusHook(Commit):
    state: str


class RunHook(Acted):
    workflow_run: WorkflowRun


class InstallationHook(Acted):
    installation: Identified
    repositories_added: list[Repository] = []
    repositories_removed: list[Repository] = []
