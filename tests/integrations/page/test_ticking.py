"""Ticked bugs stay ticked, and the bugs that are blamed are the ones that the person chose."""

import pytest
from playwright.sync_api import expect

from tests.integrations.page.scenes import stop_clock
from tests.support.browser import sign_in
from tests.support.servers import TOKEN, as_bugs
from tests.support.tickets import ticket_errors


def report(service, model_id, letter):
    rows = ticket_errors(30).set_axis([f"{letter} {n:02}" for n in range(30)])
    service.client.report_bugs(model_id, as_bugs(rows))


@pytest.fixture(autouse=True)
def listed(service, page, model_id):
    """The list's first page shows "b 29" down to "b 05"."""
    report(service, model_id, "b")
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    page.wait_for_load_state()


@pytest.fixture
def blamed(service, page, model_id):
    def ids():
        expect(page.locator("h1")).to_contain_text("Fix for")
        return [bug.id for bug in service.client.fixes(model_id)[0].result.bugs]

    return ids


def blame_ticked(page):
    page.get_by_role("button", name="Blame rows", exact=True).click()


def search(page, text, status=""):
    page.get_by_label("Search bugs").fill(text)
    page.get_by_label("Status").select_option(status)
    with page.expect_navigation():
        page.get_by_role("button", name="Show").click()


def refresh(page):
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_ticks_outlast_another_page_and_a_search(page, blamed):
    page.get_by_label("b 29").check()
    page.locator("#bugs").get_by_role("link", name="Next page").click()
    page.get_by_label("b 01").check()
    search(page, "b 1")
    page.get_by_label("b 15").check()
    search(page, "b 29")
    expect(page.get_by_label("b 29")).to_be_checked()
    expect(page.locator(".ticked")).to_contain_text("3 ticked, 2 not listed here")
    blame_ticked(page)
    assert blamed() == ["b 01", "b 15", "b 29"]


def test_ticks_outlast_newly_reported_bugs(service, page, model_id, blamed):
    page.get_by_label("b 29").check()
    report(service, model_id, "c")
    refresh(page)
    page.get_by_label("c 29").check()
    blame_ticked(page)
    assert blamed() == ["b 29", "c 29"]


def test_going_back_shows_the_ticks_as_they_are_now(page, blamed):
    page.get_by_label("b 29").check()
    search(page, "b 2")
    page.get_by_label("b 29").uncheck()
    page.get_by_label("b 28").check()
    page.go_back()
    expect(page.get_by_label("b 28")).to_be_checked()
    expect(page.get_by_label("b 29")).not_to_be_checked()
    blame_ticked(page)
    assert blamed() == ["b 28"]


def test_a_closed_bug_does_not_stay_ticked_whoever_closed_it(service, page, model_id, blamed):
    page.get_by_label("b 29").check()
    page.get_by_role("button", name="Close them").click()
    expect(page.locator("#bugs .tag.closed")).to_have_count(1)
    expect(page.locator("#bugs input:checked")).to_have_count(0)
    for bug in ("b 28", "b 27", "b 26"):
        page.get_by_label(bug).check()
    search(page, "b 0")
    service.client.close_bug(model_id, "b 28")
    refresh(page)
    expect(page.locator(".ticked")).to_contain_text("2 ticked")
    service.client.close_bug(model_id, "b 27")
    blame_ticked(page)
    assert blamed() == ["b 26"]


def test_enter_on_a_ticked_box_blames_just_the_ticked(page, blamed):
    page.get_by_label("b 28").check()
    page.get_by_label("b 28").press("Enter")
    assert blamed() == ["b 28"]


@pytest.mark.parametrize(("text", "shown"), [("b 2", ["b 21"]), ("", ["b 11", "b 21"])])
def test_under_a_filter_the_bugs_that_are_shown_are_blamed(
    service, page, model_id, blamed, text, shown
):
    for bug in ("b 11", "b 21"):
        service.client.close_bug(model_id, bug)
    search(page, text, "closed")
    expect(page.locator("#bugs .title")).to_have_text(shown[::-1])
    page.get_by_role("button", name="Blame rows for").last.click()
    assert blamed() == shown


def test_a_double_click_closes_one_bug(service, page, model_id):
    search(page, "", "open")
    box = page.get_by_role("button", name="Close", exact=True).first.bounding_box()
    stop_clock(page)
    # The second click comes just as the next bug has taken the closed one's place.
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(page.get_by_label("b 29")).to_have_count(0)
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    page.get_by_role("link", name="Who reviewed what").click()
    expect(page.locator("h1")).to_have_text("Reviews")
    assert [bug.id for bug in service.client.bugs(model_id, status="closed")] == ["b 29"]
