"""`Story`'s verbs played straight against `decide`, with no server, database or git: a loop takes milliseconds."""

from difflib import unified_diff
from itertools import chain, count

import yaml

from bot import templates
from bot.engine.outbox.order import order_for
from bot.loop.checks import checks
from bot.loop.decide import decide
from bot.loop.invariants import check_invariants
from bot.loop.model import effects, events, facts
from bot.loop.model.facts import Addition
from bot.loop.model.records import Repo
from bot.loop.parse.comments import find_command, own_words
from bot.loop.whose_move import call_for
from gates.protocol.diff import ProposedPatch
from gates.protocol.evidence import Replay, has_lost
from gates.protocol.order import Author
from gates.protocol.result import CommandRun, Failure, Result, Usage
from gates.protocol.samples import BASE, HEAD, sample, with_spread
from gates.protocol.tasks import TASKS
from gates.protocol.wording import filled
from tests.harness.acts import Act, answer_of, files_of
from tests.harness.agents import Script
from tests.harness.history import History
from tests.harness.story import PLAN, QUIET_CONFIG

REPO = Repo(id=1, name="example/project", installation=1)


class Table:
    def __init__(self):
        self.agents, self.history = Script(), History()
        self.loop = self.head = None
        self.on_pull = False
        self.now, self.body, self.config = 1000.0, PLAN, {}
        self.title = "Add a calculator"
        self.usage = Usage(tokens=1000, seconds=60)  # of each turn
        self.verify, self.base_fails = lambda files: True, False
        self.metric = None  # like `verify`, a function of the files
        self.laps = 100  # that fit into `verify_minutes`
        self.commands, self.verify_runs = {}, 0  # for the reviewer to cite, each a function of the files
        self.faulty_revert = False  # a revert that lands on some other tree
        self.automatic = True  # else the test moves each job itself, with `work`, `deliver` and `obey`
        self.issue_is_writable = True
        self.more_facts = lambda: {}
        self.tamper = lambda order, result: None  # a job that gets something wrong
        self.pull = None  # the fields of the loop's pull request, if the story needs one
        self.must_be_current = False  # a rule wants the base merged first
        self.ci = None  # like `verify`, a function of the files: "green", "red" or "pending"
        self.effects, self.orders, self.results, self.instructions = [], {}, {}, {}
        self.waiting, self.timers, self.closed = [], [], set()
        self.comments, self.called = [], {}
        self._ids = count()

    # What people do

    def label(self, body=PLAN):
        self.body = body
        self.send(events.Labelled, number=1, sender="maintainer")

    def label_a_pull_request(self, files, branch="feature"):
        """With no branch, it is from a fork."""
        self.pull, self.head = {"branch": branch, "author": "colleague"}, self.history.commit(self.history.base, files)
        self.on_pull = True
        self.send(events.Labelled, number=1, sender="maintainer", on_pull=True, sha=self.head)

    def say(self, text):
        self.now += 1
        where = {"number": 1, "sender": "maintainer", "written_at": self.now, "on_pull": self.on_pull}
        if said := own_words(text, may_quote=""):
            self.comments.append(Addition(id=len(self.comments) + 1, by="maintainer", text=said))
        if command := find_command(text):
            self.send(events.Commanded, **where, **command._asdict(), above=said)
        else:
            self.send(events.Commented, **where, comment=len(self.comments), text=said)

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

    def push_to_base(self, files):
        self.history.bases.append(self.history.commit(self.history.base, files))
        self.send(events.Changed)

    def update_branch(self, also=None):
        """A person merges the base, whose side wins any conflict, and may slip in more."""
        changes, _ = self.history.incoming(self.head, self.history.base)
        self.head = self.history.commit(self.head, changes | (also or {}), merged=self.history.base)
        self.send(events.Changed)

    def merge(self):
        self.pull = (self.pull or {}) | {"open": False, "merged": True}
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
    def calls(self):
        return list(self.called.values())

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
            assert len(self.orders) < 1000, "It never stops."
            order = self.waiting[0]
            if self.work(order):
                self.deliver(order)
                self.obey(order)
            self.automatic = True

    def apply(self, event):
        self.last_event = event
        self.loop, new = decide(self.loop, event, self._facts(event))
        assert not (self.loop and (broken := check_invariants(self.loop, self.now))), broken
        self.effects += new
        if self.loop and (call := call_for(self.loop)) and call not in self.called:
            self.called[call] = templates.page("call", self.loop, links={}, about=call.about)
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
        self.tamper(self.orders[id], self.results[id])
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
        request = order.model_dump(include={"task", "round", "attempt", "prompt", "criteria", "open_findings"})
        result = Result(usage=self.usage if task.answer else Usage())
        if order.measure_base and self.metric and self.verify(base := self.history.files[self.history.base]):
            request["prompt"] += "\n\n" + filled(order.wording.base_metric, value=with_spread([self.metric(base)]))
        if order.task == "race":
            self._race(order, result)
        start = self._merged(order, result)
        if task.verifies:
            self._consult(order, order.target or start, result)
        unasked = task.answer is None or result.unfit_for_review or self._spares_review(order, result)
        if unasked:
            act = Act(files={})
        act = act or self.agents.act_for(request)
        if act.exit_code or act.stdout is not None:
            result.failure = Failure(kind="crash" if act.exit_code else "malformed")
        elif not unasked:
            result.answer = answer_of(act, request)
            self._cite(order, result)
        if task.measures:
            files = files_of(act, request)
            if act.answer.get("proposal"):
                result.patch = self._patch(start, files)
                files = {path: text for path, text in files.items() if path not in result.patch.paths}
            result.facts = self._measure(order, self._commit(order, start, files))
        return result

    def _patch(self, start, files):
        """Of the files under `.github/`. A file's text stands in for its blob."""
        before = {path: self.history.files[start].get(path, "") for path in files if path.startswith(".github/")}
        diffs = (
            unified_diff(old.splitlines(True), files[path].splitlines(True), path, path) for path, old in before.items()
        )
        return ProposedPatch(text="".join(chain(*diffs)), paths=list(before), before=before)

    def _is_patched(self):
        pending, files = self.loop and self.loop.pending_patch, self.history.files.get(self.head, {})
        return bool(pending) and any(files.get(path, "") != old for path, old in pending.patch.before.items())

    def _merged(self, order, result):
        """The commit that the turn works on. A builder settles a conflict by keeping its own side."""
        if not order.merge:
            return order.sha
        changes, conflicts = self.history.incoming(order.sha, order.merge)
        if conflicts and order.task == "merge":
            result.conflicts = conflicts
            return order.sha
        return self.history.commit(order.sha, {p: t for p, t in changes.items() if p not in conflicts}, order.merge)

    def _measure(self, order, head):
        return self.history.measure(order.sha, head, order.since, order.base_sha, order.cleared and order.cleared.head)

    def _spares_review(self, order, result):
        objects = result.failed_commands or has_lost(order.replays, result.replayed)
        facts = order.cleared and not objects and self._measure(order, order.sha)
        return bool(facts) and (facts.clean_merge_of, facts.patch_id) == (order.cleared.head, order.cleared.patch_id)

    def _consult(self, order, sha, result):
        files = self.history.files[sha]
        result.replayed = {id: self._replay(each, files) for id, each in order.replays.items()}
        result.not_fixed = [id for id in order.claimed_fixed if result.replayed[id].fails]
        if order.verified:
            result.verify, result.verified_before = [], True
            return
        self.verify_runs += 1
        result.verify = [run := self._verify(order, sha)]
        if self.metric and not run.exit_code:
            result.samples = self._sample(order, {HEAD: sha})

    def _verify(self, order, sha):
        passes = self.verify(self.history.files[sha])
        run = CommandRun(command="make test", exit_code=0 if passes else 1, log="A test failed.")
        run.fails_on_base = not passes and order.baseline.get(run.command, self.base_fails)
        return run

    def _race(self, order, result):
        runs = {number: self._verify(order, carry.head) for number, carry in order.entrants.items()}
        result.entrants = {number: [run] if run.exit_code else [] for number, run in runs.items()}
        passed = {str(number): carry.head for number, carry in order.entrants.items() if not runs[number].exit_code}
        result.samples = self._sample(order, passed)

    def _sample(self, order, entrants):
        base = self.history.merge_base(entrants.get(HEAD, order.sha))
        metric, rivals = order.config.metric, order.rivals | {BASE: base}
        if metric is None:
            return {}

        def read(name, lap):
            return self.metric(self.history.files[(entrants | rivals)[name]])

        earlier = {name: order.exact.get(sha, []) for name, sha in rivals.items()}
        laps = iter(range(1, 1000))
        return sample(metric, read, list(entrants), earlier, lambda names: next(laps) < self.laps)

    def _replay(self, replay, files):
        return replay.replace(exit_code=int(not self.commands[replay.command](files)))

    def _cite(self, order, result):
        """The reviewer has run each of `commands`, in order."""
        for number, command in enumerate(self.commands if order.terms else (), 1):
            on_head, on_base = (
                self._replay(Replay(command=command, limit=10), self.history.files[sha])
                for sha in (order.sha, self.history.base)
            )
            result.ran.append(CommandRun(command=command, exit_code=on_head.exit_code))
            result.cited[number] = on_head.replace(base_exit_code=on_base.exit_code)

    def _commit(self, order, start, changes):
        files = self.history.files
        if order.carry:
            carried = self.history.changed(order.carry.start, order.carry.head)
            changes = {path: files[order.carry.head].get(path) for path in carried} | changes
        if order.task == "revert":
            changes = (
                dict.fromkeys(files[order.sha]) | files[order.target] | ({"stray": ""} if self.faulty_revert else {})
            )
        head = self.history.commit(start, changes)
        return head if TASKS[order.task].writes and files[head] != files[start] else start

    def _facts(self, event):
        base = self.history.base
        text = yaml.safe_dump(QUIET_CONFIG | self.config)
        delivered = isinstance(event, events.Delivered)
        turn = self.loop and self.loop.turns.get(event.order)
        known = {
            "now": self.now,
            "sender_may_write": True,
            "additions": list(self.comments),
            "issue": facts.Issue(title=self.title, body=self.body, open=True),
            "branch": facts.Branch(head=self.head, patched=self._is_patched()),
            "base": facts.Branch(head=base),
            "setup": facts.Setup(
                default_branch="main", default_sha=base, base_branch="main", base_sha=base, config_text=text
            ),
            "order": facts.OrderFacts(
                run_id=turn and turn.run_id, result=self.results[event.order] if delivered else None
            ),
        }
        return facts.Facts(**known | self._pull_facts() | self.more_facts())

    def _pull_facts(self):
        if self.pull is None or self.head is None:
            return {}
        history = self.history
        behind = self.must_be_current and history.base not in history.ancestors[self.head]
        mergeable = "conflicts" if history.incoming(self.head, history.base)[1] else "behind" if behind else "yes"
        about = {"number": 1 if self.on_pull else 2, "open": True, "merged": False, "head": self.head, "base": "main"}
        known = {"pull": facts.Pull(**about | self.pull, mergeable=mergeable)}
        if self.ci:
            known["ci"] = facts.Ci(
                head=self.head, runs=[facts.CiRun(name="tests", state=self.ci(history.files[self.head]))]
            )
        return known | ({"issue": None, "head_since": 0} if self.on_pull else {})
