"""What each agent is told, and what a review shows of the reviewer's runs."""

import re

from bot import templates
from bot.loop.model import effects
from gates.protocol.result import CommandRun
from gates.text.markdown import with_plain_code
from tests.harness import builds, finding, reviews

HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


def test_a_review_lists_the_logged_runs_and_marks_only_a_finding_that_cites_one(table):
    ran = [CommandRun(command="make test", exit_code=0), CommandRun(command="echo @all\n# Probe", exit_code=1)]
    table.tamper = lambda order, result: result.ran.extend(ran)
    cited = {"Seen": 2, "Invented": 3, "Backwards": -1, "Suspected": None}
    found = [finding(title=title, path=f"{title}.py", reproduced_by=number) for title, number in cited.items()]
    table.agents.on("review", reviews(*found, criteria=HALF))

    table.run()

    assert [each.seen_in for each in table.loop.findings] == [ran[1].command, None, None, None]
    body = templates.say(table.of(effects.PostReview)[0].note, table.loop, in_body=table.loop.findings)
    assert body.count("**Reproduced**") == 1 and "Run 1, exit 0:\n```sh\nmake test\n```" in body and "@all" not in body
    assert "Run 2, exit 1:\n```sh\necho @all\n# Probe\n```" in with_plain_code(body)
    assert "The reviewer reproduced it with" in table.agents.prompt("build", 1)


def test_a_review_lists_each_command_whole_or_not_at_all(table):
    commands = [f"python - <<'EOF'\nif {number}:\n\n\n    print('a  {'b' * 3000}')\nEOF" for number in range(30)]
    commands.append("make test")
    table.tamper = lambda order, result: result.ran.extend(CommandRun(command=each, exit_code=0) for each in commands)

    table.run()

    body = templates.say(table.of(effects.PostReview)[0].note, table.loop, in_body=[])
    assert re.findall(r"```sh\n(.*?)\n```", body, re.DOTALL) == [*commands[:6], "make test"]
    assert "Run 7, exit 0, is too long to show here." in body and body.endswith("</details>")


def test_the_reviewer_is_told_which_checks_passed(table):
    table.pull, table.ci = {}, lambda files: "green"

    table.run()

    assert "these checks passed on this commit: `tests`." in table.agents.prompt("review")


def test_the_memo_reaches_later_rounds_and_never_the_reviewer(table):
    table.agents.on("build", builds(memo="The cache misleads."))
    table.agents.on("review", reviews(criteria=HALF), reviews(criteria=HALF))

    table.run(postmortem_analysis=True)

    told = [request["task"] for request in table.agents.requests if "cache misleads" in request["prompt"]]
    assert told == ["build", "build", "finalize"] and "postmortem" in table.agents.tasks


def test_the_old_code_is_the_last_reviewed_head(table):
    table.agents.on("review", reviews(criteria=HALF))

    table.run()

    first, second, code_review = [order for order in table.orders.values() if order.task.endswith("review")][:3]
    assert (first.before, second.before, code_review.before) == (None, first.sha, second.sha)
