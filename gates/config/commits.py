"""A repository's rules for commits and titles. They are met by rewording, so they never cost a round."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from gates.model import Typed
from gates.text.safe import closing_nothing

PLAIN_SUBJECT = "update"  # for when not even the template makes a subject fit
_TAG = re.compile(r"^\[[^\[\]]{1,30}\]:?")
_AUTHOR = r"([^<>\n]+?) <([^<>\s]+)>"


class HouseRules(Typed):
    message_pattern: str = Field("", description="A regular expression that each commit's first line must match.")
    message_template: str = Field(
        "chore: {subject}",
        description="Rewords a first line that does not match. It may use `{subject}` and `{issue}`.",
    )
    title_pattern: str = Field("", description="A regular expression that the pull request's title must match.")
    title_template: str = Field("feat: {subject}", description="Rewords a title that does not match, in the same way.")
    author: str = Field("", description="`Name <address>` for commits, in place of the App's user.")
    sign_off: bool = Field(False, description="Add the author's `Signed-off-by` line to each commit.")
    sign: bool = Field(False, description="Have GitHub sign each commit, even where no ruleset demands it.")
    history_checks: str = Field(
        r"\bdco\b|sign(ed)?.?off|commit.?(lint|message|msg)|conventional.?commit|gitlint",
        description="Matches the names of CI checks that only rewritten history could fix. A red one halts the loop.",
    )
    check_rulesets: bool = Field(True, description="Look for rulesets that would refuse our pushes, before spending.")

    @field_validator("message_pattern", "title_pattern", "history_checks")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"is not a regular expression ({error})") from error
        return pattern

    @field_validator("author")
    @classmethod
    def _is_an_address(cls, author: str) -> str:
        if author and not re.fullmatch(_AUTHOR, author.strip()):
            raise ValueError("must look like `Name <address>`")
        return author.strip()

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.sign and self.author:
            raise ValueError("GitHub signs only under the App's own name, so remove `author` or `sign`")
        for what, pattern, last_resort in (
            ("message", self.message_pattern, self.subject("", 1)),
            ("title", self.title_pattern, self.title("", 1)),
        ):
            if not re.search(pattern, last_resort):
                raise ValueError(f"`{what}_template` gives `{last_resort}`, which does not match `{what}_pattern`")
        return self

    @property
    def identity(self) -> tuple[str, str] | None:
        match = re.fullmatch(_AUTHOR, self.author)
        return (match[1], match[2]) if match else None

    def subject(self, text: str, issue: int) -> str:
        return _fitted(text, self.message_pattern, self.message_template, issue)

    def title(self, text: str, issue: int) -> str:
        """The pull request's title under the house rules.

        A pattern may forbid a tag such as `[Bug]:`, or a long title. What is left still says more than `update`.
        """
        words = _TAG.sub("", text).split()
        shorter = [" ".join(words[:count]) for count in range(min(len(words), 40), min(len(words), 3) - 1, -1)]
        tries = [_fitted(each, self.title_pattern, self.title_template, issue) for each in [text, *shorter]]
        plain = _fitted("", self.title_pattern, self.title_template, issue)
        return next((each for each in tries if each != plain), plain)

    def message(self, text: str, issue: int, author: str) -> str:
        """The commit's message under the house rules.

        A subject that had to be dropped moves to the body, so nothing is lost.
        """
        old, _, body = text.strip().partition("\n")
        subject = self.subject(old, issue)
        paragraphs = [subject, "" if old.lower() in subject.lower() else old, body.strip()]
        if self.sign_off and f"Signed-off-by: {author}" not in body:
            paragraphs.append(f"Signed-off-by: {author}")
        return "\n\n".join(filter(None, paragraphs))


def _filled(template: str, subject: str, issue: int) -> str:
    """Fills in the template, with a subject that closes nothing.

    `fix: ` and a subject that starts with `#12` would close that issue. The template's own `#{issue}` may.
    """
    return str(issue).join(closing_nothing(part.replace("{subject}", subject)) for part in template.split("{issue}"))


def _fitted(text: str, pattern: str, template: str, issue: int) -> str:
    subjects = [text, text[:1].lower() + text[1:]] if text else []
    reworded = [_filled(template, each, issue) for each in [*subjects, PLAIN_SUBJECT]]
    return next((each for each in [*subjects[:1], *reworded] if re.search(pattern, each)), reworded[-1])
