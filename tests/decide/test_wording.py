"""What people and agents read, word for word. CONTRIBUTING.md says how to rewrite the snapshots."""

import pytest

from bot import templates
from bot.loop.model import effects, facts
from bot.loop.model.note import note
from bot.stats.one_loop import figures_of
from bot.store.loops import Entry
from gates.protocol.result import Usage
from gates.protocol.tasks import TASKS
from tests.harness import PLAN, Act, builds, finding, reviews, scenes
from tests.harness.scenes import DECISION, HALF, IDEA, MARKERS, given, saying, scene, step
from tests.harness.snapshots import assert_snapshot

LINKS = {"pull": {"number": 2}}
PRICED = {"builder": {"agent": "claude"}, "reviewer": {"agent": "codex"}}


def asking():
    return scene(review=[reviews(criteria=HALF, questions=["Round half up?"])])


def proposing():
    return scene(build=[builds({"calc.py": "total = 1\n", ".github/ci.yml": "node: 22\n"}, proposal="CI must follow.")])


def with_pull(table, **state):
    return given(table, pull=facts.Pull(number=2, open=False, head=table.head, **state))


MOMENTS = {
    "planning": {
        "an idea is being planned": lambda: scene(IDEA, approve=False, automatic=False),
        "a plan waits for approval": lambda: scene(approve=False),
        "a decision is open": lambda: scene(PLAN + DECISION, approve=False),
        "the plan cannot be read": lambda: scene(PLAN.replace("AC-2", "AC-1"), approve=False),
        "the config is wrong": lambda: scene(approve=False, config={"max_round": 3}),
        "the quiz is open": lambda: saying(scene(approve=False), "approve"),
        "the reviewer cannot critique": lambda: scene(IDEA, approve=False, critique=[Act(exit_code=1)] * 3),
    },
    "working": {
        "a turn waits for a runner": lambda: scene(automatic=False),
        "a turn runs": scenes.running,
        "a turn is tried again": lambda: scenes.failing("crash"),
        "a round is reviewed": lambda: step(scene(automatic=False)),
        "a gate turned the round back": lambda: step(scene(automatic=False, build=[builds(MARKERS)])),
        "verify failed": lambda: step(scene(automatic=False, verify=lambda files: False), 2),
        "CI is red": lambda: scenes.with_ci("red", log="1 failed"),
        "the code is reviewed": lambda: step(scene(automatic=False), 2),
        "a finding is being fixed": lambda: step(scene(automatic=False, code_review=[reviews(finding(1))]), 3),
        "the cleared code is simplified": lambda: step(scene(automatic=False), 3),
        "a person pushed": scenes.pushed_to,
        "the base conflicts": scenes.in_conflict,
    },
    "waiting": {
        "for a slot": scenes.queued,
        "for CI": lambda: scenes.with_ci("pending"),
        "for the vendor": lambda: scenes.failing("rate_limit", retry_after=600),
        "for an answer": asking,
        "for a ruling": scenes.disputed,
        "for a patch to be pushed": proposing,
        "for resume": lambda: saying(scenes.running(), "pause"),
        "for approval of an edit": scenes.edited,
    },
    "halted": {
        "max_rounds": lambda: scene(review=[reviews(criteria=HALF)], config={"max_rounds": 1}),
        "max_review_rounds": lambda: scene(code_review=[reviews(finding(1))], config={"max_review_rounds": 0}),
        "the budget": lambda: scene(usage=Usage(usd=5), config=PRICED | {"budget_usd": 10}),
        "stalls": scenes.stalled,
        "the reviewer says STOP": lambda: scene(review=[reviews(decision="STOP", summary="A false premise.")]),
        "the builder is blocked": lambda: scene(build=[builds(blocked="No licence server.")]),
        "three crashes": lambda: scene(review=[Act(exit_code=1)] * 3),
        "a bad key": lambda: scenes.failing("auth"),
        "a refused push": lambda: scenes.push_refused("GH013: Repository rule violations found"),
        "a check of the history": lambda: scenes.with_ci("red", "DCO", "No sign-off."),
        "cancelled": lambda: saying(asking(), "cancel"),
        "the issue was closed": lambda: given(asking(), issue=facts.Issue(title="Closed", body=PLAN, open=False)),
        "the pull request was closed": lambda: with_pull(asking(), merged=False),
        "the App was removed": lambda: given(asking(), cut_off="removed"),
    },
    "finished": {
        "complete": scene,
        "complete after much": scenes.eventful,
        "complete with a deferral": lambda: saying(scene(), "defer AC-2 It needs a GPU."),
        "complete with a metric": scenes.measured,
        "merged": lambda: with_pull(scene(), merged=True),
        "released": lambda: saying(asking(), "cancel", "release I will finish it."),
    },
    "on-a-pull-request": {
        "fixed and complete": lambda: scenes.on_a_pull_request(reviews(finding(1))),
        "a fork waits for its author": lambda: scenes.on_a_pull_request(reviews(finding(1)), fork=True),
    },
}
REPLIES = {
    "before approval": (
        lambda: scene(approve=False),
        ["help", "aprove", "approve --maxx 3", "approve --max", "resume"],
    ),
    "before there is code": (lambda: scene(approve=False), ["fix Use integers.", "review", "release Mine.", "refine"]),
    "with a decision open": (lambda: scene(PLAN + DECISION, approve=False), ["approve", "answer DEC-3 Yes", "ask"]),
    "while planning": (MOMENTS["planning"]["an idea is being planned"], ["approve"]),
    "during the quiz": (MOMENTS["planning"]["the quiz is open"], ["answer maybe", "answer A A"]),
    "with a question open": (asking, ["status", "resume", "answer Q-7 Yes", "answer Q-1", "plan", "approve"]),
    "with a finding contested": (scenes.disputed, ["waive F-1", "waive F-9 No.", "fix", "release"]),
    "during a round": (scenes.running, ["note", "note Use integers.", "note --now Use integers."]),
    "with only a report": (MOMENTS["planning"]["an idea is being planned"], ["approve --quick"]),
    "with a patch on offer": (proposing, ["decline", "defer AC-2", "defer AC-2 Later."]),
    "at a limit": (MOMENTS["halted"]["max_rounds"], ["resume", "pause"]),
    "after an analysis": (scenes.eventful, ["adopt S-9", "adopt S-2"]),
    "after a merge": (MOMENTS["finished"]["merged"], ["resume"]),
}
PROMPTS = {
    "a plain loop": scene,
    "an eventful loop": scenes.eventful,
    "planning": scenes.planned,
    "with a patch": proposing,
    "a pull request": MOMENTS["on-a-pull-request"]["fixed and complete"],
}
ROUNDS = {  # whose last prompt says something that those above do not
    "after red CI": MOMENTS["working"]["CI is red"],
    "with a conflict": scenes.in_conflict,
    "to recover from stalls": scenes.stalled,
    "with a metric": scenes.measured,
    "after an answer": lambda: saying(asking(), "answer Q-1 To even."),
    "after a note": lambda: saying(asking(), "note Use integers.", "answer Q-1 To even."),
    "after a declined patch": lambda: saying(proposing(), "decline Use Node 24."),
    "after a ruling": lambda: saying(scenes.disputed(), "fix F-1 Refunds matter."),
}


