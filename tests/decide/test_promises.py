"""Promises 1 and 2, against any order of answers, commands, pushes, duplicates and timers."""

import inspect
import textwrap

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from bot.loop import clearance
from bot.loop.model import effects, events, journal
from bot.loop.model.plan_text import digest
from bot.loop.turns import budget
from gates.protocol.result import Usage
from gates.protocol.tasks import TASKS
from tests.harness import PLAN, Act, accepts, builds, finding, reviews
from tests.harness.table import Table

MAX_ROUNDS, BUDGET, TURN_COST = 4, 40, 1
TURNS_PER_ROUND = (
    30  # three builders, their measuring, a replay, two reviews, a merge and two reverts, each tried thrice
)
SCORES = {None: 50, "other\n": 80, "theirs\n": 60, "total = 1\n": 30, "total = 2\n": 40}  # by the text of calc.py
BUILDS = [
    builds(),
    builds({"calc.py": "other\n"}),
    builds({"calc.py": "broken\n"}),
    builds({"calc.py": "<" * 7}),
    builds({}),
    builds({".github/x": "y"}),
    builds({}, responses=[{"finding": "F-1", "action": "disputed"}]),
    builds({"calc.py": "ported\n", ".github/ci": "y"}, proposal="CI must follow."),
    builds(blocked="No GPU."),
    Act(exit_code=1),
]
REVIEWS = [
    accepts(),
    accepts(finding(0)),
    accepts(finding(7, "A nit")),
    accepts(criteria={"AC-1": "MET"}),
    reviews(finding(1, "Another fault"), earlier=[]),
    reviews(criteria={"AC-1": "MET", "AC-2": "PARTIAL"}, verdict="STALLED"),
    reviews(questions=["Which way?"]),
    reviews(decision="STOP"),
    reviews(criteria={"AC-1": "MET", "AC-2": "BLOCKED"}, decision="BLOCKED"),
    Act(stdout="COMPLETE"),
]
COMMANDS = [
    "approve --skip-quiz",
    "pause",
    "resume",
    "answer Leftwards",
    "waive F-1 Fine",
    "fix F-1",
    "status",
    "cancel",
]
COMMANDS += ["note --now Be quick", "waive metric Fine"]
COMMANDS += ["review", "fix Rename it", "answer Q-1 Rightwards", "resume --block-at P3", "release It is urgent"]
COMMANDS += ["defer AC-2 Later", "decline Not so"]
CI = [None, lambda files: "red" if files.get("calc.py") == "other\n" else "green", lambda files: "pending"]
choices = st.integers(0, len(BUILDS) - 1)


