"""Metrics of traffic, and alerts that are about it."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from modelblame.errors import InputError
from modelblame_service.domain.traffic.alerted import AlertTime
from tests.service.integrations.test_alerts import fire, metric
from tests.support.servers import Api, until
from tests.support.tickets import served_tickets


def until_now(log):
    shift = pd.Timestamp.now("UTC") - pd.Timedelta(minutes=5) - log.served_at.max()
    return log.assign(served_at=log.served_at + shift)


@pytest.mark.slow
def test_metrics_give_each_windows_figures_and_not_to_a_reporter(service, model_id, name):
    log = until_now(served_tickets(240, 10))
    service.client.send_traffic(model_id, log)

    def read(figure, window):
        return metric(service, f"modelblame_traffic_{figure}", model_id=name, window=window)

    assert until(lambda: read("rows", "hour")) == 1
    for window, rows in {"day": log[-24:], "week_before": log[-192:-24]}.items():
        chances = np.where(rows.label == "solved", rows.probability, 1 - rows.probability)
        assert read("rows", window) == read("labelled_rows", window) == len(rows)
        assert read("mean_prediction", window) == pytest.approx(rows.probability.mean())
        assert read("prediction_stddev", window) == pytest.approx(rows.probability.std(ddof=0))
        assert read("loss", window) == pytest.approx(-np.log(chances).mean())
    reporter = Api(service.url, service.client.create_token(name, "reporter").token)
    assert "modelblame_traffic" not in reporter.http.get("/metrics").text


@pytest.mark.slow
def test_the_metrics_of_much_traffic_are_estimated_from_a_sample(service, model_id, name):
    log = until_now(served_tickets(120_000, 0.5)).drop(columns="label")
    service.client.send_traffic(model_id, log.assign(served_at=log.served_at.dt.floor("s")))
    own = {"model_id": name, "window": "day"}
    rows = until(lambda: metric(service, "modelblame_traffic_rows", **own))
    assert rows == pytest.approx(120_000, rel=0.03)
    mean = metric(service, "modelblame_traffic_mean_prediction", **own)
    assert mean == pytest.approx(log.probability.mean(), abs=0.01)


def test_an_alerts_time_is_read_as_prometheus_and_grafana_write_it():
    time = AlertTime.of("2025-03-04T12:00:00.123456789+02:00", "1h30m")
    assert (time.starts_at.hour, time.lookback) == (10, timedelta(minutes=90))
    assert AlertTime.of("0001-01-01T00:00:00Z", None).starts_at is None
    with pytest.raises(InputError, match="such as 1h30m"):
        AlertTime.of("", "soon")


@pytest.mark.slow
def test_an_alerts_labels_and_start_choose_the_traffic(service, model_id):
    log = served_tickets(4000, 4).drop(columns="label")
    log = log.assign(region=np.resize(["eu", "us"], len(log)))
    service.client.send_traffic(model_id, log)
    labels = {"model_id": model_id, "modelblame": "diagnose", "cluster": "west", "region": "eu"}

    def asked(starts, **more):
        [job_id] = fire(service, starts=starts, **labels | more)["diagnosis_ids"]
        result = service.client.get_diagnosis(job_id, wait=True).result
        assert any("'cluster' name no column" in warning for warning in result.warnings)
        return result.traffic.rows

    def since(time, rows=log):
        return ((rows.served_at >= time) & (rows.region == "eu")).sum()

    assert asked("2025-03-04T00:00:00Z") == since("2025-03-03T21:00Z")
    narrower = {"modelblame_lookback": "1d12h", "urgent": "false"}
    assert asked("2025-03-04T00:00:00Z", **narrower) == since("2025-03-02T12:00Z", log[~log.urgent])
    assert asked("2025-03-04T23:00:00Z") == since("2025-03-03T23:00Z")  # Three hours hold too few.
    for starts, region in (("2025-03-04T00:00:00Z", "mars"), ("2025-06-01T00:00:00Z", "eu")):
        [note] = fire(service, starts=starts, **labels | {"region": region})["notes"]
        assert "has no traffic where served_at" in note


@pytest.mark.slow
def test_a_reporters_alert_tells_nothing_of_the_traffic_and_takes_up_later_rows(
    service, model_id, name
):
    log = served_tickets(400, 2).drop(columns="label")
    service.client.send_traffic(model_id, log.assign(region="eu"))
    reporter = Api(service.url, service.client.create_token(name, "reporter").token)
    labels = {"model_id": model_id, "modelblame": "diagnose", "starts": "2025-03-02T00:00:00Z"}
    answers = [fire(reporter, **labels, region=region) for region in ("eu", "us")]
    assert [answer["notes"] for answer in answers] == [[], []]
    found, missed = (service.get(f"/v1/diagnoses/{own['diagnosis_ids'][0]}", 60) for own in answers)
    assert (found["status"], missed["status"]) == ("succeeded", "failed")
    assert "has no traffic where" in missed["error"]["detail"]

    repeat = fire(reporter, **labels, region="us")
    service.client.send_traffic(model_id, log.assign(region="us"))
    assert fire(reporter, **labels, region="us") == repeat
    late, *earlier = service.client.diagnoses(model_id)
    assert len(earlier) == 2
    assert service.client.get_diagnosis(late.id, wait=True).result.traffic.where["region"] == "us"
