"""Hides the values that a job knows to be secret, in the forms in which programs commonly print them."""

import base64
import html
import json
import re
import shlex
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from action.git.bare import Store
from action.job import Job
from gates.config.keys import Config
from gates.protocol.order import Order
from gates.protocol.result import Report
from gates.text import credentials
from gates.text.hidden import without_invisible

DISTINCT_CHARS = 8  # a shorter value could as well be a word or a number that means something else
SHORTEST_SECRET = 4
_SECRET_NAME = re.compile(r"(?:(?:^|_|API)KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)?|_PWD?|_PIN)$", re.IGNORECASE)
_SETTING = re.compile(r"[A-Z]?[a-z]{,12}|[A-Z]{,12}|\d+(?:\.\d+)+|[a-z]+(?:-[a-z]+)+-\d")  # a word, version or region
# Colours and moves of the cursor; titles and links; the choice of a character set.
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B])")
_CUT = re.compile(r"( ?\[[\d,]+ (?:earlier|more) characters cut\]\n?)")  # as `tail` and `clip` mark it
_REPORT_WORDS = json.dumps(Report.model_json_schema())


class Masker:
    """Knows one turn's secrets. Its report and its log pass through here, and its commits are searched for them.

    A value that the order or the repository holds is no secret, and nor is any one form of it that they hold. That
    spares ids, hashes, the words of an answer's schema, the config's commands, and whatever the workflow spells out.
    """

    def __init__(self, job: Job, order: Order) -> None:
        self._order = order
        public = "\n".join([order.model_dump_json(), *credentials.strings(order.model_dump()), _REPORT_WORDS])
        self._secrets = {  # each with the name of its variable, and whether it is meant as a secret
            (name, part, is_meant)
            for name, value in hidden_values(job, order.config)
            for part, is_meant in _parts(name, value)
            if _may_be_secret(part, is_meant) and not _holds(public, part)
        }
        forms = {form for _, part, _ in self._secrets for form in _forms(part)}
        self._spared = {form for form in forms if _holds(public, form)}
        self._list_forms()

    def spare_what_is_in(self, store: Store) -> None:
        """Stops hiding the values under `env` that the repository has in a file, or in a file's name."""
        order, commits = self._order, (self._order.sha, self._order.base_sha)
        parts = (part for name, part, _ in self._secrets if name in order.config.env)
        if given := {form for part in parts for form in _forms(part) if form and "\n" not in form}:
            paths = "\0".join(store.git("ls-tree", "-r", "-z", "--name-only", commit) for commit in commits)
            held = store.holding(given, *commits) | {form for form in given if form in paths}
            self._spared |= held
            self._secrets = {(name, part, is_meant) for name, part, is_meant in self._secrets if part not in held}
            self._list_forms()

    @property
    def barred(self) -> dict[str, re.Pattern[str]]:
        """What no commit may hold, by variable. Honest code may well name a setting, such as `production`."""
        parts: dict[str, list[str]] = {}
        for name, part, is_meant in sorted(self._secrets):
            if name in self._order.config.env and (is_meant or _is_distinct(part)):
                parts.setdefault(name, []).append(part)
        return {name: _pattern(_all_forms(each, self._spared)) for name, each in parts.items()}

    def mask(self, text: str) -> str:
        """The text without secrets. It keeps its colours and invisible characters, unless they split one."""
        text = self._mask(self._mask_at_cuts(text.encode(errors="replace").decode()))  # JSON takes no half surrogate
        bare = as_shown(text)
        return masked if bare != text and (masked := self._mask(bare)) != bare else text

    def mask_report(self, report: Report) -> Report:
        """The report with every text masked, but for the hosts that it has learned, which later jobs must dial."""
        fields = report.model_dump()
        hosts = {name: value for name, value in fields.items() if name == "learned"}
        return Report.model_validate(credentials.with_strings(fields, self.mask) | hosts)

    def _list_forms(self) -> None:
        forms = _all_forms((part for _, part, _ in self._secrets), self._spared)
        self._forms = {form: _squeezed(form) for form in forms}

    def _mask(self, text: str) -> str:
        squeezed = _squeezed(text)  # a pattern is dear to compile and to run, and most texts hold no secret
        present = (form for form, bare in self._forms.items() if bare in squeezed)
        return credentials.mask(_pattern(present).sub("***", text))

    def _mask_at_cuts(self, text: str) -> str:
        """Masks what a cut has left of a secret. Output is shortened long before it gets here."""
        pieces = _CUT.split(text)
        for index in range(1, len(pieces), 2):
            for _, part, _ in self._secrets:
                sizes = range(len(part) - 1, SHORTEST_SECRET - 1, -1)
                if end := next((part[-size:] for size in sizes if pieces[index + 1].startswith(part[-size:])), None):
                    pieces[index + 1] = "***" + pieces[index + 1].removeprefix(end)
                if start := next((part[:size] for size in sizes if pieces[index - 1].endswith(part[:size])), None):
                    pieces[index - 1] = pieces[index - 1].removesuffix(start) + "***"
        return "".join(pieces)