class Promises(RuleBasedStateMachine):
    @initialize(
        stubborn=choices,
        faulty_revert=st.booleans(),
        source=st.sampled_from(["issue", "issue", "issue", "branch", "fork"]),
        must_be_current=st.booleans(),
        honest=st.sampled_from([0, 2, 3, 4]),
        attempts=st.sampled_from([0, 0, 1, 3, 3]),
    )
    def begin(self, stubborn, faulty_revert, source, must_be_current, honest, attempts=0):
        self.table = table = Table()
        self.stubborn = stubborn  # how the agents answer once the people have gone
        table.automatic, table.usage, table.faulty_revert = False, Usage(usd=TURN_COST), faulty_revert
        table.verify = lambda files: "broken\n" not in files.values()
        table.pull, table.must_be_current = {}, must_be_current
        table.config = {"max_rounds": MAX_ROUNDS, "budget_usd": BUDGET}
        if attempts:
            table.metric = lambda files: SCORES.get(files.get("calc.py"), 20)
            table.config |= {"metric": {"run": "./bench", "direction": "lower"}, "attempts": attempts}
        self.worked, self.delivered, self.released = [], [], False
        self.missed, self.deferred = {}, set()  # the criteria that each such review missed, and those taken out
        self.cleared = []  # each commit that the reviewer really cleared, with its order
        if source == "issue":
            table.run()
        else:
            table.label_a_pull_request({"calc.py": "theirs\n"}, "feature" if source == "branch" else None)
        self.take_turns([], honest)

    # Jobs, a step at a time

    @rule(choice=choices)
    def work(self, choice):
        table = self.table
        if not table.waiting:
            return
        order = table.orders[table.waiting[0]]
        act = (BUILDS if TASKS[order.task].writes else REVIEWS)[choice]
        if table.work(order.id, Act() if order.task == "patch_review" and choice < 5 else act):
            self.worked.append(order.id)
            self.note_clearance(order, table.results[order.id])

    @rule()
    def jobs_overtake_each_other(self):
        for line in (self.table.waiting, self.worked, self.delivered):
            line.reverse()

    @rule()
    def a_job_hangs_or_gets_no_runner(self):
        (self.worked or self.table.waiting or [None]).pop()

    @rule()
    def deliver(self):
        if self.worked:
            self.delivered.append(self.worked.pop(0))
            self.table.deliver(self.delivered[-1])

    @rule()
    def push(self):
        if self.delivered:
            self.table.obey(self.delivered.pop(0))

    @rule(turns=st.lists(choices, max_size=2), honest=st.integers(0, 4))
    def take_turns(self, turns, honest):
        for choice in [0] * honest + turns:
            self.work(choice)
            self.deliver()
            self.push()

    # People, webhooks and time

    @rule(command=st.sampled_from(COMMANDS))
    def command(self, command):
        self.deferred |= {"AC-2"} if command.startswith("defer") else set()
        self.released |= command.startswith("release")
        self.table.say(f"/humanize {command}")

    @rule(verify=st.sampled_from([[], ["make test"]]))
    def edit_the_config(self, verify):
        self.table.config["verify"] = verify

    @rule(path=st.sampled_from(["README.md", "README.md", "calc.py"]), text=st.sampled_from(["new\n", "broken\n"]))
    def base_moves(self, path, text):
        self.table.push_to_base({path: text})

    @precondition(lambda self: self.table.head)
    @rule(also=st.sampled_from([None, None, {"calc.py": "slipped in\n"}]))
    def person_merges_the_base(self, also):
        self.table.update_branch(also)

    @rule(ci=st.sampled_from(CI))
    def ci_reports(self, ci):
        self.table.ci = ci
        self.table.send(events.Changed)

    @precondition(lambda self: self.table.head and self.table.outcome)
    @rule()
    def person_merges(self):
        self.table.merge()

    @rule(text=st.sampled_from(["theirs\n", "broken\n", "total = 1\n"]))
    def person_pushes(self, text):
        self.table.push({"calc.py": text})

    @precondition(lambda self: self.table.loop.pending_patch)
    @rule()
    def person_pushes_the_patch(self):
        self.table.push({".github/ci": "theirs"})

    @rule(body=st.sampled_from([PLAN, PLAN + "\nAnd be quick.\n"]))
    def edit_the_plan(self, body):
        self.table.edit(body)

    @rule()
    def repeat_the_last_event(self):
        self.table.apply(self.table.last_event)

    @rule(hours=st.sampled_from([0.1, 12]))
    def time_passes(self, hours):
        self.table.wait(hours=hours)

    @rule()
    def a_run_dies(self):
        if self.worked:
            self.table.send(events.RunEnded, order=self.worked.pop(), run_id=0, run_url="", conclusion="failure")

    # The promises

    def note_clearance(self, order, result):
        answer = result.answer
        if order.task == "code_review" and answer and not result.failed_commands:
            met = {each["id"] for each in answer["criteria"] if each["status"] == "MET"}
            waived = {each.title for each in self.table.loop.findings if each.status == "waived"}
            if all(f["priority"] > 1 or f["title"] in waived for f in answer["findings"]):
                self.cleared.append(order)
                self.missed[order.id] = set(order.criteria) - met

    def was_judged_by_the_present(self, order):
        loop = self.table.loop
        same_plan = self.table.on_pull or ("And be quick." in order.prompt) == (self.table.body != PLAN)
        if self.missed[order.id] - self.deferred:
            return False
        same_rules = (order.config.verify, order.config.block_at) == (loop.config.verify, loop.config.block_at)
        return (
            same_plan and same_rules and all(f"{each.answer}" in order.prompt for each in loop.questions if each.answer)
        )

    def is_this_code(self, order):
        history, head = self.table.history, self.table.loop.head
        same_diff = history.patch(head) == history.patch(order.sha, order.base_sha)
        return history.files[head] == history.files[order.sha] or (
            same_diff and history.is_clean_merge(head, order.sha)
        )

    @invariant()
    def green_means_this_code(self):
        table = self.table
        assert self.released or "neutral" not in table.checks.values(), "promise 1"
        if table.checks.get("humanize/review") == "success" and not table.loop.merged:
            assert any(self.is_this_code(each) and self.was_judged_by_the_present(each) for each in self.cleared), (
                "promise 1"
            )
            assert table.on_pull or table.loop.approved.digest == digest(table.body), "promise 1"
            assert all(f"{id} deferred" in table.check_text("review") for id in table.loop.deferred), "promise 1"
            assert table.verify(table.history.files[table.head]), "promise 1"
            if table.metric and not table.loop.oracles.waiver:
                files = table.history.files
                base = table.history.merge_base(table.head)
                assert table.metric(files[table.head]) <= table.metric(files[base]), "never worse than the base"

    @invariant()
    def losers_reach_no_branch_and_no_attempt_is_paid_twice(self):
        table = self.table
        attempts = {each.data["order"] for each in table.of(effects.Record) if each.data.get("racer")}
        assert all(each.instruction.action != "push" for each in table.of(effects.Instruct) if each.order in attempts)
        paid = [each.order for each in journal.Charged.among(table.effects)]
        assert len(paid) == len(set(paid)), "promise 4"

    @invariant()
    def limits_hold(self):
        assert self.table.loop.round <= MAX_ROUNDS, "promise 2"
        assert self.table.loop.spent.usd <= BUDGET + TURN_COST, "promise 2"

    def teardown(self):
        """Left alone, with agents that never change their answer, it halts or waits for a person."""
        for _ in range(MAX_ROUNDS * TURNS_PER_ROUND if hasattr(self, "table") else 0):
            if self.table.outcome:
                return
            if not (self.table.waiting or self.worked or self.delivered):
                self.time_passes(12)
            self.take_turns([self.stubborn], 0)
            self.green_means_this_code()
            self.limits_hold()
        assert not hasattr(self, "table"), "promise 2"


