"""`Story`'s verbs played straight against `decide`, with no server, database or git: a loop takes milliseconds."""

from itertools import count

import yaml

from bot import templates
from bot.engine.outbox.order import order_for
from bot.loop.checks import checks
from bot.loop.decide import decide
from bot.loop.model import effects, events, facts
from bot.loop.model.records import Repo
from bot.loop.parse.comments import find_command
from gates.protocol.order import Author
from gates.protocol.result import CommandRun, Failure, Result, Usage
from gates.protocol.tasks import TASKS
from tests.harness.acts import Act, answer_of, files_of
from tests.harness.agents import Script
from tests.harness.history import History
from tests.harness.story import PLAN, QUIET_CONFIG

REPO = Repo(id=1, name="example/project", installation=1)


class Table:
    def __init__(self):
        self.agents, self.history = Script(), History()
        self.loop = self.head = None
        self.now, self.body, self.config = 1000.0, PLAN, {}
        self.usage = Usage(tokens=1000, seconds=60)  # of each turn
        self.verify, self.base_fails = lambda files: True, False
        self.metric = None  # like `verify`, a function of the files
        self.faulty_revert = False  # a revert that lands on some other tree
        self.automatic = True  # else the test moves each job itself, with `work`, `deliver` and `obey`
        self.issue_is_writable = True
        self.more_facts = lambda: {}
        self.effects, self.orders, self.results, self.instructions = [], {}, {}, {}
        self.waiting, self.timers, self.closed = [], [], set()
        self._ids = count()

    # What people do

    def label(self, body=PLAN):
        self.body = body
        self.send(events.Labelled, number=1, sender="maintainer")

    def say(self, text):
        self.now += 1
        self.send(events.Commanded, number=1, sender="maintainer", written_at=self.now, **find_command(text)._asdict())

    def approve(self, flags=""):
        self.say(f"/humanize approve --skip-quiz {flags}")

    def run(self, plan=PLAN, flags="", **config):
        self.config |= config
        self.label(plan)
        self.approve(flags)

    def edit(self, body):
        self.body = body
        self.send(events.Changed, number=1)

    def push(self, files):
        self.head = self.history.commit(self.head or self.history.base, files)
        self.send(events.Changed)

    def wait(self, minutes=0, hours=0):
        self.now += 60 * minutes + 3600 * hours
        due = [timer for timer in self.timers if timer.at <= self.now]
        self.timers = [timer for timer in self.timers if timer.at > self.now]
        for timer in due:
            self.send(events.Woke, order=timer.order)

    # What they see

    @property
    def outcome(self):
        return self.loop.outcome or self.loop.waiting_for

    @property
    def checks(self):
        return {check.name: check.conclusion for check in checks(self.loop)}

    @property
    def status(self):
        return templates.page("status", loop=self.loop, links={})

    @property
    def last_reply(self):
        return templates.say(self.of(effects.Reply)[-1].note, self.loop)

    @property
    def findings(self):
        return {finding.id: finding.status for finding in self.loop.findings}

    @property
    def stalls(self):
        return {each.number: each.stall.key.removeprefix("stalls.") for each in self.loop.rounds if each.stall}

    def check_text(self, name):
        [check] = [each for each in checks(self.loop) if each.name == f"humanize/{name}"]
        return templates.say(check.note, self.loop)

    def file(self, path):
        return self.history.files[self.head].get(path)

    def of(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    # The engine and the jobs

    def send(self, kind, **fields):
        self.apply(kind(id=str(next(self._ids)), repo=REPO, **fields))
        while self.automatic and self.waiting:
            self.automatic = False
            order = self.waiting[0]
            if self.work(order):
                self.deliver(order)
                self.obey(order)
            self.automatic = True

    def apply(self, event):
        self.last_event = event
        self.loop, new = decide(self.loop, event, self._facts(event))
        self.effects += new
        for effect in new:
            match effect:
                case effects.Dispatch():
                    self.waiting.append(effect.order)
                    self.orders[effect.order] = self._order(self.loop.turns[effect.order])
                case effects.Instruct():
                    self.instructions[effect.order] = effect.instruction
                case effects.CloseOrder():
                    self.closed.add(effect.order)
                case effects.Timer():
                    self.timers.append(effect)
        for rewrite in (effect for effect in new if isinstance(effect, effects.RewriteIssue)):
            if self.issue_is_writable and self.body == rewrite.before:
                self.edit(rewrite.after)

    def work(self, id, act=None):
        """Claims the order and takes the turn. False if it was closed first."""
        self.waiting.remove(id)
        if id in self.closed:
            return False
        self.send(events.Claimed, order=id, run_id=len(self.results) + 1, run_url="https://example.invalid/run")
        self.results[id] = self._result(self.orders[id], act)
        return True

    def deliver(self, id):
        self.send(events.Delivered, order=id)

    def obey(self, id):
        instruction = self.instructions.pop(id, None)
        if instruction is None or (instruction.action == "push" and id in self.closed):
            return
        pushes = instruction.action == "push" and self.head in (None, self.orders[id].sha)
        if pushes:
            self.head = instruction.head
        error = "non-fast-forward" if instruction.action == "push" and not pushes else None
        self.send(events.PushReported, order=id, error=error, kept=not pushes)

    def _order(self, turn):
        return order_for(self.loop, turn, Author(name="bot", email="bot@example.invalid"))

    def _result(self, order, act):
        task = TASKS[order.task]
        request = order.model_dump(include={"task", "round", "prompt", "criteria", "open_findings"})
        result = Result(usage=self.usage if task.answer else Usage())
        if task.verifies:
            self._consult(order, result)
        if task.answer is None or result.unfit_for_review:
            act = Act(files={})
        act = act or self.agents.act_for(request)
        if act.exit_code or act.stdout is not None:
            result.failure = Failure(kind="crash" if act.exit_code else "malformed")
        elif task.answer and not result.unfit_for_review:
            result.answer = answer_of(act, request)
        if task.measures:
            result.facts = self.history.measure(order.sha, self._commit(order, files_of(act, request)), order.since)
        return result

    def _consult(self, order, result):
        files = self.history.files[order.target or order.sha]
        run = CommandRun(command="make test", exit_code=0 if self.verify(files) else 1, log="A test failed.")
        run.fails_on_base = bool(run.exit_code) and order.baseline.get(run.command, self.base_fails)
        result.verify = [run]
        if self.metric and not run.exit_code:
            result.metric, result.base_metric = self.metric(files), self.metric(self.history.files[self.history.base])

    def _commit(self, order, changes):
        files = self.history.files
        if order.carry:
            carried = self.history.changed(order.carry.start, order.carry.head)
            changes = {path: files[order.carry.head].get(path) for path in carried} | changes
        if order.task == "revert":
            changes = (
                dict.fromkeys(files[order.sha]) | files[order.target] | ({"stray": ""} if self.faulty_revert else {})
            )
        head = self.history.commit(order.sha, changes)
        return head if TASKS[order.task].writes and files[head] != files[order.sha] else order.sha

    def _facts(self, event):
        base = self.history.base
        text = yaml.safe_dump(QUIET_CONFIG | self.config)
        delivered = isinstance(event, events.Delivered)
        turn = self.loop and self.loop.turns.get(event.order)
        known = {
            "now": self.now,
            "sender_may_write": True,
            "issue": facts.Issue(title="Add a calculator", body=self.body, open=True),
            "branch": facts.Branch(head=self.head),
            "base": facts.Branch(head=base),
            "setup": facts.Setup(
                default_branch="main", default_sha=base, base_branch="main", base_sha=base, config_text=text
            ),
            "order": facts.OrderFacts(
                run_id=turn and turn.run_id, result=self.results[event.order] if delivered else None
            ),
        }
        return facts.Facts(**known | self.more_facts())
