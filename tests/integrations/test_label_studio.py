import numpy as np
from playwright.sync_api import expect
from sklearn.base import clone
from sklearn.linear_model import Ridge

from modelblame import Debugger
from modelblame.contract.rasters import content_of, opened
from tests.integrations.outside import result
from tests.support.browser import chromium
from tests.support.datasets import tabular
from tests.support.media import embedded, errors, on_vectors, picture, stacked
from tests.support.servers import as_bugs, until
from tests.support.tickets import FEATURES, ticket_errors, ticket_model, tickets

AWKWARD = {"late": '<b>"late"</b> & more', "solved": "$current"}


def standing(client, model_id):
    return {r.training_id: r.label for r in client.reviews(model_id)[::-1] if not r.undone_at}


def test_annotations_come_back_as_reviews(service, studio):
    client, table = service.client, tickets().replace({"label": AWKWARD})
    model = clone(ticket_model()).fit(table[FEATURES], table.label)
    model_id = service.register(model, table, name="awkward", id_column="ticket")
    fix = client.fix(model_id, ticket_errors().replace({"label": AWKWARD}), include_rows=False)
    twice = [client.send_to_label_studio(fix.id, wait=False) for _ in range(2)]
    first, second = (client.get_transfer(job.id, wait=True).result for job in twice)
    assert (first.count, second.count, first.project, first.warnings) == (25, 0, second.project, [])

    tasks = studio.tasks(first.project)
    ids = [task["data"]["training_id"] for task in tasks]
    assert ids == [row.training_id for row in fix.result.ranking]
    assert tasks[0]["data"]["row"]["text"] == table.text[int(ids[0])]
    assert not any(task["predictions"] for task in tasks)

    late, solved = AWKWARD.values()
    studio.annotate(tasks[1], late, was_cancelled=True)
    annotation = studio.annotate(tasks[0], late)["id"]
    until(lambda: standing(client, model_id) == {ids[0]: late})
    studio.call("PATCH", f"annotations/{annotation}/", {"result": result(solved)})
    until(lambda: standing(client, model_id) == {ids[0]: solved})
    studio.call("DELETE", f"annotations/{annotation}/")
    until(lambda: standing(client, model_id) == {})

    [hook] = studio.call("GET", f"webhooks/?project={first.project}")
    assert service.http.get("/v1/models", headers=hook["headers"]).status_code == 401
    studio.call("DELETE", f"webhooks/{hook['id']}/")
    studio.annotate(tasks[2], solved)
    assert client.sync_label_studio(first.project).result.count == 1
    assert standing(client, model_id) == {ids[2]: solved}
    client.undo_review(model_id, client.reviews(model_id)[0].id)
    assert client.sync_label_studio(first.project).result.count == 0
    assert studio.token not in service.process.log.read_text()


def test_numbers_with_suggestions_over_several_pages(service, studio):
    client, table = service.client, tickets(600).assign(label=lambda rows: rows.index % 9 / 2)
    model = tabular(Ridge()).fit(table[FEATURES], table.label)
    model_id = service.register(model, table, name="numbers")
    fix = client.fix(model_id, as_bugs(table[:1].assign(label=9.0)), limit=230)
    sent = client.send_to_label_studio(fix.id, show_suggestion=True).result
    assert (sent.count, client.send_to_label_studio(fix.id).result.count) == (230, 0)
    task, best = studio.tasks(sent.project)[0], fix.result.ranking[0]
    assert task["predictions"][0]["result"] == result(best.suggested_label)
    studio.annotate(task, 2.25)
    assert until(lambda: standing(client, model_id)) == {best.training_id: 2.25}


def test_an_annotation_that_disagrees_with_the_model_becomes_a_bug(service, studio):
    client, rows = service.client, tickets(3, seed=4)[FEATURES]
    service.register(ticket_model(), tickets(), name="live")
    view = """<View><Text name="t" value="$team"/><Choices name="label" toName="t">
        <Choice value="late"/><Choice value="solved"/></Choices></View>"""
    project = studio.call("POST", "projects/", {"title": "Production", "label_config": view})["id"]
    studio.call(
        "POST", f"projects/{project}/import", rows.astype({"hours": str}).to_dict("records")
    )
    tasks, said = studio.tasks(project), ticket_model().predict(rows)
    other = {"late": "solved", "solved": "late"}

    studio.annotate(tasks[0], other[said[0]], "t")
    assert client.sync_label_studio(project, model_id="live").result.count == 1
    studio.annotate(tasks[1], said[1], "t")
    studio.annotate(tasks[2], other[said[2]], "t")
    until(lambda: len(client.bugs("live")) == 2)
    assert client.sync_label_studio(project).result.count == 0
    assert {bug.id for bug in client.bugs("live", "open")} == {
        f"label-studio-{tasks[n]['id']}" for n in (0, 2)
    }


