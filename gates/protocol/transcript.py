"""A turn's transcript: one JSON object on each line of a file in its artifact. The app never sees it."""

from typing import Literal

from gates.model import Model

FILE = "transcript.jsonl"


class Moment(Model):
    seconds: float  # since the agent began, or for a step, since the job did
    event: Literal["said", "call", "result", "spent", "step", "cut"]
    call: int | None = None  # pairs a result with its call
    tool: str | None = None
    text: str | None = None  # what was said, the tool's input or its output. Absent where only names are kept
    failed: bool | None = None
    tokens: int | None = None  # this and `usd` are the turn's totals so far
    usd: float | None = None

    @property
    def words(self) -> str:
        text = self.text or ""
        return {
            "said": text,
            "step": text,
            "call": f"> {self.tool} {text}",
            "result": f"< {self.tool} {'failed' if self.failed else 'done'}\n{text}",
            "spent": f"{self.tokens or 0:,} tokens" + (f", ${self.usd:,.2f}" if self.usd else ""),
            "cut": "The transcript has reached its limit. The turn goes on.",
        }[self.event].strip()

    @property
    def lines(self) -> str:
        """The event's lines, as a log shows them."""
        return f"{clock(self.seconds):>6} {self.words}".replace("\n", "\n         ")


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(int(seconds), 60))
