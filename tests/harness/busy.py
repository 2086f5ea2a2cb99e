"""A story on a repository where other people open pull requests too."""

from bot.loop.checks import NAMES
from bot.sandbox.people.owner import Administrator
from bot.sandbox.people.person import Person
from bot.sandbox.state import merge_queue
from bot.sandbox.state.forks import Fork
from tests.harness.story import Story

FREE, HELD = dict.fromkeys(NAMES, "neutral"), dict.fromkeys(NAMES, "action_required")


class BusyStory(Story):
    def __init__(self, world, **where):
        super().__init__(world, **where)
        self.colleague = Person(world.hub, self.repo, "colleague")
        self.owner = Administrator(world.hub, self.repo)
        self._checks = []
        world.hub.listeners.append(lambda repo, event, payload: self._checks.append({**payload.get("check_run", {})}))

    def does(self, verb, *arguments, **options):
        return self._does(lambda: verb(*arguments, **options))

    def propose(self, branch, files=None, by=None, onto=None, base=None):
        """Pushes a branch and opens its pull request. Returns the number and the head."""
        by = by or self.colleague
        head = by.push(branch, files or {f"{branch}.py": "x = 1\n"}, onto=onto)
        return self.does(by.open_pull, branch, "My change", "My own words.", base), head

    def propose_commit(self, branch, sha):
        self.does(self._point, branch, sha)
        return self.does(self.colleague.open_pull, branch, "The same commit")

    def fork(self, login="contributor"):
        return Fork(self.world.hub, self.repo, login)

    def enqueue(self, number, **options):
        return self.does(merge_queue.enqueue, self.world.hub, self.repo, number, **options)

    def review(self, body="", *comments, by=None, **options):
        self.does((by or self.maintainer).review, self.loop.pull, body, *comments, **options)

    def replies_to(self, thread):
        ours = (each for each in self.repo.review_comments if each["user"] == self.world.hub.bot)
        return [each["body"] for each in ours if each.get("in_reply_to_id") == thread["id"]]

    def conclusions_on(self, sha):
        """Every one that our checks have had there, superseded runs included."""
        return {run["conclusion"] for run in self._checks if run.get("head_sha") == sha and run["name"] in NAMES}

    def _point(self, branch, sha):
        with self.world.hub.lock:
            self.world.hub.set_branch(self.repo, branch, sha, self.colleague.user)
