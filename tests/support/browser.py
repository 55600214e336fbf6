"""The system's Chromium and Firefox, kept off the network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from selenium import webdriver

from tests.support.servers import ROOT

_QUIET = ("background-networking", "component-update", "sync", "quic", "gpu")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[f"--disable-{name}" for name in _QUIET]
        )


def firefox():
    """Through Selenium, as Playwright drives only a build of its own."""
    options = webdriver.FirefoxOptions()
    options.binary_location = str(ROOT / ".tools/firefox/bin/FirefoxApp/firefox")
    options.accept_insecure_certs = True
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("toolkit.telemetry.enabled", False)
    browser = webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))
    browser.implicitly_wait(60)
    return browser


def sign_in(page, url, token):
    page.goto(url)
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()
