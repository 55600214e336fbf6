"""How a proven cause, a lead and a serving cause look, in real Chromium."""

from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.feeds import register_feeds, register_misserved, register_with_useful_copies
from tests.support.servers import TOKEN


def first_cause(service, page, model_id):
    sign_in(page, f"{service.url}/diagnoses/{service.client.diagnose(model_id).id}", TOKEN)
    cause = page.locator("#cause-0")
    expect(cause.locator(".plots img")).not_to_have_js_property("naturalWidth", 0)
    return cause


def test_a_proven_cause_is_a_fact_and_once_accepted_awaits_its_refit(service, page, name):
    cause = first_cause(service, page, model_id := register_feeds(service, name, "scaled"))
    expect(page.locator("#findings")).to_contain_text("Found 1 proven cause. Unexplained:")
    expect(cause.locator("h2")).to_contain_text("1. A wrong unit in")
    expect(cause).to_contain_text("In the training table, weight")
    cause.get_by_role("button", name="Accept this repair").click()
    expect(cause).to_contain_text("accepted by")

    page.goto(f"{service.url}/diagnoses/{service.client.diagnose(model_id).id}")
    expect(page.locator("main")).to_contain_text("Refit it.")
    expect(page.get_by_role("button", name="Refit")).to_be_visible()


def test_a_lead_whose_repair_raised_the_loss_has_no_button(service, page, name):
    cause = first_cause(service, page, register_with_useful_copies(service, name))
    expect(cause.locator("h2")).to_contain_text("Lead: possibly duplicates")
    expect(cause).to_contain_text("raised the holdout's loss")
    expect(cause.get_by_role("button")).to_have_count(0)


def test_a_serving_cause_says_what_to_change_upstream(service, page, name):
    cause = first_cause(service, page, register_misserved(service, name))
    expect(cause.locator("h2")).to_contain_text("served rows")
    expect(cause).to_contain_text("multiply weight by 0.001. Leave the training table alone.")
    expect(cause).to_contain_text("Example bugs or holdout rows")
    expect(cause.locator("table, button")).to_have_count(0)
