"""A quantile model in the service: its traffic, its bugs, a refit, and a version stored earlier."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import mean_pinball_loss
from sqlalchemy import select, update
from xgboost import XGBRegressor

from modelblame.errors import ModelblameError
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.upgrading import ask_for_losses
from modelblame_service.jobs import lifecycle
from modelblame_service.store.tables import BugRecord, JobRecord, ModelRecord, VerdictRecord
from modelblame_worker.cache import Cache
from modelblame_worker.executor import attempt
from tests.support.office import Office
from tests.support.servers import TOKEN
from tests.support.visitor import Visitor

pytestmark = pytest.mark.slow
FEATURES = ["a", "b"]


def demand(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)), columns=FEATURES)
    label = 50 + 5 * table.a + 8 * random.normal(size=rows)
    return table.assign(feed=np.resize(list("PQRST"), rows), label=label)


def upper_quantile(table):
    model = HistGradientBoostingRegressor("quantile", quantile=0.9, max_iter=60, max_depth=2)
    return model.fit(table[FEATURES], table.label)


def test_the_expected_misses_of_a_calibrated_quantile_are_not_stored_as_bugs(service, name):
    client, table, log = service.client, demand(2000, 0), demand(2000, 1)
    model = upper_quantile(table)
    version = client.register(model, table, name=name, label_column="label", holdout_data=log)
    assert (version.result.task, version.result.loss) == ("regression", "quantile:0.9")
    assert not any(cause.proven for cause in client.diagnose(version.id).result.causes)

    log = log.assign(id=log.index.astype(str), prediction=model.predict(log[FEATURES]))
    log.loc[7, "label"] += 100
    client.send_traffic(version.id, log)
    stored, misses = {bug.id for bug in client.bugs(version.id)}, log.label > log.prediction
    assert "7" in stored
    assert len(stored) < misses.sum() / 10
    summary = client.traffic(version.id)
    assert summary.loss_name == "mean_pinball_loss"
    expected = mean_pinball_loss(log.label, log.prediction, alpha=0.9)
    assert summary.total.loss == pytest.approx(expected)
    assert summary.total.coverage == pytest.approx(1 - misses.mean())
    page = Visitor(service, TOKEN).get(f"/models/{version.id}").text
    assert "judged by quantile 0.9" in page
    page = Visitor(service, TOKEN).get(f"/models/{version.id}/traffic").text
    assert "Mean pinball loss" in page
    assert "Labels at or under the prediction" in page


def test_a_quantile_models_faulty_feed_is_proven_repaired_and_refitted(service, name):
    client, table, holdout = service.client, demand(1500, 0), demand(2000, 1)
    table.loc[table.feed == "T", "label"] *= 2.2046
    model = upper_quantile(table)
    version = client.register(model, table, name=name, label_column="label", holdout_data=holdout)
    [cause] = client.diagnose(version.id).result.causes
    assert (cause.where, cause.proven) == ({"feed": "T"}, True)
    client.repair(version.id, cause.repair)
    refit = client.refit(version.id).result
    assert (refit.loss, refit.loss_tolerance) == ("quantile:0.9", version.result.loss_tolerance)
    outcome = refit.refit.holdout
    before = mean_pinball_loss(holdout.label, model.predict(holdout[FEATURES]), alpha=0.9)
    assert outcome.loss_before == pytest.approx(before)
    assert outcome.loss_z > 2
    assert outcome.metrics_after["coverage"] == pytest.approx(0.9, abs=0.03)


def test_an_unknown_objective_fails_registration_until_a_loss_is_given(service, name):
    table = demand(100, 0)
    model = XGBRegressor(objective="survival:cox", n_estimators=2).fit(table[FEATURES], table.label)
    with pytest.raises(ModelblameError, match=r"survival:cox.*loss="):
        service.client.register(model, table, name=name, label_column="label")
    stated = {"name": name, "label_column": "label", "loss": "huber:2", "loss_tolerance": 3}
    result = service.client.register(model, table, **stated).result
    assert (result.loss, result.loss_tolerance) == ("huber:2", 3)


def test_a_version_that_was_judged_by_squared_error_gets_its_own_loss(tmp_path):
    office, table = Office(tmp_path), demand(500, 0)
    model_id = office.register(upper_quantile(table), table)
    current, database = office.result(model_id), office.backend.database
    with database.writing() as session:
        job = models.find(session, model_id)
        kept = {name: own for name, own in job.result.items() if not name.startswith("loss")}
        job.result = kept | {"tolerance": 13.0}
        # The label lies 20 under the quantile, as many do.
        bug = BugRecord(
            name="m", id="low", reporter="ana", features={"a": 0.0, "b": 0.0}, label=40.0
        )
        session.add(bug)
        verdicts.add_to_total(session, "m", 1)
        session.flush()
        session.add(VerdictRecord(model_key=job.model.key, bug_key=bug.key, finding="open"))
        session.execute(update(ModelRecord).values(open_bugs=1))

    def upgrade():
        ask_for_losses(office.backend)
        with database.reading() as session:
            return session.scalars(select(JobRecord.id).filter_by(kind="bug_check")).all()

    [check] = upgrade()
    assert upgrade() == [check]
    with database.writing() as session:
        number = lifecycle.claim(session, check, 600).attempt
    assert attempt.run(office.backend, check, number, Cache()) == "succeeded"
    assert office.result(model_id) == current
    with database.reading() as session:
        counts = verdicts.counts(session, models.find(session, model_id).model)
    assert (counts["open"], counts["fixed"], counts["unchecked"]) == (0, 1, 0)
    assert upgrade() == [check]
