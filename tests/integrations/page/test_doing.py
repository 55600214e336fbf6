"""What the page tells a person to do can be done, and it says so in its own words."""

import re
import shlex

import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression

from tests.support.browser import sign_in
from tests.support.datasets import tabular
from tests.support.feeds import FAULTY, FEATURES, parcels, register_feeds
from tests.support.fixtures import register_tickets
from tests.support.servers import TOKEN, Service
from tests.support.tickets import served_tickets, ticket_errors, tickets


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """A service on a port and in a folder of its own, whose commands are told neither."""
    with Service(tmp_path_factory.mktemp("pasted") / "its data", 1, admin_token="") as own:
        own.token = (own.folder / "admin-token").read_text().strip()
        own.http.headers["Authorization"] = f"Bearer {own.token}"
        own.env |= {"MODELBLAME_DATA_DIR": str(own.folder.with_name("another"))}
        yield own


def paste(service, place):
    done = service.command(*shlex.split(place.locator("code").first.inner_text())[1:])
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_each_command_works_as_pasted(elsewhere, page, other_page, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ticket_errors().to_csv("bugs.csv", index=False)
    served_tickets(50, 2).drop(columns="label").to_csv("served.csv", index=False)
    model_id = register_tickets(elsewhere, name)
    sign_in(page, f"{elsewhere.url}/models/{model_id}", elsewhere.token)
    assert "Kept 3 bugs" in paste(elsewhere, page.locator("#bugs"))

    page.goto(elsewhere.url)
    page.get_by_text("Give a colleague access").click()
    token = paste(elsewhere, page.locator("#access")).strip()
    sign_in(other_page, f"{elsewhere.url}/models/{model_id}/traffic", token)
    expect(other_page.locator("main")).to_contain_text("First put your token in MODELBLAME_TOKEN")
    expect(other_page.locator("main")).not_to_contain_text("its data")
    monkeypatch.setitem(elsewhere.env, "MODELBLAME_TOKEN", token)
    assert "Kept 50 rows" in paste(elsewhere, other_page.locator("main"))


def fill_in(page, fields):
    for title, value in fields.items():
        label = page.locator("#new label", has_text=re.compile(f"^{title}"))
        field = label.first.locator("input, select")
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(label=value)
        else:
            field.fill(value)
    page.get_by_role("button", name="Try it on").click()


CHECKS = {
    "A metric": (
        {"Rows": "team", "Value": "ops", "Metric": "roc auc", "At least": "0.99"},
        {"kind": "slice", "where": {"team": "ops"}, "metric": "roc_auc", "min": 0.99},
    ),
    "A gap between groups": (
        {"Between the values of": "source", "May differ": "0.5"},
        {"kind": "gap", "metric": "accuracy", "by": "source", "max": 0.5},
    ),
    "Rows that must be right": (
        {"Rows": "urgent", "Comparison": "is not", "Value": "false", "Rows that may fail": "2"},
        {"kind": "examples", "where": {"urgent": {"other_than": ["false"]}}, "max_failures": 2},
    ),
    "A rule": (
        {
            "Rows": "hours",
            "Comparison": "is at least",
            "Value": "12",
            "The prediction must be": "late",
        },
        {"kind": "rule", "where": {"hours": {"min": 12}}, "prediction": "late"},
    ),
    "A change to the input": (
        {
            "Input to change": "hours",
            "How": "add to it",
            "New value": "1",
            "The prediction must": "not fall",
        },
        {"kind": "invariant", "add": {"hours": 1}, "expect": "increase", "label": "late"},
    ),
}


def test_every_kind_of_check_is_tried_saved_and_removed(service, page, model_id):
    service.client.save_suite(model_id, [], seed=3)
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    page.get_by_role("link", name="Checks", exact=True).click()
    for title, (fields, _) in CHECKS.items():
        page.get_by_label("Kinds of check").get_by_text(title, exact=True).click()
        expect(page.locator("[aria-current=page]")).to_have_text(title)
        fill_in(page, {"Name": f"{title} <b>", **fields})
        page.get_by_role("button", name="Save this check").click()
        expect(page.locator("#check-0")).to_contain_text("This check is saved")
        assert service.client.evaluations(model_id)[0].result.checks[0].rows > 0
        page.get_by_role("link", name="See the saved checks").click()
    saved = [{"name": f"{title} <b>", **check} for title, (_, check) in CHECKS.items()]
    assert service.client.suite(model_id) == {"seed": 3, "checks": saved}
    expect(page.locator("#saved")).to_contain_text("Where team is ops, roc auc must be at least")
    page.get_by_role("button", name="Remove A metric").click()
    expect(page.locator("#saved .state")).to_have_count(4)
    assert service.client.suite(model_id) == {"seed": 3, "checks": saved[1:]}


def test_a_refused_check_is_explained_in_the_forms_words_and_cannot_be_saved(
    service, page, model_id
):
    sign_in(page, f"{service.url}/models/{model_id}/checks", TOKEN)
    fill_in(page, {"Name": "mine", "Rows": "team", "Comparison": "is at least", "Value": "3"})
    expect(page.locator("#new [role=alert]")).to_have_text("Fill in “At least”, “At most” or both.")
    expect(page.get_by_label("Name")).to_have_value("mine")
    fill_in(page, {"At most": "1"})
    expect(page.locator(".notice.bad")).to_contain_text("The check's condition team holds text")
    expect(page.get_by_role("button", name="Save")).to_have_count(0)


def test_a_refused_holdout_is_explained_without_the_apis_names(service, page, model_id):
    sign_in(page, f"{service.url}/models/{model_id}", TOKEN)
    table = tickets(90).drop(columns="team").to_csv(index=False).encode()
    file = {"name": "fresh.csv", "mimeType": "text/csv", "buffer": table}
    page.get_by_label("A table of labelled rows").set_input_files(file)
    page.get_by_role("button", name="Replace the holdout").click()
    expect(page.locator("#holdout .bad")).to_contain_text("The holdout lacks")
    assert (
        "holdout_data"
        in service.get(f"/v1/holdouts?model_id={model_id}")["items"][0]["error"]["detail"]
    )


def test_a_diagnosis_that_ran_out_of_refits_is_given_more(service, page, name):
    diagnosis = service.client.diagnose(register_feeds(service, name, "labels"), max_refits=1)
    assert "max_refits" in " ".join(diagnosis.result.warnings)
    sign_in(page, f"{service.url}/diagnoses/{diagnosis.id}", TOKEN)
    expect(page.locator("#cause-0 > header .tag")).to_have_text("lead")
    expect(page.locator("main")).not_to_contain_text("max_refits")
    page.get_by_role("button", name="Try again with up to 8 refits").click()
    expect(page.locator("#cause-0 > header .tag")).to_have_text("proven")
    expect(page.get_by_role("button", name="Try again")).to_have_count(0)


def test_a_large_factor_is_written_out(service, page, name):
    table = parcels(1200, seed=0)
    table.loc[table.feed == FAULTY, "weight"] *= 10_000
    model = tabular(LogisticRegression()).fit(table[FEATURES], table.label)
    model_id = service.register(model, table, name=name, holdout=parcels(800, seed=1))
    sign_in(page, f"{service.url}/diagnoses/{service.client.diagnose(model_id).id}", TOKEN)
    expect(page.locator("#cause-0 .findings")).to_contain_text("10,000 times too large")
    expect(page.locator("#cause-0")).not_to_contain_text(re.compile(r"\de[+-]\d"))
