"""A team's day: two people on one list, what waits for them, and who did what."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import Ridge

from tests.integrations.page.scenes import HeldSaves, houses, open_fix, reviewed, stored
from tests.support.browser import sign_in
from tests.support.feeds import register_feeds
from tests.support.fixtures import register_tickets
from tests.support.servers import TOKEN
from tests.support.tickets import ticket_bugs, ticket_model, tickets


def colleagues(service, fix, *pages):
    """Open the fix on each page, as a reviewer of its own. Returns their names."""
    names = [f"{who}-{fix.id[:6]}" for who in ("ana", "ben")]
    for page, name in zip(pages, names, strict=True):
        with page.expect_response("**/next-rows"):
            open_fix(page, service, fix, service.client.create_token(name, "reviewer").token)
    return names


def test_two_reviewers_in_step_are_sent_to_different_rows(service, page, other_page, fix):
    ana, ben = colleagues(service, fix, page, other_page)
    expect(other_page.locator("#row-0 .standing")).to_contain_text(f"reserved for {ana}")
    expect(page.locator("#row-3 .standing")).to_contain_text(f"reserved for {ben}")
    for own in (page, other_page):
        own.keyboard.type("j")
    for turn in range(1, 11):
        page.keyboard.type("y")
        other_page.keyboard.type("x")
        for own in (page, other_page):
            expect(own.locator(".note.saving, .note.saved")).to_have_count(0)
        assert len(stored(service, fix)) == 2 * turn
    made = [review.reviewer for review in service.client.reviews(fix.model_id)]
    assert (made.count(ana), made.count(ben)) == (10, 10)
    for own in (page, other_page):
        reviewed(own, 20)
        expect(own.locator("#alerts")).to_be_empty()
    expect(page.locator("#row-3 .standing")).to_contain_text(f"removed by {ben}")

    other_page.goto(service.url)
    expect(page.locator(".reserved")).to_have_count(0)


def test_two_browsers_with_one_token_are_sent_to_different_rows(service, page, other_page, fix):
    for own in (page, other_page):
        with own.expect_response("**/next-rows"):
            open_fix(own, service, fix)
    expect(other_page.locator("#row-0 .standing")).to_contain_text("admin, in another browser")
    other_page.keyboard.type("jx")
    reviewed(other_page, 1)
    assert stored(service, fix) == {3: None}

    page.goto(service.url)
    other_page.get_by_role("link", name="Go to the first free row").and_(
        other_page.locator("[href='#row-0']")
    ).click()
    expect(other_page.locator(".row[aria-current]")).to_have_id("row-0")


def test_two_who_agree_on_a_row_are_both_named_and_neither_is_refused(
    service, page, other_page, fix
):
    ana, ben = colleagues(service, fix, page, other_page)
    saves = HeldSaves(other_page)
    for own in (other_page, page):
        own.locator("#row-0").get_by_role("button", name="Make it").click()
    reviewed(page, 1)
    saves.release()
    for own in (page, other_page):
        expect(own.locator("#row-0 .standing")).to_contain_text(f"by {ana} and {ben}")
        expect(own.locator("#row-0 .tag.fixed")).to_contain_text("relabelled")
        expect(own.locator("#alerts")).to_be_empty()
    other_page.keyboard.type("u")
    expect(page.locator("#row-0 .standing .muted")).to_have_text(f"by {ana}")
    assert stored(service, fix) == {0: fix.result.ranking[0].suggested_label}


def test_a_model_opens_on_what_waits_and_its_history_tells_who_did_it(service, page, name):
    client, model_id = service.client, register_feeds(service, name, "scaled")
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    expect(page.locator("#todo")).to_contain_text("Nothing waits for a person")
    client.diagnose(model_id)
    page.reload()
    page.locator("#todo").get_by_role("link", name="1 new cause: A wrong unit").click()

    cause = page.locator("#cause-0")
    form = cause.locator("form")
    top = form.bounding_box()["y"]
    cause.get_by_role("button", name="Accept this repair").press("Enter")
    expect(cause).to_contain_text("accepted by")
    assert form.bounding_box()["y"] == top
    page.goto(f"{service.url}/models/{model_id}")
    expect(page.locator("#todo")).to_contain_text("1 repair accepted")
    expect(page.locator("#todo")).not_to_contain_text("new cause")

    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#repairs")).to_contain_text("undone by admin")
    page.locator("#todo").get_by_role("link", name="1 new cause").click()
    expect(cause).to_contain_text("admin accepted it before, and admin undid that")
    page.go_back()
    page.get_by_role("button", name="Mark as done").click()
    expect(page.locator("#todo")).to_contain_text("Nothing waits for a person")

    page.get_by_role("link", name="History").click()
    deeds = ["admin marked the diagnosis", "admin undid admin's repair", "admin accepted a repair"]
    expect(page.locator("#history .whole")).to_contain_text(deeds)
    page.get_by_label("Action").select_option("undid")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#history .whole")).to_have_count(1)


def test_rows_to_review_lead_to_their_fix(service, page, fix):
    service.client.remove_rows(fix.model_id, [fix.result.ranking[0].training_id])
    sign_in(page, f"{service.url}/models/{fix.model_id}", TOKEN)
    page.locator("#todo").get_by_role("link", name="24 rows to review").click()
    reviewed(page, 1)


@pytest.mark.parametrize("repairs", [1, 2])
def test_the_notice_about_carried_decisions_stays_true(service, page, name, repairs):
    table = houses().reset_index()
    model = Ridge().fit(table[["area", "age", "tax"]], table.label)
    first = service.register(model, table[:200], name=name, id_column="index")
    service.client.repair(first, where={"age": {"max": 5}}, remove=True)
    if repairs == 2:
        service.client.repair(first, where={"index": 7}, scale={"tax": 2})
    [review] = service.client.review(first, {table.query("age > 5")["index"].iloc[0]: 200_000})
    second = service.register(model, table, name=name, id_column="index")
    left_alone = f"leave {(table.age[200:] <= 5).sum()} other rows alone"
    sign_in(page, f"{service.url}/models/{second}", TOKEN)
    notice, again = page.locator("#carried"), page.get_by_role("button", name="Repair new rows too")
    expect(notice).to_contain_text(left_alone)

    again.press("Enter")
    expect(notice).not_to_contain_text("alone")
    expect(again).to_have_count(0)
    page.get_by_role("button", name="Undo").last.press("Enter")
    expect(notice).to_contain_text(left_alone)

    service.client.undo_review(second, review.id)
    page.get_by_role("button", name="Undo").first.press("Enter")
    expect(notice).to_contain_text("Undone since then: 1 review and 1 repair.")
    expect(notice).not_to_contain_text("alone")


def test_the_table_is_downloaded_with_or_without_pending_decisions(service, page, model_id):
    def rows(link):
        with page.expect_download() as download:
            page.locator("#table").get_by_role("link", name=link).click()
        return len(pd.read_csv(io.BytesIO(download.value.path().read_bytes())))

    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    assert rows("As this version was trained on it") == len(tickets())
    service.client.remove_rows(model_id, ["0001"])
    page.reload()
    assert rows("As this version was trained on it") == len(tickets())
    assert rows("With the reviews and repairs") == len(tickets()) - 1
    page.goto(f"{service.url}/models/{service.client.refit(model_id).id}")
    assert rows("As this version was trained on it") == len(tickets()) - 1


def test_a_failed_version_hides_no_working_one_and_an_id_is_found(service, page, name):
    name = f"{name}-churn"
    for _ in range(2):
        register_tickets(service, name)
    failed = service.post_model(ticket_model(), tickets().assign(label="unknown"), name=name)
    assert failed.json()["status"] == "failed"
    sign_in(page, service.url, TOKEN)
    for search, status, version in (
        (name, "", 2),
        (name, "succeeded", 2),
        (name, "failed", 3),
        (f"{name}:1", "", 1),
        (f"{name.upper()}:3", "", 3),
        (f"{name}:", "", 2),
    ):
        page.get_by_label("Search names").fill(search)
        page.get_by_label("Status").select_option(status)
        with page.expect_navigation():
            page.get_by_role("button", name="Show").click()
        expect(page.locator("#models .title > a")).to_have_text([f"{name}:{version}"])
    expect(page.locator("#models .title")).to_contain_text(f"newer: {name}:3 failed")


def test_what_was_deleted_is_said_to_be_and_is_not_linked(service, page, model_id):
    client, bugs = service.client, ticket_bugs(2)
    client.report_bugs(model_id, bugs)
    client.repair(model_id, where={"ticket": "0001"}, remove=True)
    fix, child = client.fix(model_id), client.refit(model_id).id
    service.http.delete(f"/v1/models/{child}/bugs/{bugs[0]['id']}").raise_for_status()
    client.delete("fixes", fix.id)
    client.delete("models", model_id)

    sign_in(page, f"{service.url}/models/{child}", TOKEN)
    expect(page.locator("main")).to_contain_text(f"refit of {model_id} (deleted)")
    expect(page.locator("#outcomes")).to_contain_text(f"{bugs[0]['id']} (deleted)")
    for path in (f"/models/{child}", f"/models/{child}/history", f"/?search={child}"):
        page.goto(service.url + path)
        links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
        assert {page.request.get(link).status for link in links} == {200}
    for path in (f"/models/{model_id}", f"/fixes/{fix.id}"):
        page.goto(service.url + path)
        expect(page.locator("#problem")).to_contain_text("It was deleted by admin on")
        expect(page.locator("#problem")).not_to_contain_text("/v1")