def as_shown(text: str) -> str:
    """The text as a terminal shows it."""
    return without_invisible(_ESCAPE.sub("", text))


def hidden_values(job: Job, config: Config) -> Iterator[tuple[str, str]]:
    """The names and values of the job's own secrets, and of the variables that the config gives out."""
    yield "ticket", job.ticket
    yield from ((name, value) for name, value in job.environ.items() if name in config.env or _SECRET_NAME.search(name))
    yield from (variable for server in config.mcp_servers.values() for variable in server.env.items())


def every_value(job: Job, config: Config) -> re.Pattern[str]:
    """Matches all of them, however ordinary. That suits a transcript, which no program reads."""
    parts = (part for name, value in hidden_values(job, config) for part, _ in _parts(name, value))
    return _pattern(_all_forms(parts))


def _parts(name: str, value: str) -> Iterator[tuple[str, bool]]:
    """The value and what may be printed of it alone, each with whether its name or its place calls it a secret."""
    yield value.strip(), bool(_SECRET_NAME.search(name))
    yield from ((each, True) for each in _credentials_in(value))
    if len(lines := value.strip().splitlines()) > 1:  # those with a space inside are a format's, as in PEM or JSON
        words = (line.strip() for line in lines if len(line.split()) == 1)
        yield from ((word, False) for word in words if len(word) >= SHORTEST_SECRET)


def _may_be_secret(part: str, is_meant: bool) -> bool:
    return len(part) >= (SHORTEST_SECRET if is_meant else DISTINCT_CHARS if _SETTING.fullmatch(part) else 6)


def _is_distinct(part: str) -> bool:
    """Whether nobody would write this by chance."""
    return len(part) >= DISTINCT_CHARS and not _SETTING.fullmatch(part)


def _all_forms(parts: Iterable[str], spared: Iterable[str] = ()) -> set[str]:
    return {form for part in parts for form in _forms(part)} - {"", *spared}


def _holds(text: str, form: str) -> bool:
    return form in text and re.search(_expression(form), text) is not None


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _pattern(forms: Iterable[str]) -> re.Pattern[str]:
    """Matches any of these forms. The longest comes first, so that no part of it stays."""
    return re.compile("|".join(map(_expression, sorted(forms, key=len, reverse=True))) or "(?!)")


def _expression(form: str) -> str:
    """The pattern for one form.

    A value as short as `1` or `4711` must be a word of its own. A long word may have been wrapped at the screen's edge.
    """
    if len(form) <= 5:
        return rf"(?:(?<![^\W_])|(?<=\\[nrt])){re.escape(form)}(?![^\W_])"
    return r"\s*+".join(map(re.escape, form)) if re.fullmatch(r"\S{12,500}", form) else re.escape(form)


def _forms(part: str) -> Iterator[str]:
    raw = part.encode(errors="replace")
    yield from (part, without_invisible(part), repr(part)[1:-1], html.escape(part), html.escape(part, quote=False))
    yield from (json.dumps(part, ensure_ascii=escapes)[1:-1] for escapes in (True, False))
    yield from (quote(raw, safe=""), quote(raw), quote_plus(raw))
    if "'" in part:
        yield from (shlex.quote(part), part.replace("'", r"'\''"))
    if len(raw) >= 6:
        yield from _in_base64(raw)
    if _is_distinct(part):
        yield part.lower()  # as in a host's name


def _credentials_in(value: str) -> Iterator[str]:
    """What a program takes out of a URL, JSON or a list of settings, and may print alone."""
    for user, password in re.findall(r"://([^/:@\s]*)(?::([^/\s]*))?@", value):
        secret = password or (user if len(user) >= 2 * DISTINCT_CHARS else "")  # a token in a user's place
        yield from (secret, unquote(secret))
    named = re.findall(r'([\w-]+)"?[ \t]*[=:][ \t]*"([^"]+)"', value)
    named += re.findall(r"(?<![\w-])([\w-]+)(?:[ \t]*=[ \t]*|:?[ \t]+)(?=([^&#;\s\"]+))", value)
    yield from (each for name, each in named if _SECRET_NAME.search(name.replace("-", "_")))


def _in_base64(raw: bytes) -> Iterator[str]:
    """What precedes it, as in `user:password`, shifts it. These are the digits that depend on the value alone."""
    for shift in range(3):
        digits = base64.b64encode(bytes(shift) + raw).decode()[(0, 2, 3)[shift] : (shift + len(raw)) * 4 // 3]
        yield from (digits, digits.replace("+", "-").replace("/", "_"))
