"""The copy of humanize-bot on GitHub that the workflows run as their action. `setup` can publish one."""

import os
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import distribution, version
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import origin
from bot.cli.common import CannotStart
from bot.cli.installation.requirement import Diagnosis, Requirement, finding
from bot.cli.installation.target import Target, say
from bot.github.administration import About
from bot.github.client import Rejected
from bot.templates.terminal import words
from gates.git import Git, GitError

NAME = "humanize-bot"
PACKAGES = ("action", "bot", "gates", "workflows")


class PinnedAction(Requirement[Target]):
    def __init__(self, site: Target) -> None:
        super().__init__(site)
        self._home = f"{site.about.owner.login}/{NAME}"
        self._unpublished: Snapshot | None = None

    def check(self) -> Iterator[Diagnosis]:
        if not origin.is_pinned(self.site.action):
            yield finding("warn", "not_pinned", uses=self.site.action)

    def prepare(self) -> None:
        target, installed = self.site, origin.installed()
        if target.choices.action:
            target.action = target.choices.action
        elif installed and self._can_be_used(installed):
            target.action = installed
        else:
            target.action = self._of_this_copy()

    def meet(self) -> None:
        if self._unpublished is None:
            return
        target, organization = self.site, self.site.organization
        url = f"{target.website}/{self._home}.git"
        try:
            if self._about(self._home) is None:
                path = f"/orgs/{organization}/repos" if organization else "/user/repos"
                target.person.call("POST", path, json={"name": NAME, "private": False})
            self._unpublished.push(url, target.person.token)
        except (Rejected, GitError) as error:
            raise CannotStart(words("setup.not_published", home=self._home, cause=error)) from error
        say("published", action=target.action)

    def _of_this_copy(self) -> str:
        """The pin for a copy that did not come from GitHub: as published, or else the one in the workflows."""
        choices, snapshot = self.site.choices, Snapshot()
        action, existing = f"{self._home}@{snapshot.sha}", self._about(self._home)
        if self._can_be_used(action):
            return action
        is_possible = not (existing and existing.private)
        if is_possible and (choices.publish or choices.agrees(words("setup.publish_it", home=self._home))):
            self._unpublished = snapshot
            return action
        if not self.site.action:
            raise CannotStart(words("setup.no_action", home=self._home, is_possible=is_possible))
        say("pin_stays", action=self.site.action)
        return self.site.action

    def _can_be_used(self, action: str) -> bool:
        """Whether GitHub has that commit, in a repository whose actions this one may run."""
        (name, _, sha), ours = action.partition("@"), self.site.about
        about = self._about(name)
        if about is None or (about.private and not (ours.private and about.owner == ours.owner)):
            return False
        return self.site.person.repository(name)[0].find(f"/git/commits/{sha}") is not None

    def _about(self, name: str) -> About | None:
        with suppress(Rejected):
            return self.site.person.repository(name)[1]
        return None


class Snapshot:
    """The installed code as one commit. The same code always makes the same commit."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="humanize-")
        self._git, message = Git.quiet(Path(self._folder.name), os.environ), f"{NAME} {version(NAME)}"
        stream = [f"commit refs/new\ncommitter {NAME} <> 0 +0000\ndata {len(message)}\n{message}\n".encode()]
        for name, file in _own_files().items():
            content = file.read_bytes()
            stream.append(f"M 644 inline {name}\ndata {len(content)}\n".encode() + content + b"\n")
        self._git("init", "--quiet", "--bare", "--template=")
        self._git("fast-import", "--quiet", stdin=b"".join(stream))
        self.sha = self._git("rev-parse", "refs/new")

    def push(self, url: str, token: str) -> None:
        """Pushes it to a branch of its own, so that it replaces nothing."""
        branch = f"refs/heads/{version(NAME)}-{self.sha[:12]}"
        self._git.with_token(url, token)("push", "--quiet", url, f"{self.sha}:{branch}")


def _own_files() -> dict[str, Path]:
    """The action's files, by their paths in its repository. A checkout's untracked files are left out."""
    if origin.is_a_checkout(origin.ROOT):
        names = Git(origin.ROOT).paths("ls-files", "-z", "--", *PACKAGES, *origin.TOP_FILES)
        return {name: origin.ROOT / name for name in names if (origin.ROOT / name).is_file()}
    listed = (each for each in distribution(NAME).files or [] if each.parts[0] in PACKAGES and each.suffix != ".pyc")
    code = {str(each): origin.ROOT / each for each in listed if not str(each).startswith(f"{origin.BUILT}/")}
    return code | {name: origin.ROOT / origin.BUILT / name for name in origin.TOP_FILES}
