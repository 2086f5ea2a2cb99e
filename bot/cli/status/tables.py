"""The dashboard's list and charts, for a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rich.console import Console
from rich.table import Table
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.cli.common import CannotStart
from bot.cli.output import refuse
from bot.cli.status.clone import Copy
from bot.settings import Settings
from bot.stats.all_loops import Stats, charts, stats_of
from bot.stats.overview import LoopRow, Overview
from bot.store import reports
from bot.store.database import Database
from bot.templates.filters import cost, line
from bot.templates.terminal import words
from gates.text.hidden import without_invisible

BAR_CELLS = 30
COLUMNS = ("Loop", "Whose move", "Round", "Met", "Open", "Cost")
Row = tuple[str, ...]
screen = Console(markup=False, highlight=False, emoji=False)


class LoopSource:
    def __init__(self, url: str | None) -> None:
        """Opens the database, or with no URL the state branch of the clone that we are in."""
        usual = Settings.model_fields["database_url"].default
        self.copy = None if url else Copy.at_hand(may_fetch=not Path(usual.removeprefix("sqlite:///")).exists())
        with _refusing():
            if self.copy:
                self.copy.refresh()
                url = f"sqlite:///{self.copy.file}"
            self.database = Database(url or usual)
        self._overview = Overview()
        file = Path(self.database.engine.url.database or "")
        if self.database.is_sqlite and not file.is_file():  # connecting would create it
            refuse(words("watch.no_database", cause=f"there is no file {file.resolve()}"))

    def loops(self, limit: int) -> tuple[list[Row], int]:
        with self._reading() as db:
            lines = self._overview.lines(db)
        return [_row(each) for each in lines[:limit]], len(lines)

    def stats(self) -> Stats:
        with self._reading() as db:
            return stats_of(reports.histories(db))

    def refresh(self) -> None:
        """Fetches the state, if it can. The copy that we have is still worth showing while GitHub is out of reach."""
        with suppress(CannotStart):
            if self.copy:
                self.copy.refresh()

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        self.refresh()
        with _refusing(), self.database.begin() as db:
            yield db


def show_loops(rows: list[Row], total: int, afresh: bool) -> None:
    table = Table(*COLUMNS, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow, column.no_wrap = "fold", column.header != "Loop"
    for row in rows:
        table.add_row(*row, style="yellow" if row[1].startswith("maintainer") else None)
    if afresh:
        screen.clear()
    screen.print(table if rows else words("watch.no_loops"))
    if total > len(rows):
        screen.print(words("watch.more", shown=len(rows), total=total))


def show_stats(stats: Stats) -> None:
    screen.print(words("watch.title", chart="waste"), style="bold")
    for waste in stats.waste:
        screen.print(
            f" {words('watch.waste', waste=waste)}", f"   {words('watch.wasted_in', loops=waste.loops)}", sep="\n"
        )
    screen.print(f" {words('watch.all_waste', stats=stats)}\n")
    for name, bars in charts(stats).items():
        headline = words("watch.headline", chart=name, stats=stats)
        screen.print(f"{words('watch.title', chart=name)}: {headline}", style="bold")
        table = Table(box=None, show_header=False)
        for bar in bars:
            amount = words("watch.value", chart=name, amount=bar.value)
            table.add_row(
                words("watch.label", chart=name, label=bar.label), amount, "█" * round(bar.fraction * BAR_CELLS)
            )
        screen.print(table, words("watch.left_out", chart=name, shown=len(bars), stats=stats), sep="\n")
    screen.print(words("watch.totals", stats=stats))
    for each in stats.recurring_suggestions:
        screen.print(line(without_invisible(words("watch.repeated", each=each)), 300))


def _row(loop: LoopRow) -> Row:
    return (
        f"{words('watch.name', row=loop)}\n{line(without_invisible(loop.title), 256)}",
        f"{loop.move.who}: {words('watch.move', what=loop.move.what)}\n{loop.command}".strip(),
        loop.rounds,
        loop.met,
        str(loop.blockers),
        cost(loop.usd, loop.cost_known),
    )


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except CannotStart as error:
        refuse(str(error))
    except SQLAlchemyError as error:
        refuse(words("watch.no_database", cause=line(getattr(error, "orig", error))))
