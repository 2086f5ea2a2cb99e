"""Hides the values that a job knows to be secret, in the forms in which programs commonly print them."""

import base64
import html
import json
import re
import shlex
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from action.job import Job
from gates.config.keys import Config
from gates.text.hidden import without_invisible

DISTINCT_CHARS = 8  # a shorter value could as well be a word or a number that means something else
_SECRET_NAME = re.compile(r"(?:(?:^|_|API)KEY|TOKEN|SECRET|PASSWORD|PASSWD)$", re.IGNORECASE)


def hidden_values(job: Job, config: Config) -> Iterator[str]:
    yield job.ticket
    yield from (value for name, value in job.environ.items() if name in config.env or _SECRET_NAME.search(name))
    yield from (value for server in config.mcp_servers.values() for value in server.env.values())


def pattern_of(values: Iterable[str], shortest: int = 1) -> re.Pattern[str]:
    """Matches any form of these values. The longest form comes first, so that no part of it stays."""
    forms = {form for value in values for form in _forms(value.strip()) if len(form) >= shortest}
    return re.compile("|".join(map(_expression, sorted(forms, key=len, reverse=True))) or "(?!)")


def _expression(form: str) -> str:
    """The pattern for one form.

    A value as short as `1` must be a word of its own. A long word may have been wrapped at the screen's edge.
    """
    if len(form) <= 3:
        return rf"(?<!\w){re.escape(form)}(?!\w)"
    return r"\s*+".join(map(re.escape, form)) if re.fullmatch(r"\S{12,500}", form) else re.escape(form)


def _forms(value: str) -> Iterator[str]:
    yield from (line.strip() for line in value.splitlines() if len(line.strip()) > 3)
    for part in {value, *_credentials_in(value)} - {""}:
        raw = part.encode(errors="replace")
        yield from (without_invisible(part), repr(part)[1:-1], html.escape(part), html.escape(part, quote=False))
        yield from (json.dumps(part, ensure_ascii=escapes)[1:-1] for escapes in (True, False))
        yield from (quote(raw, safe=""), quote(raw), quote_plus(raw))
        if "'" in part:
            yield from (shlex.quote(part), part.replace("'", r"'\''"))
        if len(raw) >= 6:
            yield from _in_base64(raw)


def _credentials_in(value: str) -> Iterator[str]:
    """What a program takes out of a URL or of JSON, and may print alone."""
    for user, password in re.findall(r"://([^/:@\s]*)(?::([^/\s]*))?@", value):
        secret = password or (user if len(user) >= 2 * DISTINCT_CHARS else "")  # a token in a user's place
        yield from (secret, unquote(secret))
    named = re.findall(r"[?&]([\w-]+)=([^&#\s]+)", value) + re.findall(r'"([\w-]+)"\s*:\s*"([^"]+)"', value)
    yield from (each for name, each in named if _SECRET_NAME.search(name.replace("-", "_")))


def _in_base64(raw: bytes) -> Iterator[str]:
    """What precedes it, as in `user:password`, shifts it. These are the digits that depend on the value alone."""
    for shift in range(3):
        digits = base64.b64encode(bytes(shift) + raw).decode()[(0, 2, 3)[shift] : (shift + len(raw)) * 4 // 3]
        yield from (digits, digits.replace("+", "-").replace("/", "_"))
