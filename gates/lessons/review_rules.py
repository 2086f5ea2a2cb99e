"""`REVIEW.md`, the default branch's rules for the reviewer."""

from gates.text.safe import visible

REVIEW_PATH = "REVIEW.md"


def rule_from_waiver(title: str, reason: str) -> str:
    """One line of the file. The title is a model's, so nothing of it is kept that a reader of the page would miss."""
    title, reason = (" ".join(visible(each).split()) for each in (title, reason))
    return f'- Do not raise a finding such as "{title[:200]}" where this reason holds: {reason}'
