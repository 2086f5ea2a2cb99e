"""Finds a plan's sections by their titles, whether those are real headings or only look like them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from gates.plan.lines import Line
from gates.plan.spelling import fold, leading_criterion, leading_decision, names_optional_group, plain

_ACCEPTANCE = (
    r"acceptance[ -]?criteri(?:a|on|as)|[验驗]收(?:标准|標準|条件|條件|准则|準則|要求)"
    r"|接受[标標][准準]|受け?入れ?(?:基準|条件)"
    r"|(?:인수|수락|수용|승인) ?(?:조건|기준)|criterios de aceptaci[oó]n|crit[eè]res d'acceptation"
    r"|(?:akzeptanz|abnahme)kriterien|crit[eé]rios de aceita[cç][aã]o|criteri di accettazione"
    r"|критерии при[её]мки|معايير القبول"
)
_QUALIFIER = r"(?:(?:additional|more|extra|optional|required|(?:non-?)?functional|technical|proposed|final|the) )?"
_NUMBERING = re.compile(
    r"^[\W_]*(?:(?:\d+(?:\.\d+)*|[ivx]+(?=[.)])|[a-z](?=[.)])|[一二三四五六七八九十]+(?=[,.) ]))[\W_]*)?"
)
_BOLD = re.compile(r"[^\w*<]{0,4}(?:(\*\*|__)[^*]+\1|<(?:b|strong|h\d|summary|details)\b.*>):?", re.IGNORECASE)
_RUN_IN = re.compile(r"([^:：]{4,40})[:：][*_]{0,3}\s*([^\s*_].*)")
_BOLD_LEVEL, _LABEL_LEVEL = 7, 8


def named(pattern: str) -> Callable[[str], bool]:
    """Makes a test for titles. A title may give its name in two languages, or add a remark in brackets."""
    compiled = re.compile(pattern)
    return lambda title: any(compiled.fullmatch(part.strip()) for part in re.split(r"[/|()]| - ", title)[:2])


def _near_acceptance(title: str) -> bool:
    return bool(re.match(rf"(?:\S+ ){{0,2}}?\S*(?:{_ACCEPTANCE})", title)) and not re.match(r"\S+ (?:on|of|to) ", title)


# In order of trust. A later one is tried only if the earlier ones name no section.
CRITERIA_TITLES = [
    named(rf"{_QUALIFIER}(?:{_ACCEPTANCE})(?: ?(?:{_ACCEPTANCE}))?"),
    _near_acceptance,
    named(r"acs?|acceptance(?: tests| checklist)?|(?:success |exit |completion )?criteria"),
    named(
        r"definition of done|done when|완료 ?(?:조건|기준)|完了(?:条件|基準)|[验驗]收|完成[标標][准準]|成功[标標][准準]"
    ),
]
is_decisions = named(
    r"(?:(?:pending|open|user|unresolved) )*decisions?(?: needed| pending)?|待\w{0,4}决\w{0,3}|决策\w{0,2}"
)
is_tasks = named(r"tasks?(?: breakdown| list)?|任[务務]\w{0,2}|タスク\w{0,2}")
_is_other = named(
    r"won'?t[ -]haves?|out of scope|non-?goals?|path boundaries|(?:upper|lower) bound|allowed choices"
    r"|feasibility.*|milestones|dependencies and sequence|implementation (?:notes|plan)|.*deliberation"
    r"|future work|follow-?ups?|to ?dos?|open questions|steps to reproduce|appendix.*|路径边界|非目标|里程碑|实现说明"
)
_ASIDES = r"notes?|references?|background|context|rationale|risks?|key entities|备注|说明"
_is_aside = named(_ASIDES)
_is_remark = named(rf"{_ASIDES}|examples?|(?:in )?scope|implementation|示例|范围")
_GROUP = re.compile(r"required|mandatory|must|optional|(?:must|should|could|nice[ -]to)[ -]haves?|必须|可选")
_NUMBERED_TASK = re.compile(r"(?:task|任[务務]|タスク) ?#?\d")
_ALSO = re.compile(r"(?:and )?(?:also|additionally|in addition|plus|and|further(?:more)?)|此外|另外")
_DEMANDS = re.compile(
    r"(?!(?:what|why|how|i|we|you) |.*\b(?:later|future|ideally|eventually|maybe)\b)"
    r".*\b(?:must|shall|should)(?: also| not| have| hold){0,3}"
)
_TESTS = re.compile(
    r"(?:(?:positive|negative)(?: tests?| cases?| test cases)?|tests?(?=:?$)|notes?"
    r"|[正反负負][向面例]?(?:测试|測試|用例)?|备注)"
    r"\s*(?:\([^()]*\))?\s*(?::|$)",
    re.IGNORECASE,
)


@dataclass
class Section:
    """A run of lines under one title or subtitle."""

    title: Line
    lines: list[Line] = field(default_factory=list)
    optional: bool = False
    remark: bool = False  # notes or tests: its bullets are no criteria
    aside: bool = False  # plainly so, which spares them a warning
    goes_on: bool = False  # its title, such as "It must also:", only carries the list on
    tasks_follow: int | None = None  # the line of a title such as "Task 1", at which it was cut short


def title_of(line: Line) -> str:
    return _NUMBERING.sub("", plain(line.text[:200]).lower(), count=1).rstrip(":.?! ")


def is_test_label(text: str) -> bool:
    return bool(_TESTS.match(plain(text[:120])))


def is_elsewhere(title: str) -> bool:
    return _is_other(title) or is_tasks(title) or is_decisions(title)


def _is_apart(title: str) -> bool:
    return is_elsewhere(title) or _is_remark(title)


def rank(line: Line) -> int | None:
    """A heading's level. Bold lines and labels such as `Scope:` rank below all headings. None for other lines."""
    if line.kind == "heading":
        return line.level
    if line.scenario or line.kind not in ("text", "item") or line.depth > (line.kind == "item") or len(line.text) > 100:
        return None
    title, text = title_of(line), fold(line.text)
    dressed = _BOLD.fullmatch(text) or text.rstrip("*_").endswith(":")
    if line.kind == "item" or not dressed:
        known = CRITERIA_TITLES[0](title) or (bool(dressed or line.kind == "text") and _is_apart(title))
        return _LABEL_LEVEL if known and not (line.continues and line.text[:1].islower()) else None
    return _BOLD_LEVEL if _BOLD.fullmatch(text) else _LABEL_LEVEL