def numbered(title, texts):
    """Each different text once."""
    return {f"{title}, {number}": text for number, text in enumerate(dict.fromkeys(texts), 1)}


def said(table, kind):
    return [templates.say(effect.note, table.loop) for effect in table.of(kind)]


def journal(table):
    return [Entry(table.now, each.what, each.round, each.data) for each in table.of(effects.Record)]


@pytest.mark.parametrize("subject", MOMENTS)
def test_the_status_comment(subject):
    assert_snapshot(f"status/{subject}", {title: play().status for title, play in MOMENTS[subject].items()})


@pytest.mark.parametrize("subject", [each for each in MOMENTS if each != "planning"])
def test_the_checks(subject):
    def shown(table):
        return "\n\n".join(
            f"[{name}: {conclusion or 'in progress'}]\n{table.check_text(name.removeprefix('humanize/'))}"
            for name, conclusion in table.checks.items()
        )

    tables = {title: play() for title, play in MOMENTS[subject].items()}
    assert_snapshot(f"checks/{subject}", {title: shown(table) for title, table in tables.items() if table.head})


def test_calls_to_the_maintainer():
    moments = MOMENTS["waiting"] | MOMENTS["halted"] | MOMENTS["finished"]

    assert_snapshot("calls", {title: calls[-1] for title, play in moments.items() if (calls := play().calls)})


