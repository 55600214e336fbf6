"""An undo takes back only the person's own decision, and says which."""

from playwright.sync_api import expect

from tests.integrations.page.scenes import HeldSaves, open_fix, reviewed, stored, take_in
from tests.support.servers import until


def test_u_after_a_refusal_undoes_no_earlier_decision(service, page, fix):
    open_fix(page, service, fix)
    page.keyboard.type("jxr358k\n")
    expect(page.locator("#alerts")).to_contain_text("'358k' is not a number")
    take_in(page)
    page.keyboard.type("u")
    expect(page.locator("#alerts")).to_contain_text('dropped "label 358k", which was not saved')
    reviewed(page, 1)
    assert stored(service, fix) == {0: None}

    page.keyboard.type("u")
    said = f'Row {fix.result.ranking[0].training_id}: took back "Remove"'
    expect(page.locator("#alerts")).to_contain_text(said)
    reviewed(page, 0)
    assert stored(service, fix) == {}


def test_u_spares_a_colleague_who_was_first_even_with_the_same_token(service, page, fix):
    open_fix(page, service, fix)
    saves = HeldSaves(page)
    page.keyboard.type("jy" + "yu")
    service.client.remove_rows(fix.model_id, [row.training_id for row in fix.result.ranking[:2]])
    saves.release()
    reviewed(page, 2)
    take_in(page)
    page.keyboard.type("uu")
    expect(page.locator("#alerts")).to_contain_text("not made here by you, so nothing was undone")
    reviewed(page, 2)
    assert stored(service, fix) == {0: None, 1: None}


def test_only_its_author_is_offered_a_decisions_undo(service, page, other_page, fix, name):
    first = fix.result.ranking[0].training_id
    service.client.remove_rows(fix.model_id, [first])
    service.client.repair(fix.model_id, where={"age": {"max": 2}}, remove=True)
    open_fix(page, service, fix, service.client.create_token(name, "reviewer").token)
    page.locator("#row-0").focus()
    page.keyboard.type("u")
    expect(page.locator("#alerts")).to_contain_text("nothing was undone")
    for path in (f"/fixes/{fix.id}", f"/models/{fix.model_id}", f"/models/{fix.model_id}/reviews"):
        page.goto(service.url + path)
        expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert stored(service, fix) == {0: None}

    open_fix(other_page, service, fix)
    for path, said in (("/reviews", f'Row {first}: took back "Remove"'), ("", "rows where age")):
        other_page.goto(f"{service.url}/models/{fix.model_id}{path}")
        other_page.get_by_role("button", name="Undo").click()
        expect(other_page.locator("#alerts")).to_contain_text(said)
    assert stored(service, fix) == {}


def test_ones_own_decision_is_undone_after_a_reload(service, page, fix):
    open_fix(page, service, fix)
    page.keyboard.type("jxx")
    reviewed(page, 2)
    page.reload()
    page.locator("#row-0").get_by_role("button", name="Undo").click()
    expect(page.locator("#alerts")).to_contain_text('took back "removed"')
    page.keyboard.type("ju")
    reviewed(page, 0)
    assert stored(service, fix) == {}


def test_the_undo_button_names_a_decision_that_the_row_does_not_show_yet(service, page, fix):
    open_fix(page, service, fix)
    page.keyboard.type("jx")
    reviewed(page, 1)
    page.route("**/fixes/*", lambda route: route.abort())
    page.keyboard.type("kr200000\n")
    expect(page.locator("#row-0 .note")).to_have_text("Saved: label 200000")
    page.locator("#row-0").get_by_role("button", name="Undo").click()
    expect(page.locator("#alerts")).to_contain_text('took back "label 200000"')
    until(lambda: stored(service, fix) == {0: None})


def test_u_after_a_reload_passes_over_what_was_already_taken_back(service, page, fix):
    open_fix(page, service, fix)
    page.route("**/rows/*", lambda route: route.abort())
    page.keyboard.type("jxyu")
    expect(page.locator("#alerts")).to_contain_text("3 decisions are not saved yet")
    page.goto("about:blank")
    page.goto(f"{service.url}/fixes/{fix.id}")
    page.keyboard.type("u")
    expect(page.locator("#alerts")).to_contain_text('took back "Remove"')
    page.unroute("**/rows/*")
    until(lambda: len(service.client.reviews(fix.model_id)) == 2 and not stored(service, fix))
