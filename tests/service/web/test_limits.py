"""Input past a limit is refused by name, by a service whose memory and time are capped."""

import gzip
import io
import json
import sys

import numpy as np
import openpyxl
import psutil
import pyarrow as pa
import pyarrow.parquet
import pytest
import skops.io
from sklearn.linear_model import LinearRegression

from tests.support.servers import Service, as_bugs
from tests.support.zoo import draw

pytestmark = [pytest.mark.xdist_group("limits"), pytest.mark.slow]

MEGABYTE = 2**20
X, Y = draw("value", 50)
TABLE, MODEL = X.assign(label=Y), skops.io.dumps(LinearRegression().fit(X, Y))
[BUG] = as_bugs(TABLE[:1].assign(label=99.0))


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(
        tmp_path_factory.mktemp("limits") / "data",
        1,
        api_processes=1,
        allow_pickle=False,
        job_seconds=30,
        job_memory_bytes=700 * MEGABYTE,
        max_upload_bytes=300 * MEGABYTE,
        max_unpacked_bytes=20 * MEGABYTE,
        max_json_bytes=MEGABYTE,
        max_rows=100_000,
        max_queued_jobs=3,
    ) as running:
        running.register(MODEL, TABLE, holdout=TABLE + 0.1)
        if sys.platform == "linux":
            [api] = running.children(" api ")[0].children()
            cap = api.memory_info().data + 200 * MEGABYTE
            api.rlimit(psutil.RLIMIT_DATA, (cap, cap))
        yield running


def parquet(column):
    pa.parquet.write_table(pa.table({"label": column}), file := io.BytesIO(), store_schema=False)
    return file.getvalue()


def workbook_with_a_far_cell():
    book = openpyxl.Workbook()
    for row in [["label"], *[[1]] * 500]:
        book.active.append(row)
    book.active["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    return file.getvalue()


def workbook_of_one_shared_string():
    book = openpyxl.Workbook()
    for row in [["label"], *[["x" * 30_000]] * 5000]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, "i4"), [text])


TABLES = {
    "long CSV": ("ROWS", lambda: b"label\n" + b"1\n" * 50_000_000),
    "long JSON Lines": ("ROWS", lambda: b'{"label":1}\n' * 2_000_000),
    "long Parquet": ("ROWS", lambda: parquet(np.zeros(50_000_000, np.int8))),
    "wide CSV": ("COLUMNS", lambda: b"label" + b",x" * 5_000_000 + b"\n"),
    "wide JSON Lines": (
        "UNPACKED_BYTES",
        lambda: "".join(f'{{"label":1,"x{n}":1}}\n' for n in range(90_000)),
    ),
    "gzip of 4 GB": ("UNPACKED_BYTES", lambda: gzip.compress(bytes(4 * MEGABYTE)) * 1000),
    "Parquet of one repeated text": (
        "UNPACKED_BYTES",
        lambda: parquet(repeated("x" * 50_000, 90_000)),
    ),
    "Parquet of one long text": ("UNPACKED_BYTES", lambda: parquet(repeated("x" * 900_000, 9000))),
    "Parquet of one long list": (
        "UNPACKED_BYTES",
        lambda: parquet(pa.ListArray.from_arrays([0, 30_000_000], np.zeros(30_000_000, np.int8))),
    ),
    "workbook of one shared string": ("UNPACKED_BYTES", workbook_of_one_shared_string),
    "workbook with a far cell": ("UNPACKED_BYTES", workbook_with_a_far_cell),
}


@pytest.mark.parametrize("case", TABLES)
def test_a_table_past_a_limit_fails_its_registration(service, case):
    limit, make = TABLES[case]
    error = service.post_model(MODEL, make(), name="large").json()["error"]
    assert f"MODELBLAME_MAX_{limit}" in error["detail"]
    assert error["status"] == 413


def test_an_upload_larger_than_the_apis_memory_is_streamed_and_then_refused(service):
    def body():
        yield b'--x\r\nContent-Disposition: form-data; name="model"; filename="m"\r\n\r\n'
        yield from [bytes(MEGABYTE)] * 300
        yield b"\r\n--x--\r\n"

    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    answer = service.http.post("/v1/models", content=body(), headers=headers)
    assert answer.status_code == 413
    assert "MODELBLAME_MAX_UPLOAD_BYTES" in answer.json()["detail"]


@pytest.mark.parametrize(
    ("route", "fields", "limit"),
    [
        ("fixes", {"bugs": [BUG] * 1001}, "BUGS"),
        ("bugs", {"bugs": [BUG] * 1001}, "BUGS"),
        ("fixes", {"bugs": [BUG], "budget": 1001}, "BUDGET"),
        ("comparisons", {"budgets": [10**30]}, "BUDGET"),
        ("fixes", {"bugs": [BUG], "limit": 10_001}, "RANKED"),
        ("fixes", {"bugs": "x" * MEGABYTE}, "JSON_BYTES"),
        ("fixes", {"bugs": json.loads("[" * 40 + "]" * 40)}, "JSON_DEPTH"),
    ],
)
def test_a_request_past_a_limit_is_a_413(service, route, fields, limit):
    answer = service.post(f"/v1/{route}", {"model_id": "model", **fields})
    assert answer.status_code == 413
    assert f"MODELBLAME_MAX_{limit}" in answer.json()["detail"]


def test_json_too_deep_to_parse_is_a_413(service):
    headers = {"Content-Type": "application/json"}
    assert service.http.post("/v1/fixes", content="[" * 500_000, headers=headers).status_code == 413


def test_a_full_queue_is_a_503_with_retry_after(service):
    waiting = [service.post_model(MODEL, TABLE, 0, name="idle", runtime="absent") for _ in range(3)]
    refusal = service.post_fix("model", [BUG])
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "5")
    assert "MODELBLAME_MAX_QUEUED_JOBS" in refusal.json()["detail"]
    for accepted in waiting:
        service.http.post(f"{accepted.headers['Location']}/cancel")
    assert service.fix("model", [BUG])["ranking"]


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_with_pickles_refused_none_is_ever_loaded(service, tmp_path):
    error = service.post_model(Marker(tmp_path / "loaded"), TABLE, name="pickled").json()["error"]
    assert "MODELBLAME_ALLOW_PICKLE" in error["detail"]
    assert not (tmp_path / "loaded").exists()
