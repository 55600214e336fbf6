"""Every picture loads, and plots follow the page's theme."""

import io

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.media import on_images, pictured
from tests.support.servers import TOKEN


def register(service, name, table, **fields):
    model = on_images(table.photo, table.label)
    return service.register(model, table, name=name, feature_columns="photo", **fields)


def assert_loads(picture):
    picture.scroll_into_view_if_needed()
    expect(picture).to_have_js_property("complete", True)
    assert picture.evaluate("picture => picture.naturalWidth") > 0


def test_a_removed_row_shows_the_picture_that_the_earlier_version_has(service, page, name):
    table = pictured(200, faulty=False).reset_index(names="row")
    is_billing = table.label == "billing"
    table.loc[table[~is_billing].index[:3], "label"] = "billing"  # So that the class stays.
    old = register(service, name, table, id_column="row")
    new = register(service, name, table[~is_billing], id_column="row")
    fix = service.client.fix(new, table[is_billing][-3:], since=old)
    place = [row.change for row in fix.result.ranking].index("removed")
    sign_in(page, f"{service.url}/fixes/{fix.id}", TOKEN)
    picture = page.locator(f"#row-{place}").get_by_alt_text("photo of row")
    assert_loads(picture)

    service.client.delete("models", old)
    page.reload()
    expect(page.locator(f"#row-{place}")).to_contain_text(f"went with {old}")
    expect(picture).to_have_count(0)


def test_failing_rows_and_a_wide_tables_examples_show_their_pictures(service, page, name):
    table = pictured(600)
    for number in range(15):
        table.insert(0, f"extra{number}", np.random.default_rng(9 + number).integers(2, size=600))
    model_id = register(service, name, table, holdout=pictured(300, seed=1))
    evaluation = service.client.evaluate(model_id, [{"name": "all", "kind": "examples"}])
    diagnosis = service.client.diagnose(model_id, max_refits=0)
    sign_in(page, f"{service.url}/evaluations/{evaluation.id}", TOKEN)
    assert_loads(page.locator("#check-0 .thumb").first)
    page.goto(f"{service.url}/diagnoses/{diagnosis.id}")
    assert_loads(page.locator("#cause-0 .thumb").first)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_plots_are_drawn_in_the_pages_theme(service, page, model_id, theme):
    page.emulate_media(color_scheme=theme)
    sign_in(page, f"{service.url}/evaluations/{service.client.evaluate(model_id).id}", TOKEN)
    expect(page.locator(".plots img")).to_have_count(3)
    for plot in page.locator(".plots img").all():
        assert_loads(plot)
        light = np.asarray(PIL.Image.open(io.BytesIO(plot.screenshot())).convert("L")) > 150
        assert (light.mean() > 0.5) == (theme == "light")
        assert 0.003 < light.mean() < 0.997, "its text and lines must stand out"
        assert light[4, 20:-20].all() == (theme == "light"), "so must its margin"
