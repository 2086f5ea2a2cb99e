"""What `deliver` measures in git objects. Gates judge these, never an agent's account of them."""

from typing import Literal

from gates.lessons.file import LessonFacts
from gates.model import Model, Text
from gates.protocol.order import Sha

IN_THE_ANSWER = "the answer"
Hunks = list[tuple[int, int]]  # first and last changed line, on the new side


class Spot(Model):
    """A place worth pointing at. `what` names the kind of thing found, and never quotes a secret."""

    path: Text
    line: int | None = None
    what: Text = ""

    @property
    def words(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return place if self.what in ("", self.path) else f"{place}: {self.what}"


class FileChange(Model):
    path: Text
    old_path: Text | None = None  # set for a rename
    mode: str = "100644"  # "000000" once deleted
    old_mode: str = "100644"
    lines: int = 0
    old_lines: int = 0  # at the merge base
    start_lines: int = 0  # when the turn began; this and `generated` are set only for a file over the limit
    generated: Literal["known", "claimed"] | None = None  # claimed: it is new, and only its own header says so
    long_data: bool = False  # over the limit and grown, but no source code
    binary: bool = False
    hunks: Hunks = []

    @property
    def let_through(self) -> bool:
        """Whether the file is over the limit on lines, and the reviewer must judge that."""
        return self.long_data or self.generated == "claimed"


class OwnCommit(Model):
    sha: Sha
    subject: str


class Guarded(Model):
    """Protected and frozen content of the final tree that is not as the merge base has it."""

    breached: list[Spot] = []  # protected, and not as a writer pushed it either
    by_writers: list[Spot] = []


class ProposedPatch(Model):
    """A builder's edits to protected paths, which its job has taken out of the commits."""

    text: str
    paths: list[Text]
    before: dict[Text, str] = {}  # the blob of each file whose content it changes; empty for a new one


class DiffFacts(Model, validate_assignment=True):
    head: Sha
    tree: Sha
    start_tree: Sha  # the tree of the commit that the order named
    merge_base: Sha
    patch_id: str  # equal for the same change on another base
    descends: bool = True  # the head grew from the commit that the order named
    files: list[FileChange] = []  # the whole pull request
    commits: list[OwnCommit] = []  # this turn's own
    touched: list[Text] = []  # every path in this turn's own commits, even if a later one undid it
    secrets: list[Spot] = []
    lfs_objects: list[Spot] = []  # pointers in this turn's own commits to objects that GitHub does not have
    markers: list[Spot] = []
    weakened_tests: list[Spot] = []  # against the merge base
    weakened_in_turn: list[Spot] = []  # what only this turn's diff shows, since earlier rounds wrote those tests
    thawed: list[Spot] = []  # frozen regions that changed
    guarded: Guarded = Guarded()
    links: dict[Text, Text] = {}  # every symlink in the head's tree, with its target
    lessons: LessonFacts = LessonFacts()
    lacks_base: bool = False  # the order was to merge the base, and the head does not hold it
    unresolved: list[Text] = []  # paths that git still had as unmerged
    clean_merge_of: Sha | None = None  # the cleared commit, if this tree is just that merged with the base
    named_files: list[str] = []  # of those that findings name, the ones that `since` and the head both hold
    since: dict[str, Hunks] | None = None  # what changed after the order's `since`; None if unknown

    @property
    def commits_hold_a_secret(self) -> bool:
        return any(hit.path != IN_THE_ANSWER or hit.line for hit in self.secrets)


def near(hunks: Hunks, line: int, slack: int) -> bool:
    return any(first - slack <= line <= last + slack for first, last in hunks)
