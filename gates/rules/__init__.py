"""The gates. Importing this package registers them all."""

from gates.rules import catalog, diff, lessons, report
from gates.rules.registry import GATES, Submission, Verdict, judge, unmended

__all__ = ["GATES", "Submission", "Verdict", "catalog", "diff", "judge", "lessons", "report", "unmended"]
