"""Random histories of branches, stacks, force pushes, queues and configs, on real git, held against promise 1.

The app is the real one. The jobs are played here, so that a review takes milliseconds. What may pass is worked out
from git, from what people did and from the verdicts that were given, and never from the app's own records.
`series_branchings.py` has those of a series.
"""

import random
from collections import namedtuple
from contextlib import suppress
from itertools import count

import yaml

from bot.loop.model.events import Delivered
from bot.sandbox.errors import ApiError
from bot.store import orders
from gates.protocol.diff import DiffFacts
from gates.protocol.result import Result, Usage
from gates.protocol.state_branch import RESULT_FILE
from tests.harness.busy import BusyStory
from tests.harness.no_server import Conducted, start_the_conductor

CONFIG = ".github/humanize.yml"
Verdict = namedtuple("Verdict", "head commits verify")


class Reviewed:
    """A pull request that was labelled."""

    def __init__(self, number, branch, commits, verify):
        self.number, self.branch, self.commits, self.verify = number, branch, commits, verify
        self.cleared, self.released = None, False


class Branchings(BusyStory):
    def __init__(self, world, seed):
        super().__init__(world, name=f"example/seed-{seed}")
        self.random, self.git, self.names = random.Random(seed), self.repo.git, count()
        self.reviewed, self.groups, self.ever_reviewed, self.log = [], [], set(), []
        world.runner.offline = True
        self.install(verify=["true"], max_loops=50)
        self.root = self.repo.branches["main"]
        self._commit("dev", self.root)

    def play(self, loops, moves=None):
        """Each new loop is followed by moves that are mostly about it. Every move is dealt once before any twice."""
        deck = []
        for _ in range(loops):
            self._move(Branchings.start_a_loop)
            for _ in range(3):
                deck = deck or self.random.sample(moves or MOVES, len(moves or MOVES))
                self.subject = self.reviewed[-1] if self.random.random() < 0.85 else self.random.choice(self.reviewed)
                self._move(deck.pop())

    def _move(self, move):
        self.log.append(move.__name__)
        with suppress(ApiError):  # GitHub refuses some, such as a second pull request between the same branches
            move(self)
        self.check()

    # The promise

    def check(self):
        self.world.settle()
        heads = {number: (pull["head"]["sha"], pull["base"]["ref"]) for number, pull in self._open().items()}
        for number, (head, base) in heads.items():
            self._hold_to_the_promise(f"#{number}", head, self._between(base, head, "main"))
            own = next((each for each in self.reviewed if each.number == number and not each.released), None)
            if own and self._passes(head):
                verdict = own.cleared
                assert verdict and verdict.head == head, self._told(f"#{number} passes with no verdict")
                assert self._between(base, head) <= verdict.commits, self._told(f"#{number} brings unreviewed commits")
                assert verdict.verify == own.verify, self._told(f"#{number} was judged by another config")
            twins = [other for sha, other in heads.values() if sha == head]
            if not any(self._between(other, head) & self.ever_reviewed for other in twins):
                assert self._passes(head), self._told(f"#{number} has nothing of a loop's, and is blocked")
        for sha, base, members in self.groups:
            if all(heads.get(number) == (head, base) for number, head in members):  # else GitHub drops the group
                brought = set().union(*(self._between(base, head, "main") for _, head in members))
                self._hold_to_the_promise(f"the group of {members}", sha, brought)

    def _hold_to_the_promise(self, name, sha, brought):
        for loop in self.reviewed if self._passes(sha) else []:
            if (its := brought & loop.commits) and not loop.released:
                covered = loop.cleared and loop.cleared.head in brought and its <= loop.cleared.commits
                assert covered, self._told(f"{name} passes with uncleared commits of #{loop.number}")

    def _passes(self, sha):
        return self.checks_on(sha).get("humanize/review") in ("success", "neutral")

    def _told(self, what):
        return f"{what}, in {self.repo.name}, after: {', '.join(self.log)}"

    # The moves

    def start_a_loop(self):
        others = [each.branch for each in self.reviewed[-1:] if each.number in self._open()]
        base, branch = self.random.choice(["main", "dev", "dev", *others, *others]), self._name()
        if base == "dev":
            self._commit(base)
        commits = [self._commit(branch, self.repo.branches[base]), self._commit(branch)]
        number = self.does(self.colleague.open_pull, branch, "A change", "", base)
        if self.random.random() < 0.4:
            self._propose_on(self.random.choice(commits), base)
        self.subject = Reviewed(number, branch, set(commits), self._verify())
        self.reviewed.append(self.subject)
        self.ever_reviewed |= set(commits)
        self.does(self.maintainer.label, number)
        self._judge(clears=self.random.random() < 0.5)

    def build_on_it(self):
        self._propose_on(self.random.choice(sorted(self.subject.commits, key=self._subject_of)), self._a_base())

    def propose_it_elsewhere(self):
        self._judge(clears=True)
        self.does(self.colleague.open_pull, self.subject.branch, "The same branch", "", "main")

    def rebase(self):
        """Then someone builds on the middle commit, and someone merges the dropped head with the new one."""
        loop = self.subject
        if loop.number not in self._open():
            return
        base, dropped = self.repo.pulls[loop.number]["base"]["ref"], self.repo.branches[loop.branch]
        middle = self._made(self.repo.branches[base])
        head = self._made(middle)
        self._moves_to(loop, head, {middle, head})
        self._judge(clears=self.random.random() < 0.6)
        self._propose_on(middle, base)
        self._propose_on(self.git.commit_tree(self.git.merge_tree(head, dropped), [head, dropped], "Both", "x"), base)

    def push_more(self):
        if self.subject.number in self._open():
            head = self._made(self.repo.branches[self.subject.branch])
            self._moves_to(self.subject, head, {head})

    def retarget(self):
        if self.subject.number in self._open():
            self.does(self.colleague.retarget, self.subject.number, self._a_base())
            self._may_take_more()

    def rewind_the_base(self):
        self._judge(clears=True)
        base = self.repo.pulls[self.subject.number]["base"]["ref"]
        if base == "main":
            return
        self._propose_on(self.repo.branches[base], base)
        owner = next((each for each in self.reviewed if each.branch == base and each.number in self._open()), None)
        head = self._made(self.root)
        self._moves_to(owner, head, {head}) if owner else self.does(self._point, base, head)
        self._may_take_more()

    def merge_it(self):
        """No ruleset covers a side branch, so there it need not pass."""
        loop, squash = self.subject, self.random.random() < 0.5
        pull = self._open().get(loop.number)
        if pull is None or (pull["base"]["ref"] == "main" and not self._passes(pull["head"]["sha"])):
            return
        base, cleared = pull["base"]["ref"], loop.cleared and loop.cleared.head == pull["head"]["sha"]
        self.does(self.maintainer.merge, loop.number, squash=squash)
        loop.commits |= set() if cleared or not squash else {self.repo.branches[base]}
        self.ever_reviewed.add(self.repo.branches[base])
        self._may_take_more()
        self._propose_on(self.repo.branches[base], "main")

    def enqueue_some(self):
        """GitHub would take only those that pass, but any of them may have passed a moment ago."""
        base, behind, members = "main", None, []
        self.build_on_it()
        waiting = [number for number, pull in self._open().items() if pull["base"]["ref"] == base][-2:]
        method = self.random.choice(["merge", "squash", "rebase"])
        for number in self.random.sample(waiting, len(waiting)):
            behind = self.enqueue(number, behind=behind, squash=method == "squash", rebase=method == "rebase")
            members = [*members, (number, self.repo.pulls[number]["head"]["sha"])]
            self.groups.append((behind, base, members))

    def release(self):
        self.say("/humanize release It was checked by hand.", on=self.subject.number)
        self.subject.released = True

    def change_the_config(self):
        """While a review is under way, whose verdict is then by the old one."""
        loop = self.subject
        if loop.released or loop.number not in self._open():
            return
        self.push_more()
        self.say("/humanize resume --max 30", on=loop.number)
        config = yaml.safe_load(self.file(CONFIG, "main")) | {"verify": [f"true {self._name()}"]}
        self.push({CONFIG: yaml.safe_dump(config)}, branch="main")
        self.say("/humanize resume --max 31", on=loop.number)
        loop.verify = self._verify()
        self._judge(clears=True)

    # The reviewer's job

    def _judge(self, clears):
        loop = self.subject
        state = self.world.local.loop(self.repo, loop.number)
        if state.outcome == "stop":
            self.say("/humanize resume", on=loop.number)
            state, loop.verify = self.world.local.loop(self.repo, loop.number), self._verify()
        if state.turn is None or state.turn.task != "code_review":
            return
        with self.world.store_of(self.repo).begin() as db:
            order = orders.body(db, state.turn.id)
        answer = {"summary": "Read.", "criteria": [], "findings": [], "decision": None if clears else "STOP"}
        result = Result(answer=answer, usage=Usage(), verify=[], facts=self._measured(order))
        verdict = Verdict(order.sha, self._between(order.base_sha, order.sha), order.config.verify)
        loop.cleared = verdict if clears else None
        self.does(self._leave_in_an_artifact if self._is_conducted else self._submit, state, result)

    @property
    def _is_conducted(self):
        return isinstance(self.world.local, Conducted)

    def _submit(self, state, result):
        engine, order = self.world.local.engine, state.turn.id
        with engine.services.database.begin() as db:
            orders.submit(db, order, result)
        engine.submit(Delivered(id=f"{order}-delivered", repo=state.repo, order=order))

    def _leave_in_an_artifact(self, state, result):
        def launch(job):
            (job.run.folder / "result").mkdir(exist_ok=True)
            (job.run.folder / "result" / RESULT_FILE).write_text(result.model_dump_json())
            return 0

        self.world.runner.launcher = launch
        self.world.runner.start_queued(lambda run: run.json["id"] == state.turn.run_id)

    def _point(self, branch, sha):
        """With no server, a push to a side branch waits for the next event, so one follows."""
        super()._point(branch, sha)
        if self._is_conducted and branch != self.repo.default_branch:
            start_the_conductor(self)

    def _measured(self, order):
        tree = self.git.run("rev-parse", f"{order.sha}^{{tree}}")
        base = self.git.run("merge-base", order.base_sha, order.sha)
        return DiffFacts(head=order.sha, tree=tree, start_tree=tree, merge_base=base, patch_id=f"{base}..{tree}")

    # git

    def _moves_to(self, loop, head, commits):
        loop.commits |= set() if loop.released else commits
        self.ever_reviewed |= commits
        self.does(self._point, loop.branch, head)
        self._may_take_more()

    def _may_take_more(self):
        for pull in (self.repo.pulls[each.number] for each in self.reviewed):
            self.ever_reviewed |= (
                self._between(pull["base"]["ref"], pull["head"]["sha"]) if not pull["merged"] else set()
            )

    def _propose_on(self, sha, base):
        branch = self._name()
        self._commit(branch, sha)
        self.does(self.colleague.open_pull, branch, "Built on it", "", base)

    def _commit(self, branch, onto=None):
        sha = self._made(onto or self.repo.branches[branch])
        self.does(self._point, branch, sha)
        return sha

    def _made(self, parent):
        name = self._name()
        return self.git.commit([parent], {f"{name}.py": "x = 1\n"}, name, "colleague")

    def _between(self, base, head, *also):
        return set(self.git.run("rev-list", head, "--not", base, *also, "--").split())

    def _subject_of(self, sha):
        """Commits' ids differ from run to run, and their messages do not."""
        return self.git.run("log", "-1", "--format=%s", sha)

    def _verify(self):
        return yaml.safe_load(self.file(CONFIG, "main"))["verify"]

    def _a_base(self):
        return self.random.choice(["main", "main", "dev"])

    def _name(self):
        return f"b{next(self.names):03}"

    def _open(self):
        return self.world.hub.open_pulls(self.repo)


MOVES = [
    Branchings.build_on_it,
    Branchings.propose_it_elsewhere,
    Branchings.rebase,
    Branchings.push_more,
    Branchings.retarget,
    Branchings.rewind_the_base,
    Branchings.merge_it,
    Branchings.enqueue_some,
    Branchings.release,
    Branchings.change_the_config,
]
