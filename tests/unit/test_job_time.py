"""A job has six hours, whatever the config allows."""

import pytest

from action.tasks.turn import in_time


@pytest.mark.parametrize(("allowed", "used", "given"), [(90, 30, 90), (300, 100, 235), (300, 400, 0.02)])
def test_an_agent_is_stopped_in_time_to_save_its_work(table, allowed, used, given):
    table.run(turn_minutes=allowed)

    assert in_time(next(iter(table.orders.values())), used).config.turn_minutes == given
    assert ("GitHub ends it at 360" in table.status) == (allowed == 300)