def _without_run_in_title(line: Line) -> list[Line]:
    """Splits a title from the text on its line.

    `Acceptance criteria: it adds` is a title and a bullet. A title that only leads in to a list stays whole.
    """
    match = _RUN_IN.fullmatch(line.text) if line.kind == "text" and not line.text.endswith(":") else None
    if not (match and CRITERIA_TITLES[0](plain(match[1]).lower())):
        return [line]
    return [Line("text", f"{match[1]}:", line.number), Line("item", match[2], line.number, depth=1)]


def ungrouped(section: Section) -> list[Section]:
    """Lifts the bullets out from under one that only says `Required:` or `Optional:`."""
    parts, lifting = [replace(section, lines=[])], False
    for line, after in zip_longest(section.lines, section.lines[1:]):
        if line.kind == "item" and line.depth == 1 and after and after.depth > 1 and _GROUP.fullmatch(title_of(line)):
            optional, lifting = section.optional or names_optional_group(title_of(line)), True
            parts.append(replace(section, lines=[], optional=optional))
            continue
        if lifting and line.depth < 2:
            parts.append(replace(section, lines=[]))
            lifting = False
        parts[-1].lines.append(replace(line, depth=line.depth - 1) if lifting else line)
    return parts


class Outline:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines = [part for line in lines for part in _without_run_in_title(line)]
        self._titles = {
            index: (level, title_of(line))
            for index, line in enumerate(lines)
            if (level := rank(line)) and not (leading_criterion(line.text) or leading_decision(line.text))
        }

    def sections(self, wanted: Callable[[str], bool]) -> list[Section]:
        """Every section with such a title, split at its subtitles."""
        found: list[Section] = []
        end = 0
        for index, (level, title) in self._titles.items():
            is_plan_title = wanted is _near_acceptance and level in (1, _LABEL_LEVEL)
            if index >= end and wanted(title) and not is_plan_title:
                end = self._read(index, found)
        return found

    def outside(self, unwanted: Callable[[str], bool]) -> list[Line]:
        skipped = {line.number for section in self.sections(unwanted) for line in section.lines}
        return [line for line in self.lines if line.number not in skipped]

    def _read(self, start: int, found: list[Section]) -> int:
        """Adds the section that starts here, and returns where it ends."""
        top, title = self._titles[start][0], self.lines[start]
        found.append(first := Section(title, optional=names_optional_group(title_of(title))))
        skipping = None  # the level of a subtitle, such as "Out of scope", whose lines do not belong
        for index in range(start + 1, len(self.lines)):
            line = self.lines[index]
            if index not in self._titles:
                if title.kind == "item" and line.kind == "item" and line.depth == 1 and _nests(first):
                    return index
                if skipping and line.kind == "heading" and line.level <= skipping:
                    skipping = None
                    found.append(Section(line, optional=first.optional))
                if not skipping:
                    found[-1].lines.append(line)
                continue
            level, name = self._titles[index]
            if level > top and _NUMBERED_TASK.match(name) and _lists_more_than_tasks(first):
                first.tasks_follow = line.number
                return index
            optional, aside = names_optional_group(line.text), _is_aside(name) or _labels_tests(line)
            goes_on = bool(_ALSO.fullmatch(name) or _DEMANDS.fullmatch(name))
            if self._ends(top, level, line, has_lines=bool(first.lines), belongs=optional or goes_on):
                return index
            if skipping and level > skipping:
                continue
            skipping = level if is_elsewhere(name) else None
            unrelated = top >= _BOLD_LEVEL and bool(first.lines) and not (optional or goes_on)
            more_notes = found[-1].remark and bool(_ALSO.fullmatch(name))
            remark = aside or unrelated or more_notes or _is_remark(name) or bool(skipping)
            found.append(
                Section(line, optional=first.optional or optional, remark=remark, aside=aside, goes_on=goes_on)
            )
        return len(self.lines)

    @staticmethod
    def _ends(top: int, level: int, line: Line, has_lines: bool, belongs: bool) -> bool:
        if level < _BOLD_LEVEL:
            return level <= top
        if top < _BOLD_LEVEL or belongs or is_test_label(line.text):
            return False
        title = title_of(line)
        return is_elsewhere(title) or CRITERIA_TITLES[0](title) or (level == _BOLD_LEVEL and has_lines)


def _labels_tests(title: Line) -> bool:
    """Whether the title labels a criterion's tests.

    A heading that says only "Tests" groups criteria, as "Documentation" would.
    """
    return is_test_label(title.text) and not (title.kind == "heading" and title_of(title) == "tests")


def _lists_more_than_tasks(section: Section) -> bool:
    """Whether the section has a list of its own. Without one, titles such as "Task 1" only group its bullets."""
    return not _is_apart(title_of(section.title)) and any(line.kind in ("item", "row") for line in section.lines)


def _nests(section: Section) -> bool:
    return bool(section.lines) and section.lines[0].depth > 1
