"""The system's Chromium and Firefox, kept off the network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from selenium import webdriver

from tests.support.servers import ROOT

_QUIET = ("background-networking", "component-update", "sync", "quic", "gpu")
_AXE = ROOT / ".tools/axe/node_modules/axe-core/axe.min.js"
_FAULTS = """async () => (await axe.run()).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""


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


def faults_on(page):
    """With everything unfolded: the serious faults that axe finds, and a page that is too wide."""
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    page.evaluate(_AXE.read_text())
    faults = page.evaluate(_FAULTS)
    needed = page.evaluate("document.documentElement.scrollWidth")
    if needed > page.viewport_size["width"]:
        faults.append(f"it is {needed} wide")
    return [f"{page.url}: {fault}" for fault in faults]


def sign_in(page, url, token):
    page.goto(url)
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()
