"""A person finds bugs, and sees what each result came from and which holdout judged it."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.feeds import register_with_traffic
from tests.support.servers import TOKEN, as_bugs
from tests.support.tickets import ticket_bugs, ticket_errors, tickets

OPS = {"name": "ops", "kind": "slice", "where": {"team": "ops"}, "min": 0.99}


def search(page, text):
    page.get_by_label("Search bugs").fill(text)
    with page.expect_navigation():
        page.get_by_label("Search bugs").press("Enter")
    return page.locator("#bugs .title")


def test_a_search_finds_what_the_list_shows_with_a_count_and_pages_both_ways(
    service, page, model_id
):
    rows = ticket_errors(40).set_axis([f"b{n}" for n in range(40)])
    rows.insert(0, "age", [47.0, 470.0, 30.0, 47.0] * 10)
    rows.insert(1, "sex", ["Male"] * 4 + ["Female"] * 36)
    service.client.report_bugs(model_id, as_bugs(rows))
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    count, bugs = page.locator("#bug-count"), page.locator("#bugs")
    expect(count).to_have_text("40 bugs, 25 on this page")
    expect(page.locator("[data-id=b39] summary")).to_contain_text("age 47 · sex Female")

    expect(search(page, "age 47")).to_have_count(20)
    expect(search(page, "Male")).to_have_text(["b3", "b2", "b1", "b0"])
    expect(search(page, "b3").first).to_have_text("b3")
    first = search(page, "female").all_inner_texts()
    expect(count).to_have_text("36 bugs match “female”, 25 on this page")
    bugs.get_by_role("link", name="Next page").click()
    expect(count).to_contain_text("11 on this page")
    bugs.get_by_role("link", name="Previous page").click()
    expect(bugs.locator(".title")).to_have_text(first)
    expect(bugs.get_by_role("link", name="Previous page")).to_have_count(0)

    expect(search(page, "male age 47")).to_have_text(["b3", "b0"])
    page.get_by_role("button", name="Blame rows for the open matches").click()
    expect(page.locator("h1")).to_have_text("Fix for 2 bugs")
    page.get_by_role("link", name="a search for “male age 47”").click()
    expect(count).to_have_text("2 bugs match “male age 47”")


def test_each_result_says_which_of_two_holdouts_of_one_size_judged_it(service, page, model_id):
    client = service.client
    before = client.evaluate(model_id)
    client.set_holdout(model_id, tickets(200, seed=7))
    client.review(model_id, {"0001": "late"})
    later = [
        f"/evaluations/{client.evaluate(model_id).id}",
        f"/fixes/{client.fix(model_id, ticket_bugs(), verify='refit', controls=0).id}",
        f"/diagnoses/{client.diagnose(model_id, max_refits=0).id}",
        f"/comparisons/{client.compare(model_id, trials=1, budgets=[1], methods=['analytic']).id}",
        f"/models/{client.refit(model_id).id}",
    ]
    sign_in(page, f"{service.url}/evaluations/{before.id}", TOKEN)
    judged = page.locator("#judged")
    expect(judged).to_contain_text(f"Judged on holdout 1 of {model_id}: 200 rows, sent")
    expect(judged).to_contain_text("Holdout 2 is in use now.")
    for path in later:
        page.goto(service.url + path)
        expect(judged).to_contain_text(f"Judged on holdout 2 of {model_id}: 200 rows, sent")
        expect(judged).not_to_contain_text("in use now")
    judged.get_by_role("link").click()
    expect(page.locator("#holdout-state")).to_contain_text("Holdout 2: 200 rows")
    expect(page.locator("#evaluation-list a")).to_contain_text(["holdout 2", "holdout 1"])
    expect(page.locator("#refits")).to_contain_text("holdout 2")


def test_a_fix_links_to_its_check_keeps_its_rows_ids_and_hands_both_on(service, page, model_id):
    client, web = service.client, OPS | {"name": "web", "where": {"team": "web"}}
    evaluation = client.evaluate(model_id, [OPS, web])
    sign_in(page, f"{service.url}/evaluations/{evaluation.id}", TOKEN)
    for place, check in enumerate(evaluation.result.checks):
        page.locator(f"#check-{place}").get_by_role("button", name="Blame rows").click()
        expect(page.locator("#bugs td").first).to_have_text(check.failing_ids[0])
        fix = client.fixes(model_id)[0]
        assert [bug.id for bug in fix.result.bugs][:20] == check.failing_ids
        assert (fix.origin.evaluation_id, fix.origin.check) == (evaluation.id, check.name)
        page.get_by_role("link", name=f"the check “{check.name}”").click()
        expect(page.locator(":target h3")).to_contain_text(check.name)

    client.review(model_id, {fix.result.ranking[0].training_id: "late"})
    page.goto(f"{service.url}/fixes/{fix.id}")
    page.get_by_role("button", name="Blame the next rows").click()
    said = f"From the check “web”. It follows the fix #{fix.id[:6]}."
    expect(page.locator("#origin")).to_have_text(said)
    expect(page.locator("#bugs td").first).to_have_text(check.failing_ids[0])
    following = client.fixes(model_id)[0]
    assert "From the check “web”" in service.command("fixes", following.id).stdout

    page.goto(f"{service.url}/models/{model_id}")
    listed = ["“web”.*It follows", f"“web”.*\\({check.failing_ids[0]}, ", "“ops”"]
    expect(page.locator("#fix-list a")).to_have_text([re.compile(own, re.S) for own in listed])
    client.delete("evaluations", evaluation.id)
    client.delete("fixes", fix.id)
    page.goto(f"{service.url}/fixes/{following.id}")
    expect(page.locator("#origin")).to_contain_text("whose evaluation was deleted")
    expect(page.locator("#origin a")).to_have_count(0)


def test_a_result_links_to_its_stored_bugs_and_not_to_their_namesakes(service, page, model_id):
    client, (stored, other, third) = service.client, ticket_bugs()
    client.report_bugs(model_id, [stored | {"id": "same"}, other | {"id": "namesake"}])
    sent = [stored | {"id": "same"}, third | {"id": "namesake"}]
    fix, diagnosis = client.fix(model_id, sent), client.diagnose(model_id, sent, max_refits=0)
    sign_in(page, service.url, TOKEN)
    for path in (f"/fixes/{fix.id}", f"/diagnoses/{diagnosis.id}"):
        page.goto(service.url + path)
        expect(page.locator("#bugs")).to_contain_text("namesake")
        expect(page.locator("#bugs a")).to_have_text(["same"])
        page.locator("#bugs a").click()
        expect(page.locator("#bugs .title")).to_have_text(["same"])


@pytest.mark.parametrize(
    ("address", "is_linked"), [("http://127.0.0.1:9/graph?g0=up", True), ("javascript:1", False)]
)
def test_an_alerts_fix_names_its_labels_and_links_to_its_rule(
    service, page, model_id, address, is_linked
):
    service.client.report_bugs(model_id, ticket_bugs(12))
    labels = {"alertname": "<b>Errors", "model_id": model_id, "team": "ops"}
    alert = {"status": "firing", "labels": labels, "generatorURL": address}
    [fix_id] = service.post("/v1/hooks/alertmanager", {"alerts": [alert]}).json()["fix_ids"]
    sign_in(page, f"{service.url}/fixes/{fix_id}", TOKEN)
    expect(page.locator("#origin")).to_contain_text("From the alert “<b>Errors” (team is ops)")
    links = page.eval_on_selector_all("#origin a", "links => links.map(link => link.href)")
    assert links == [address] * is_linked


def test_a_result_about_traffic_links_to_its_segment(service, page, name):
    client, model_id = service.client, register_with_traffic(service, name)
    asked = {"traffic": {"where": {"feed": "A"}}, "complaint": {"expected": 0.1}}
    fix, diagnosis = client.fix(model_id, **asked), client.diagnose(model_id, max_refits=0, **asked)
    sign_in(page, service.url, TOKEN)
    for path in (f"/fixes/{fix.id}", f"/diagnoses/{diagnosis.id}"):
        page.goto(service.url + path)
        page.get_by_role("link", name="See the traffic").click()
        rows = f"{fix.result.traffic.rows:,} rows where feed is A"
        expect(page.locator("#window")).to_contain_text(rows)