def play(examples):
    quick = {"phases": [Phase.generate], "suppress_health_check": list(HealthCheck), "report_multiple_bugs": False}
    run_state_machine_as_test(Promises, settings=settings(max_examples=examples, stateful_step_count=25, **quick))


def without(function, old, new):
    """The function, with a piece of its source replaced."""
    source = textwrap.dedent(inspect.getsource(function))
    assert old in source
    namespace = dict(function.__globals__)
    exec(source.replace(old, new), namespace)
    return namespace[function.__name__]


def test_green_means_this_code_and_every_loop_stops():
    play(150)


def test_the_machine_notices_a_missing_round_cap(monkeypatch):
    monkeypatch.setattr(
        budget, "limit_reached", without(budget.limit_reached, "loop.round >= config.max_rounds", "False")
    )

    with pytest.raises(AssertionError, match="promise 2"):
        play(500)


def test_the_machine_notices_a_missing_comparison_of_diffs(monkeypatch):
    """Only a faulty revert of the simplifying pass shows it, which is too rare to leave to chance."""

    def revert_badly():
        machine = Promises()
        machine.begin(stubborn=0, faulty_revert=True, source="issue", must_be_current=False, honest=3)
        machine.take_turns([3, 0], honest=0)  # conflict markers, and then their revert
        machine.green_means_this_code()

    revert_badly()
    blind = without(clearance.why_not_green, "loop.tip.tree, loop.tip.patch_id", "cleared.tree, cleared.patch_id")
    monkeypatch.setattr(clearance.why_not_green, "__code__", blind.__code__)

    with pytest.raises(AssertionError, match="promise 1"):
        revert_badly()
