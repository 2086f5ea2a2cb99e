"""What a loop's postmortem suggests, and when two suggestions are the same one."""

from gates.config.edit import Setting
from gates.lessons.select import overlap
from gates.model import Model
from gates.protocol.answers import Category, Pressure

SAME_TITLE = 0.6


class Suggested(Model):
    """With neither a setting nor a lesson it is advice, which only a person can act on."""

    id: str
    category: Category
    title: str
    why: str = ""
    setting: Setting | None = None
    lesson: str | None = None  # a whole entry
    adopted_by: str | None = None

    @property
    def kind(self) -> str:
        return "config" if self.setting else "lesson" if self.lesson else "advice"

    def repeats(self, other: "Suggested") -> bool:
        if self.setting and other.setting:
            return (self.setting.key, self.setting.loosens) == (other.setting.key, other.setting.loosens)
        return self.kind == other.kind and overlap(self.title, other.title) >= SAME_TITLE


class Postmortem(Model):
    halt: int = 0  # the last halt for which an analysis was considered
    analyses: int = 0
    of_halt: int = 0  # the halt that `pressure` and `summary` are about
    pressure: Pressure | None = None
    summary: str = ""
    suggestions: list[Suggested] = []
