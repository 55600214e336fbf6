"""From a model's traffic to the cause of a change in it, in real Chromium."""

import pandas as pd
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression, Ridge

from tests.integrations.page.scenes import houses
from tests.support.browser import sign_in
from tests.support.feeds import FAULTY, register_with_traffic
from tests.support.servers import TOKEN


def test_a_window_and_a_segment_lead_to_the_cause_and_its_correction(service, page, name):
    model_id = register_with_traffic(service, name)
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    page.get_by_role("link", name="See the traffic").click()
    expect(page.locator("#window")).to_contain_text("1,400 rows, none of them labelled")
    expect(page.locator("#rows svg a")).to_have_count(21)
    expect(page.locator("#labelled")).to_contain_text("No label has arrived")

    page.locator("#mean svg a").nth(17).click()
    expect(page.get_by_label("From")).to_have_value("2025-03-18T00:00")
    expect(page.locator("#window")).to_contain_text("800 rows")
    expect(page.locator("#mean .within")).to_have_count(4)
    page.get_by_label("Segment").select_option("feed")
    page.get_by_label("With the value").fill(FAULTY)
    page.keyboard.press("Enter")
    expect(page.locator("#window")).to_contain_text(f"rows where feed is {FAULTY}")

    page.get_by_label("should be").fill("0.5")
    page.get_by_role("button", name="Diagnose").click()
    cause = page.locator("#cause-0")
    expect(cause.locator("h2")).to_contain_text("a wrong unit")
    expect(cause.locator("h2")).to_contain_text("since Tuesday 2025-03-18")
    expect(page.locator("#traffic")).to_contain_text("0.5 is expected")
    expect(cause).to_contain_text(f"multiply weight by 0.001 where feed is {FAULTY}.")
    expect(cause.locator(".plots img")).not_to_have_js_property("naturalWidth", 0)
    expect(cause.get_by_role("button")).to_have_count(0)
    rows = cause.locator("tr:has(td)")
    expect(rows).to_have_count(5)
    expect(rows.first.locator("td").first).to_contain_text("<i>")
    weights = rows.locator("td:nth-child(2)").all_inner_texts()
    assert cause.locator("th").nth(1).inner_text() == "weight"
    assert min(map(float, weights)) > 1000

    service.client.forget_traffic(model_id, {"feed": FAULTY})
    page.reload()
    expect(cause).to_contain_text("a wrong unit")
    expect(rows).to_have_count(0)


def test_a_regressor_shows_its_mean_and_loss_and_refuses_a_backward_window(service, page, name):
    table = houses()
    model_id = service.register(Ridge().fit(table[["area"]], table.label), table, name=name)
    sign_in(page, f"{service.url}/models/{model_id}/traffic", TOKEN)
    expect(page.locator("main")).to_contain_text("No traffic is kept")

    times = pd.date_range("2025-03-01", periods=4, freq="h", tz="UTC")
    log = table[:4].assign(served_at=times, age=[1, 1, 2, 2], prediction=[-4, 2, 9, 9], label=0)
    service.client.send_traffic(model_id, log)
    page.goto(f"{page.url}?start=2025-03-01T00:00&column=age&value=1")
    expect(page.locator("#window")).to_contain_text(
        "2 rows where age is 1, 2 of them labelled. Mean prediction: -1. Mean squared error: 10."
    )
    below, above = page.locator("#mean rect:not(.place)").all()
    assert [float(below.get_attribute(own)) for own in ("y", "height")] == [33.33, 66.67]
    assert [float(above.get_attribute(own)) for own in ("y", "height")] == [0, 33.33]

    page.get_by_label("Until").fill("2025-02-01T00:00")
    page.get_by_role("button", name="Diagnose").click()
    expect(page.locator("main")).to_contain_text("The window must end after it starts.")


def test_of_three_classes_one_is_chosen_and_its_mean_is_blamed_on_rows(service, page, name):
    table = houses().assign(label=lambda own: (own.area // 80).astype(int))
    model = LogisticRegression(max_iter=1000).fit(table[["area", "age"]], table.label)
    model_id = service.register(model, table, name=name)
    service.client.send_traffic(model_id, table[:4].assign(prediction=[0, 2, 2, 2]))
    sign_in(page, f"{service.url}/models/{model_id}/traffic", TOKEN)
    page.locator("[name=label]").select_option("2")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#window")).to_contain_text("Share predicted as 2: 0.75.")
    page.get_by_label("should be").fill("0.9")
    page.get_by_role("button", name="Blame training rows").click()
    expect(page.locator("#traffic")).to_contain_text("Their mean probability of 2 is")
