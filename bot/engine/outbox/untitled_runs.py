"""A run that fails to start may have no title to name its order, so the reply to its dispatch must.

Its end can be announced before that reply is stored. Each side therefore writes first, and then looks for the other.
"""

from bot.engine.services import Services
from bot.loop.model.events import Woke
from bot.loop.model.state import Loop
from bot.store import loops
from bot.store.published import Published, order_of_run


def dispatched(services: Services, loop: Loop, order: str, run_id: int) -> None:
    Published(services.database, loop.id).put(f"run:{order}", {"id": run_id, "order": order}, str(run_id))
    has_ended = loops.was_applied(services.database, f"untitled-{run_id}")
    if has_ended:
        woke = Woke(id=f"{order}-untitled", repo=loop.repo, order=order)
        services.tell(loop, woke)


def ended(services: Services, run_id: int) -> str | None:
    """Notes the run's end, and returns its order if that is known yet."""
    loops.note_once(services.database, f"untitled-{run_id}", services.clock())
    with services.database.begin() as db:
        return order_of_run(db, run_id)
