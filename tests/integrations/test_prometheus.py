"""From traffic without labels to a callback that names the cause, by the docs' configuration."""

import json

import httpx
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from standardwebhooks.webhooks import Webhook

from tests.integrations.outside import alertmanager, prometheus
from tests.support.datasets import tabular
from tests.support.documented import blocks, variables
from tests.support.feeds import FEATURES, parcels
from tests.support.receiver import Receiver
from tests.support.servers import ROOT, Api, Service, until


def serve(client, name, model, factor):
    """A week of traffic. On its last day, distances are multiplied by `factor`."""
    rows = parcels(7000, seed=3)[FEATURES]
    ages = pd.to_timedelta(np.linspace(7 * 24, 0, len(rows)), "h")
    rows = rows.assign(distance=rows.distance * np.where(ages < "24h", factor, 1))
    with client.traffic_logger(name) as logger:
        chances, times = model.predict_proba(rows)[:, 1], pd.Timestamp.now("UTC") - ages
        logger.log(rows, model.predict(rows), probability=chances, served_at=times)
        assert logger.flush(120)
    assert logger.sent == len(rows)


def test_a_change_of_unit_is_alerted_on_and_named_in_a_callback(tmp_path):
    train = parcels(3000, seed=0)
    model = tabular(LogisticRegression()).fit(train[FEATURES], train.label)
    # Only the rules' wait is shortened.
    rules = (ROOT / "docs/prometheus-rules.yml").read_text().replace("for: 15m", "for: 2s")
    for program in ("prometheus", "alertmanager"):
        (tmp_path / program).mkdir()
    (tmp_path / "prometheus/prometheus-rules.yml").write_text(rules)

    with Receiver() as receiver:
        env = variables("callbacks", {"http://receiver:9000": receiver.url, '"fix"': '"diagnosis"'})
        with Service(tmp_path / "data", 1, env) as service:
            tokens = {
                f"a-{role}-token": service.client.create_token(role, role).token
                for role in ("reporter", "reviewer")
            }
            serving = Api(service.url, tokens["a-reporter-token"]).client
            for name, factor in {"honest": 1, "parcels": 1.609344}.items():
                service.register(model, train, name=name, holdout=parcels(800, seed=1))
                serve(serving, name, model, factor)

            here = tokens | {"modelblame:8000": service.url.removeprefix("http://")}
            [routes] = blocks("alerts", "yaml", here)
            with alertmanager(tmp_path / "alertmanager", routes) as alerts:
                here |= {"alertmanager:9093": alerts.url.removeprefix("http://"), ": 1m": ": 1s"}
                [scraping] = blocks("monitoring", "yaml", here)
                with prometheus(tmp_path / "prometheus", scraping) as monitor:
                    [(_, headers, body)] = until(lambda: receiver.calls, 120)
                    firing = httpx.get(f"{monitor.url}/api/v1/alerts").json()["data"]["alerts"]
            [diagnosis] = service.client.diagnoses("parcels:1")

    assert [alert["labels"]["model_id"] for alert in firing] == ["parcels"]
    secret = json.loads(env["MODELBLAME_CALLBACKS"])["ops"]["secret"]
    data = Webhook(secret).verify(body, headers)["data"]
    assert (data["status"], data["alert"]) == ("succeeded", "ModelPredictionsShifted")
    assert data["page_url"] == f"http://modelblame:8000/diagnoses/{diagnosis.id}"
    cause = data["cause"]
    assert (cause["side"], cause["fault"], cause["column"]) == ("serving", "scaled", "distance")
    assert not cause["proven"]  # That takes labels.
    assert "1.6" in cause["sentence"]
    assert cause["sentence"] in data["summary"]
