"""The flags of comment commands, and the words around them."""

import contextlib
import difflib
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import NamedTuple

from bot.loop.model.note import note
from bot.loop.model.records import Options
from bot.loop.model.step import FlagRefusal, Refusal
from gates.config.read import nearest


class Flag(NamedTuple):
    """What a flag sets: fields of `Options`, or else keys of the config."""

    keys: tuple[str, ...]
    parse: Callable[[str], object] | None = None  # None for a switch, which takes no value
    switches_to: bool = True


def _amount(value: str) -> str:
    """The number in an amount of dollars. `$1,000` is a thousand. `1,5` is left to be refused."""
    number = re.fullmatch(r"\$? ?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|[\d.]+)(?:\$|usd)?", value, re.IGNORECASE)
    return number[1].replace(",", "") if number else value


def _model_and_effort(value: str) -> dict[str, str]:
    return dict(zip(("model", "effort"), value.split(":"), strict=False))


def _minutes(seconds: str) -> float | str:
    return int(seconds) / 60 if seconds.isdecimal() else seconds


FLAGS = {
    "skip-quiz": Flag(("skip_quiz",)),
    "claude-answer-codex": Flag(("builder_answers",)),
    "yolo": Flag(("skip_quiz", "builder_answers")),
    "privacy": Flag(("privacy",)),
    "agent-teams": Flag(("agent_teams",)),
    "quick": Flag(("quick",)),
    "require-bitlesson-entry-for-none": Flag(("require_lesson",)),
    "allow-empty-bitlesson-none": Flag(("require_lesson",), switches_to=False),
    "max": Flag(("max_rounds",), _amount),
    "max-rounds": Flag(("max_rounds",), _amount),
    "max-review-rounds": Flag(("max_review_rounds",), _amount),
    "full-review-round": Flag(("full_review_round",), _amount),
    "budget": Flag(("budget_usd",), _amount),
    "budget-usd": Flag(("budget_usd",), _amount),
    "max-tokens": Flag(("max_tokens",), _amount),
    "attempts": Flag(("attempts",), _amount),
    "ci-wait": Flag(("ci_wait_minutes",), _amount),
    "block-at": Flag(("block_at",), _amount),
    "profile": Flag(("profile",), str),
    "base-branch": Flag(("base_branch",), str),
    "codex-model": Flag(("reviewer",), _model_and_effort),
    "codex-timeout": Flag(("turn_minutes",), _minutes),
}
TAKE_FLAGS = ("approve", "review", "resume")
# These commands take their own flags, before their text.
_LEADING = {
    "idea": {"n": Flag((), str)},
    "plan": {"direct": Flag(()), "single-model": Flag(())},
    "refine": {"direct": Flag(())},
    "note": {"now": Flag(())},
}
# Phones turn two hyphens into a dash.
_FLAG = re.compile(r"(?<![^\s(,`'\"*])`?(?P<dashes>--|[-—–]+)(?P<name>[A-Za-z]\w*(?:-\w+)*)`?")
_VALUE = re.compile(r"\s*+[=:]?\s*+(?![-—–]+[A-Za-z])((?:\$ )?\S+)")
_LIMITS = "|".join(name.replace("-", "[-_ ]") for name, flag in FLAGS.items() if flag.parse is _amount)
_BARE_LIMIT = re.compile(rf"(?<![\w-])({_LIMITS})(?:[ =:`*]|of |is |to )++(?:\$ ?|P)?\d\S*", re.IGNORECASE)


def with_flags(options: Options, text: str) -> Options:
    options = options.model_copy(deep=True)
    for match in _FLAG.finditer(unicodedata.normalize("NFKC", text)):
        if found := _flag(match, FLAGS):
            flag = FLAGS[found[0]]
            value = flag.parse(found[1]) if flag.parse else flag.switches_to
            for key in flag.keys:
                if key in Options.model_fields:
                    setattr(options, key, value)
                else:
                    options.overrides[key] = value
    return options


def without_flags(text: str) -> str:
    """The prose around the flags. A flag that is refused counts as prose."""
    kept, done = [], 0
    for match in _FLAG.finditer(text := unicodedata.normalize("NFKC", text)):
        with contextlib.suppress(Refusal):
            if found := _flag(match, FLAGS):
                kept.append(text[done : match.start()].strip())
                done = found[2]
    prose = " ".join(filter(None, [*kept, text[done:].strip()]))
    return prose if re.search(r"\w", prose) else ""


def asks_for_quick(text: str) -> bool:
    return "quick" in _named(text, FLAGS)


def refuse_misplaced(rest: str, more: str) -> None:
    """Refuses a flag below the command's line, or a limit without its dashes on that line or on one of its own."""
    alone = [line for line in more.split("\n") if _BARE_LIMIT.fullmatch(line.strip("-*` "))]
    if misplaced := _named(more, FLAGS) + _bare_limits("\n".join([rest, *alone]), given=rest):
        raise FlagRefusal(note("replies.stray_flag", flag=misplaced[0]))


def read_as_text(command: str, rest: str, more: str) -> list[str]:
    """The flags that a command's text seems to ask for, and that are only words where they stand."""
    if command in TAKE_FLAGS:
        return _bare_limits(more, given=rest)
    prose = leading_flags(f"{rest}\n{more}", command)[1] if command in _LEADING else rest
    return _named(prose, FLAGS | _LEADING.get(command, {}))


def leading_flags(text: str, command: str) -> tuple[dict[str, str], str]:
    """The command's flags at the start of `text`, and the prose after them, which may speak of other flags."""
    flags, position = {}, 0
    while found := _flag(_FLAG.match(text, _skip_spaces(text, position)), _LEADING[command]):
        name, value, position = found
        flags[name] = value
    return flags, text[position:].strip()


def _named(text: str, known: Mapping[str, Flag]) -> list[str]:
    names = (_spelled(match["name"]) for match in _FLAG.finditer(unicodedata.normalize("NFKC", text)))
    return [name for name in names if name in known]


def _bare_limits(text: str, given: str) -> list[str]:
    """The limits that `text` gives with no dashes, as in `budget 5`, but for those that a flag in `given` sets."""
    settled = {FLAGS[name].keys for name in _named(given, FLAGS)}
    prose = _FLAG.sub("", unicodedata.normalize("NFKC", text))
    return [name for name in map(_spelled, _BARE_LIMIT.findall(prose)) if FLAGS[name].keys not in settled]


def _flag(match: re.Match[str] | None, known: Mapping[str, Flag]) -> tuple[str, str, int] | None:
    """The flag's name, its value and where it ends. After a lone dash, a word that is like no flag is only prose."""
    if match is None:
        return None
    name = _spelled(match["name"])
    if name not in known:
        if match["dashes"] == "--" or difflib.get_close_matches(name, known, cutoff=0.8):
            raise FlagRefusal(note("replies.unknown_flag", flag=name, nearest=nearest(name, known)))
        return None
    if not known[name].parse:
        if match.string.startswith("=", match.end()):
            raise FlagRefusal(note("replies.flag_takes_no_value", flag=name))
        return name, "", match.end()
    value = _VALUE.match(match.string, match.end())
    if value is None:
        raise FlagRefusal(note("replies.flag_needs_value", flag=name))
    return name, value[1].rstrip(".,;!").strip("`'\"“”*"), value.end()


def _spelled(name: str) -> str:
    return re.sub("[_ ]", "-", name.lower())


def _skip_spaces(text: str, position: int) -> int:
    return len(text) - len(text[position:].lstrip())
