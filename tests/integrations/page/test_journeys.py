"""Whole ways through the page, in real Chromium."""

from playwright.sync_api import expect
from sklearn.base import clone
from sklearn.linear_model import Ridge

from tests.support.browser import sign_in
from tests.support.datasets import tabular
from tests.support.feeds import FAULTY, register_feeds
from tests.support.gated import Gate
from tests.support.media import on_images, pictured
from tests.support.servers import TOKEN, as_bugs
from tests.support.tickets import FEATURES, ticket_model, tickets
from tests.support.weeks import register, weeks

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=2</script>{{ 7*7 }}'


def test_a_person_reviews_a_fix_refits_and_sees_the_bugs_fixed(service, page):
    truth, test = tickets(), tickets(200, seed=2)
    train = truth.assign(label=truth.label.mask(truth.eval("team == 'ops' & hours < 8"), "solved"))
    model = clone(ticket_model()).fit(train[FEATURES], train.label)
    model_id = service.register(model, train, name="tickets", holdout=test)
    curable = test[ticket_model().predict(test[FEATURES]) == test.label]
    bugs = curable[model.predict(curable[FEATURES]) != curable.label].query("team == 'ops'")
    service.client.report_bugs(model_id, as_bugs(bugs.nlargest(4, "hours")[[*FEATURES, "label"]]))

    sign_in(page, service.url, TOKEN)
    page.get_by_role("link", name=model_id).click()
    page.get_by_label("Proof").select_option("refit")
    page.get_by_role("button", name="Blame rows for 4 open bugs").click()
    expect(page.locator("#verification")).to_contain_text("Control 5")
    page.wait_for_load_state()
    ranking = service.client.fixes(model_id)[0].result.ranking

    page.keyboard.type("jyu")
    right = [truth.label[int(row.training_id)] for row in ranking]
    page.keyboard.type("".join("sy"[r.label == t] for r, t in zip(ranking, right, strict=True)))
    expect(page.locator("#tally")).to_contain_text("25 of 25 reviewed")
    undone, *standing = service.client.reviews(model_id)[::-1]
    assert (undone.undone_by, [review.label for review in standing]) == ("admin", right)

    page.get_by_role("button", name="Refit").click()
    expect(page.locator("#refit")).to_contain_text("fixed 4 of 4 open bugs")
    expect(page.locator("#bugs .tag.fixed")).to_have_count(4)
    page.get_by_text("Which bugs it fixed").click()
    expect(page.locator("#outcomes .tag.fixed")).to_have_count(4)

    page.get_by_role("button", name="Evaluate").click()
    expect(page.locator(".plots img")).to_have_count(3)
    for image in page.locator(".plots img").all():
        expect(image).not_to_have_js_property("naturalWidth", 0)


def test_markup_stays_text_and_a_value_is_typed_in(service, page):
    table = tickets()[FEATURES].assign(**{MARKUP: MARKUP}, label=tickets().hours.fillna(0))
    model = tabular(Ridge()).fit(table.drop(columns="label"), table.label)
    model_id = service.register(model, table, name="marked")
    service.client.report_bugs(model_id, [as_bugs(table[:1])[0] | {"id": MARKUP, "label": 50}])

    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    expect(page.locator("#bugs td").first).to_have_text(MARKUP)
    page.get_by_role("button", name="Blame", exact=True).click()
    expect(page.locator("#row-0 dt").first).to_have_text(MARKUP)
    expect(page.locator("#row-0 dd span").first).to_have_text(MARKUP)
    assert page.locator("main img, main script").count() == 0
    assert page.title() == "Fix for marked:1 · modelblame"

    page.wait_for_load_state()
    page.keyboard.type("jr2.5\n", delay=50)
    expect(page.locator("#row-0")).to_contain_text("relabelled 2.5")
    page.goto(f"{service.url}/models/{model_id}")
    page.get_by_label("Search bugs").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Search bugs")).to_have_value(MARKUP)
    assert (page.locator("#bugs .title").count(), page.locator("main img").count()) == (1, 0)


def test_a_person_diagnoses_accepts_the_repair_and_refits(service, page):
    model_id = register_feeds(service, "parcels", "scaled")
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    page.get_by_role("button", name="Diagnose", exact=True).click()
    cause = page.locator("#cause-0")
    expect(cause.locator("mark")).to_have_text(f"feed is {FAULTY}")
    expect(cause.locator("td.telling").first).to_have_text(FAULTY)
    expect(cause.locator("img")).not_to_have_js_property("naturalWidth", 0)

    accept = cause.get_by_role("button", name="Accept this repair")
    accept.dblclick()
    cause.get_by_role("button", name="Undo").click()
    accept.click()
    expect(cause).to_contain_text("accepted by")
    assert [repair.undone_by for repair in service.client.repairs(model_id)] == [None, "admin"]

    page.get_by_role("button", name="Refit").click()
    expect(page.locator("#refit")).to_contain_text("rows scaled")
    expect(page.locator("#repairs")).to_contain_text(f"made on {model_id}")


def test_a_person_asks_what_changed_since_the_previous_version(service, page):
    *tables, planted = weeks("added")
    old, new = (register(service, "weekly", table) for table in tables)
    sign_in(page, f"{service.url}/models/{old}", TOKEN)
    expect(page.locator("#previous")).to_have_count(0)
    page.goto(f"{service.url}/models/{new}")
    page.get_by_role("button", name=f"What changed since {old}?").click()
    expect(page.locator("#diff")).to_contain_text("500 rows added")
    expect(page.locator("#row-0 .tag.added")).to_be_visible()

    page.wait_for_load_state()
    page.keyboard.type("js")
    expect(page.locator("#tally")).to_contain_text("1 of 25 reviewed")
    assert service.client.reviews(new)[0].training_id in planted

    page.get_by_role("button", name="Diagnose these bugs").click()
    expect(page.locator("#cause-0 mark").first).to_contain_text(f"feed is {FAULTY}")
    expect(page.locator("#diff")).to_contain_text(f"Since {old}")


def test_progress_is_live(service, page, tmp_path):
    gate = Gate(service, tmp_path)
    gate.start()
    sign_in(page, f"{service.url}/models/{gate.model_id}", TOKEN)
    expect(page.locator("#fix-list")).to_contain_text("checking that a refit reproduces")
    gate.open()
    expect(page.locator("#fix-list")).to_contain_text("retraining fixes 3")


def test_a_person_reviews_images(service, page):
    table, new = pictured(300), pictured(60, 1, faulty=False)
    model = on_images(table.photo, table.label)
    model_id = service.register(model, table, name="photos", feature_columns="photo", holdout=new)
    bugs = new[model.predict(new.photo) != "returns"][:2].assign(label="returns")
    service.client.report_bugs(model_id, bugs)

    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    page.locator("#bugs").scroll_into_view_if_needed()
    expect(page.locator("#bugs img").first).to_have_js_property("naturalWidth", 16)
    page.get_by_role("button", name="Blame", exact=True).first.click()
    page.locator("#row-0").scroll_into_view_if_needed()
    for side in range(2):
        expect(page.locator("#row-0 img").nth(side)).to_have_js_property("naturalWidth", 16)
    page.wait_for_load_state()
    page.keyboard.type("js")
    expect(page.locator("#tally")).to_contain_text("1 of 25 reviewed")
