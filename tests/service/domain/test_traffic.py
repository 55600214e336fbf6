"""Traffic is kept whole and once, and reads back as pandas and scikit-learn would count it."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_squared_error

from modelblame.errors import ServiceError
from modelblame_service.domain.traffic import compaction, files, forgetting, scanning
from modelblame_service.domain.traffic.reading import window
from modelblame_service.domain.versions import models
from modelblame_service.jobs import access, dispatch
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from tests.support.servers import Api, until
from tests.support.tickets import FEATURES, served_tickets

ROW = {"hours": 1.5, "team": "ops", "urgent": True}


@pytest.fixture(scope="module")
def backend(service):
    return Backend.connect(Settings(data_dir=service.folder))


def send(api, model_id, *rows, key=None):
    headers = {"Idempotency-Key": key} if key else None
    return api.post("/v1/predictions", {"model_id": model_id, "predictions": rows}, 0, headers)


def kept(backend, name):
    return window(backend, name, {}, 10_000, 0).frame


def in_json(log):
    rows = json.loads(log.to_json(orient="records", date_format="iso", double_precision=15))
    return [
        {"id": row.pop("ticket"), "features": {name: row.pop(name) for name in FEATURES}, **row}
        for row in rows
    ]


def on_disk(service, backend, name):
    folder = files.listed(backend, name)[0].artifact.rsplit("-", 4)[0]
    return lambda: sorted((service.folder / "artifacts").glob(f"{folder}*/*.parquet"))


@pytest.mark.parametrize("form", ["json", "parquet", "csv", "jsonl", "nested jsonl"])
def test_every_form_keeps_the_same_rows_once(service, backend, model_id, name, tmp_path, form):
    log, file = served_tickets(120, days=3), tmp_path / "log"
    if form == "csv":
        log.to_csv(file, index=False)
    elif form == "jsonl":
        log.to_json(file, orient="records", lines=True, date_format="iso", double_precision=15)
    else:
        file.write_text("\n".join(map(json.dumps, in_json(log))))
    for _ in range(2):
        if form == "json":
            report = send(service, model_id, *in_json(log)).json()
        else:
            report = dict(service.client.send_traffic(name, log if form == "parquet" else file))
        assert (report["rows"], report["warnings"]) == (120, [])
    expected = log.rename(columns={"ticket": "id"})
    pd.testing.assert_frame_equal(kept(backend, name)[[*expected]], expected, check_dtype=False)
    wrong = set(log.ticket[log.label != log.prediction])
    assert set(report["bug_ids"]) == {bug.id for bug in service.client.bugs(name)} == wrong


def test_a_summary_agrees_with_scikit_learn(service, model_id):
    log = served_tickets(300, days=3)
    service.client.send_traffic(model_id, log.assign(label=log.label.where(log.index % 3 > 0)))
    found = service.client.traffic(model_id, where={"Team": "ops"})
    assert found.loss_name == "log_loss"
    ops = log[log.team == "ops"]
    groups = [*ops.groupby(ops.served_at.dt.floor("D")), (None, ops)]
    for period, (start, rows) in zip([*found.periods, found.total], groups, strict=True):
        known = rows[rows.index % 3 > 0]
        assert (period.start, period.rows, period.labelled_rows) == (start, len(rows), len(known))
        assert period.mean_prediction == pytest.approx(rows.probability.mean())
        assert period.loss == pytest.approx(log_loss(known.label == "solved", known.probability))
        assert period.error_rate == pytest.approx((known.label != known.prediction).mean())
        assert period.class_shares["late"] == pytest.approx((rows.prediction == "late").mean())
    hours = service.client.traffic(model_id, by="hour", where={"served_at": "2025-03-02"}).periods
    assert (len(hours), sum(hour.rows for hour in hours)) == (24, 100)


def test_the_mean_and_loss_of_each_task_without_probabilities(service, name):
    X = pd.DataFrame({"id": np.arange(60.0) / 10})  # A feature may have the name of a row's field.
    cases = {
        "value": (Ridge(), X.id**2, [1, 2.5, 7], [2, 2, 4]),
        "two": (LogisticRegression(), X.id > 3, [True, "false", 0], [True, True, False]),
        "three": (LogisticRegression(), X.id // 2, [0, 1, 1], [0, 2, 1]),
    }
    found = {}
    for task, (model, y, said, labels) in cases.items():
        own = service.register(model.fit(X, y), X.assign(label=y), name=f"{name}-{task}")
        pairs = zip(said, labels, strict=True)
        send(
            service, own, *({"features": {"id": 1}, "prediction": p, "label": t} for p, t in pairs)
        )
        summary = service.client.traffic(own, where={"features.id": 1})
        found[task] = summary.loss_name, summary.total.mean_prediction, summary.total.loss
    assert found == {
        "value": ("mean_squared_error", 3.5, mean_squared_error([2, 2, 4], [1, 2.5, 7])),
        "two": ("error_rate", 1 / 3, 1 / 3),
        "three": ("error_rate", None, 1 / 3),
    }


def test_late_labels_join_their_rows_and_make_bugs(service, backend, model_id, name):
    log, client = served_tickets(90, days=3), service.client
    assert not client.send_traffic(model_id, log.drop(columns="label")).bug_ids
    report = client.send_traffic(model_id, log[["ticket", "label"]][:60])
    wrong = log[:60].query("label != prediction").set_index("ticket")
    assert (report.rows, report.labels, set(report.bug_ids)) == (0, 60, set(wrong.index))
    assert {bug.id: bug.features["team"] for bug in client.bugs(name)} == wrong.team.to_dict()
    other = "late" if log.label[0] == "solved" else "solved"
    late = [{"id": "0000", "label": other.upper()}, {"id": "nobody", "label": other}]
    assert "'nobody'" in client.report_predictions(model_id, late).warnings[0]
    client.send_traffic(model_id, log.drop(columns="label"))  # A retry takes no label away.
    assert kept(backend, name).label.fillna("").tolist() == [other, *log.label[1:60], *[""] * 30]


def test_a_label_may_follow_its_row_in_one_batch(service, model_id):
    rows = {"id": 7, "features": ROW, "probability": 0.9}, {"id": "7", "label": "late"}
    report = send(service, model_id, *rows).json()
    assert (report["rows"], report["labels"], report["bug_ids"]) == (1, 1, ["7"])


def test_a_reported_table_gives_its_times_and_is_not_refused_for_another_column(
    service, backend, model_id, name
):
    log = served_tickets(10, days=2).assign(probability=85).drop(columns="ticket")
    for _ in range(2):
        service.client.report_predictions(model_id, log)
    frame = kept(backend, name)
    assert frame.served_at.tolist() == log.served_at.tolist()
    assert (frame["features.probability"] == 85).all()


def test_an_id_that_recurs_is_another_row_only_with_other_features(
    service, backend, model_id, name
):
    send(service, model_id, {"id": "a", "features": ROW | {"hours": 2}})
    both = [{"id": "a", "features": ROW | {"hours": hours}} for hours in (2.0, 2.5)]
    send(service, model_id, *both, {"id": "b", "features": dict.fromkeys(ROW)})
    send(service, model_id, {"id": "b", "features": dict.fromkeys(ROW)})
    send(service, model_id, {"id": "a", "label": "late"})
    frame = kept(backend, name)
    assert frame.id.tolist() == ["a", "a", "b"]
    assert frame.hours[frame.label.notna()].tolist() == [2.5]


def test_rows_without_ids_or_times_are_a_retry_only_under_the_same_key(service, model_id):
    for key in ("a", "a", "b", None, None):
        assert send(service, model_id, {"features": ROW}, key=key).json()["rows"] == 1
    for _ in range(2):
        send(service, model_id, *[{"features": ROW, "served_at": 1740800000}] * 2)
    assert [day.rows for day in service.client.traffic(model_id).periods] == [2, 4]


def test_rows_that_the_model_cannot_take_are_kept(service, backend, model_id, name, tmp_path):
    odd = [2**70, "n/a", [1, 2], {"a": None}, True, 3, None]
    for hours in odd:
        row = {"features": ROW | {"hours": hours}, "label": "late", "prediction": "solved"}
        assert send(service, model_id, row).status_code == 201
    report = send(service, model_id, {"features": {"Team": 7}, "label": "lost", "shop": "x"}).json()
    assert "lacks 'hours'" in report["warnings"][0]
    assert "'lost'" in report["warnings"][1]
    (file := tmp_path / "log.csv").write_text("hours,team\n4,OPS\nsoon,ops\n")
    service.client.send_traffic(model_id, file)
    frame = kept(backend, name)
    assert frame.hours.tolist() == [*odd, None, 4, "soon"]
    assert frame.team.tolist()[-3:] == [7, "OPS", "ops"]
    assert (frame.label[7], frame.shop[7]) == ("lost", "x")
    for where, rows in [({"hours": {"min": 2, "max": 9}}, 2), ({"hours": "n/a"}, 1)]:
        assert service.client.traffic(model_id, where=where).total.rows == rows


@pytest.mark.parametrize(
    ("row", "field"),
    [
        ({"features": ROW, "served_at": "Tuesday"}, "predictions[1].served_at"),
        ({"features": ROW, "served_at": "0001-01-01"}, "predictions[1].served_at"),
        ({"features": ROW, "probability": 1.5}, "predictions[1].probability"),
        ({"id": "a", "label": "lost"}, "predictions[1].label"),
        ({"id": "a"}, "predictions[1]"),
    ],
)
def test_a_refused_batch_keeps_nothing(service, backend, shared_model, row, field):
    refused = send(service, shared_model, {"features": ROW, "shop": "refused"}, row)
    assert (refused.status_code, refused.json()["field"]) == (422, field)
    assert "shop" not in files.column_names(backend, "tickets")


def test_a_reporter_reaches_only_its_own_rows(service, backend, model_id, name):
    reporter = Api(service.url, service.client.create_token(name, "reporter").token)
    label = {"id": "a", "label": "late"}
    before = send(reporter, model_id, label).json()
    send(service, model_id, {"id": "a", "features": ROW, "prediction": "solved"})
    assert send(reporter, model_id, label).json() == before
    reporter.client.send_traffic(model_id, pd.DataFrame([ROW | {"id": "a", "hours": 9}]))
    assert send(reporter, model_id, label).json()["labels"] == 1
    frame = kept(backend, name)
    assert (frame.hours.tolist(), frame.label.notna().tolist()) == ([1.5, 9], [False, True])
    with pytest.raises(ServiceError, match="role admin"):
        reporter.client.send_traffic(model_id, data_uri="/tables/log.parquet")


def test_a_window_is_an_even_sample_with_the_weeks_before(
    service, backend, model_id, name, monkeypatch
):
    log = served_tickets(4200, days=42).drop(columns="label")
    service.client.send_traffic(model_id, log)
    where = {"served_at": {"min": "2025-04-03", "max": "2025-04-09"}, "team": "ops"}
    met = log[
        (log.team == "ops") & (log.served_at >= "2025-04-03") & (log.served_at < "2025-04-10")
    ]
    near = log.served_at.between(met.served_at.min() - pd.Timedelta(weeks=4), met.served_at.max())
    whole = window(backend, name, where, 10_000, 10_000)
    assert whole.frame.id.tolist() == log.ticket[near].tolist()
    assert whole.frame.id[whole.asked].tolist() == met.ticket.tolist()
    sample = window(backend, name, where, 100, 700)
    assert (sample.total, sample.asked.sum()) == (len(met), 100)
    assert 600 < (~sample.asked).sum() <= 700
    assert set(sample.frame.id[sample.asked]) < set(met.ticket)
    assert sample.frame.served_at[sample.asked].dt.day.nunique() == 7
    assert sample.frame.served_at.dt.hour.nunique() == 24
    send(service, model_id, {"features": ROW, "served_at": "2150-01-01"})
    assert window(backend, name, None, 10, 0).total == 700
    assert window(backend, name, {"team": "nobody"}, 10, 10).frame.empty
    monkeypatch.setattr(scanning, "_SLICE_BYTES", 2000)
    pd.testing.assert_frame_equal(window(backend, name, where, 100, 700).frame, sample.frame)


def test_forgetting_leaves_no_trace_and_takes_no_other_row(service, backend, model_id, name):
    log, client = served_tickets(60, days=2), service.client
    client.send_traffic(model_id, log.drop(columns="label"))
    client.send_traffic(model_id, log[["ticket", "label"]])
    paths = on_disk(service, backend, name)
    with pytest.raises(ServiceError, match="which the traffic lacks"):
        client.forget_traffic(model_id, {"taem": None})
    assert service.http.delete(f"/v1/models/{name}/traffic").status_code == 422
    assert client.forget_traffic(model_id, {"team": "OPS"}).rows == 0
    gone = (log.team == "ops") & (log.label == "late")
    assert client.forget_traffic(model_id, {"team": "ops", "label": "late"}).rows == gone.sum()
    assert kept(backend, name).label.tolist() == log.label[~gone].tolist()
    assert sum(len(pd.read_parquet(path)) for path in paths()) == 2 * (~gone).sum()
    client.delete("models", model_id)
    assert not paths()


def test_small_batches_are_merged_and_read_the_same(service, backend, model_id, name):
    log = served_tickets(20, days=1)
    for row in in_json(log):
        send(service, model_id, row)
    paths = on_disk(service, backend, name)
    compaction.compact(backend)
    until(lambda: len(paths()) <= 5)  # The service may have merged the first 16 itself.
    expected = log.rename(columns={"ticket": "id"})
    pd.testing.assert_frame_equal(kept(backend, name)[[*expected]], expected, check_dtype=False)


def test_the_bounds_drop_the_oldest_traffic_and_say_so(service, backend, model_id, name):
    def enforce(**bounds):
        forgetting.enforce_bounds(Backend.connect(Settings(data_dir=service.folder, **bounds)))
        return service.client.traffic(model_id)

    service.client.send_traffic(model_id, served_tickets(90, days=3))
    assert enforce().total.rows == 90  # Age counts from arrival, so old rows can be sent.
    found = enforce(traffic_bytes=sum(file.size for file in files.listed(backend, name)) - 1)
    assert [day.start.day for day in found.periods] == [2, 3]
    assert "TRAFFIC_BYTES has dropped 30 " in found.warnings[0]
    found = enforce(traffic_days=1e-9)
    assert not found.periods
    assert "TRAFFIC_DAYS has dropped 60 " in found.warnings[1]


def test_only_old_unlisted_files_are_orphans(service, backend, model_id, name, monkeypatch):
    send(service, model_id, {"features": ROW})
    [listed] = (paths := on_disk(service, backend, name))()
    file = files.listed(backend, name)[0]
    files.write(backend, name, file.day, files.read(backend, file))
    files.drop_orphans(backend)
    assert len(paths()) == 2
    monkeypatch.setattr(files, "_ORPHAN_SECONDS", -5)
    files.drop_orphans(backend)
    assert paths() == [listed]


def test_a_batch_does_not_wait_for_a_registration_that_has_ended(backend, model_id, monkeypatch):
    monkeypatch.setattr(dispatch, "await_end", lambda *_: pytest.fail("It waited."))
    registration = models.get(backend, model_id)
    assert access.wait(backend, registration, access.Patience(5, lambda: True)) is registration


def test_the_commands_send_show_and_forget(service, model_id, tmp_path):
    log = served_tickets(30, days=1).rename(columns={"served_at": "at"})
    log.to_csv(file := tmp_path / "log.csv", index=False)
    sent = service.command("send-traffic", model_id, file, "--served-at-column=at")
    assert "Kept 30 rows" in sent.stdout
    assert "2025-03-01 23:00" in service.command("traffic", model_id, "--by=hour").stdout
    assert "Forgot 30 rows" in service.command("forget-traffic", model_id, "--where={}").stdout
    unnamed = " ".join(service.command("send-traffic", model_id, file).stdout.split())
    assert "Warning" not in sent.stdout
    assert "If 'at' says when they were served" in unnamed
    assert "as --served-at-column." in unnamed


@pytest.mark.slow
def test_columns_of_any_type_and_odd_conditions_cause_no_server_error(service, model_id):
    times = pd.to_datetime(["2025-03-01 10:00", None])
    odd = {
        "time": times,
        "zoned": times.tz_localize("Asia/Tokyo"),
        "date": [times[0].date(), None],
        "span": times - times[0],
        "decimal": [Decimal("1.5"), None],
        "bytes": [b"\xff", None],
        "list": [[1.0, 2.0], None],
        "struct": [{"a": 1}, None],
        "category": pd.Categorical(["a", None]),
        "huge": np.array([2**64 - 1, 0], np.uint64),
        "long": pd.array([2**60 + 1, None], "Int64"),
        "half": np.array([1, np.inf], np.float16),
        "truth": [True, None],
        "nothing": [None, None],
    }
    answers = []
    for name, cells in odd.items():
        roles = ["hours", "id", "served_at", "label", "prediction", "probability"]
        for role in roles:
            files = {"data": pd.DataFrame({"team": "ops", name: cells, role: cells}).to_parquet()}
            form = {"model_id": model_id}
            answers.append(service.http.post("/v1/predictions", data=form, files=files))
        assert answers[-len(roles)].status_code == 201, name
    for content in (b"", b"PAR1 cut short", b"\xff\x00", b"a,b\n1,2\n", b"[1, 2]", b"team\n"):
        answers.append(service.http.post("/v1/predictions", data=form, files={"data": content}))
        assert answers[-1].status_code == 422, content
    compaction.compact(Backend.connect(Settings(data_dir=service.folder)))
    for column in ("hours", "served_at", "label", "zoned", "truth", "nothing", "long"):
        for condition in (None, "a", [], {"min": 1}, {"max": "2025"}, {"contains": "1"}):
            query = {"where": json.dumps({column: condition})}
            answers.append(service.http.get(f"/v1/models/{model_id}/traffic", params=query))
    for text in ("", "[]", "{", '{"hours": NaN}', '{"hours": {}}'):
        answers.append(service.http.get(f"/v1/models/{model_id}/traffic", params={"where": text}))
    failed = [(n, own.url) for n, own in enumerate(answers) if own.status_code >= 500]
    assert not failed
    assert service.client.traffic(model_id, where={"long": 2**60}).total.rows == 0
    assert service.client.traffic(model_id, where={"long": 2**60 + 1}).total.rows > 0


def test_a_wrong_row_with_a_vector_becomes_a_bug(service, name):
    vectors = np.random.default_rng(0).normal(size=(60, 3))
    table = pd.DataFrame({"embedding": list(vectors), "label": vectors[:, 0] > 0})
    service.register(
        LogisticRegression().fit(vectors, table.label),
        table,
        name=name,
        feature_columns="embedding",
    )
    service.client.send_traffic(
        name, table[:2].drop(columns="label").assign(id=["a", "b"], probability=1)
    )
    assert service.client.report_predictions(name, [{"id": "b", "label": False}]).bug_ids == ["b"]
    assert service.client.bugs(name)[0].features == {"embedding": vectors[1].tolist()}