def test_replies_to_commands():
    texts = {}
    for title, (play, commands) in REPLIES.items():
        for command in commands:
            table = play()
            before = len(table.of(effects.Reply))
            [texts[f"{title}: /humanize {command}"]] = said(saying(table, command), effects.Reply)[before:]

    assert_snapshot("replies", texts)


def test_replies_while_planning():
    assert_snapshot(
        "planning", numbered("reply", said(table := scenes.planned(), effects.Reply)) | {"issue": table.body}
    )


def test_reviews_and_their_threads():
    texts = {}
    for title, table in {"eventful": scenes.eventful(), "waived": saying(scenes.disputed(), "waive F-1 Rare.")}.items():
        loop, posts = table.loop, table.of(effects.PostReview)
        bodies = [templates.say(post.note, loop, in_body=[loop.finding(id) for id in post.in_body]) for post in posts]
        threads = [note("review.inline", finding=loop.finding(id)) for post in posts for id in post.inline]
        texts |= numbered(f"{title}: review", bodies)
        texts |= numbered(f"{title}: thread", [templates.say(each, loop) for each in threads])
        texts |= numbered(f"{title}: reply in a thread", said(table, effects.ReplyInThread))

    assert_snapshot("reviews", texts)


def test_the_pull_requests_description():
    tables = {"after the first round": step(scene(automatic=False)), "complete": scenes.eventful()}

    assert_snapshot("pull-request", {at: templates.page("pull", each.loop, links=LINKS) for at, each in tables.items()})


def test_postmortems():
    texts, context = {}, {"made_before": {}, "links": LINKS}
    for title, table in {"smooth": scene(), "stalled": scenes.stalled(), "eventful": scenes.eventful()}.items():
        figures = figures_of(table.loop, entries := journal(table))
        whole = templates.postmortem(table.loop, figures=figures, journal=entries, undelivered=False, **context)
        texts[title] = "\n\n".join(whole)
    texts["eventful, in another repository"] = "\n\n".join(templates.postmortem_counts(figures))
    texts["eventful, its analysis alone"] = templates.page("analysis", table.loop, **context)

    assert_snapshot("postmortems", texts)


def test_the_journal():
    def lines(table):
        notes = [note("journal.line", what=each.what, round=each.round, data=each.data) for each in journal(table)]
        return "\n".join(filter(None, (templates.say(each, table.loop) for each in notes)))

    assert_snapshot("journal", {"eventful": lines(scenes.eventful()), "stalled": lines(scenes.stalled())})


@pytest.fixture(scope="module")
def orders():
    found = {title: list(play().orders.values()) for title, play in PROMPTS.items()}
    for title, play in ROUNDS.items():
        found[title] = [order for order in play().orders.values() if order.task in ("build", "fix")][-1:]
    return found


@pytest.mark.parametrize("task", [name for name, task in TASKS.items() if task.answer])
def test_the_prompt_of_each_task(orders, task):
    texts = {}
    for title, given_out in orders.items():
        texts |= numbered(title, [order.prompt for order in given_out if order.task == task])

    assert texts, "No scene orders this task. Add one to PROMPTS."
    assert_snapshot(f"prompts/{task}", texts)


def test_what_a_job_adds_to_prompts(orders):
    build, idea = orders["a plain loop"][0], orders["planning"][0]
    texts = {f"briefing: {name}": text for name, text in build.briefing} | dict(build.wording)

    assert_snapshot("prompts/added-by-the-job", texts | {"exploration": idea.exploration.prompt})
