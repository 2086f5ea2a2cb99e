"""Reads a plan from Markdown."""

from gates.plan.model import Criterion, Decision, Plan, PlanPart, PlanTask
from gates.plan.reader import read_plan
from gates.plan.spelling import criterion_id

__all__ = ["Criterion", "Decision", "Plan", "PlanPart", "PlanTask", "criterion_id", "read_plan"]
