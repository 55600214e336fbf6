"""The page behind nginx with TLS, as it is deployed, in Chromium and in Firefox."""

import ssl
from functools import partial
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import text_to_be_present_in_element
from selenium.webdriver.support.wait import WebDriverWait
from sklearn.linear_model import Ridge

from tests.integrations.outside import tls_proxy
from tests.support.browser import chromium, firefox, sign_in
from tests.support.servers import TOKEN, Service, as_bugs, free_port, until
from tests.support.zoo import draw

expect.set_options(timeout=60_000)
FIELD = "#row-0 input[name=typed]"
#: Each with the place where the page must quote it.
TYPED = {"350k": "#alerts", "25o000": "#alerts", "1234,5": "#alerts", "2.5": "#row-0 .standing"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("proxy"), free_port()
    url = f"https://127.0.0.1:{port}"
    with (
        Service(folder / "data", 1, public_url=url) as service,
        tls_proxy(folder, port, service.url),
    ):
        trust = ssl.create_default_context(cafile=folder / "certificate.pem")
        yield SimpleNamespace(url=url, service=service, trust=trust)


def test_a_sign_in_stays_on_tls_and_ends_on_the_server(site):
    with chromium() as browser:
        page = browser.new_page(ignore_https_errors=True)
        sign_in(page, site.url, TOKEN)
        assert page.url == f"{site.url}/"
        [cookie] = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")
        copy = httpx.Client(verify=site.trust, cookies={cookie["name"]: cookie["value"]})
        assert copy.get(site.url).status_code == 200
        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Token").wait_for()
        assert copy.get(site.url).status_code == 303


def type_in_chromium(url):
    with chromium() as browser:
        page = browser.new_page(ignore_https_errors=True)
        sign_in(page, url, TOKEN)
        page.get_by_role("button", name="Blame", exact=True).click()
        (field := page.locator(FIELD)).wait_for()
        page.wait_for_load_state()
        for typed, place in TYPED.items():
            field.fill("")
            field.press_sequentially(f"{typed}\n")
            expect(page.locator(place)).to_contain_text(typed)


def visible(browser, query, by=By.CSS_SELECTOR):
    """The driver finds elements before the first paint, when input to them is lost."""
    element = browser.find_element(by, query)
    until(lambda: browser.execute_script("return performance.getEntriesByType('paint').length"))
    return element


def type_in_firefox(url):
    with firefox() as browser:
        find = partial(visible, browser)
        browser.get(url)
        find("[name=token]").send_keys(TOKEN, Keys.ENTER)
        find("//button[normalize-space()='Blame']", By.XPATH).click()
        field = find(FIELD)
        until(lambda: browser.execute_script("return document.readyState") == "complete")
        for typed, place in TYPED.items():
            field.clear()
            field.send_keys(typed, Keys.ENTER)
            WebDriverWait(browser, 60).until(
                text_to_be_present_in_element((By.CSS_SELECTOR, place), typed)
            )


@pytest.mark.parametrize("type_labels", [type_in_chromium, type_in_firefox])
def test_only_the_label_that_was_typed_is_stored_whatever_the_rows_id(site, name, type_labels):
    (X, y), service = draw("value", 50), site.service
    table = X.assign(label=y, row=[f"/a\n{number}%20\r" for number in range(50)])
    model_id = service.register(Ridge().fit(X, y), table, name=name, id_column="row")
    service.client.report_bugs(model_id, [as_bugs(X.assign(label=99.0))[0] | {"id": "two\nlines"}])
    type_labels(f"{site.url}/models/{model_id}")
    [review], [fix] = service.client.reviews(model_id), service.client.fixes(model_id)
    assert (review.training_id, review.label) == (fix.result.ranking[0].training_id, 2.5)
