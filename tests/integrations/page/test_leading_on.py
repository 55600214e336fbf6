"""Every screen says what is true, and leads to the next."""

import re
import shlex

import joblib
import pandas as pd
from playwright.sync_api import expect
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from tests.integrations.page.scenes import house_fix, houses, open_fix, slow_down, stored
from tests.support.browser import sign_in
from tests.support.fixtures import register_tickets
from tests.support.servers import TOKEN, Service, as_bugs
from tests.support.tickets import ticket_bugs, ticket_errors, tickets
from tests.support.visitor import Visitor


def test_a_worse_refit_is_not_green_and_is_not_made_twice(service, page, other_page, name):
    fix = house_fix(service, name)
    service.client.review(fix.model_id, dict.fromkeys(range(200), 14_999))
    for own in (page, other_page):
        open_fix(own, service, fix)
    other_page.route("**/fixes/*", lambda route: route.abort())
    expect(page.locator("#row-0")).to_contain_text("1234.56")
    for own in (page, other_page):
        own.get_by_role("button", name="Refit").click()
        expect(own.locator("#refit.bad")).to_contain_text("The new model is worse.")
    expect(page.locator("#refit")).to_contain_text(re.compile(r"to \d+,\d{3},\d{3},\d{3}\."))
    assert len(service.client.models(name)) == 2

    page.get_by_label("Versions").get_by_role("link", name=f"{name}:1").click()
    expect(page.locator("#refits")).to_contain_text(f"{name}:2 The new model is worse.")
    expect(page.locator("#pending")).to_contain_text(f"{name}:2 is the refit with them")
    expect(page.get_by_role("button", name="Refit")).to_have_count(0)
    page.locator("#fix-list a").click()
    expect(page.locator("#newer")).to_contain_text(f"{name}:2 is newer")
    page.wait_for_load_state()
    page.keyboard.type("jx")
    expect(page.get_by_role("button", name="Refit")).to_be_visible()


def test_a_bugs_own_button_proves_and_the_proof_counts_every_right_bug(service, page, model_id):
    client, bugs = service.client, ticket_bugs(12)
    client.report_bugs(model_id, bugs)
    first = client.fix(model_id, bugs[:1], budget=10).result.fix.changes
    client.review(model_id, {change.training_id: change.new_label for change in first})
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    page.get_by_label("Proof").select_option("refit")
    page.get_by_role("button", name="Blame", exact=True).last.click()
    expect(page.locator("#verification")).to_contain_text("leaves 1 of 1 bug right (0 by this fix)")
    [bug] = client.fixes(model_id)[0].result.bugs
    expect(page.locator("#row-0")).to_contain_text(
        f"be {bug.label} and is predicted {bug.prediction}"
    )


def test_the_keys_go_on_past_a_screenful_and_then_to_the_next_fix(service, page, name):
    fix = house_fix(service, name, limit=60)
    open_fix(page, service, fix)
    slow_down(page)
    page.keyboard.type("j" * 55)
    expect(page.locator("#row-54")).to_be_focused()
    page.keyboard.type("x" * 7)
    expect(page.locator("#tally")).to_contain_text("6 of 60")
    assert stored(service, fix) == dict.fromkeys(range(54, 60))
    page.keyboard.type("n")
    expect(page.locator("#tally")).to_contain_text("0 of 60")
    following = {row.training_id for row in service.client.fixes(fix.model_id)[0].result.ranking}
    assert not following & {row.training_id for row in fix.result.ranking[54:]}


def test_bugs_are_searched_sorted_picked_read_and_closed_in_place(service, page, model_id):
    rows = ticket_errors(40)
    rows = rows.assign(note="long " * 80 + "Straße").set_axis([f"b{n:02}" for n in range(40)])
    service.client.report_bugs(model_id, as_bugs(rows))
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    page.set_viewport_size({"width": 360, "height": 640})
    page.get_by_label("Search bugs").fill("STRASSE")
    page.get_by_label("Order").select_option("id")
    page.get_by_label("Status").select_option("open")
    page.get_by_role("button", name="Show").click()
    page.locator("#bugs").get_by_role("link", name="Next page").click()
    expect(page.locator("#bugs .title")).to_have_text([f"b{n}" for n in range(25, 40)])

    page.locator("[data-id=b30] summary").click()
    expect(page.locator("[data-id=b30] dd").last).to_be_visible()
    expect(page.locator("[data-id=b30] dd").last).to_have_text(rows.note.iloc[0])
    for bug in ("b30", "b31"):
        page.get_by_label(bug).check()
    (close := page.locator("[data-id=b33]").get_by_role("button", name="Close")).focus()
    address, top = page.url, page.locator("[data-id=b32]").bounding_box()["y"]
    close.press("Enter")
    expect(close).to_have_count(0)
    assert (page.url, page.locator("[data-id=b32]").bounding_box()["y"]) == (address, top)
    page.get_by_role("button", name="Blame rows", exact=True).click()
    expect(page.locator("h1")).to_have_text("Fix for 2 bugs")
    assert [bug.id for bug in service.client.fixes(model_id)[0].result.bugs] == ["b30", "b31"]

    page.goto(f"{service.url}/models/{model_id}?search=b3")
    page.get_by_role("button", name="Blame rows for the open matches").click()
    expect(page.locator("h1")).to_have_text("Fix for 9 bugs")


