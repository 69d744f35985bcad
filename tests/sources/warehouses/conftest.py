import pytest

from tests.sources.warehouses.servers import EMBEDDED, EMULATED, SERVERS, running

_MARKS = {name: [pytest.mark.heavy] for name in SERVERS} | {"postgresql": [pytest.mark.integration]}
_MARKS |= {name: [pytest.mark.heavy, pytest.mark.isolated] for name in EMULATED}


@pytest.fixture(
    scope="session",
    params=[pytest.param(name, marks=_MARKS.get(name, [])) for name in [*EMBEDDED, *SERVERS]],
)
def engine(request):
    """Each engine in turn. Pytest groups the tests by it, so only one runs at a time."""
    with running(request.param) as started:
        yield started
