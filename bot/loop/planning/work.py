"""What `idea`, `plan` and `refine` share: when they may start, what their agents get, and writing into the issue."""

from bot.loop.model.effects import Reply, RewriteIssue, Timer
from bot.loop.model.facts import Addition
from bot.loop.model.note import Note, note
from bot.loop.model.plan_text import digest
from bot.loop.model.planning import Unwritten, Work
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.model.turn import PendingTurn, TaskData, Turn
from bot.loop.turns import preflight
from bot.loop.turns.turn import fail
from gates.plan.writer import ends_in_code, split_draft, unwrapped, with_draft
from gates.protocol.result import Failure
from gates.protocol.tasks import TaskName
from gates.text import pasteable
from gates.text.credentials import mask
from gates.text.hidden import without_invisible
from gates.text.safe import visible

TASKS = ("idea", "critique", "plan", "challenge", "revise", "refine")
ADDITIONS = 50  # in one run; older ones first, and the rest wait for the next


def begin(step: Step, guidance: str = "") -> Work:
    loop, planning = step.loop, step.loop.planning
    if loop.adopted or not loop.proposed or loop.approved:
        raise Refusal(note("planning.too_late", on_pull=loop.adopted is not None), gate="plan-input")
    refuse_if_busy(loop)
    preflight.load_config(step)
    additions = [each for each in step.facts.additions if each.id not in planning.heard][:ADDITIONS]
    if guidance:
        additions.append(Addition(id=0, by=step.sender, text=guidance))
    title = without_invisible(step.facts.issue.title) if step.facts.issue else loop.proposed.title
    return enter(step, Work(title=title, text=loop.proposed.text, additions=additions, spent_before=loop.spent))


def enter(step: Step, run: Work) -> Work:
    """Moves the loop into planning, for this run."""
    step.loop.planning.work = run
    step.move("plan")
    step.lift_halt()
    step.loop.retry = None
    return run


def refuse_if_busy(loop: Loop) -> None:
    if loop.phase == "planning" and not loop.halt:
        raise Refusal(note("planning.busy"))


def end(step: Step) -> None:
    step.loop.planning.work = step.loop.planning.unwritten = None
    step.move("planned")


def current(step: Step) -> Work:
    assert step.loop.planning.work
    return step.loop.planning.work


def set_next_step(step: Step, task: TaskName, data: TaskData | None = None) -> None:
    current(step).next_step = PendingTurn(task=task, data=data or TaskData())


def running(loop: Loop, tasks: tuple[str, ...]) -> list[Turn]:
    return [turn for turn in loop.turns.values() if turn.task in tasks and not turn.superseded]


def publishable(markdown: str) -> str:
    """An agent's plan as it may stand in an issue: nothing hidden, nothing live, and no draft of its own making."""
    text = pasteable.document(visible(split_draft(unwrapped(markdown))[0])).strip()
    return f"{text}\n```" if ends_in_code(text) else text


def reject(step: Step, turn: Turn, faults: list[str]) -> None:
    """Fails the turn as malformed. The next try is told what was wrong."""
    turn.data = turn.data.replace(faults=faults)
    fail(step, turn, Failure(kind="malformed", detail=" ".join(faults)))


BODY_BYTES = 65_000  # GitHub takes 65,535
TRIES, RETRY_SECONDS = 3, 60


def plan_digest(body: str) -> str:
    return digest(split_draft(visible(body))[0])


def send_to_issue(step: Step, text: str, report: Note, replaces: str | None = None) -> None:
    loop = step.loop
    mark = f"<!-- humanize:plan:{loop.id}-{loop.orders} -->"
    loop.planning.unwritten = Unwritten(text=text, mark=mark, report=report, replaces=replaces)


def write_to_issue(step: Step, plan: Unwritten, body: str) -> None:
    """Tries to put the plan in the issue as it is now. Every event calls this until the issue shows the plan."""
    loop = step.loop
    if plan.mark in body:
        loop.planning.written = plan_digest(plan.text)
        _conclude(step, plan.report, heard=True)
    elif mask(body) == plan.tried_on and step.now < plan.retry_at:
        return
    elif why := _obstacle(step, plan, body):
        step.do(Reply(number=loop.number, note=note("planning.unwritten", why=why, text=plan.text)))
        _conclude(step, plan.report if plan.replaces else None, heard=why != "edited")
    else:
        plan.tries += 1
        plan.tried_on = mask(body)
        plan.retry_at = step.now + RETRY_SECONDS
        step.do(RewriteIssue(before=body, after=_composed(step, plan, body)))
        step.do(Timer(at=plan.retry_at))


def _obstacle(step: Step, plan: Unwritten, body: str) -> str | None:
    obstacles = {
        "file": step.loop.proposed and step.loop.proposed.file,
        "edited": plan.replaces and plan.replaces != plan_digest(body),
        "long": len(_composed(step, plan, body).encode()) > BODY_BYTES,
        "refused": plan.tries >= TRIES,
    }
    return next((name for name, applies in obstacles.items() if applies), None)


def _composed(step: Step, plan: Unwritten, body: str) -> str:
    """The issue's new body. The old text stays as the draft, unless it is the app's untouched plan or was refined."""
    draft = split_draft(body)[1]
    replaceable = plan.replaces or step.loop.planning.written == plan_digest(body)
    return with_draft(f"{plan.text}\n\n{plan.mark}", draft if replaceable and draft is not None else body)


def _conclude(step: Step, report: Note | None, heard: bool) -> None:
    loop = step.loop
    if heard:
        loop.planning.heard += [addition.id for addition in current(step).additions if addition.id]
        for outcome in loop.planning.outcomes.values():
            outcome.worked_in = True
    if report:
        step.do(Reply(number=loop.number, note=report))
    draft = split_draft(loop.proposed.text)[1] if loop.proposed else None
    text = current(step).text
    if report and draft is not None and digest(draft) not in (digest(text), digest(split_draft(text)[1] or "")):
        step.do(Reply(number=loop.number, note=note("planning.edited_meanwhile")))
    end(step)
