"""Vectors and images, from a table's file to a reviewer's page and back to a file."""

import base64
import html
import io
import re
from functools import partial

import numpy as np
import pandas as pd
import PIL.Image
import pyarrow as pa
import pyarrow.parquet
import pytest

from modelblame import Debugger, ServiceError
from tests.support.media import (
    WIDTH,
    bomb,
    embedded,
    errors,
    noting_embedder,
    on_images,
    on_vectors,
    picture,
    pictured,
    stacked,
)
from tests.support.servers import TOKEN, as_bugs
from tests.support.visitor import Visitor

TABLE, HOLDOUT = embedded(600), embedded(400, 1, faulty=False)
MODEL = on_vectors(TABLE)
BUGS = errors(MODEL, stacked(HOLDOUT), HOLDOUT)
PHOTOS, NEW_PHOTOS = pictured(300), pictured(40, 1, faulty=False)
PHOTO_MODEL = on_images(PHOTOS["photo"], PHOTOS["label"])
PHOTO_BUGS = NEW_PHOTOS[:2].assign(label="returns")


def ranked(result):
    return [row.training_id for row in result.ranking]


def sources(page):
    return [html.unescape(url) for url in re.findall(r'<img[^>]* src="([^"]*image\?[^"]*)', page)]


@pytest.fixture(scope="module")
def visitor(service):
    return Visitor(service, TOKEN)


@pytest.fixture(scope="module")
def vectors(service):
    fields = {"feature_columns": ["embedding"], "holdout": HOLDOUT}
    return service.register(MODEL, TABLE, name="vectors", **fields)


@pytest.fixture(scope="module")
def photos(service):
    fields = {"feature_columns": ["photo"], "holdout": NEW_PHOTOS}
    return service.register(PHOTO_MODEL, PHOTOS, name="photos", **fields)


@pytest.mark.parametrize("kind", ["parquet", "csv", "jsonl"])
@pytest.mark.slow_except("csv")
def test_an_export_of_vectors_registers_and_ranks_as_loose_columns_do(
    service, vectors, name, tmp_path, kind
):
    service.client.save_training_data(vectors, path := tmp_path / f"table.{kind}")
    exported = path.read_bytes()
    again = service.register(MODEL, exported, name=name, feature_columns="embedding")
    with pytest.raises(ServiceError, match="600 of 600 holdout rows repeat"):
        service.client.set_holdout(again, path)
    loose = Debugger(MODEL, stacked(TABLE), TABLE["label"]).fix(stacked(BUGS), BUGS["label"])
    found = service.client.fix(again, stacked(BUGS), BUGS["label"]).result
    assert [row.score for row in found.ranking] == pytest.approx([r.score for r in loose.ranking])
    assert ranked(found) == ranked(loose)
    assert len(service.client.report_bugs(again, path).bug_ids) == len(TABLE)
    service.client.save_training_data(again, back := tmp_path / "back.parquet")
    assert pa.parquet.read_schema(back).field("embedding").type == pa.list_(pa.float32())
    assert np.array_equal(stacked(pd.read_parquet(back)), stacked(TABLE))


def test_faulty_vectors_are_refused_by_their_rows(service, vectors, name):
    ragged = TABLE.assign(embedding=[v[: WIDTH - (n == 41)] for n, v in enumerate(stacked(TABLE))])
    job = service.post_model(MODEL, ragged, name=name, feature_columns="embedding").json()
    assert "row 41 (counted from 0) has 11 numbers, not 12" in job["error"]["detail"]
    answer = service.post_fix(vectors, as_bugs(ragged[40:42]))
    assert (answer.status_code, answer.json()["field"]) == (422, "bugs[1].features.embedding")
    repair = {"where": {"embedding": 1}, "remove": True}
    assert "holds vectors" in service.post(f"/v1/models/{vectors}/repairs", repair).text


def test_pages_show_the_text_and_only_a_summary_of_its_vector(service, vectors, visitor):
    service.client.report_bugs(vectors, BUGS[:1])
    fix = service.client.fix(vectors)
    assert not fix.result.warnings
    for path in (f"/fixes/{fix.id}", f"/models/{vectors}"):
        page = re.sub("</?u>", "", visitor.get(path).text)
        assert BUGS["text"].iloc[0] in page
        assert "12 numbers: " in page
        assert f"{stacked(BUGS)[0, 5]:.3f}" not in page


