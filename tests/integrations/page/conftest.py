from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.integrations.page.scenes import house_fix
from tests.support.browser import chromium
from tests.support.servers import Service

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("browser") / "data") as running:
        yield running


@pytest.fixture
def fix(service, name):
    return house_fix(service, name)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@contextmanager
def watched(browser, **options):
    """A script error, or anything that the security policy blocks, fails the test."""
    page, errors = browser.new_page(**options), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    yield page
    page.context.close()
    assert [error for error in errors if "Failed to load resource" not in error] == []


@pytest.fixture
def page(browser):
    with watched(browser) as opened:
        yield opened


@pytest.fixture
def other_page(browser):
    """With cookies of its own."""
    with watched(browser) as opened:
        yield opened
