"""The demo's second story: an alert on traffic that has no labels, and its cause in serving."""

from typing import Any

import click
import httpx
import numpy as np
import pandas as pd

from modelblame import Client
from modelblame.reporting import wording
from modelblame_service.cli.terminal import say, say_all

_FEATURES = ["distance", "parcels", "traffic_lights"]
_TRAINING_ROWS, _SERVED_ROWS, _DAYS = 2000, 3000, 14
_KILOMETRES_IN_A_MILE = 1.609344


def tell(client: Client, token: str) -> None:
    model, table, log, tuesday = _deliveries_in_another_unit()
    registered = client.register(model, table, name="deliveries", label_column="minutes")
    client.send_traffic(registered.id, log)
    say(f"A second model has served {len(log):,} made-up deliveries. None has a label yet.")
    say("Planted: since Tuesday, distance arrives in kilometres.")
    before, after = log["prediction"].groupby(log["served_at"] >= tuesday).mean()
    say(f"An alert fires: the mean prediction went from {before:.0f} to {after:.0f} minutes. Why?")

    labels = {"alertname": "PredictionsRose", "model_id": registered.id, "modelblame": "diagnose"}
    answer = httpx.post(
        f"{client.url}/v1/hooks/alertmanager",
        json={"alerts": [{"status": "firing", "labels": labels, "startsAt": tuesday.isoformat()}]},
        headers={"Authorization": f"Bearer {token}"},
        timeout=60,
        trust_env=False,  # The service is on this machine, so no proxy applies.
    )
    outcome = answer.raise_for_status().json()
    if not (started := outcome["diagnosis_ids"]):
        raise click.ClickException(f"The alert started nothing. {' '.join(outcome['notes'])}")
    diagnosis = client.get_diagnosis(started[0], wait=True).result
    if diagnosis is None or not diagnosis.causes:
        raise click.ClickException("The diagnosis of the traffic found no cause.")
    say_all(wording.describe_cause(diagnosis.causes[0]), indent=2)


def _deliveries_in_another_unit() -> tuple[Any, pd.DataFrame, pd.DataFrame, pd.Timestamp]:
    """The model, its training table, its serving log, and when the unit changed."""
    from sklearn.linear_model import Ridge

    random = np.random.default_rng(0)
    table = _deliveries(_TRAINING_ROWS, random)
    model = Ridge().fit(table[_FEATURES], table["minutes"])

    # The log ends with the last whole Tuesday, so the story is the same on any day of the week.
    tuesday = pd.Timestamp.now("UTC").normalize() - pd.offsets.Week(weekday=1)
    log = _deliveries(_SERVED_ROWS, random).drop(columns="minutes")
    ages = pd.to_timedelta(np.linspace(_DAYS, 0, len(log), endpoint=False), "D")
    log["served_at"] = (tuesday + pd.Timedelta(days=1) - ages).round("s")
    log.loc[log["served_at"] >= tuesday, "distance"] *= _KILOMETRES_IN_A_MILE
    log["id"] = [f"delivery-{number}" for number in range(len(log))]
    return model, table, log.assign(prediction=model.predict(log[_FEATURES])), tuesday


def _deliveries(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Distances are in miles."""
    distance, parcels = random.gamma(9, 1, rows).round(2), random.integers(1, 12, rows)
    lights = random.poisson(3 * distance)
    minutes = 2.5 * distance + 1.5 * parcels + 0.4 * lights + random.normal(0, 3, rows)
    columns = {"distance": distance, "parcels": parcels, "traffic_lights": lights}
    return pd.DataFrame(columns | {"minutes": minutes.round(1)})
