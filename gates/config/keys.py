"""The keys of `.github/humanize.yml`."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from gates.config.agents import KINDS, Lower
from gates.config.agents import Agent as Agent
from gates.config.commits import HouseRules
from gates.config.metric import Metric
from gates.config.network import Network
from gates.config.runner import McpServer, Runners, Variables
from gates.model import Typed

CONFIG_PATH = ".github/humanize.yml"
WORKFLOWS_FOLDER = ".github/workflows"
VENDORS = {name: kind.maker for name, kind in KINDS.items() if kind.maker}


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str) else value


def _as_paths(value: Any) -> Any:
    """Splits a value into paths.

    Paths may share a value. Within a list's item, a comma with no space after it is part of the name.
    """
    entries = _as_list(value)
    if not (isinstance(entries, list) and all(isinstance(entry, str) for entry in entries)):
        return value
    comma = r"(?<!\\),(?![^\[]*\])" + ("" if isinstance(value, str) else r"(?!\S)")
    lines = [line.strip().removeprefix("- ") for entry in entries for line in entry.splitlines()]
    paths = [path.strip() for line in lines if not line.startswith("#") for path in re.split(comma, line)]
    return [path for path in paths if path]


def _as_priority(value: Any) -> Any:
    match = re.fullmatch(r"\[?p?(\d)\]?", str(value).strip(), re.IGNORECASE)
    if not match:
        raise ValueError("must be a priority from P0 to P9")
    return f"P{match[1]}"


def _as_logins(value: Any) -> Any:
    entries = _as_list(value)
    if not isinstance(entries, list):
        return value
    logins = [word.lstrip("@") for entry in entries for word in str(entry).replace(",", " ").split()]
    if teams := [login for login in logins if "/" in login]:
        raise ValueError(f"must list people's logins, and {teams[0]} is a team")
    return logins


def _as_file_names(paths: list[str]) -> list[str]:
    return [path.lstrip("./").removeprefix(f"{WORKFLOWS_FOLDER[1:]}/") if "/" in path else path for path in paths]


Logins = Annotated[list[str], BeforeValidator(_as_logins)]
Paths = Annotated[list[str], BeforeValidator(_as_paths)]
Strings = Annotated[list[str], BeforeValidator(_as_list)]


class Config(Typed):
    builder: Agent = Field(Agent(agent="claude"), description="The agent that writes the code.")
    reviewer: Agent = Field(Agent(agent="codex"), description="The agent that decides when the work is done.")
    allow_same_vendor: bool = Field(False, description="Let one vendor both build and review. The check says so.")
    agent_teams: bool = Field(False, description="Let a `claude` builder lead a team in implementation rounds.")
    mcp_servers: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], McpServer] = Field(
        {}, description="MCP servers for the builder, by name."
    )
    setup: Strings = Field([], description="Shell commands to run before the agent.")
    verify: Strings = Field([], description="Shell commands that must exit 0.")
    test_old_code: bool = Field(True, description="Tell the reviewer whether a round's tests pass without its code.")
    metric: Metric | None = Field(None, description="A number that implementation rounds must better.")
    attempts: int = Field(1, ge=1, le=8, description="Builders that race in each implementation round, by `metric`.")
    feedback: Strings = Field([], description="Shell commands, such as a profiler, whose output the next round gets.")
    runner: Runners = Field(Runners(), description="A runner label for both roles, or one for each.")
    env: Variables = Field([], description="Names of the job's variables that agents, `setup` and `verify` may see.")
    network: Network = Field(
        [],
        description="What agents and commands may reach beyond the hosts that the default branch's `setup` and "
        "`verify` do: `HOST`, `*.HOST`, `localhost:PORT`, or `open` for every host.",
    )
    transcript: Annotated[Literal["auto", "full", "names"], Lower] = Field(
        "auto", description="What a run keeps of its agent's work. `auto` is `names` in a public repository."
    )
    protected: Paths = Field([], description="Paths the builder may not change, in `.gitignore` syntax.")
    knowledge: Paths = Field([], description="Folders of the repository from which the selector also picks pages.")
    require_lesson: bool = Field(False, description="Turn back a round that records no lesson while there is none.")
    quick: bool = Field(False, description="For small jobs: one review, and no quiz, simplifying pass or analysis.")
    postmortem_analysis: bool = Field(True, description="Have the reviewer's model analyse each halt.")
    postmortem_repo: str = Field(
        "", pattern=r"^([\w-]+/[\w.-]+)?$", description="File postmortems in this OWNER/REPO, as counts only."
    )
    approvers: Logins = Field([], description="The writers who may start paid work. Empty means all of them.")
    max_loops: int = Field(5, ge=1, description="Loops at work in the repository at once. The rest wait their turn.")
    planning_rounds: int = Field(3, ge=0, le=3, description="Rounds in which the two agents converge on a plan.")
    max_rounds: int = Field(42, ge=1, description="Rounds in all phases together.")
    max_review_rounds: int = Field(5, ge=0, description="Fix rounds after acceptance.")
    full_review_round: int = Field(5, ge=2, description="Every Nth round gets a full alignment review.")
    block_at: Annotated[str, BeforeValidator(_as_priority)] = Field("P2", description="This priority and worse block.")
    budget_usd: float = Field(100, gt=0, description="What one loop may spend on models.")
    max_tokens: int = Field(50_000_000, gt=0, description="What one loop may spend on models with no known price.")
    commits: HouseRules = Field(HouseRules(), description="House rules for commits and for the pull request's title.")
    ci_wait_minutes: int = Field(60, ge=0, le=1440, description="How long the repository's pending CI is awaited.")
    ci_rerun: bool = Field(True, description="Run a red CI job once more before a builder is paid to mend it.")
    ci_ignore: Strings = Field([], description="Names of checks that are no evidence. `*` stands for any text.")
    ci_for_people: Strings = Field(
        [
            *("cla", "cla *", "cla-*", "cla/*", "*/cla", "claassistant", "*/cla-*", "easycla", "*licen?e agreement*"),
            *("hold", "hold-*", "*/hold", "*/hold-*", "*-approval"),
        ],
        description="Names of checks that only a person can mend, with `*` likewise. "
        "A red one halts the loop, and a pending one is not awaited.",
    )
    trusted_workflows: Annotated[Paths, AfterValidator(_as_file_names)] = Field(
        [],
        description="Workflow files that may run the builder's code with secrets or a write token.",
    )
    max_file_lines: int = Field(2000, ge=1, description="No file of source code may grow past this many lines.")
    turn_minutes: float = Field(90, gt=0, le=300, description="Time limit for one turn of an agent.")
    verify_minutes: float = Field(
        30, gt=0, le=300, description="Time limit for each of `setup`, `verify`, `metric` and `feedback`."
    )
    profile: str = Field("", description="The profile to use, unless `--profile` names another.")
    profiles: dict[str, dict[str, Any] | None] = Field(
        {}, description="Named sets of these same keys. The one that is chosen is laid over the rest of the file."
    )

    @model_validator(mode="before")
    @classmethod
    def _complete_agents(cls, data: Any) -> Any:
        """Let `builder: codex` and `builder: {model: sonnet}` mean what they look like."""
        if not isinstance(data, dict):
            return data
        filled = dict(data)
        for role, usual in (("builder", "claude"), ("reviewer", "codex")):
            given = filled.get(role)
            if isinstance(given, str):
                filled[role] = {"agent": given}
            elif isinstance(given, dict):
                filled[role] = {"agent": usual, **given}
        return filled

    @field_validator("agent_teams")
    @classmethod
    def _teams_need_claude(cls, wanted: bool, info: ValidationInfo) -> bool:
        if wanted and (builder := info.data.get("builder")) and builder.agent != "claude":
            raise ValueError(f"only a `claude` builder can lead a team, and the builder is `{builder.agent}`")
        return wanted

    @field_validator("attempts")
    @classmethod
    def _races_need_a_metric(cls, count: int, info: ValidationInfo) -> int:
        if count > 1 and "metric" in info.data and info.data["metric"] is None:
            raise ValueError("a race needs a `metric` to pick its winner. Add one, or make this 1")
        return count

    @property
    def block_priority(self) -> int:
        return int(self.block_at[1])

    @property
    def job_minutes(self) -> float:
        """The agent's turn, and each group of commands on the head, on the base and on the old code."""
        groups = 5 + 2 * bool(self.metric) + bool(self.feedback) + 2 * bool(self.test_old_code and self.verify)
        return self.turn_minutes + groups * self.verify_minutes

    @property
    def same_vendor(self) -> bool:
        return self.builder.maker == self.reviewer.maker

    def role_of(self, agent: Agent, role: str) -> str:
        """Whose key `agent` takes in a turn of `role`: a question may be put to the builder's CLI."""
        return "builder" if self.builder.agent == agent.agent != self.reviewer.agent else role

    def agent_for(self, role: str, named: str | None = None) -> Agent | None:
        """The role's agent.

        `named` asks for one CLI whatever its role: as the config sets it up, or else with its defaults.
        """
        if named:
            configured = [agent for agent in (self.reviewer, self.builder) if agent.agent == named]
            return configured[0] if configured else Agent.model_validate({"agent": named})
        return {"builder": self.builder, "reviewer": self.reviewer}.get(role)
