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


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem():
    variants = yield
    if isinstance(variants, list) and variants:
        for mark in variants[0].iter_markers("slow_except"):
            by_id = {variant.callspec.id: variant for variant in variants}
            if unknown := set(mark.args) - by_id.keys():
                pytest.fail(f"{variants[0].originalname} has no variants {sorted(unknown)}")
            for name in by_id.keys() - set(mark.args):
                by_id[name].add_marker("slow")
    return variants


def pytest_collection_finish():
    # The tests run in parallel on small data, where native thread pools only fight each other.
    threadpool_limits(1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except MissingData as reason:
        pytest.skip(str(reason))
