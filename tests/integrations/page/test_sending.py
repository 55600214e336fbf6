"""No decision is lost on a bad connection, and nothing that needs one starts without it."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import Ridge

from tests.integrations.page.scenes import HeldSaves, houses, open_fix, reviewed, stored
from tests.support.browser import sign_in
from tests.support.servers import TOKEN, until


@pytest.fixture
def begun(service, page, fix):
    """A fix whose first row is removed, so that it offers a refit and the corrected table."""
    open_fix(page, service, fix)
    page.keyboard.type("jx")
    reviewed(page, 1)
    return fix


@pytest.mark.parametrize(
    ("link", "read"),
    [("Corrected table", pd.read_csv), ("Parquet", pd.read_parquet), ("Excel", pd.read_excel)],
)
def test_a_download_waits_for_the_saves_under_way(page, begun, link, read):
    saves = HeldSaves(page)
    page.keyboard.type("xxx")
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
        page.wait_for_timeout(500)
        saves.release()
    assert len(read(download.value.path())) == 296


def test_a_download_in_another_tab_sends_the_first_tabs_decisions_once(service, page, begun):
    with page.expect_popup() as popup:
        page.evaluate("open(location.href)")
    link = popup.value.get_by_role("link", name="Corrected table")
    link.wait_for()
    saves = HeldSaves(page)
    page.keyboard.type("xx")
    with popup.value.expect_download() as download:
        link.click()
    assert len(pd.read_csv(download.value.path())) == 297
    saves.release()
    reviewed(page, 3)
    assert len(service.client.reviews(begun.model_id)) == 3


@pytest.mark.parametrize("control", ["Corrected table", "Refit", "Back to the bugs"])
def test_a_refusal_calls_off_what_waited_for_it(service, page, begun, control):
    saves, address, downloads = HeldSaves(page), page.url, []
    page.on("download", lambda download: downloads.append(download))
    page.keyboard.type("r358k\n")
    page.get_by_text(control, exact=True).click()
    saves.release()
    expect(page.locator("#alerts")).to_contain_text(f'"{control}" was called off')
    expect(page.locator("#row-1")).to_be_in_viewport()
    assert (page.url, downloads) == (address, [])
    assert len(service.client.models(begun.model_id.partition(":")[0])) == 1


def test_a_link_waits_for_the_saves_under_way(service, page, begun):
    saves = HeldSaves(page)
    page.keyboard.type("xx")
    page.get_by_role("link", name="Back to the bugs").click()
    expect(page.locator("#alerts")).to_contain_text("is waiting until your decisions are saved")
    saves.release()
    expect(page.locator("#pending")).to_contain_text("3 rows reviewed")
    expect(page.locator("h1")).to_have_text(begun.model_id)


def test_decisions_made_offline_are_sent_when_the_connection_is_back(service, page, fix):
    open_fix(page, service, fix)
    page.context.set_offline(True)
    page.keyboard.type("jxr200000\nyux")
    expect(page.locator("#alerts")).to_contain_text("5 decisions are not saved yet")
    page.context.set_offline(False)
    reviewed(page, 3)
    assert stored(service, fix) == {0: None, 1: 200_000, 2: None}
    expect(page.locator("#alerts")).to_be_empty()


@pytest.mark.parametrize("then", ["reload", "elsewhere"])
def test_unsent_decisions_outlast_the_page(service, page, fix, then):
    open_fix(page, service, fix)
    page.route("**/rows/*", lambda route: route.abort())
    page.keyboard.type("jxr200000\nyux")
    expect(page.locator("#row-1 .note")).to_contain_text("label 200000")
    address = page.url if then == "reload" else service.url
    page.goto("about:blank")
    page.unroute("**/rows/*")
    page.goto(address)
    until(lambda: stored(service, fix) == {0: None, 1: 200_000, 2: None})
    assert len(service.client.reviews(fix.model_id)) == 4


def test_unsent_decisions_wait_for_their_own_author_to_sign_in(service, page, fix, name):
    open_fix(page, service, fix)
    page.context.clear_cookies()
    page.keyboard.type("jx")
    expect(page.locator("#alerts")).to_contain_text("not saved yet. Your sign-in has ended")
    sign_in(page, service.url, service.client.create_token(name, "reviewer").token)
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Token").wait_for()
    assert stored(service, fix) == {}
    sign_in(page, service.url, TOKEN)
    [review] = until(lambda: service.client.reviews(fix.model_id))
    assert review.reviewer == "admin"


def test_a_failed_save_is_tried_again_and_one_whose_answer_was_lost_is_stored_once(
    service, page, fix
):
    open_fix(page, service, fix)
    page.route("**/rows/0", lambda route: (route.fetch(), route.abort()), times=1)
    page.route("**/rows/1", lambda route: route.fulfill(status=502, body="Bad gateway"), times=1)
    page.keyboard.type("jxxr200000\n")
    reviewed(page, 3)
    assert stored(service, fix) == {0: None, 1: None, 2: 200_000}
    assert len(service.client.reviews(fix.model_id)) == 3


def test_a_csv_with_cells_like_formulas_asks_what_it_is_for(service, page, name):
    table = houses().assign(note="=1+1")
    model = Ridge().fit(table[["area", "age"]], table.label)
    model_id = service.register(model, table, name=name)
    service.client.remove_rows(model_id, ["0"])
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    page.get_by_role("link", name="Corrected table").click()
    for purpose, cell in (("training", "=1+1"), ("a spreadsheet", "'=1+1")):
        with page.expect_download() as download:
            page.get_by_role("link", name=f"CSV for {purpose}").click()
        assert set(pd.read_csv(download.value.path()).note) == {cell}
