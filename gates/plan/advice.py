"""What does not refuse a plan, but is worth hearing before money is spent."""

import re
from collections.abc import Iterator

from gates.plan.lines import Line
from gates.plan.model import Plan
from gates.plan.spelling import leading_criterion, plain
from gates.text.markdown import DRAWN
from gates.text.safe import visible

MANY_CRITERIA = 15
_CODE = re.compile(r"`[^`]*`")
_TAGS = "br|hr|em|font|su[bp]|kbd|img|div|span|code|pre|strong|details|summary|table|t[rdh]|[uo]l|li|h[1-6]|cmt|comment"
_LEFT_OPEN = re.compile(
    rf"(?<![\w</])<(?!(?:{_TAGS})>)[^\W\d][^<>=:@]{{0,80}}\w>"
    r"|\bTB[DC]\b|\bTODO\b(?=:|\W*$)|\[[Tt]o be \w|NEEDS CLARIFICATION|待补充"
)
_VAGUE = re.compile(
    r"\b(?:works?(?: (?:well|fine|correctly|properly|as expected))?\W*$|as expected|properly|appropriately|as needed"
    r"|user-friendly|intuitive|robust|performant|scalable|maintainable|high[- ]quality|no bugs|etc\b"
    r"|(?:is|are|be|looks?|feels?|runs?) (?:fast(?:er)?|good|better|nicer?|clean(?:er)?|improved|easy|efficient)\b)"
    r"|更好|更快|正常工作|用户友好",
    re.IGNORECASE,
)
_CONCRETE = re.compile(r"[\d`\"“]")
_SWITCHES_BRANCH = re.compile(
    r"\bgit (?:checkout -b|switch\b|worktree add)|(?:^|[.:] |, |then |first )(?:create|switch to|check ?out)"
    r" (?:a |the )?(?:new |feature |separate )*(?:\S+ )?(?:branch|worktree)\b",
    re.IGNORECASE,
)
_CITATION = re.compile(
    r"(?<![\w&/.-])(?:(?:[\w.-]{1,100}/[\w.-]{1,100})?#|GH-|(?:issue|PR|pull request) )[1-9]\d*\b"
    r"|https?://[^\s/]+/[\w.-]+/[\w.-]+/(?:issues|pull|discussions)/\d+",
    re.IGNORECASE | re.ASCII,
)
_FORBIDS = re.compile(r"\b(?:not|never|no|don't|without|avoid)\b", re.IGNORECASE)
_DRAWING = re.compile(rf"(?:```|~~~)[ \t]*+(?:{DRAWN})\b|^[ \t>]*+\$\$|\\[hv]?phantom\b", re.IGNORECASE | re.MULTILINE)


def advise(plan: Plan, lines: list[Line]) -> list[str]:
    about_criteria = [*_on_criteria(plan), *_on_citations(plan, lines)]
    return [*about_criteria, *_on_lines(plan, lines), *_on_strays(plan, lines), *_on_tasks(plan)]


def on_drawings(text: str) -> list[str]:
    """Warns of pictures, whose source can hold words, such as comments, that the approver does not see."""
    shown = visible(text, keep_lines=True) if _DRAWING.search(text) else ""
    if not (found := _DRAWING.search(shown)):
        return []
    number = shown.count("\n", 0, found.start()) + 1
    return [
        f"Line {number}: GitHub draws diagrams and formulas, but the agents get their source, which may say more. "
        "Read the source of each before you approve."
    ]


def _on_criteria(plan: Plan) -> Iterator[str]:
    if len(plan.criteria) > MANY_CRITERIA and not plan.parts:
        yield (
            f"There are {len(plan.criteria)} criteria, and every review must rule on each. "
            f"Above {MANY_CRITERIA}, consider splitting the plan: put them under `### Part 1: title`, "
            "`### Part 2: title` and so on, and each part gets a pull request of its own."
        )
    for part in (each for each in plan.parts if len(each.criteria) > MANY_CRITERIA):
        yield f"Line {part.line}: this part has {len(part.criteria)} criteria. Consider splitting it."
    if plan.criteria and not plan.required:
        yield "Every criterion is optional, so nothing says when the work is done."
    for criterion in plan.criteria:
        if not _CONCRETE.search(criterion.text) and (vague := _VAGUE.search(criterion.text)):
            yield f'Line {criterion.line}: {criterion.id} is vague ("{vague[0].strip(". ")}"). Say what to test.'


def _on_citations(plan: Plan, lines: list[Line]) -> Iterator[str]:
    """Warns of each criterion that cites an issue, in its own words or in the lines below it."""
    starts = {criterion.line: criterion for criterion in plan.criteria}
    texts = {criterion.line: [criterion.text] for criterion in plan.criteria}
    current: list[str] = []
    for line in lines:
        if line.number in starts or line.kind == "heading":
            current = texts.get(line.number, [])
        current.append(line.text)
    for number, criterion in starts.items():
        if cited := dict.fromkeys(_CITATION.findall(_CODE.sub("", "\n".join(texts[number])))):
            yield (
                f"Line {number}: {criterion.id} cites {', '.join(list(cited)[:10])}, which the agents are not given. "
                "Copy what it relies on into the plan."
            )


def _on_lines(plan: Plan, lines: list[Line]) -> Iterator[str]:
    """Warnings about single lines. A line that is refused, or is a decision's status, has its own message."""
    spoken_for = {decision.status_line for decision in plan.decisions}
    refused = {problem.partition(":")[0] for problem in plan.problems}
    criteria = {criterion.line for criterion in plan.criteria}
    for line in lines:
        if line.number in spoken_for or f"Line {line.number}" in refused:
            continue
        if left := _LEFT_OPEN.search(_CODE.sub("", line.text)):
            yield f"Line {line.number}: `{left[0]}` looks like a placeholder. Fill it in, or remove it."
        if line.number not in criteria and _SWITCHES_BRANCH.search(plain(line.text)) and not _FORBIDS.search(line.text):
            yield f"Line {line.number}: this seems to ask for another branch. A loop works on its own branch only."


def _on_strays(plan: Plan, lines: list[Line]) -> Iterator[str]:
    known = set(plan.ids)
    for line in lines if known else []:
        label = leading_criterion(line.text)
        if label and label.defines and label.id not in known:
            yield f"Line {line.number}: {label.id} is outside the acceptance criteria, so nothing holds the work to it."


def _on_tasks(plan: Plan) -> Iterator[str]:
    for task in plan.tasks:
        if task.tag not in ("coding", "analyze"):
            yield f"Line {task.line}: the tag `{task.tag}` is neither `coding` nor `analyze`, so it counts as `coding`."
    for task, id in plan.dangling:
        yield f"Line {task.line}: {task.id} refers to {id}, which the plan does not have."
