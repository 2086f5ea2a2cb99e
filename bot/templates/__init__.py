"""Everything that we say: to agents in `prompts/`, to people in `github/` and `notes/`."""

from bot.templates.rendering import (
    briefing,
    first_command,
    first_line,
    job_wording,
    page,
    postmortem,
    postmortem_counts,
    prompt,
    say,
    title,
)

__all__ = [
    "briefing",
    "first_command",
    "first_line",
    "job_wording",
    "page",
    "postmortem",
    "postmortem_counts",
    "prompt",
    "say",
    "title",
]
