"""The supervisor's private bare repository: the only place where it runs git as itself."""

import os
from pathlib import Path

from action.git import objects
from action.job import Job
from gates.git import Git, GitError

TEXT_BYTES = 2 * 2**20
DEPTHS = (1, 32, 256, 2048, 2**31 - 1)  # the last is git's number for all history
WORK_REF = "refs/humanize/work"
THROWAWAY = "[core]\nfsync = none\n"  # for a repository that ends with the job


class Store:
    def __init__(self, job: Job, path: Path, recent: bool = False) -> None:
        """With `recent`, it fetches only as much history as joins the commits that it is asked for."""
        self.job, self.path, self.objects = job, path, path.resolve() / "objects"
        self._depth = DEPTHS[0] if recent else None
        self._fetched: list[str] = []
        self._tags: dict[str, dict[str, str]] = {}
        self.git = Git.quiet(path, job.environ)
        path.mkdir(mode=0o700)
        self.git("init", "--quiet", "--bare", "--template=")
        with (path / "config").open("a") as config:
            config.write(THROWAWAY)

    def as_holder_of(self, token: str) -> Git:
        """The store's git, with a token that only GitHub's server is sent."""
        return self.git.with_token(f"{self.job.environ['GITHUB_SERVER_URL']}/", token) if token else self.git

    def texts(self, path: str, *commits: str) -> list[str]:
        """One file as each commit has it; empty where it has none."""
        wanted = "".join(f"{commit}:{path}\n" for commit in commits)
        found = self.git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=wanted.encode()).splitlines()
        blobs = {line: self.git.raw("cat-file", *line.split()) for line in set(found) if line.startswith("blob ")}
        return [blobs.get(line, b"")[:TEXT_BYTES].decode(errors="replace") for line in found]

    def borrow(self) -> None:
        """Starts from a bare copy that is at hand: the install step's, or a trial's. Fetches then add what it lacks."""
        source = self.job.environ.get("HUMANIZE_OBJECTS")
        if source and objects.is_whole(Path(source)):
            refs = self.git.raw(
                f"--git-dir={source}", "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads"
            )
            objects.share(Path(source), self.path)
            objects.share_graph(Path(source), self.path)
            (self.path / "packed-refs").write_bytes(refs)
            self._depth = None

    def fetch(self, *shas: str | None, tags: bool = False) -> None:
        """Fetches these commits. With `tags`, those that point into their history come too."""
        new = [sha for sha in dict.fromkeys(shas) if sha and sha not in self._fetched]
        if not new:
            return
        if self._depth:
            self._fetch_until_joined([*self._fetched, *new])
        else:
            self._fetch(new, "--update-shallow", *([] if tags else ["--no-tags"]))
        self._fetched += new

    def fetch_below(self, bundle: Path) -> None:
        """Fetches what `recent` left out, if the bundle's commits grow from further back than it has."""
        if not (self._depth and self._cut_at()):
            return
        try:
            self.git("bundle", "verify", "--quiet", str(bundle))
        except GitError:
            self._fetch(self._fetched, "--no-tags", "--unshallow")
            self._depth = None

    def tags(self, sha: str) -> dict[str, str]:
        """The tags that this commit can reach, each with its object."""
        if sha not in self._tags:
            listed = self.git.raw(
                "for-each-ref", f"--merged={sha}", "--format=%(refname:lstrip=2) %(objectname)", "refs/tags"
            )
            self._tags[sha] = dict(os.fsdecode(line).split(" ") for line in listed.splitlines())
        return self._tags[sha]

    def merge_base(self, base: str, head: str) -> str:
        if not (found := self.git.found("merge-base", base, head)):
            raise GitError(f"{head[:10]} shares no history with the base. Rebase the branch onto it.")
        return found

    def merge_tree(self, ours: str, theirs: str) -> str | None:
        """The tree that git makes of merging the two commits, or None if they conflict."""
        return self.git.found("merge-tree", "--write-tree", ours, theirs) or None

    def holding(self, lines: set[str], *commits: str) -> set[str]:
        """The texts among `lines` that stand in some file of these commits."""
        search = ("grep", "--text", "--fixed-strings", "--only-matching", "-h", "-f", "-", *commits)
        found = self.git.found(*search, stdin="\n".join(lines).encode(errors="replace")) if lines else ""
        return {line for line in lines if line in found}

    def contains(self, head: str, sha: str) -> bool:
        """Whether `head` reaches `sha`.

        By `merge-base`, since `rev-list` gives up early on commits with misleading dates.
        """
        return self.git("merge-base", sha, head) == sha

    def unbundle(self, bundle: bytes) -> str:
        """Takes in untrusted commits, and returns their head."""
        file = self.path / "incoming.bundle"
        file.write_bytes(bundle)
        self.git(
            "-c", "transfer.fsckObjects=true", "fetch", "--quiet", "--no-auto-gc", str(file), f"+{WORK_REF}:{WORK_REF}"
        )
        return self.git("rev-parse", "--verify", f"{WORK_REF}^{{commit}}")

    def bundle(self, head: str, *known: str) -> bytes:
        self.git("update-ref", WORK_REF, head)
        return self.git.raw("bundle", "create", "--quiet", "-", WORK_REF, "--not", *known)

    def push(self, head: str, branch: str, token: str) -> None:
        """Pushes `head` to `branch`, which may be a whole ref of ours."""
        ref = branch if branch.startswith("refs/humanize/") else f"refs/heads/{branch}"
        self.as_holder_of(token).remote("push", "--quiet", self.job.clone_url, f"{head}:{ref}")

    def _fetch(self, shas: list[str], *options: str) -> None:
        refs = [f"{sha}:refs/humanize/{sha}" for sha in shas]
        usual = ("--quiet", "--keep", "--no-auto-gc", "--no-write-fetch-head")
        self.as_holder_of(self.job.read_token).remote("fetch", *usual, *options, self.job.clone_url, *refs)

    def _fetch_until_joined(self, shas: list[str]) -> None:
        least = max(self._depth or 0, DEPTHS[len(shas) > 1])
        for self._depth in (depth for depth in DEPTHS if depth >= least):  # noqa: B020
            self._fetch(shas, "--no-tags", f"--depth={self._depth}")
            if len(shas) == 1 or self._are_joined(shas):
                return

    def _are_joined(self, shas: list[str]) -> bool:
        """Whether history is cut only below what they all share. Every merge base among them is then the true one."""
        if not (cut := self._cut_at()):
            return True
        shared = self.git.found("merge-base", "--octopus", "--all", *shas).split()
        return bool(shared) and cut.isdisjoint(self.git("rev-list", *shas, "--not", *shared).split())

    def _cut_at(self) -> set[str]:
        file = self.path / "shallow"
        return set(file.read_text().split()) if file.exists() else set()
