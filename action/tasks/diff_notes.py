"""Gives every review the same facts, whoever made the commit and whatever the branch says of how to show it."""

from collections.abc import Iterator

from action.git.checkout import Checkout
from gates.protocol.diff import DiffFacts, Spot
from gates.protocol.order import Order
from gates.protocol.wording import filled
from gates.text.markdown import one_line, span

MOST = 150  # of each kind


def show_every_diff(checkout: Checkout) -> None:
    """Makes git show the diff of every text file.

    The repository's own attributes outrank the branch's, which could mark any file as having no diff.
    """
    file = checkout.path / ".git/info/attributes"
    checkout.account.write(file, (checkout.account.read(file) or b"") + b"\n* !diff\n")


def noticed(order: Order, facts: DiffFacts) -> str:
    """What the job noticed, for the end of the prompt.

    The app knows such things only of a builder's turn, and has said those already.
    """
    words, sections = order.wording, [""]
    kinds = {
        words.by_writers: facts.guarded.by_writers,
        words.weakened_tests: [spot for spot in facts.weakened_tests if spot.words not in order.weakened_tests],
        words.said_generated: [Spot(path=file.path) for file in facts.files if file.let_through],
        words.not_in_the_diff: list(_without_lines(facts)),
        words.markers: facts.markers,
    }
    for heading, spots in kinds.items():
        if spots:
            lines = [f"- {span(one_line(spot.words)[:600])}" for spot in spots[:MOST]]
            sections += [filled(heading, count=len(spots)), "\n".join(lines)]
            sections += [filled(words.not_listed, count=len(spots) - MOST)] if spots[MOST:] else []
    return "\n\n".join(sections)


def _without_lines(facts: DiffFacts) -> Iterator[Spot]:
    for file in facts.files:
        if "160000" in (file.mode, file.old_mode):
            yield Spot(path=file.path, what="a submodule")
        elif file.binary or not (file.hunks or file.old_path or file.mode != file.old_mode):
            yield Spot(path=file.path, what="binary")
