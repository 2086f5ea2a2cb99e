"""Picks the criteria out of the lines of their sections."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, count, pairwise

from gates.plan.lines import Line
from gates.plan.model import Criterion
from gates.plan.sections import Section, is_test_label, rank, ungrouped
from gates.plan.spelling import (
    LineWithId,
    ends_as_optional,
    is_optional_mark,
    is_placeholder,
    leading_criterion,
    marks_optional,
    names_an_input,
    names_optional_group,
    plain,
)

_TEXT_COLUMN = re.compile(r"criteri|descri|requirement\b|statement|标准|描述|内容", re.IGNORECASE)
_ABOUT_CRITERIA = re.compile(r"test|verif|mapping|trace|coverage|测试|验证", re.IGNORECASE)
_YES, _NO = ("yes", "y", "true", "x", "✓", "是"), ("no", "n", "false", "否")


@dataclass
class Candidate:
    """A line that may be a criterion, with the lines that run on from it."""

    line: Line
    section: Section
    label: LineWithId | None
    texts: list[str]
    below: str = ""  # the first thing said under it, for an id that stands alone
    other_cells: str = ""  # of a row, each after its column's name

    @property
    def text(self) -> str:
        return " ".join(self.texts).strip() or self.below


@dataclass
class FoundCriteria:
    criteria: list[Criterion] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unread: list[Line] = field(default_factory=list)  # in the criteria's sections, and part of none


def find_criteria(sections: list[Section], kept_ids: Mapping[int, str], ids_only: bool = False) -> FoundCriteria:
    """`kept_ids` are by line. A criterion with no id of its own takes the one there, or else the first free one."""
    entries, found = list(_entries(sections)), FoundCriteria()
    defined = _definitions(entries, found)
    if ids_only:
        defined = [entry for entry in defined if entry.label and entry.label.defines]
    unnumbered = [] if ids_only else _unnumbered(entries, defined, sections, found)
    taken = {entry.label.id for entry in defined if entry.label}
    kept = {line: id for line, id in kept_ids.items() if id not in taken}
    taken |= set(kept.values())
    free = (id for number in count(1) if (id := f"AC-{number}") not in taken)
    for entry in sorted(defined + unnumbered, key=lambda entry: entry.line.number):
        id = entry.label.id if entry.label else kept.pop(entry.line.number, "") or next(free)
        if defined and not entry.label:
            found.warnings.append(f"Line {entry.line.number}: this bullet has no id, so it is read as {id}.")
        _add(found, id, entry)
    return found


def _add(found: FoundCriteria, id: str, entry: Candidate) -> None:
    number, optional = entry.line.number, _is_optional(entry)
    text = f"{entry.text} ({entry.other_cells})" if entry.other_cells else entry.text
    found.criteria.append(Criterion(id=id, text=text, line=number, optional=optional))
    if is_placeholder(entry.text):
        found.problems.append(f"Line {number}: {id} is still a placeholder. Say what must be true, or remove it.")
    if not optional and (_has_marked_cell(entry.line) or any(map(ends_as_optional, (entry.text, *entry.line.cells)))):
        found.warnings.append(
            f"Line {number}: {id} is required, since its mark may be about only a part of it. "
            "To make all of it optional, start it with `Optional:`."
        )


def _unnumbered(
    entries: list[Candidate], defined: list[Candidate], sections: list[Section], found: FoundCriteria
) -> list[Candidate]:
    """The criteria that have no id. Whatever else looks like one is noted as unread."""
    bare = [] if defined else _bare_headings(entries, sections)
    chosen = _siblings(entries, defined) if defined else _plain(entries, sections, bare)
    loose = list(_loose(entries, sections, {entry.line.number for entry in defined + chosen}))
    found.unread = [entry.line for entry in loose] + bare + ([] if defined else _lookalikes(entries, chosen))
    return chosen + [entry for entry in loose if entry.section.goes_on and _may_count(entry)]


def _lookalikes(entries: list[Candidate], chosen: list[Candidate]) -> list[Line]:
    """Beside plain bullets: the first row of each table, and a bullet such as `Notes: can be exported`."""
    lists = {entry.line.group for entry in chosen if entry.line.kind == "item"}
    tables = {
        each.line.columns: each.line for each in reversed(entries) if each.line.kind == "row" and _may_count(each)
    }
    siblings = [entry.line for entry in entries if entry.line.kind == "item" and entry.line.group in lists]
    labelled = [line for line in siblings if is_test_label(line.text) and plain(line.text).partition(":")[2].strip()]
    return [*tables.values(), *labelled] if lists else []


def _entries(sections: list[Section]) -> Iterator[Candidate]:
    for section in chain.from_iterable(map(ungrouped, sections)):
        last: Candidate | None = None
        for line in section.lines:
            if line.kind == "header" and not any(map(leading_criterion, line.cells[:1])):
                continue
            entry = _row(line, section) if line.cells else _entry(line, section)
            if last and line.continues and not (_stands_alone(entry) or is_test_label(line.text)):
                last.texts.append(line.text)
                continue
            if last and not (entry.label and not entry.label.part):
                last.below = entry.text
            last = entry
            if not re.fullmatch(r"~~.*~~[^~]{0,80}", entry.text):  # struck out
                yield entry


def _entry(line: Line, section: Section) -> Candidate:
    label = leading_criterion(line.text)
    return Candidate(line, section, label, [label.text if label else line.text])


def _stands_alone(entry: Candidate) -> bool:
    """Whether the entry's id begins a criterion. A wrapped sentence may happen to put an id first on its line."""
    return entry.label is not None and (entry.label.defines or not entry.label.text[:1].islower())


