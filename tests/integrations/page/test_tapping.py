"""A tap decides only the row that it was aimed at."""

from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.integrations.page.conftest import watched
from tests.integrations.page.scenes import open_fix, reviewed, slow_down, stop_clock, stored


@pytest.fixture
def phone(browser):
    with watched(browser, has_touch=True, viewport={"width": 390, "height": 700}) as opened:
        yield opened


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("button", ["Keep", "Remove"])
def test_a_double_tap_does_not_decide_the_row_that_slides_under_it(service, phone, fix, button):
    open_fix(phone, service, fix)
    slow_down(phone)
    phone.keyboard.type("jjjj")  # The row now lies at the foot, where the next one will come.
    spot = middle(phone.locator("#row-3").get_by_role("button", name=button))
    stop_clock(phone)
    for _ in range(2):
        phone.touchscreen.tap(*spot)
    expect(phone.locator("#row-3 .standing")).to_contain_text("by admin")
    assert (
        phone.evaluate("([x, y]) => document.elementFromPoint(x, y).closest('.row').id", spot)
        == "row-4"
    )
    expect(phone.locator(".note.saving, .note.saved")).to_have_count(0)
    assert list(stored(service, fix)) == [3]

    phone.clock.set_fixed_time(datetime.now() + timedelta(seconds=1))
    phone.locator("#row-4").get_by_role("button", name=button).tap()
    reviewed(phone, 2)


def test_every_button_is_large_enough_for_a_finger(service, phone, fix):
    too_small = """() => [...document.querySelectorAll('button, select, input[name=typed]')]
        .filter(own => own.checkVisibility() && Math.min(own.offsetWidth, own.offsetHeight) < 44)
        .map(own => own.outerHTML)"""
    service.client.remove_rows(fix.model_id, [fix.result.ranking[0].training_id])
    open_fix(phone, service, fix)
    for path in (f"/fixes/{fix.id}", f"/models/{fix.model_id}", "/"):
        phone.goto(service.url + path)
        assert phone.evaluate(too_small) == []


@pytest.mark.parametrize("width", [320, 800, 1280])
def test_no_button_moves_when_a_decision_appears(service, page, fix, width):
    page.set_viewport_size({"width": width, "height": 700})
    open_fix(page, service, fix)
    places = """() => [...document.querySelectorAll('.decision button[value]:not([name=undo])')]
        .map(button => button.getBoundingClientRect())
        .map(({x, y}) => [x, Math.round(y + scrollY)])"""
    before = page.evaluate(places)
    page.keyboard.type("jys")
    assert page.evaluate(places) == before
    reviewed(page, 2)
    assert page.evaluate(places) == before