def test_annotations_made_in_bulk_come_back_and_outlive_their_task(service, studio):
    client, model_id = service.client, service.register(ticket_model(), tickets(), name="bulk")
    fix = client.fix(model_id, ticket_errors(), limit=3, budget=3)
    project = client.send_to_label_studio(fix.id, show_suggestion=True).result.project
    everything = {"selectedItems": {"all": True, "excluded": []}}
    studio.call("POST", f"dm/actions?id=predictions_to_annotations&project={project}", everything)
    suggested = {row.training_id: row.suggested_label for row in fix.result.ranking}
    until(lambda: standing(client, model_id) == suggested)
    studio.call("DELETE", f"tasks/{studio.tasks(project)[0]['id']}/")
    assert client.sync_label_studio(project).result.count == 0
    assert standing(client, model_id) == suggested


def test_a_task_shows_the_image_and_the_text_that_a_vector_came_from(service, studio):
    client, table = service.client, embedded(300)
    files = [picture(row % 3, np.random.default_rng(row)) for row in range(len(table))]
    model, bugs = on_vectors(table), embedded(100, 1, faulty=False)
    bugs = errors(model, stacked(bugs), bugs)
    best = Debugger(model, stacked(table), table.label).fix(stacked(bugs), bugs.label).ranking
    first, second, third = (int(row.training_id) for row in best[:3])
    files[second], files[third] = None, picture(0, np.random.default_rng(0), 1000, "BMP")
    model_id = service.register(
        model, table.assign(photo=files), name="embedded", feature_columns="embedding"
    )
    project = client.send_to_label_studio(client.fix(model_id, bugs).id).result.project
    tasks = studio.tasks(project)
    assert tasks[0]["data"]["row"]["text"] == table.text[first]
    assert tasks[0]["data"]["row"]["embedding"].startswith("12 numbers: ")
    assert content_of(tasks[0]["data"]["image0"]) == files[first]
    assert [opened(content_of(task["data"]["image0"])).width for task in tasks[:3]] == [16, 1, 768]

    with chromium() as browser:
        page = browser.new_page()
        page.route(lambda url: url.startswith("http") and not url.startswith(studio.url), _refuse)
        cookies = studio.http.cookies.items()
        page.context.add_cookies([{"name": n, "value": v, "url": studio.url} for n, v in cookies])
        page.goto(f"{studio.url}/projects/{project}/data?task={tasks[0]['id']}")
        shown = page.locator(".lsf-main-view")
        expect(shown).to_contain_text(table.text[first], timeout=120_000)
        expect(shown.locator("img").first).to_have_js_property("naturalWidth", 16, timeout=60_000)

    studio.annotate(tasks[0], "billing")
    assert until(lambda: standing(client, model_id)) == {str(first): "billing"}


def _refuse(route):
    route.abort()


def test_a_task_with_a_vector_in_text_becomes_a_bug_that_keeps_its_text(service, studio):
    table, rows = embedded(300), embedded(1, 2)
    service.register(model := on_vectors(table), table, name="spelt", feature_columns="embedding")
    view = """<View><Text name="t" value="$text"/><Choices name="label" toName="t">
        <Choice value="billing"/><Choice value="returns"/></Choices></View>"""
    project = studio.call("POST", "projects/", {"title": "Spelt", "label_config": view})["id"]
    data = {"text": rows.text[0], "embedding": stacked(rows)[0].tolist()}
    studio.call("POST", f"projects/{project}/import", [{n: str(v) for n, v in data.items()}])
    other = "returns" if model.predict(stacked(rows))[0] == "billing" else "billing"
    studio.annotate(studio.tasks(project)[0], other, "t")
    assert service.client.sync_label_studio(project, model_id="spelt").result.count == 1
    assert service.client.bugs("spelt")[0].features == data
