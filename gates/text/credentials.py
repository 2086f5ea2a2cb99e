"""Finds and masks credentials by their shape."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from string import ascii_lowercase
from typing import Any, NamedTuple

SHORTEST = 20  # the id of an AWS key
_OWN = {
    "Anthropic key": r"sk-ant-[a-z]+\d*-[\w-]{20,}",
    "OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{40,}",
    "Google key": r"AIza[\w-]{35}(?![\w-])|AQ\.Ab[\w-]{40,}",
    "GitHub token": r"ghs_\d+_[\w-]+\.[\w-]+\.[\w-]+|github_pat_\w{60,}",
}
_EDGE = r"-{4,5} ?%s [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_BASE64 = r"[A-Za-z0-9+/=]"
# The first line alone is no secret: every parser of keys has it.
_PRIVATE_KEY = re.compile(
    rf"{_EDGE % 'BEGIN'}(?:(?!----).){{0,200}}?(?:{_BASE64}{{40}}|MII{_BASE64}{{8}})"
    rf"(?:(?:(?!----).){{0,20000}}+{_EDGE % 'END'}|(?:{_BASE64}|\\[nr]|\s+(?={_BASE64}{{16}}))*)"
    # A log's tail can begin in the middle of one.
    rf"|(?<!{_BASE64})(?<!{_BASE64}\n)(?=(?:{_BASE64}++\n)?{_BASE64}{{40}})(?:{_BASE64}++\n)++{_EDGE % 'END'}",
    re.DOTALL,
)
_PLACEHOLDER = re.compile(r"example|placeholder|redacted|your[-_]|x{8}|\A[ACGT]+\Z", re.IGNORECASE)  # the last is DNA
_SAYS_FAKE = re.compile(r"fake|dummy|test|mock|sample|invalid|real", re.IGNORECASE)
_COUNTS_ON = "|".join(f"{one}(?={then})" for row in (ascii_lowercase, "01234567890") for one, then in pairwise(row))
_FILLER = re.compile(rf"(?:{_COUNTS_ON}){{5,}}.|(.)\1{{5,}}", re.IGNORECASE)  # as in `abcdef` and `000000`
_LONG_RUN = re.compile(r"[A-Za-z0-9+/]{12,}")
_WORDS = re.compile(r"(?:[A-Z]{0,2}+[a-z]++)++\d{0,4}")  # as in `thisIsAToken01`
_HASH = re.compile(r"""['"][0-9a-f]{40}['"]""")  # as long as an AWS secret, which is never all hexadecimal
_ENDS_IN_A_WORD = re.compile(r"[A-Za-z0-9]\Z")
_ENDS_IN_AN_ESCAPE = re.compile(r"(?:\\\w|\\x\w{2}|\\u\w{4}|%\w{2}|\[[\d;]*[mK])\Z")  # `\n`, `%3D` or a colour
_REST_OF_WORD = re.compile(r"[\w-]*", re.ASCII)  # some languages put no space after it


class Hit(NamedTuple):
    kind: str
    start: int
    value: str


def find(text: str) -> list[Hit]:
    """The credentials in the text, in order, and none within another."""
    hits: list[Hit] = []
    if len(text) < SHORTEST:
        return hits
    for hit in sorted(_candidates(text), key=lambda each: each.start):
        if not hits or hit.start >= hits[-1].start + len(hits[-1].value):
            hits.append(hit)
    return hits


def mask(text: str) -> str:
    pieces, done = [], 0
    for hit in find(text):
        pieces += [text[done : hit.start], f"[{hit.kind} removed]"]
        done = hit.start + len(hit.value)
    return "".join([*pieces, text[done:]])


def strings(value: Any) -> Iterator[str]:
    """Every string in a piece of JSON."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


def with_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A piece of JSON with every string changed, keys included."""
    if isinstance(value, dict):
        return {with_strings(key, change): with_strings(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [with_strings(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """The patterns of a definite shape. Those that guess from entropy or keywords would turn back honest work."""
    from detect_secrets.plugins import aws, github_token, gitlab_token, openai, pypi_token, sendgrid, slack, stripe

    detectors: list[Any] = [
        aws.AWSKeyDetector,
        github_token.GitHubTokenDetector,
        gitlab_token.GitLabTokenDetector,
        openai.OpenAIDetector,
        pypi_token.PypiTokenDetector,
        sendgrid.SendGridDetector,
        slack.SlackDetector,
        stripe.StripeDetector,
    ]
    known = [(str(detector.secret_type), pattern) for detector in detectors for pattern in detector.denylist]
    return [(name, re.compile(pattern, re.ASCII)) for name, pattern in _OWN.items()] + known


def _is_made_up(value: str) -> bool:
    """Whether nobody would take the value for real. A word such as "test" beside a random part excuses nothing."""
    unfilled = _FILLER.sub("", value)
    looks_fake = _SAYS_FAKE.search(value) or len(value) - len(unfilled) >= 8
    could_be_random = not all(map(_WORDS.fullmatch, _LONG_RUN.findall(_SAYS_FAKE.sub("", unfilled))))
    return bool(_PLACEHOLDER.search(value) or (looks_fake and not could_be_random))


def _candidates(text: str) -> Iterator[Hit]:
    if "PRIVATE KEY" in text:
        yield from (Hit("Private key", match.start(), match[0]) for match in _PRIVATE_KEY.finditer(text))
    for kind, pattern in _patterns():
        for match in pattern.finditer(text):
            rest = _REST_OF_WORD.match(text, match.end())
            value = match[0] + (rest[0] if rest else "")
            before = text[max(match.start() - 40, 0) : match.start()]
            within_a_word = _ENDS_IN_A_WORD.search(before) and not _ENDS_IN_AN_ESCAPE.search(before)
            if not (within_a_word or _is_made_up(value) or (kind.startswith("AWS") and _HASH.search(value))):
                yield Hit(kind, match.start(), value)
