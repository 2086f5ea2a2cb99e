"""Loops played on a `Table` up to a moment at which someone reads something."""

from bot.loop.model import events, facts
from gates.protocol.result import Failure, Usage
from tests.harness.acts import Act, accepts, builds, finding, reviews
from tests.harness.planners import explored
from tests.harness.story import PLAN
from tests.harness.table import Table

IDEA = "A calculator."
HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}
MARKERS = {"calc.py": "<" * 7 + " ours\n"}
DECISION = "\n## Pending User Decisions\n\n- DEC-1: Rounding\n  - Decision Status: PENDING\n"
SUGGESTIONS = [
    {"kind": "config", "title": "Allow more rounds", "key": "max_rounds", "value": "50"},
    {"kind": "advice", "title": "Split large plans"},
]


def scene(plan=PLAN, approve=True, automatic=True, usage=None, verify=None, config=None, **acts):
    """Labels `plan` and approves it. `acts` gives each task's turns, in order."""
    table = Table()
    table.automatic, table.usage, table.verify = automatic, usage or table.usage, verify or table.verify
    table.config |= config or {}
    for task, turns in acts.items():
        table.agents.on(task, *turns)
    table.label(plan)
    if approve:
        table.approve()
    return table


def saying(table, *comments):
    for comment in comments:
        table.say(f"/humanize {comment}")
    return table


def given(table, **known):
    """GitHub has changed, and the loop hears of it."""
    table.more_facts = lambda: known
    table.send(events.Changed)
    return table


def step(table, turns=1):
    """Takes turns by hand, and leaves the next one waiting."""
    for _ in range(turns):
        order = table.waiting[0]
        table.work(order), table.deliver(order), table.obey(order)
    return table


def running():
    table = scene(automatic=False)
    table.work(table.waiting[0])
    return table


def failing(kind, **more):
    table = running()
    [order] = table.results
    table.results[order].answer, table.results[order].failure = None, Failure(kind=kind, detail="It said no.", **more)
    table.deliver(order)
    return table


def push_refused(error):
    table = running()
    [order] = table.results
    table.deliver(order)
    table.send(events.PushReported, order=order, error=error, kept=True)
    return table


def with_ci(state, name="tests", log=""):
    table = scene(automatic=False)
    run = facts.CiRun(name=name, state=state, log=log)
    table.more_facts = lambda: {"ci": table.head and facts.Ci(head=table.head, runs=[run])}
    return step(table)


def edited():
    table = scene(review=[reviews(criteria=HALF, questions=["Round half up?"])])
    table.edit(PLAN.replace("refuses text", "parses text"))
    return table


def pushed_to():
    table = scene()
    table.automatic = False
    table.push({"late.py": "x\n"})
    return table


def in_conflict():
    table = scene()
    table.automatic = False
    given(table, pull=facts.Pull(number=2, open=True, merged=False, mergeable="conflicts", head=table.head))
    [merge] = table.waiting
    table.work(merge)
    table.results[merge].conflicts = ["calc.py"]
    table.deliver(merge)
    return table


def queued():
    table = Table()
    table.more_facts = lambda: {"loops_ahead": 100}
    table.run()
    return table


def disputed():
    disputes = builds({}, responses=[{"finding": "F-1", "action": "disputed", "note": "It cannot be negative."}])
    insists = reviews(earlier=[{"id": "F-1", "status": "open", "note": "Refunds make it negative."}])
    return scene(code_review=[reviews(finding(1)), insists, insists], fix=[disputes] * 2)


def stalled(**config):
    return scene(review=[reviews(criteria=HALF, verdict="STALLED")] * 3, config=config)


def measured():
    table = Table()
    table.metric = lambda files: float(files.get("score", "100"))
    table.agents.on("build", *(builds({"score": score}) for score in ("80", "90", "40")))
    table.run(metric={"run": "./bench", "direction": "lower", "target": 50})
    return table


def eventful():
    """A gate, `verify`, a refused COMPLETE, an audit, a fix round and a reverted pass, and then an analysis."""
    return scene(
        PLAN + "\n## Tasks\n\n- [analyze] Find the callers\n- Write it\n",
        config={"postmortem_analysis": True, "full_review_round": 2, "verify": ["make test"]},
        usage=Usage(usd=1.25, tokens=20_000, seconds=90),
        verify=lambda files: files.get("calc.py") != "broken\n",
        analyze=[Act({"analyses": [{"task": "task1", "answer": "There are none."}]})],
        build=[builds(MARKERS), builds({"calc.py": "broken\n"})],
        review=[accepts(finding(1), criteria=HALF)],
        code_review=[
            reviews(finding(0, "Text is added"), finding(4, "A name is vague", line=None)),
            reviews(),
            reviews(finding(1, "The pass lost a case")),
        ],
        finalize=[builds({"calc.py": "simpler\n"})],
        postmortem=[Act({"pressure": "scope", "summary": "The plan was large.", "suggestions": SUGGESTIONS})],
    )


def planned():
    """An idea is explored, planned, challenged, refined, asked about and approved with a quiz."""
    proposals = [{"name": "Module", "rationale": "It is small.", **explored("README.md")}]
    proposals += [{"name": "Script", "rationale": "It is quick.", **explored()}]
    table = Table()
    table.body = IDEA
    table.agents.on("idea", Act({"title": "Sums", "proposals": proposals}))
    table.agents.on("challenge", Act({"required_changes": [{"topic": "Rounding", "position": "Round half up."}]}))
    saying(table, "idea", "plan")
    table.edit(table.body.replace("Keep it small.", "Keep it small. CMT: How small? ENDCMT"))
    return saying(table, "refine", "ask Why a module?", "approve")


def on_a_pull_request(*code_reviews, fork=False):
    table = Table()
    table.head = table.history.commit(table.history.base, {"calc.py": "total = 0\n"})
    about = {"number": 2, "open": True, "merged": False, "base": "main", "author": "colleague", "title": "Add sums"}
    about |= {"branch": None if fork else "sums", "body": "It adds."}
    table.more_facts = lambda: {"issue": None, "pull": facts.Pull(head=table.head, **about)}
    table.agents.on("code_review", *code_reviews)
    table.send(events.Labelled, number=2, sender="maintainer", on_pull=True)
    return table