def test_a_failed_check_says_what_it_asked_and_leads_to_its_rows(service, page, model_id):
    check = {"name": "ops", "kind": "slice", "where": {"team": "ops"}, "min": 0.99}
    sign_in(page, service.url, TOKEN)
    for report in (False, True):
        job = service.client.evaluate(model_id, [check], report_bugs=report)
        for bug in job.result.checks[0].bug_ids[:1]:
            service.http.delete(f"/v1/models/{model_id}/bugs/{bug}").raise_for_status()
        page.goto(f"{service.url}/evaluations/{job.id}")
        said = "Where team is ops, accuracy must be at least 0.99."
        expect(page.locator(".check")).to_contain_text(said)
        page.get_by_role("button", name="Blame rows").click()
        expect(page.locator("h1")).to_have_text(f"Fix for {job.result.checks[0].failures} bugs")


def test_models_are_grouped_and_searched_and_a_reporter_gets_no_dead_link(service, page, name):
    for _ in range(2):
        register_tickets(service, f"Grouped_{name}")
    sign_in(page, service.url, service.client.create_token(name, "reporter").token)
    page.get_by_label("Search names").fill(f"grouped_{name}")
    page.keyboard.press("Enter")
    expect(page.locator("#models .title")).to_contain_text([f"Grouped_{name}:2"])
    page.get_by_role("link", name="All 2 versions").click()
    expect(page.locator("#models .title")).to_have_text([f"Grouped_{name}:{n}" for n in (2, 1)])
    for address in (page.url, service.url):
        page.goto(address)
        links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
        assert {page.request.get(link).status for link in links} == {200}


def test_only_telling_words_are_underlined_and_long_classes_stay_whole(service, page, name):
    classes = [f"Complaints about the delivery of a parcel: {end}" for end in ("late", "damaged")]
    table = tickets()
    texts = [
        f"ticket number{n} came with topic{n % 50} today, {t}" for n, t in enumerate(table.text)
    ]
    table = pd.DataFrame({"text": texts, "label": [classes[own == "late"] for own in table.label]})
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(table.text, table.label)
    model_id = service.register(model, table, name=name)
    text = "a ticket that came with topic7, and nothing else at all"
    bug = {"features": {"text": text}, "label": classes[model.predict([text])[0] == classes[0]]}
    open_fix(page, service, service.client.fix(model_id, [bug]))
    assert set(page.locator("u").all_inner_texts()) == {"topic7"}
    for label in classes:
        expect(page.locator("#row-0").get_by_role("button", name=label)).to_have_count(1)


def test_the_empty_screens_command_works_as_it_stands(page, tmp_path, monkeypatch):
    with Service(tmp_path / "its data", 1) as service:
        sign_in(page, service.url, TOKEN)
        monkeypatch.chdir(tmp_path)
        table = houses()
        joblib.dump(Ridge().fit(table.drop(columns="label"), table.label), "model.joblib")
        table.to_csv("train.csv", index=False)
        table.assign(area=table.area + 0.5).to_csv("test.csv", index=False)
        del service.env["MODELBLAME_DATA_DIR"]
        done = service.command(*shlex.split(page.locator("code").first.inner_text())[1:])
        assert done.returncode == 0, done.stderr
        expect(page.get_by_role("link", name="my-model:1")).to_be_visible()
        assert service.client.model("my-model").holdout.rows == 300


def test_a_sample_of_a_checks_rows_is_called_one_in_every_job_that_follows(page, tmp_path, name):
    with Service(tmp_path / "data", 1, max_bugs="3") as service:
        check = {"name": "ops", "kind": "slice", "where": {"team": "ops"}, "min": 0.99}
        job = service.client.evaluate(register_tickets(service, name), [check])
        said = f"Only 3 of the check's {job.result.checks[0].failures} failing rows"
        sign_in(page, f"{service.url}/evaluations/{job.id}", TOKEN)
        expect(page.locator(".check")).to_contain_text(said)
        page.get_by_role("button", name="Blame rows").click()
        expect(page.locator("h1")).to_have_text("Fix for 3 bugs")
        expect(page.locator(".notice", has_text=said)).to_have_count(1)

        page.wait_for_load_state()
        page.keyboard.type("jx")
        with page.expect_navigation():
            page.get_by_role("button", name="Blame the next rows").click()
        expect(page.locator(".notice", has_text=said)).to_have_count(1)

        fix_id = service.client.fixes(job.model_id)[0].id
        started = Visitor(service, TOKEN).submit(f"/fixes/{fix_id}/diagnoses")
        page.goto(service.url + started.headers["Location"])
        expect(page.locator(".notice", has_text=said)).to_have_count(1)


def test_an_earlier_holdout_is_had_back(service, page, model_id):
    first = service.client.model(model_id).holdout
    service.client.set_holdout(model_id, tickets(70, seed=7))
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    expect(page.locator("#holdout-state")).to_contain_text("70 rows, sent")
    page.get_by_text("1 other holdout").click()
    page.get_by_role("button", name="Use this one again").click()
    expect(page.locator("#holdout-state")).to_contain_text(first.id)
    expect(page.locator("#earlier-holdouts")).to_contain_text("70 rows, sent")
    assert service.client.model(model_id).holdout.id == first.id
