"""The review page's guards, and its forms without any script."""

import re

import httpx
import pytest
from flask import Flask

from modelblame_service.web.pages.routing import pages
from tests.support.feeds import register_feeds, register_misserved, register_with_useful_copies
from tests.support.servers import TOKEN, until
from tests.support.tickets import ticket_bugs, tickets
from tests.support.visitor import Visitor


def page_routes():
    (app := Flask(__name__, static_folder=None)).register_blueprint(pages)
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<any\((\w+)[^>]*>", r"\1", rule.rule)
        if not path.startswith(("/static", "/sign-in")):
            yield "POST" if "POST" in rule.methods else "GET", re.sub("<[^>]+>", "0", path)


@pytest.fixture(scope="module")
def visitors(service):
    made = {r: service.client.create_token(f"page-{r}", r).token for r in ("reporter", "reviewer")}
    return {role: Visitor(service, token) for role, token in (made | {"admin": TOKEN}).items()}


@pytest.mark.parametrize(("method", "path"), list(page_routes()))
def test_a_page_needs_a_sign_in_its_role_and_for_a_post_its_form(service, visitors, method, path):
    assert service.http.request(method, path).headers["Location"].startswith("/sign-in")
    if method == "POST":
        assert visitors["admin"].post(path, data={"csrf": "guessed"}).status_code == 403
    for role in ("reporter", "reviewer") * (path not in ("/", "/sign-out")):
        answer = visitors[role].get(path) if method == "GET" else visitors[role].submit(path)
        for_admins = path.endswith(
            (
                "/refit",
                "/learned-edits",
                "/holdout",
                "/holdouts/0/cancel",
                "/restore",
                "/save",
                "/checks/remove",
                "/training-data",
            )
        )
        assert (answer.status_code == 403) == (role == "reporter" or for_admins)
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


def test_signing_out_ends_every_copy_of_the_cookie_and_no_other_sign_in(service, visitors):
    visitor = Visitor(service, TOKEN)
    copy = httpx.Client(base_url=service.url, cookies=dict(visitor.cookies))
    assert copy.get("/").status_code == 200
    visitor.submit("/sign-out")
    assert (copy.get("/").status_code, visitors["admin"].get("/").status_code) == (303, 200)


def test_the_cookie_opens_no_api_route_and_ends_with_its_token(service, name):
    token = service.client.create_token(name, "reviewer").token
    visitor = Visitor(service, token)
    assert "HttpOnly" in (cookie := visitor.landing.headers["Set-Cookie"])
    assert token not in cookie
    assert (visitor.get("/").status_code, visitor.get("/v1/models").status_code) == (200, 401)
    service.client.revoke_token(name)
    assert visitor.get("/").status_code == 303
    assert Visitor(service, token).landing.status_code == 401


@pytest.mark.parametrize(
    "then", ["//example.com", "https://example.com", "/%5Cexample.com", "/%09/x"]
)
def test_signing_in_leads_nowhere_else(service, then):
    assert Visitor(service, TOKEN, then).landing.headers["Location"] == "/"


def test_a_row_is_reviewed_with_plain_forms(service, visitors, model_id):
    fix = service.client.fix(model_id, ticket_bugs())
    row, reviewer = fix.result.ranking[1], visitors["reviewer"]
    action, fields = f"/fixes/{fix.id}/rows/1", {"training_id": row.training_id}
    assert reviewer.submit(action, **fields, label="unknown").status_code == 422
    answer = reviewer.submit(action, **fields, label=row.suggested_label)
    assert f"relabelled {row.suggested_label}" in reviewer.get(answer.headers["Location"]).text
    [review] = service.client.reviews(model_id)
    reviewer.submit(action, **fields, undo="true", seen=review.id)
    assert service.client.reviews(model_id)[0].undone_by == "page-reviewer"


def test_a_cause_is_shown_and_its_repair_is_accepted_once(service, visitors, name):
    model_id, reviewer = register_feeds(service, name, "labels"), visitors["reviewer"]
    path = f"/diagnoses/{service.client.diagnose(model_id, max_refits=0).id}"
    assert path in reviewer.get(f"/models/{model_id}").text
    shown = reviewer.get(path).text
    assert "feed is &lt;b&gt;F" in shown
    assert "<b>F" not in shown
    assert "Why it is unproven" in shown
    assert "Lead: possibly wrong labels" in shown
    assert reviewer.get(f"{path}/0.svg").headers["Content-Type"] == "image/svg+xml"
    assert reviewer.submit(f"{path}/causes/9").status_code == 404

    assert [reviewer.submit(f"{path}/causes/0").status_code for _ in range(2)] == [303, 303]
    [repair] = service.client.repairs(model_id)
    for page in (path, f"/models/{model_id}"):
        assert f'name="undo" value="{repair.id}"' in reviewer.get(page).text
    reviewer.submit(f"/models/{model_id}/repairs", undo=repair.id)
    assert service.client.repairs(model_id)[0].undone_by == "page-reviewer"
    assert "Accept this repair" in reviewer.get(path).text


@pytest.mark.parametrize("register", [register_misserved, register_with_useful_copies])
def test_a_repair_that_is_not_offered_cannot_be_posted(service, visitors, name, register):
    model_id, reviewer = register(service, name), visitors["reviewer"]
    path = f"/diagnoses/{service.client.diagnose(model_id).id}"
    shown = reviewer.get(path)
    assert (shown.status_code, "Accept this repair" in shown.text) == (200, False)
    assert reviewer.submit(f"{path}/causes/0").status_code == 422
    assert service.client.repairs(model_id) == []
    assert visitors["reporter"].get(path).status_code == 403


def test_a_diagnosis_says_when_it_finds_nothing(service, visitors, shared_model):
    path = visitors["reviewer"].submit(f"/models/{shared_model}/diagnoses").headers["Location"]
    service.get(f"/v1{path}", wait=60)
    assert "No known fault explains the loss" in visitors["reviewer"].get(path).text


def test_removed_rows_show_as_such_and_a_refit_can_learn(service, visitors, model_id):
    fix, admin = service.client.fix(model_id, ticket_bugs()), visitors["admin"]
    first, second = (row.training_id for row in fix.result.ranking[:2])
    admin.submit(f"/fixes/{fix.id}/rows/0", training_id=first, remove="true")
    service.client.repair(model_id, where={"ticket": second}, remove=True)
    shown = admin.get(f"/fixes/{fix.id}").text
    assert (shown.count(">removed<"), shown.count(">a repair<")) == (2, 1)

    path = admin.submit(f"/models/{model_id}/refit", learn="on").headers["Location"]
    refit = service.get(f"/v1{path}", wait=60)
    assert refit["status"] == "succeeded", refit
    assert "2 rows removed" in admin.get(path).text
    assert admin.get(f"{path}/learned-edits").text.startswith("training_id,")


def test_an_admin_replaces_the_holdout_and_is_told_of_a_bad_one(service, visitors, model_id):
    admin, page = visitors["admin"], f"/models/{model_id}"

    def send(table):
        hidden = dict(re.findall(r'name="(csrf|once)" value="([^"]+)', admin.get(page).text))
        files = {"holdout_data": ("fresh.csv", table.to_csv(index=False))}
        assert admin.post(f"{page}/holdout", data=hidden, files=files).status_code == 303
        until(lambda: "is being checked" not in admin.get(page).text)
        return admin.get(page).text

    assert "200 rows, sent" in admin.get(page).text
    assert "Replace the holdout" not in visitors["reviewer"].get(page).text
    assert "70 rows, sent" in send(tickets(70, seed=7))
    refused = send(tickets(90, seed=9).rename(columns={"label": "<b>late"}))
    assert "70 rows, sent" in refused
    assert re.search("was refused.*&lt;b&gt;late", refused)

    assert "Use this one again" not in visitors["reviewer"].get(page).text
    [restore] = re.findall(r'action="([^"]+/restore)"', refused)
    admin.submit(restore)
    until(lambda: service.client.model(model_id).holdout.rows == 200)
