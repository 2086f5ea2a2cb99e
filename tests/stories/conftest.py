import pytest

from tests.harness import Story


@pytest.fixture
def story(world, request):
    """Its loops are quick, of two turns and not four, unless the test is marked `every_phase`."""
    return Story(world, quick=not request.node.get_closest_marker("every_phase"))