def _row(line: Line, section: Section) -> Candidate:
    """A row as one statement, led by the cell that is named as the criterion, or else by the first that is filled."""
    label = next(filter(None, map(leading_criterion, line.cells[:2])), None)
    has_header = not any(map(leading_criterion, line.columns[:1]))
    cells = [
        (plain(column) if has_header else "", cell)
        for index, (column, cell) in enumerate(line.by_column)
        if cell and not (index == 0 and cell.rstrip(".").isdigit()) and not (index < 2 and leading_criterion(cell))
    ]
    named = [each for each in cells if _TEXT_COLUMN.search(each[0])]
    filled = [each for each in cells if not is_placeholder(each[1])]
    lead = ("", label.text) if label and label.text else next(iter(named + filled), ("", ""))
    others = "; ".join(": ".join(filter(None, each)) for each in cells if each is not lead)
    return Candidate(line, section, label, [lead[1]], other_cells=others)


def _definitions(entries: list[Candidate], found: FoundCriteria) -> list[Candidate]:
    """One entry for each top-level id. A sub-criterion stands in for a parent that is missing."""
    labelled = [(entry, entry.label) for entry in entries if entry.label]
    punctuated = any(label.defines for _, label in labelled)
    bulleted = _bullets_lead(entries)
    first: dict[str, Candidate] = {}
    for entry, label in labelled:
        earlier = first.get(label.id + label.part)
        if _is_mention(entry, label, punctuated or bulleted, repeated=earlier is not None):
            continue
        if earlier is None:
            first[label.id + label.part] = entry
        elif not _elaborates(entry, earlier):
            found.problems.append(
                f"Line {entry.line.number}: {label.id}{label.part} is a duplicate of the id on line "
                f"{earlier.line.number}. Give each criterion its own id."
            )
    tops = {id: entry for id, entry in first.items() if entry.label and not entry.label.part}
    for entry in first.values():
        assert entry.label
        tops.setdefault(entry.label.id, entry)
    return list(tops.values())


def _bullets_lead(entries: list[Candidate]) -> bool:
    """Whether ids stand only in prose around a list, rather than each at the head of its own details."""
    labelled = [entry.line for entry in entries if entry.label]
    if not labelled or any(line.kind != "text" for line in labelled):
        return False
    bullet = next((entry.line for entry in entries if entry.line.kind == "item" and _may_count(entry)), None)
    return bullet is not None and (len(labelled) == 1 or bullet.number < labelled[0].number)


def _is_mention(entry: Candidate, label: LineWithId, has_others: bool, repeated: bool) -> bool:
    if label.defines:
        return False
    if leading_criterion(re.sub(r"^(?:and|or|to|through)\b", "", label.text)):
        return True
    in_passing = entry.line.kind == "text" or entry.line.depth > 1 or repeated
    return has_others and in_passing and label.text[:1].islower()


def _elaborates(entry: Candidate, earlier: Candidate) -> bool:
    """The id comes again in a note, beneath its criterion, or in a table that sums the list up."""
    line, before = entry.line, earlier.line
    beneath = line.depth > before.depth > 0 or (before.kind == "heading" and line.kind != "heading")
    is_note = entry.section.remark or bool(_ABOUT_CRITERIA.search(entry.section.title.text))
    in_a_note = is_note and line.kind == "item" and entry.section is not earlier.section
    return beneath or in_a_note or line.columns != before.columns


def _siblings(entries: list[Candidate], defined: list[Candidate]) -> list[Candidate]:
    """Bullets with no id in a list whose other bullets have one. To drop them would lose a requirement."""
    lists = {entry.line.group for entry in defined if entry.line.kind == "item"}
    return [entry for entry in entries if entry.line.group in lists and not entry.label and _may_count(entry)]