def test_a_repair_a_refit_and_since_keep_the_vectors(service, name):
    client, fields = service.client, {"feature_columns": ["embedding"], "holdout": HOLDOUT}
    model_id = service.register(MODEL, TABLE, name=name, **fields)
    accuracy = client.evaluate(model_id).result.metrics["accuracy"].value
    assert accuracy == pytest.approx(MODEL.score(stacked(HOLDOUT), HOLDOUT["label"]))
    cause = client.diagnose(model_id).result.causes[0]
    assert cause.where["vendor"] == "C"
    repair = client.repair(model_id, cause.repair)
    refit = client.refit(model_id)
    assert refit.result.refit.holdout.loss_after < refit.result.refit.holdout.loss_before
    client.undo_repair(model_id, repair.id)
    fix = client.fix(model_id, since=refit.id).result
    assert {row.row["vendor"] for row in fix.ranking} == {"C"}


@pytest.mark.parametrize("kind", ["parquet", "csv", "jsonl"])
@pytest.mark.slow_except("parquet")
def test_an_export_of_images_registers_and_ranks_alike(service, photos, name, tmp_path, kind):
    service.client.save_training_data(photos, path := tmp_path / f"table.{kind}")
    again = service.register(PHOTO_MODEL, path.read_bytes(), name=name, feature_columns="photo")
    own = Debugger(PHOTO_MODEL, PHOTOS, PHOTOS["label"], feature_columns=["photo"])
    expected = ranked(own.fix(PHOTO_BUGS, PHOTO_BUGS["label"]))
    assert ranked(service.client.fix(again, PHOTO_BUGS).result) == expected != []
    assert service.client.image(again, "17") == PHOTOS["photo"][17]


@pytest.mark.slow
def test_structs_in_a_folder_of_parts_come_back_whole_from_a_refit(service, name, tmp_path):
    cells = [{"bytes": file, "path": f"{n}.png"} for n, file in enumerate(PHOTOS["photo"])]
    table, client = PHOTOS.assign(photo=cells), service.client
    held = [{"bytes": file, "path": "new.png"} for file in NEW_PHOTOS["photo"]]
    (folder := tmp_path / "parts").mkdir()
    table[:100].to_parquet(folder / "0.parquet", index=False)
    table[100:].to_parquet(folder / "1.parquet", index=False)
    fields = {
        "label_column": "label",
        "feature_columns": ["photo"],
        "holdout_data": NEW_PHOTOS.assign(photo=held),
    }
    model_id = client.register(PHOTO_MODEL, folder, name=name, **fields).id
    service.post(
        f"/v1/models/{model_id}/reviews", {"decisions": [{"training_id": "0", "remove": True}]}
    )
    refit = client.refit(model_id).id
    client.delete("models", model_id)
    client.save_training_data(refit, path := tmp_path / "table.parquet")
    assert list(pd.read_parquet(path)["photo"]) == cells[1:]


@pytest.mark.slow
def test_no_job_runs_a_pipelines_embedder_on_the_table_again(service, name, tmp_path):
    def embedded_by(function, *arguments, **keywords):
        log.write_text("")
        function(*arguments, **keywords)
        return log.stat().st_size

    client, log = service.client, tmp_path / "log"
    model = on_images(PHOTOS["photo"], PHOTOS["label"], partial(noting_embedder, log=log))
    fields = {"name": name, "feature_columns": ["photo"], "holdout": NEW_PHOTOS}
    rows = len(PHOTOS) + len(NEW_PHOTOS)
    assert rows <= embedded_by(service.register, model, PHOTOS, **fields) <= 1.1 * rows
    bugs = pictured(2, 2).assign(label="returns")
    assert embedded_by(client.fix, name, bugs, verify="refit") == len(bugs)
    assert embedded_by(client.diagnose, name, bugs) == len(bugs)
    assert embedded_by(client.evaluate, name) == 0


def test_pillow_images_go_through_the_client(service, name):
    def opened(table):
        cells = (PIL.Image.open(io.BytesIO(file)) for file in table["photo"])
        return table.assign(photo=np.fromiter(cells, object))

    def colours(pictures):
        return np.array([np.asarray(one.convert("RGB")).mean(axis=(0, 1)) / 20 for one in pictures])

    table, fields = opened(PHOTOS), {"label_column": "label", "feature_columns": ["photo"]}
    model = on_images(table["photo"], table["label"], colours)
    model_id = service.client.register(model, table, name=name, **fields).id
    result = service.client.fix(model_id, opened(PHOTO_BUGS)).result
    assert [bug.prediction for bug in result.bugs] == list(PHOTO_MODEL.predict(PHOTO_BUGS["photo"]))


def test_a_reviewer_sees_the_images_of_rows_and_of_bugs(service, photos, visitor):
    service.client.report_bugs(photos, PHOTO_BUGS[:1].assign(label="billing"))
    service.client.report_bugs(photos, PHOTO_BUGS[:1])
    fix, bug = service.client.fix(photos, PHOTO_BUGS[:1]), PHOTO_BUGS["photo"][0]
    rows = visitor.get(f"/fixes/{fix.id}").text.split("Blamed rows")[1]
    shown = [visitor.get(url) for url in sources(rows)[:2]]
    assert [own.content for own in shown] == [PHOTOS["photo"][int(ranked(fix.result)[0])], bug]
    assert {own.headers["Content-Type"] for own in shown} == {"image/png"}
    assert visitor.get(sources(visitor.get(f"/models/{photos}").text)[0]).content == bug


