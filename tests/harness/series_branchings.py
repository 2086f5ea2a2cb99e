"""Random histories of a series, held against promise 1. Its jobs are the real ones, since they move its diffs.

What may pass is worked out from git and from what each reviewer was shown, and never from the app's own records.
"""

import random
from collections import defaultdict
from contextlib import suppress
from itertools import count

from bot.sandbox.errors import ApiError
from tests.harness.acts import accepts, builds, reviews
from tests.harness.series import SeriesStory


class SeriesBranchings(SeriesStory):
    """Every round and every push adds a file of its own, so a diff is a set of names."""

    def __init__(self, world, seed):
        super().__init__(world, name=f"example/series-{seed}")
        self.random, self.git, self.names, self.log = random.Random(seed), self.repo.git, count(), []
        self.cleared, self.clears = defaultdict(list), True  # the diffs that were cleared, by part
        for task in ("build", "fix"):
            self.agents.always(task, lambda request: builds({self._name("part"): "x = 1\n"}))
        for task in ("review", "code_review"):
            self.agents.always(task, self._review)

    def play(self, parts, moves, among=None):
        """Every move is dealt once before any twice. What is left is then merged, and must cost no builder."""
        self.start(parts)
        deck = []
        for _ in range(moves):
            deck = deck or self.random.sample(among or MOVES, len(among or MOVES))
            if self._unmerged:
                self._move(deck.pop())
        self._move(SeriesBranchings.resume)
        rounds = self.built
        for _ in self._unmerged:
            self._move(SeriesBranchings.merge_the_lowest)
        assert self.loop.merged and self.built == rounds, self._told(f"It did not reach its end: {self.status}")

    def _move(self, move):
        self.log.append(move.__name__)
        self.clears = True
        with suppress(ApiError):  # GitHub refuses some, such as the merge of a draft
            move(self)
        self.look()
        self.check()

    # The promise

    def _review(self, request):
        place = int(request["criteria"][0].removeprefix("AC-"))
        if not self.clears:
            return reviews(decision="STOP")
        below = [each for each in self.parts[: place - 1] if not each.pull["merged"]]
        base = below[-1].loop.branch if below else "main"
        self.cleared[place].append(self._brought(base, self.part(place).loop.branch))
        return accepts()

    def check(self):
        places = {part.pull["number"]: place for place, part in enumerate(self.parts, 1) if part.loop.pushed}
        ever_cleared = {name for diffs in self.cleared.values() for diff in diffs for name in diff}
        for number, pull in self.world.hub.open_pulls(self.repo).items():
            head = pull["head"]["sha"]
            if self.checks_on(head).get("humanize/review") not in ("success", "neutral"):
                continue
            brought = self._brought(pull["base"]["ref"], head)
            if number in places:
                assert brought == self.cleared[places[number]][-1], self._told(f"#{number} passes with another diff")
                assert pull["draft"] or pull["base"]["ref"] == "main", self._told(f"#{number} is no draft")
            else:
                assert {each for each in brought if "part" in each} <= ever_cleared, self._told(f"#{number} passes")

    def _brought(self, base, head):
        return set(self.git.run("diff", "--name-only", base, self.git.merge_tree(base, head)).split())

    def _told(self, what):
        return f"{what}, in {self.repo.name}, after: {', '.join(self.log)}"

    # The moves

    def merge_the_lowest(self):
        method = self.random.choice(["merge", "squash", "squash", "queue", "queue squash"])
        place = len(self.parts) - len(self._unmerged) + 1
        self.land(place, method, self.random.choice(["kept", "deleted", "auto"]))

    def ask_for_a_fix(self):
        self.resume()
        self._any.say("/humanize fix One more file.")

    def push_what_is_refused(self):
        self.clears = False
        self._any.push({self._name("part"): "x = 1\n"})

    def drop_the_last_commit_below(self):
        """The part above has merged that commit by then."""
        self.resume()
        part = self._unmerged[0]
        before = part.head
        part.push({self._name("part"): "x = 1\n"})
        self.does(self._point, part.loop.branch, before)

    def squash_a_branch(self):
        self.resume()
        part = self._any
        base = self.git.run("merge-base", part.pull["base"]["ref"], part.head)
        self.does(self._point, part.loop.branch, self.git.commit_tree(f"{part.head}^{{tree}}", [base], "All", "x"))

    def retarget_one(self):
        self.does(self.colleague.retarget, self._unmerged[-1].pull["number"], "main")

    def build_on_one(self):
        self.propose(self._name("theirs").removesuffix(".py"), onto=self._any.head)

    def move_main(self):
        self.push({self._name("main"): "x = 1\n"}, branch="main")

    def resume(self):
        if self.outcome != "complete":
            self.say("/humanize resume")

    @property
    def _unmerged(self):
        return [part for part in self.parts if not part.pull["merged"]]

    @property
    def _any(self):
        return self.random.choice(self._unmerged)

    def _name(self, kind):
        return f"{kind}{next(self.names):03}.py"


MOVES = [
    SeriesBranchings.merge_the_lowest,
    SeriesBranchings.ask_for_a_fix,
    SeriesBranchings.push_what_is_refused,
    SeriesBranchings.drop_the_last_commit_below,
    SeriesBranchings.squash_a_branch,
    SeriesBranchings.retarget_one,
    SeriesBranchings.build_on_one,
    SeriesBranchings.move_main,
]
