"""Gives an agent the lessons and pages of knowledge that bear on its turn."""

import contextlib
import io
import json
import tarfile
from collections.abc import Sequence
from dataclasses import replace

from action.agents.ask import consult
from action.git.checkout import Checkout
from action.job import TurnFailed, log
from action.tasks.turn import TurnContext
from gates.git import GitError
from gates.lessons.file import LESSONS_PATH, read_lessons
from gates.lessons.select import Briefing, Selectable, Selection, by_ids, by_keywords, of_lesson, of_page, ranked
from gates.text.safe import clip

SELECTOR_MINUTES = 2
SELECTOR_SHARE = 0.1  # of the turn's allowance
CATALOGUE_ENTRIES = 150
MOST_PAGES = 2000
PAGE_CHARS = 8000
PAGE_SUFFIXES = (".md", ".markdown", ".rst", ".txt", ".adoc")


def for_builder(turn: TurnContext, checkout: Checkout) -> str:
    """The order's prompt, with what applies from the default branch, the loop's own rounds and `knowledge`."""
    order = turn.order
    if order.briefing is None:
        return order.prompt
    candidates = [*_lessons(turn, order.trusted_sha, order.sha), *_pages(checkout)]
    if candidates and order.agent and order.agent.agent != "command":
        return _prompt(turn, _by_model(turn, checkout, order.briefing, candidates))
    # Any program can be a `command` agent, and might take a second question for a second turn.
    return _prompt(turn, by_keywords(candidates, order.briefing.topic))


def for_reviewer(turn: TurnContext, checkout: Checkout) -> str:
    """The reviewer's prompt, with the default branch's lessons alone.

    The builder writes the branch's lessons, so they must not instruct the one who judges its work.
    """
    order = turn.order
    trusted, branch = turn.store.texts(LESSONS_PATH, order.trusted_sha, order.sha)
    if trusted != branch:
        checkout.git("restore", f"--source={order.trusted_sha}", "--worktree", "--", LESSONS_PATH)
        with contextlib.suppress(GitError):  # the branch may have no such file
            checkout.git("update-index", "--skip-worktree", LESSONS_PATH)
    candidates = [of_lesson(lesson) for lesson in read_lessons(trusted).values()]
    return _prompt(turn, by_keywords(candidates, order.briefing.topic) if order.briefing else [])


def _prompt(turn: TurnContext, picked: Sequence[Selectable]) -> str:
    order = turn.order
    if not (picked and order.briefing):
        return order.prompt
    log(f"Picked for this turn: {', '.join(each.id for each in picked)}.")
    return "\n\n".join([order.prompt, order.briefing.heading, *(clip(each.text, PAGE_CHARS) for each in picked)])


def _by_model(
    turn: TurnContext, checkout: Checkout, briefing: Briefing, candidates: list[Selectable]
) -> list[Selectable]:
    order, session = turn.order, turn.session(checkout)
    config = order.config.model_copy(update={"turn_minutes": SELECTOR_MINUTES})
    catalogue = [
        json.dumps({"id": each.id, "scope": clip(each.scope, 200), "about": clip(each.about, 400)}, ensure_ascii=False)
        for _, each in ranked(candidates, briefing.topic)[:CATALOGUE_ENTRIES]
    ]
    question = "\n".join([briefing.question, "", *catalogue])
    try:
        brief = replace(session, order=order.model_copy(update={"config": config}))
        with turn.meter.held_to(SELECTOR_SHARE):
            return by_ids(candidates, consult(brief, "select_lessons", question, Selection, cheap=True).ids)
    except TurnFailed as error:
        log(f"The lesson selector failed, so keywords choose. {error}")
        turn.report.small_model_refused = error.failure.kind in ("auth", "environment")
        return by_keywords(candidates, briefing.topic)


def _lessons(turn: TurnContext, *shas: str) -> list[Selectable]:
    files = turn.store.texts(LESSONS_PATH, *shas)
    return list({id: of_lesson(lesson) for text in files for id, lesson in read_lessons(text).items()}.values())


def _pages(checkout: Checkout) -> list[Selectable]:
    """Read from the work tree as its account, so that submodules count and no link leads to the supervisor's files."""
    folders = [f"./{folder.strip('/')}" for folder in checkout.order.config.knowledge]
    if not folders:
        return []
    found = checkout.account.run(["find", *folders, "-type", "f", "-size", "-200k", "-print0"], checkout.path, 60)
    if found.exit_code != 0:
        log(f"A folder under `knowledge` cannot be read: {found.stderr.decode(errors='replace')}")
    names = {name for name in found.stdout.split(b"\0") if name.decode(errors="replace").endswith(PAGE_SUFFIXES)}
    listed = b"\0".join(sorted(names)[:MOST_PAGES])
    packed = checkout.account.run(["tar", "--null", "-T", "-", "-cf", "-"], checkout.path, 60, listed)
    pages = []
    with contextlib.suppress(tarfile.TarError), tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                pages.append(of_page(member.name.removeprefix("./"), file.read().decode(errors="replace")))
    return pages