@pytest.mark.slow
def test_the_command_line_takes_and_saves_images_and_prints_none(service, photos, tmp_path):
    PHOTO_BUGS.to_parquet(bugs := tmp_path / "bugs.parquet")
    printed = service.command("fix", photos, bugs).stdout
    assert "an image" in printed
    assert base64.b64encode(PHOTOS["photo"][0][:6]).decode() not in printed
    service.command("image", photos, "5", saved := tmp_path / "5.png")
    assert saved.read_bytes() == PHOTOS["photo"][5]


@pytest.mark.slow
def test_a_fresh_holdouts_errors_become_bugs_that_keep_their_images(service, visitor, name):
    model_id = service.register(
        MODEL, TABLE.assign(photo=[*PHOTOS["photo"]] * 2), name=name, feature_columns="embedding"
    )
    holdout = HOLDOUT[:300].assign(photo=PHOTOS["photo"])
    service.client.set_holdout(model_id, holdout)
    check = {"name": "all", "kind": "slice", "metric": "accuracy", "min": 1}
    service.client.evaluate(model_id, [check], report_bugs=True)
    wrong = errors(MODEL, stacked(holdout), holdout, len(holdout))
    kept = {bug.features["text"]: bug.features["photo"] for bug in service.client.bugs(model_id)}
    assert {text: base64.b64decode(photo) for text, photo in kept.items()} == dict(
        zip(wrong["text"], wrong["photo"], strict=True)
    )
    page = visitor.get(f"/diagnoses/{service.client.diagnose(model_id).id}").text
    assert visitor.get(sources(page)[0]).content in set(PHOTOS["photo"])


def test_broken_images_are_refused_by_their_rows(service, photos, name):
    files = [*PHOTOS["photo"]]
    for broken, fault in ((files[9][:20], "is a damaged PNG image"), (files[9][:200], "row 9")):
        table = PHOTOS.assign(photo=[*files[:9], broken, *files[10:]])
        job = service.post_model(PHOTO_MODEL, table, name=name, feature_columns="photo").json()
        assert fault in job["error"]["detail"]
    answer = service.post_fix(photos, [{"features": {"photo": "cat.png"}, "label": "billing"}])
    assert (answer.status_code, answer.json()["field"]) == (422, "bugs[0].features.photo")


def test_the_table_and_the_index_hold_no_image_and_no_path(service, photos):
    folders = [
        path.parent
        for path in service.folder.glob("artifacts/*/training_data.images")
        if path.read_bytes() == b"".join(PHOTOS["photo"])
    ]
    kept = [path for own in folders for kind in ("*.npy", "*.parquet") for path in own.glob(kind)]
    assert len(kept) > 5
    for content in (path.read_bytes() for path in kept):
        assert PHOTOS["photo"][0][60:100] not in content
        assert str(service.folder).encode() not in content


def test_only_raster_images_are_served_and_large_ones_are_made_small(service, visitor, name):
    random = np.random.default_rng(0)
    svg, large = b"<svg><script>alert(1)</script></svg>", picture(0, random, 1000, "BMP")
    odd = [large, svg, b"<html><script></script>", bomb(), None]
    table = TABLE[:300].assign(photo=[*odd, *PHOTOS["photo"][len(odd) :]])
    model_id = service.register(on_vectors(table), table, name=name, feature_columns="embedding")
    for route, http in (
        ("/v1/models/{}/image?training_id=", service.http),
        ("/models/{}/image?column=photo&row=", visitor),
    ):
        answers = [http.get(f"{route.format(model_id)}{row}") for row in range(len(odd))]
        assert [answer.status_code for answer in answers] == [200, 404, 404, 404, 404]
    assert PIL.Image.open(io.BytesIO(answers[0].content)).size == (768, 768)
    assert service.client.image(model_id, "0", "photo") == large
    sent = {**as_bugs(BUGS)[0]["features"], "photo": base64.b64encode(svg).decode()}
    service.client.report_bugs(model_id, {"id": "b", "features": sent, "label": "billing"})
    assert visitor.get(f"/models/{model_id}/bug-image?bug=b&column=photo").status_code == 404


def test_a_table_of_paths_is_refused(service, name):
    table = PHOTOS.assign(photo=[{"bytes": None, "path": "photo.png"}] * len(PHOTOS))
    job = service.post_model(PHOTO_MODEL, table, name=name, feature_columns="photo").json()
    assert "row 0 (counted from 0) has only a path" in job["error"]["detail"]
