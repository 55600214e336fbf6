"""A column of images reaches a model as it was given, and stays out of large results."""

import base64
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from modelblame import Debugger, InputError
from modelblame.data.cells.images import Image
from modelblame.data.cells.images.packs import Folder, PackWriter
from modelblame.data.files.readers.formats import read_table
from tests.support.media import bomb, colours, embedded, on_images, on_vectors, pictured, stacked

TABLE, BUGS = pictured(150), pictured(4, 1, faulty=False)
Y = TABLE["label"]
MODEL = on_images(TABLE["photo"], Y)
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


def as_png(picture: Any) -> bytes:
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


#: For each form, how a file becomes a cell, and how a step that knows only that form reads it.
FORMS: dict[str, tuple[Callable[[bytes], Any], Callable[[Any], bytes]]] = {
    "bytes": (bytes, lambda cell: b"" + cell),
    "struct": (lambda file: {"bytes": file, "path": "a.png"}, lambda cell: cell["bytes"]),
    "pil": (lambda file: PIL.Image.open(io.BytesIO(file)), as_png),
    "base64": (lambda file: base64.b64encode(file).decode(), lambda c: base64.b64decode(c + "")),
    "image": (Image.of, lambda cell: cell.read()),
}


def in_form(table: pd.DataFrame, form: str) -> pd.DataFrame:
    cells = np.fromiter(map(FORMS[form][0], table["photo"]), object)
    return table[["vendor"]].assign(photo=cells)


def debug(rows: Any = TABLE, model: Any = MODEL, **options: Any) -> Debugger:
    return Debugger(model, rows, Y, feature_columns=["photo"], **options)


def ranked(debugger: Debugger, bugs: Any) -> list[str]:
    return [row.training_id for row in debugger.fix(bugs, BUGS["label"]).ranking]


@pytest.fixture(scope="module")
def expected() -> list[str]:
    return ranked(Debugger(MODEL[-1], colours(TABLE["photo"]), Y), colours(BUGS["photo"]))


@pytest.mark.parametrize("taken", FORMS)
@pytest.mark.parametrize("given", ["bytes", "struct", "pil", "base64"])
def test_a_step_gets_the_form_that_it_takes(given: str, taken: str, expected: list[str]) -> None:
    read = FORMS[taken][1]
    model = on_images(in_form(TABLE, taken)["photo"], Y, lambda cells: colours(map(read, cells)))
    debugger, bugs = debug(in_form(TABLE, given), model), in_form(BUGS, given)
    assert ranked(debugger, bugs) == ranked(debugger, list(bugs["photo"])) == expected
    assert debugger.fix(bugs["photo"][0], "billing").ranking
    kept = debugger.corrected()["photo"]
    assert np.array_equal(colours(map(FORMS[given][1], kept)), colours(TABLE["photo"]))


def test_a_pipeline_may_take_the_frame(expected: list[str]) -> None:
    step = FunctionTransformer(lambda cells: np.vstack(cells.apply(lambda c: colours([c]))))
    model = make_pipeline(
        make_column_transformer((step, "photo")), LogisticRegression(max_iter=500)
    )
    rows = TABLE[["vendor", "photo"]]
    held = pd.concat([TABLE[:10], pictured(30, 2)])
    debugger = Debugger(model.fit(rows, Y), rows, Y, holdout=(held, held["label"]))
    assert ranked(debugger, BUGS) == expected
    assert "10 of 40 holdout rows repeat" in debugger.evaluate().warnings[0]
    assert debugger.fix(BUGS, BUGS["label"], verify="refit").verification is not None


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ({"bytes": None, "path": "/etc/hostname"}, "has only a path"),
        (SVG, "is not a PNG"),
        (TABLE["photo"][0][:20], "is a damaged PNG"),
        (bomb(), "has more than 67,108,864 pixels"),
    ],
    ids=["path", "svg", "damaged", "bomb"],
)
def test_what_is_no_safe_image_is_refused_by_its_row(cell: Any, fault: str) -> None:
    rows = TABLE.assign(photo=[cell if n == 3 else own for n, own in enumerate(TABLE["photo"])])
    with pytest.raises(InputError, match=f"'photo' of .*, row 3 .* {fault}"):
        debug(rows)
    with pytest.raises(InputError, match=f"'photo' of holdout.*, row 3 .* {fault}"):
        debug(holdout=(rows, Y))
    sent = base64.b64encode(cell).decode() if isinstance(cell, bytes) else cell
    with pytest.raises(InputError, match=rf"bugs\[0\].features.photo {fault}"):
        debug().fix({"photo": sent}, "billing")


def test_a_result_holds_images_only_while_they_are_small_together() -> None:
    table = embedded(150).assign(photo=pictured(150, side=96)["photo"])
    debugger = Debugger(on_vectors(table), table, table["label"], feature_columns=["embedding"])
    few, many = (debugger.fix(stacked(table)[0], "billing", limit=n).ranking for n in (3, 100))
    assert few[0].row is not None
    assert many[0].row is not None
    file = table["photo"][int(few[0].training_id)]
    assert base64.b64decode(few[0].row["photo"]) == file
    assert many[0].row["photo"] == {"omitted": "image", "size": len(file)}


def test_versions_are_matched_by_their_images() -> None:
    clean = pictured(150, faulty=False)[20:]
    model = on_images(clean["photo"], clean["label"])
    earlier = Debugger(model, in_form(clean, "struct"), clean["label"], feature_columns=["photo"])
    diff = debug().fix(BUGS, BUGS["label"], since=earlier).diff
    assert diff is not None
    assert (diff.added, diff.relabelled) == (20, (clean["label"] != Y[20:]).sum())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_a_text_files_images_go_to_the_pack_and_keep_their_rows(
    tmp_path: Path, kind: str, encoding: str
) -> None:
    files = [None, *TABLE["photo"][:40]]
    cells = [file and base64.b64encode(file).decode() for file in files]
    table = pd.DataFrame({"label": ["é", None, *Y[:39]], "photo": cells})
    table = pd.concat([table[:20], pd.DataFrame({"label": [None]}), table[20:]])
    text = (
        table.to_csv(index=False) if kind == "csv" else table.to_json(orient="records", lines=True)
    )
    (path := tmp_path / "table").write_text(text, encoding)
    with PackWriter(Folder(tmp_path), "pack") as pack:
        frame = read_table(path, "label", "table", pack=pack).frame
    assert [image and image.read() for image in frame["photo"]] == files
    assert [frame["label"][0], *frame["label"][2:]] == ["é", *Y[:39]]
    assert (tmp_path / "pack").read_bytes() == b"".join(files[1:])

    path.write_text(text.replace("\\/", "/").replace(cells[7][60:90], "?"), encoding)
    with pytest.raises(InputError, match=r"'photo' of table, row 7 .* is not base64"):
        read_table(path, "label", "table")
