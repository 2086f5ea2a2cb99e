"""The flags of `approve` and `resume`. The words around them are a note."""

import contextlib
import difflib
import re
import unicodedata
from collections.abc import Iterator, Sequence

from bot.loop.model.note import note
from bot.loop.model.records import Options
from bot.loop.model.step import Refusal
from gates.config.read import nearest

STRICT_LESSONS = {"require-bitlesson-entry-for-none": True, "allow-empty-bitlesson-none": False}
SWITCHES: dict[str, tuple[str, ...]] = {
    "skip-quiz": ("skip_quiz",),
    "claude-answer-codex": ("builder_answers",),
    "yolo": ("skip_quiz", "builder_answers"),
    "privacy": ("privacy",),
    "agent-teams": (),
    "quick": (),
    **dict.fromkeys(STRICT_LESSONS, ()),
}
CONFIG_FLAGS = {
    "max": "max_rounds",
    "max-rounds": "max_rounds",
    "max-review-rounds": "max_review_rounds",
    "full-review-round": "full_review_round",
    "budget": "budget_usd",
    "budget-usd": "budget_usd",
    "max-tokens": "max_tokens",
    "ci-wait": "ci_wait_minutes",
    "block-at": "block_at",
    "profile": "profile",
}
WITH_VALUE = [*CONFIG_FLAGS, "base-branch", "codex-model", "codex-timeout"]
# Phones turn two hyphens into a dash.
_FLAG = re.compile(r"(?<![^\s(,`'\"*])`?(?P<dashes>--|[-—–]+)(?P<name>[A-Za-z]\w*(?:-\w+)*)`?")
_VALUE = re.compile(r"\s*+[=:]?\s*+(?![-—–]+[A-Za-z])((?:\$ )?\S+)")
_LIMITS = "|".join(name.replace("-", "[-_ ]") for name in CONFIG_FLAGS if name != "profile")
_BARE_LIMIT = re.compile(rf"(?<![\w-])({_LIMITS})(?:[ =:`*]|of |is |to )++(?:\$ ?|P)?\d", re.IGNORECASE)


def with_flags(options: Options, text: str) -> Options:
    options = options.model_copy(deep=True)
    for name, value in _flags(text):
        for switch in SWITCHES.get(name, ()):
            setattr(options, switch, True)
        if name in CONFIG_FLAGS:
            options.overrides[CONFIG_FLAGS[name]] = _amount(value)
        elif name in STRICT_LESSONS:
            options.overrides["require_lesson"] = STRICT_LESSONS[name]
        elif name in ("agent-teams", "quick"):
            options.overrides[name.replace("-", "_")] = True
        elif name == "base-branch":
            options.base_branch = value
        elif name == "codex-model":
            options.overrides["reviewer"] = dict(zip(("model", "effort"), value.split(":"), strict=False))
        elif name == "codex-timeout":
            options.overrides["turn_minutes"] = int(value) / 60 if value.isdecimal() else value
    return options


def without_flags(text: str) -> str:
    """The prose around the flags. A flag that is refused counts as prose."""
    kept, done = [], 0
    for match in _FLAG.finditer(text := unicodedata.normalize("NFKC", text)):
        with contextlib.suppress(Refusal):
            if found := _flag(match, [*SWITCHES], WITH_VALUE):
                kept.append(text[done : match.start()].strip())
                done = found[2]
    prose = " ".join(filter(None, [*kept, text[done:].strip()]))
    return prose if re.search(r"\w", prose) else ""


def asks_for_quick(text: str) -> bool:
    return any(_spelled(match["name"]) == "quick" for match in _FLAG.finditer(text))


def refuse_strays(rest: str, more: str) -> None:
    """Refuses flags that would be passed over.

    Only the flags in `rest` are read. One that stands further down, or lacks its dashes, was meant all the same.
    """
    rest, more = (unicodedata.normalize("NFKC", text) for text in (rest, more))
    given = {CONFIG_FLAGS.get(_spelled(match["name"])) for match in _FLAG.finditer(rest)}
    below = [_spelled(match["name"]) for match in _FLAG.finditer(more)]
    bare = [_spelled(match[1]) for match in _BARE_LIMIT.finditer(_FLAG.sub("", f"{rest}\n{more}"))]
    for name in below + [name for name in bare if CONFIG_FLAGS.get(name) not in given]:
        if name in SWITCHES or name in WITH_VALUE:
            raise Refusal(note("replies.stray_flag", flag=name))


def leading_flags(
    text: str, switches: Sequence[str] = (), with_value: Sequence[str] = ()
) -> tuple[dict[str, str], str]:
    """The flags that `text` starts with, and the prose after them, which may speak of other programs' flags."""
    flags, position = {}, 0
    while found := _flag(_FLAG.match(text, _skip_spaces(text, position)), switches, with_value):
        name, value, position = found
        flags[name] = value
    return flags, text[position:].strip()


def _flags(text: str) -> Iterator[tuple[str, str]]:
    for match in _FLAG.finditer(unicodedata.normalize("NFKC", text)):
        if found := _flag(match, list(SWITCHES), WITH_VALUE):
            yield found[:2]


def _flag(
    match: re.Match[str] | None, switches: Sequence[str], with_value: Sequence[str]
) -> tuple[str, str, int] | None:
    """Its name, its value and where it ends. After a lone dash, a word that is like no flag is only prose."""
    if match is None:
        return None
    name, known = _spelled(match["name"]), [*switches, *with_value]
    if name not in known:
        if match["dashes"] == "--" or difflib.get_close_matches(name, known, cutoff=0.8):
            raise Refusal(note("replies.unknown_flag", flag=name, nearest=nearest(name, known)))
        return None
    if name in switches:
        if match.string.startswith("=", match.end()):
            raise Refusal(note("replies.flag_takes_no_value", flag=name))
        return name, "", match.end()
    value = _VALUE.match(match.string, match.end())
    if value is None:
        raise Refusal(note("replies.flag_needs_value", flag=name))
    return name, value[1].rstrip(".,;!").strip("`'\"“”*"), value.end()


def _spelled(name: str) -> str:
    return re.sub("[_ ]", "-", name.lower())


def _skip_spaces(text: str, position: int) -> int:
    return len(text) - len(text[position:].lstrip())


def _amount(value: str) -> str:
    """The number in an amount of dollars. `$1,000` is a thousand. `1,5` is left to be refused."""
    number = re.fullmatch(r"\$? ?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|[\d.]+)(?:\$|usd)?", value, re.IGNORECASE)
    return number[1].replace(",", "") if number else value
