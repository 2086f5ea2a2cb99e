"""The app's words for what only a job can add to a prompt."""

from string import Template

from gates.model import Model
from gates.text import markdown
from gates.text.hidden import without_invisible


class Wording(Model):
    """The words that a job says to agents.

    Each `$name` is for the job to fill in. The texts are in `bot/templates/prompts/job.md.j2`.
    """

    last_try: str
    gate_failed: str
    command_failed: str
    setup_failed: str
    measured: str
    fails_on_base: str
    metric: str
    best_metric: str
    base_metric: str
    by_writers: str
    weakened_tests: str
    said_generated: str
    not_in_the_diff: str
    markers: str
    not_listed: str
    instructions: str
    review_rules: str
    copilot_instructions: str
    pull_template: str
    skills: str
    answer_rule: str
    mend_answer: str
    limits: str
    allowance: str
    network: str
    refused: str
    ending: str
    interrupted: str
    left_out: str
    strays: str
    run_tool: str
    run_by_mcp: str
    run_by_program: str
    run_description: str
    run_result: str
    run_refused: str
    proof_passes: str
    proof_fails: str
    probe_passes: str
    probe_fails: str
    not_fixed: str
    old_code_passes: str
    old_code_fails: str


def filled(words: str, /, **values: object) -> str:
    """Puts the values into the words. Any other `$` is left as it stands."""
    return Template(words).safe_substitute({name: _framed(name, str(value)) for name, value in values.items()})


def _framed(name: str, value: str) -> str:
    """Fences a log and indents any other value, so that none can pass for a part of the prompt."""
    text = without_invisible(value)
    return markdown.fence(text.strip("\n")) if name == "log" else markdown.hanging(text)
