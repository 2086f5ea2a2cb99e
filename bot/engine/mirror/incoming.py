"""What would merging this head bring into its base, and which loops hold any of it?

Loops change while we ask and write. So a watch is left with each loop that the answer rests on, and we look again
after writing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from bot.engine.mirror import restored
from bot.engine.services import Services
from bot.github import pulls, repos
from bot.github.client import RepoApi, settled
from bot.github.models import PullHeads
from bot.loop import checks
from bot.loop.checks import History
from bot.loop.model.events import HeadSeen
from bot.loop.model.state import Loop
from bot.store import ownership
from bot.store.published import Published


@dataclass(frozen=True)
class Holders:
    owner: Loop | None  # of the head itself
    carried: list[Loop]
    commits: History
    off_head: set[str]
    copied: list[Loop]  # whose cleared tree a head has, which holds nothing for now

    @property
    def loops(self) -> list[Loop]:
        return [*([self.owner] if self.owner else []), *self.carried, *self.copied]

    @property
    def holder(self) -> Loop | None:
        return checks.held_by(self.carried, self.commits, self.off_head)

    def same_as(self, other: "Holders") -> bool:
        ours, theirs = ([(each.id, each.head, checks.hold(each)) for each in side.loops] for side in (self, other))
        return (ours, self.off_head) == (theirs, other.off_head)


@dataclass
class Incoming:
    """Finds the loops that hold what a head brings in. GitHub is asked each thing once, and only if it matters."""

    services: Services
    api: RepoApi
    event: HeadSeen
    seen_before: bool = True  # so other pull requests may have this head
    asker: str | None = None  # the loop whose own head it is
    _trees: dict[str, str] = field(default_factory=dict)

    def answers(self) -> Iterator[Holders]:
        """The answer, and then another for as long as it changed while the caller wrote the last."""
        answer = self._answer()
        while True:
            self._watch(answer)
            yield answer
            before, answer = answer, self._answer()
            if answer.same_as(before):
                return

    @cached_property
    def open_pulls(self) -> list[PullHeads]:
        """The pull requests with this head. GitHub's list may not yet show a retargeting that it has announced."""
        event = self.event

        def is_behind(found: list[PullHeads]) -> bool:
            moved = (pull.number == event.number and pull.base.ref != event.base for pull in found)
            return not (event.repeated or event.queued) and any(moved)

        return settled(lambda: [pull for pull in pulls.open_pulls(self.api) if pull.head.sha == event.sha], is_behind)

    @property
    def _listed(self) -> dict[int | None, str]:
        return {pull.number: pull.base.ref for pull in self.open_pulls}

    @cached_property
    def _bases(self) -> dict[int | None, str]:
        """The head's bases, by pull request.

        One check serves every pull request that has the head, so all their bases count.
        """
        event = self.event
        bases = self._listed if self.seen_before and not event.queued else {}
        if event.base and not (bases and (event.repeated or event.number in bases)):
            bases[event.number] = event.base
        return bases or {None: self._default}

    @cached_property
    def _default(self) -> str:
        return repos.default_branch(self.api)

    @cached_property
    def _heads(self) -> dict[str, History]:
        """The heads in question, each with what it brings.

        A queue that squashes or rebases leaves out the commits of its pull requests, so their heads count too.
        """
        sha = self.event.sha
        assert sha
        heads = {sha: self._brought_by(sha)}
        if self.event.queued:
            ahead = (group["number"] for group in pulls.groups(self.api) if group["sha"] in heads[sha])
            for number in filter(None, {self.event.number, *ahead}):
                head = pulls.get(self.api, number).head.sha
                heads[head] = {} if head in heads[sha] else self._brought_by(head)
        return heads

    def _brought_by(self, head: str) -> History:
        found = (pulls.between(self.api, base, head) for base in set(self._bases.values()))
        return {sha: parents for each in found for sha, parents in each.items()}

    @cached_property
    def _commits(self) -> History:
        return {sha: parents for each in self._heads.values() for sha, parents in each.items()}

    @cached_property
    def _not_landed(self) -> History:
        """The commits that the default branch lacks.

        Nothing holds what the default branch has. Else a pull request to an old branch could block any head.
        """
        if set(self._bases.values()) == {self._default}:
            return self._commits
        found = (pulls.compare(self.api, self._default, head) for head, brought in self._heads.items() if brought)
        new = {sha for each in found for sha in (self._commits if each is None else each)}
        return {sha: parents for sha, parents in self._commits.items() if sha in new}

    def _answer(self) -> Holders:
        worth_asking = ownership.any_loop(self.services.database, self.event.repo.id, but=self.asker)
        answer = self._among(self._commits if worth_asking else {})
        return self._among(self._not_landed) if answer.holder else answer

    def _among(self, commits: History) -> Holders:
        with self.services.database.begin() as db:
            owner = ownership.loop_of(db, self.event.repo.id, "commit", self.event.sha)
            owners = ownership.owners_of(db, self.event.repo.id, list(commits))
        copies = [] if self.asker else self._copies(commits.keys() - owners.keys())
        owners = checks.without_absorbed(commits, owners)
        others = {loop.id: loop for loop in owners.values() if loop.id != self.asker}
        uncleared = {loop.id: loop for tree, loop in copies if checks.hold(loop) == "held" or tree != loop.tip.tree}
        carried = [loop for _, loop in sorted((others | uncleared).items())]
        doubted = {loop.id for loop in carried if restored.doubt(self.services, loop)}
        off_head = checks.off_head(commits, owners) | doubted | uncleared.keys()
        return Holders(owner, carried, commits, off_head, [loop for _, loop in copies if loop.id not in uncleared])

    def _copies(self, unowned: set[str]) -> list[tuple[str, Loop]]:
        """Each head's tree that a loop has had, with that loop. A squash or a cherry-pick keeps nothing else."""
        heads = [sha for sha in self._heads if sha in unowned] if unowned else []
        trees = [self._tree(sha) for sha in heads if not (self.event.queued and sha == self.event.sha)]
        with self.services.database.begin() as db:
            found = [(tree, ownership.loop_of(db, self.event.repo.id, "tree", tree)) for tree in trees]
        return [(tree, loop) for tree, loop in found if loop and not self._has_landed(loop)]

    def _has_landed(self, loop: Loop) -> bool:
        return loop.merged and loop.base_branch == self._default

    def _tree(self, sha: str) -> str:
        if sha not in self._trees:
            self._trees[sha] = repos.tree_of(self.api, sha)
        return self._trees[sha]

    def _watch(self, answer: Holders) -> None:
        event = self.event.asked_again()
        for loop in answer.loops:
            if loop.id != self.asker:
                watch = event.model_dump(mode="json")
                Published(self.services.database, loop.id).put(f"watch:{event.sha}", watch, checks.hold(loop))
        if (holder := answer.holder) and not event.queued:
            bases = self._listed if self.event.repeated else self._bases
            with self.services.database.begin() as db:
                for number, base in bases.items():
                    ownership.hold_head(db, holder, event.sha or "", base, number)