def _plain(entries: list[Candidate], sections: list[Section], bare: list[Line]) -> list[Candidate]:
    """The criteria of a plan with no ids: outermost bullets, else table rows, subheadings or plain lines."""
    items = [entry for entry in entries if entry.line.kind == "item"]
    outermost = min((entry.line.depth for entry in items), default=0)
    bullets = [entry for entry in items if entry.line.depth == outermost and _may_count(entry)]
    rows = [entry for entry in entries if entry.line.kind == "row" and _may_count(entry)]
    headed = _subheadings(sections)
    listed = [] if _are_statements([each.title for each in headed], bullets, bare) else bullets or rows
    return listed or [_entry(section.title, section) for section in headed] or _sentences(sections)


def _sentences(sections: list[Section]) -> list[Candidate]:
    """A list with no bullets. One sentence alone is more often a remark, such as where the criteria will come from."""
    found: list[Candidate] = []
    for section in (each for each in sections if not each.remark):
        for line in (each for each in section.lines if each.kind == "text" and not each.depth):
            wrapped = found and line.continues and (line.text[:1].islower() or found[-1].text.endswith(","))
            if wrapped:
                found[-1].texts.append(line.text)
            elif not (is_test_label(line.text) or leading_criterion(line.text)):
                found.append(Candidate(line, section, None, [line.text]))
    return found if len(found) > 1 else []


def _subheadings(sections: list[Section]) -> list[Section]:
    top = rank(sections[0].title)
    return [
        each for each in sections[1:] if each.title.kind == "heading" and each.title.level != top and not each.remark
    ]


def _are_statements(titles: list[Line], bullets: list[Candidate], bare: list[Line]) -> bool:
    """Whether the headings are criteria themselves.

    Headings that group criteria are short, and have bullets. These are sentences, and half or more have none.
    """
    if not (titles and bullets) or bullets[0].line.number < titles[0].number:
        return False
    return 2 * len(bare) >= len(titles) and all(len(title.text.split()) > 2 for title in titles)


def _bare_headings(entries: list[Candidate], sections: list[Section]) -> list[Line]:
    """Subheadings with no bullet, row or deeper heading under them."""
    titles = [section.title for section in _subheadings(sections)]
    if not titles:
        return []
    listed = [entry.line for entry in entries if entry.line.kind in ("item", "row") and not entry.section.remark]
    lines = [*sorted(titles + listed, key=lambda line: line.number), Line("heading", "", 0)]
    return [
        line for line, after in pairwise(lines) if line.kind == after.kind == "heading" and after.level <= line.level
    ]


def _loose(entries: list[Candidate], sections: list[Section], criteria: set[int]) -> Iterator[Candidate]:
    """Outermost bullets that are no criteria, nor the details of one that is a heading or a paragraph."""
    outermost = min((entry.line.depth for entry in entries if entry.line.kind == "item"), default=0)
    if all(
        each.line.number in criteria for each in entries if each.line.kind == "item" and each.line.depth == outermost
    ):
        return
    titles = [Candidate(section.title, section, None, []) for section in sections if section.title.kind == "heading"]
    owner: Line | None = None
    for entry in sorted(titles + entries, key=lambda entry: entry.line.number):
        line = entry.line
        if line.kind == "heading" and owner and (owner.kind != "heading" or line.level <= owner.level):
            owner = None
        is_criterion = line.number in criteria or (entry.label is not None and entry.label.defines)
        if is_criterion and line.kind in ("heading", "text") and line.depth == 0:
            owner = owner if owner and owner.kind == "heading" else line
        elif line.kind == "item" and line.depth == outermost and not (owner or is_criterion or _is_aside(entry)):
            yield entry


def _is_aside(entry: Candidate) -> bool:
    """Whether the bullet is no loose criterion.

    A title that is itself a bullet, as `- Notes:` is, says nothing about the bullets beside it.
    """
    under_aside = entry.section.aside and entry.section.title.kind != "item"
    return under_aside or entry.label is not None or is_test_label(entry.line.text)


def _may_count(entry: Candidate) -> bool:
    return not (entry.section.remark or entry.label or is_test_label(entry.line.text))


def _is_optional(entry: Candidate) -> bool:
    if entry.label and entry.label.part:
        return False
    texts = [entry.label.note if entry.label else "", entry.text]
    by_column = _has_marked_cell(entry.line) and not any(map(names_an_input, entry.line.columns))
    return _is_in_optional_group(entry) or by_column or any(map(marks_optional, texts))


def _has_marked_cell(row: Line) -> bool:
    cells = {plain(column).lower().rstrip("?"): plain(cell).lower() for column, cell in row.by_column}
    return cells.get("optional") in _YES or cells.get("required") in _NO or any(map(is_optional_mark, cells.values()))


def _is_in_optional_group(entry: Candidate) -> bool:
    """A heading speaks for its whole section. A label such as `Optional:` speaks only for the list that follows it."""
    section, line = entry.section, entry.line
    if line.kind != "item" or section.title.kind == "heading" or not names_optional_group(section.title.text):
        return section.optional
    return section.optional and line.group == next(each.group for each in [*section.lines, line] if each.kind == "item")
