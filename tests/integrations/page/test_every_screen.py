"""axe finds no serious fault on any screen, and none is wider than a phone, in either theme."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import faults_on, sign_in
from tests.support.feeds import FEATURES, parcels, register_feeds, register_with_traffic
from tests.support.fixtures import register_tickets
from tests.support.gated import Gate
from tests.support.media import on_images, pictured
from tests.support.servers import TOKEN, as_bugs
from tests.support.tickets import ticket_model, tickets
from tests.support.visitor import Visitor
from tests.support.weeks import register, weeks

LONG = "a-very-long-name-" + "x" * 45


@pytest.fixture(scope="module")
def screens(service, tmp_path_factory):
    client, model_id = service.client, register_feeds(service, LONG, "labels")
    rows = parcels(200, seed=5)[[*FEATURES, "label"]].rename(lambda n: f"{LONG}-{n}")
    client.report_bugs(model_id, as_bugs(rows))
    client.close_bug(model_id, rows.index[-1])
    fix, diagnosis = client.fix(model_id, verify="refit"), client.diagnose(model_id)
    first, second = fix.result.ranking[:2]
    client.review(model_id, {first.training_id: first.suggested_label})
    client.remove_rows(model_id, [second.training_id])
    client.repair(model_id, diagnosis.result.causes[0].repair)
    checks = [{"name": f"{LONG}{n}", "kind": "slice", "min": n} for n in (0, 1)]
    client.save_suite(model_id, checks[:1])
    evaluation = client.evaluate(model_id, checks)
    blamed = Visitor(service, TOKEN).submit(f"/evaluations/{evaluation.id}/checks/1")
    client.set_holdout(model_id, parcels(800, seed=9))
    *tables, _ = weeks("added")
    old, new = (register(service, "screens", table) for table in tables)
    photos = pictured(100)
    seeing = on_images(photos.photo, photos.label)
    pictures = service.register(seeing, photos, name="pictures", feature_columns="photo")
    served = register_with_traffic(service, f"{LONG}-served")
    client.undo_repair(model_id, client.repair(model_id, where={"feed": "A"}, remove=True).id)
    client.next_rows(fix.id, start=5)
    deleted = register_tickets(service, "carrying")
    client.repair(deleted, where={"team": "ops"}, scale={"hours": 2})
    carrying = service.register(ticket_model(), tickets(500), name="carrying", id_column="ticket")
    client.delete("models", deleted)
    service.post_model(ticket_model(), tickets().assign(label="unknown"), name="carrying")
    second_page = service.get(f"/v1/models/{model_id}/bugs?limit=25")["next"]
    paths = [
        *("/", f"/?name={LONG}", "/?search=nothing", "/models/none", "/docs"),
        *(f"/models/{own}" for own in (model_id, client.refit(model_id).id, new, served)),
        *(f"/models/{own}/traffic" for own in (model_id, served)),
        f"/models/{served}/traffic?start=2025-03-20T12:00&column=feed&value=A",
        f"/diagnoses/{client.diagnose(served, complaint={'expected': 0.5}).id}",
        f"/models/{model_id}/reviews",
        f"/models/{model_id}/history",
        f"/models/{carrying}",
        f"/models/{deleted}",
        f"/fixes/{fix.id}",
        f"/fixes/{client.fix(new, since=old).id}",
        f"/fixes/{client.fix(pictures, photos[:1].assign(label='returns')).id}",
        f"/diagnoses/{diagnosis.id}",
        f"/evaluations/{evaluation.id}",
        blamed.headers["Location"],
        *(f"/models/{model_id}/checks?kind={kind}" for kind in ("slice", "invariant")),
        f"/models/{model_id}?search={LONG}&cursor={second_page}",
        f"/diagnoses/{client.diagnose(new, since=old, max_refits=1).id}",
        f"/comparisons/{client.compare(model_id, trials=2, budgets=[1, 5]).id}",
    ]
    gate = Gate(service, tmp_path_factory.mktemp("gate"), "running")
    yield [*paths, gate.start().removeprefix("/v1"), "/sign-in"]
    gate.open()


@pytest.mark.parametrize("width", [320, 1280])
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_screen_is_accessible_and_fits(service, page, screens, theme, width):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 700})
    sign_in(page, service.url, TOKEN)
    faults = []
    for path in screens:
        page.goto(service.url + path)
        expect(page.locator("meta[name=viewport]")).to_be_attached()
        if path == "/docs":
            page.locator(".opblock").first.wait_for()
        if page.locator(".row").count():
            page.keyboard.type("jrno such label\n")
            expect(page.locator("#alerts")).to_contain_text("Not saved")
            page.get_by_role("button", name="Dismiss").wait_for()
        for box in page.locator("[name=ticked]").all()[:1]:
            box.check()
        faults += faults_on(page)
        for dismiss in page.get_by_role("button", name="Dismiss").all():
            dismiss.click()
    assert not faults, "\n".join(faults)
