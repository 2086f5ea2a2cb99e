"""Gates on what a round's own commits changed."""

from gates.limits import PATCH_BYTES
from gates.protocol.diff import FileChange, Spot
from gates.rules.generated import is_source
from gates.rules.protected_paths import Protection
from gates.rules.registry import Objection, Submission, gate, listed

LEGACY_GROWTH = 0.1  # of the limit, so that a small fix to a file that is too long already needs no rewrite


@gate("history", withholds=True, remedy="Add new commits on top of the head. Never amend, rebase or reset it.")
def history(turn: Submission) -> Objection | None:
    """The new head descends from the commit that the round started on."""
    return None if turn.facts.descends else Objection("The branch's history was rewritten.")


@gate(
    "protected-paths",
    withholds=True,
    remedy="Restore those paths. If the plan needs the edits, keep them and give the reason in `proposal`.",
)
def protected_paths(turn: Submission) -> Objection | None:
    """Only writers change `.github/`, `.humanize/config.json` or `protected` paths, even by rename, link or merge."""
    protection = Protection(turn.config.protected, turn.facts.links)
    # A flagged path may be touched, since the tree shows whether it was put back.
    touched = [path for path in turn.facts.touched if path not in turn.flagged]
    spots = [Spot(path=path, what=how) for path in touched if (how := protection.breach(path))]
    spots += [spot for spot in turn.facts.guarded.breached if spot not in spots]
    if not spots:
        return None
    reason = f"Protected paths were changed: {listed([spot.what for spot in spots])}."
    if turn.answer and turn.answer.proposal:
        reason += f" A proposal must be UTF-8 text of at most {PATCH_BYTES:,} bytes as a patch."
        reason += " The simplifying pass can make none." if turn.task == "finalize" else ""
    return Objection(reason, spots)


@gate(
    "secrets",
    withholds=True,
    remedy="Leave the credential out, and revoke it if it was real. Put EXAMPLE in a sample key.",
)
def secrets(turn: Submission) -> Objection | None:
    """No commit, commit message or answer holds a credential, and no commit a secret value from `env`."""
    hits = turn.facts.secrets
    if not hits:
        return None
    return Objection(f"Credentials were found: {listed(sorted({f'{hit.what} in {hit.path}' for hit in hits}))}.", hits)


@gate("conflict-markers", remedy="Resolve the conflict and remove its markers.")
def conflict_markers(turn: Submission) -> Objection | None:
    """No merge conflict marker is added."""
    ours = {*turn.facts.touched, *turn.flagged}
    hits = [hit for hit in turn.facts.markers if hit.path in ours]
    if not hits:
        return None
    return Objection(f"Conflict markers remain in {listed(sorted({hit.path for hit in hits}))}.", hits)


@gate(
    "frozen-statements",
    remedy="Restore the region, marks included. If it is wrong, say so: a maintainer can change it.",
)
def frozen_statements(turn: Submission) -> Objection | None:
    """Each region from `humanize:freeze` to `humanize:unfreeze` stays as a writer last left it."""
    if not (spots := turn.facts.thawed):
        return None
    return Objection(f"Frozen regions were changed: {listed([f'{spot.path} ({spot.what})' for spot in spots])}.", spots)


@gate(
    "file-size",
    remedy="Split the file along its responsibilities. A maintainer can exempt it with `linguist-generated`.",
)
def file_size(turn: Submission) -> Objection | None:
    """No hand-written source file grows past `max_file_lines`. A longer one may gain a tenth of that.

    Other long files are named to the reviewer.
    """
    ours, limit = {*turn.facts.touched, *turn.flagged}, turn.config.max_file_lines
    large = [file for file in turn.facts.files if file.path in ours and file.lines > _lines_allowed(turn, file)]
    if not (large := [file for file in large if is_source(file.path) and not file.generated]):
        return None
    names = listed([f"{file.path} ({file.old_lines:,} to {file.lines:,} lines)" for file in large])
    return Objection(
        f"Files grew past {limit:,} lines: {names}.", [Spot(path=file.path, line=limit + 1) for file in large]
    )


def _lines_allowed(turn: Submission, file: FileChange) -> float:
    """How long the file may be.

    A file that was over the limit when the turn began, and not flagged, was put there by a person.
    """
    limit = turn.config.max_file_lines
    before = file.old_lines if file.old_lines > limit or file.path in turn.flagged else file.start_lines
    return limit if before <= limit else before + limit * LEGACY_GROWTH


@gate(
    "lfs-objects",
    withholds=True,
    remedy="The bot cannot upload to LFS. Restore those files. If the plan needs them, a maintainer must push them.",
)
def lfs_objects(turn: Submission) -> Objection | None:
    """No commit adds or changes a file that is stored in Git LFS."""
    hits = turn.facts.lfs_objects
    if not hits:
        return None
    return Objection(f"New Git LFS objects cannot be pushed: {listed(sorted({hit.path for hit in hits}))}.", hits)


@gate("merge-resolved", remedy="Finish the merge: settle each path, `git add` it, and commit. Do not abort it.")
def merge_resolved(turn: Submission) -> Objection | None:
    """A round that was to merge the base has done so, and git reports no conflict left."""
    if turn.facts.lacks_base:
        return Objection("The base branch was not merged.")
    paths = turn.facts.unresolved
    return Objection(f"Still unmerged: {listed(paths)}.", [Spot(path=path) for path in paths]) if paths else None
