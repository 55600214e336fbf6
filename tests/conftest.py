import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from tests.support.datasets import MissingData

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_collection_finish():
    # The tests run in parallel on small data, where native thread pools only fight each other.
    threadpool_limits(1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except MissingData as reason:
        pytest.skip(str(reason))
