"""What a loop does next. Handlers record what is true, and only `next_task` draws the conclusion."""

from typing import Literal

from bot.loop.clearance import is_cleared
from bot.loop.model.state import Loop
from bot.loop.model.turn import Finish, MergeData, PendingTurn, TaskData
from gates.protocol.tasks import TaskName


def next_task(loop: Loop) -> PendingTurn | Finish | None:
    """The task that starts once nothing delays it. A halt only delays a task, so `resume` goes on with this one."""
    if loop.over or loop.turn:
        return None
    if loop.phase == "planning":
        return loop.retry or loop.planning.next_step
    if not loop.approved or loop.series:
        return None
    task = _task_for_the_code(loop)
    if task == "finish":
        return Finish()
    if loop.retry and loop.retry.task == task:
        return loop.retry
    return PendingTurn(task=task, data=MergeData(base=loop.merging.due) if task == "merge" else TaskData())


def _task_for_the_code(loop: Loop) -> TaskName | Literal["finish"]:
    if loop.awaits_a_replay:
        return "replay"
    if loop.race:
        return "race"
    if loop.undo:
        return "revert"
    if loop.merging.due:
        return "merge"
    if loop.phase == "finalize":
        if loop.simplification.outcome == "failed":
            return "revert"
        if _pass_is_due(loop):
            return "finalize"
    elif loop.needs_a_builder:
        return builder_task(loop)
    if loop.pending_patch:
        return "patch_review"  # once that is done, the loop waits for a person
    return "finish" if is_cleared(loop) else _reviewer_task(loop)


def _pass_is_due(loop: Loop) -> bool:
    has_landed = any(each.task == "finalize" and each.head for each in loop.rounds[-1:])
    return not (has_landed or loop.simplification.outcome)


def builder_task(loop: Loop) -> TaskName:
    return "build" if loop.phase == "implementation" else "fix"


def _reviewer_task(loop: Loop) -> TaskName:
    if loop.phase != "implementation":
        return "code_review"
    return "alignment" if loop.round and loop.round % loop.config.full_review_round == 0 else "review"


def is_next(loop: Loop, name: TaskName | Literal["finish"]) -> bool:
    task = next_task(loop)
    return task is not None and task.task == name
