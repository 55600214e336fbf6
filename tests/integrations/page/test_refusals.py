"""After a refusal the mark is back on that row, and no key lands on the wrong one."""

import pytest
from playwright.sync_api import expect

from tests.integrations.page.scenes import (
    HeldSaves,
    open_fix,
    reviewed,
    slow_down,
    stop_clock,
    stored,
    take_in,
)


def is_marked(page, place):
    expect(page.locator(".row[aria-current]")).to_have_id(f"row-{place}")


def field(page, place):
    return page.locator(f"#row-{place} [name=typed]")


@pytest.mark.parametrize("again", ["r358000\n", "358000\n"])
def test_a_refused_label_is_typed_again_on_its_own_row(service, page, fix, again):
    open_fix(page, service, fix)
    slow_down(page)
    page.keyboard.type("jr358k\n")
    expect(page.locator("#alerts")).to_contain_text("'358k' is not a number")
    is_marked(page, 0)
    expect(field(page, 0)).to_have_value("358k")
    page.keyboard.type(again)
    reviewed(page, 1)
    assert stored(service, fix) == {0: 358_000}
    is_marked(page, 1)
    expect(page.locator("#alerts")).to_be_empty()


def test_when_a_colleague_was_first_deciding_again_replaces_their_decision(service, page, fix):
    open_fix(page, service, fix)
    saves = HeldSaves(page)
    page.keyboard.type("jr200000\n")
    service.client.remove_rows(fix.model_id, [fix.result.ranking[0].training_id])
    page.route("**/fixes/*", lambda route: route.abort())  # The message alone tells of it.
    saves.release()
    expect(page.locator("#alerts")).to_contain_text("has removed it meanwhile")
    is_marked(page, 0)
    page.keyboard.type("r\n")
    expect(page.locator("#row-0 .note")).to_have_text("Saved: label 200000")
    assert stored(service, fix) == {0: 200_000}


def test_keys_typed_ahead_keep_their_rows_and_the_mark_visits_each_refusal(service, page, fix):
    open_fix(page, service, fix)
    saves = HeldSaves(page)
    page.keyboard.type("jr358k\nxr2o0\nx")
    saves.release()
    reviewed(page, 2)
    for place in (0, 2):
        is_marked(page, place)
        take_in(page)
        page.keyboard.type("r300000\n")
    reviewed(page, 4)
    assert stored(service, fix) == {0: 300_000, 1: None, 2: 300_000, 3: None}


def test_a_refusal_waits_for_the_label_that_is_being_typed(service, page, fix):
    open_fix(page, service, fix)
    saves = HeldSaves(page)
    page.keyboard.type("jr358k\nr200")
    saves.release()
    expect(page.locator("#alerts")).to_contain_text("'358k' is not a number")
    stop_clock(page)
    # The `x` and the last label are meant for the rows after, but the mark has gone back by then.
    page.keyboard.type("000\n" + "x" + "r250000\n")
    is_marked(page, 0)
    expect(page.locator("#alerts")).to_contain_text("what you typed just then was ignored")
    reviewed(page, 1)
    assert stored(service, fix) == {1: 200_000}
    expect(field(page, 0)).to_have_value("358k")


def test_a_key_at_the_moment_of_a_refusal_is_not_taken_for_the_refused_row(service, page, fix):
    open_fix(page, service, fix)
    stop_clock(page)
    page.keyboard.type("jr358k\n")
    expect(page.locator("#alerts")).to_contain_text("'358k' is not a number")
    page.keyboard.type("x")
    expect(page.locator("#alerts")).to_contain_text("what you typed just then was ignored")
    is_marked(page, 0)
    reviewed(page, 0)
    assert stored(service, fix) == {}


def test_a_refusal_outlasts_a_reload(service, page, fix):
    open_fix(page, service, fix)
    page.keyboard.type("jr358k\n")
    expect(page.locator("#alerts")).to_contain_text("'358k' is not a number")
    page.reload()
    expect(field(page, 0)).to_have_value("358k")
    page.get_by_role("button", name="Dismiss").click()
    page.reload()
    expect(page.locator("#alerts")).to_be_empty()
