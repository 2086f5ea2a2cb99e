"""The dashboard's list and charts, for a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.table import Table
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.cli.output import refuse
from bot.loop.model.state import Loop, whose_move
from bot.settings import Settings
from bot.stats.all_loops import Stats, charts, name_of, stats_of
from bot.store import reports
from bot.store.database import Database
from bot.templates.filters import line
from bot.templates.terminal import words
from gates.text.hidden import without_invisible

BAR_CELLS = 30
COLUMNS = ("Loop", "Whose move", "Round", "Met", "Open", "Cost")
Row = tuple[str, ...]
screen = Console(markup=False, highlight=False, emoji=False)


class Source:
    def __init__(self, url: str | None) -> None:
        with _refusing():
            self.database = Database(url or Settings.model_fields["database_url"].default)
        file = Path(self.database.engine.url.database or "")
        if self.database.is_sqlite and not file.is_file():  # connecting would create it
            refuse(words("watch.no_database", cause=f"there is no file {file.resolve()}"))

    def loops(self, limit: int) -> tuple[list[Row], int]:
        with self._reading() as db:
            return [_row(loop) for loop, _ in reports.listed(db, limit)], reports.count(db)

    def stats(self) -> Stats:
        with self._reading() as db:
            return stats_of(reports.histories(db))

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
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
    for name, bars in charts(stats).items():
        headline = words("watch.headline", chart=name, stats=stats)
        screen.print(f"{words('watch.title', chart=name)}: {headline}", style="bold")
        table = Table(box=None, show_header=False)
        for bar in bars:
            amount = words("watch.value", chart=name, amount=bar.value)
            table.add_row(bar.label, amount, "█" * round(bar.fraction * BAR_CELLS))
        screen.print(table, "", sep="\n")
    screen.print(words("watch.totals", stats=stats))
    for each in stats.recurring_suggestions:
        screen.print(line(without_invisible(words("watch.repeated", each=each)), 300))


def _row(loop: Loop) -> Row:
    move, met = whose_move(loop), sum(state.status == "MET" for state in loop.criteria.values())
    return (
        f"{name_of(loop)}\n{line(without_invisible(loop.title), 256)}",
        f"{move.who}: {words('watch.move', what=move.what)}",
        f"{loop.round}/{loop.config.max_rounds}",
        f"{met}/{len(loop.approved.plan.ids)}" if loop.approved else "",
        str(len(loop.blockers)),
        words("watch.value", chart="cost", amount=loop.spent.usd),
    )


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError as error:
        refuse(words("watch.no_database", cause=line(getattr(error, "orig", error))))
