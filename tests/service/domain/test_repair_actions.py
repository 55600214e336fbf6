"""Each action from its record to its undo, against the same change in plain pandas."""

import io

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from modelblame import Debugger, InputError, ServiceError
from modelblame.contract.versions import Carried
from modelblame_service.domain.decisions.deletion import delete_version
from tests.support.office import Office

_random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "who": [f"r{number}" for number in range(40)],
        "heat": _random.normal(20, 5, 40),
        "wind": _random.uniform(0, 9, 40),
        "sky": _random.choice(["sun", "rain"], 40),
        "feed": list("AF") * 20,
        "label": _random.normal(size=40),
    }
)
FEATURES, WEIGHTS = ["heat", "wind", "sky"], "modelblame_weight"
WHERE, MET = {"feed": "F"}, TABLE.feed == "F"
SKIES = {"sun": "rain", "rain": "sun"}


def changed(**columns):
    return TABLE.assign(**{name: TABLE[name].mask(MET, new) for name, new in columns.items()})


CASES = {
    "add": (
        {"scale": {"heat": 1.8}, "add": {"heat": 32, "label": -1}},
        changed(heat=TABLE.heat * 1.8 + 32, label=TABLE.label - 1),
    ),
    "swap": ({"swap": ["heat", "wind"]}, changed(heat=TABLE.wind, wind=TABLE.heat)),
    "recode": (
        {"recode": {"sky": [{"value": old, "new_value": new} for old, new in SKIES.items()]}},
        changed(sky=TABLE.sky.map(SKIES)),
    ),
    "fill": ({"fill": {"wind": 4.5}}, changed(wind=4.5)),
    "weight": ({"weight": 9.5}, TABLE.assign(**{WEIGHTS: np.where(MET, 9.5, 1)})),
    "shift_labels": ({"shift_labels": -2}, changed(label=TABLE.label[MET].shift(-2)).dropna()),
    "reviews": (
        {"reviews": [{"training_id": who, "label": 7.0} for who in TABLE.who[MET]]},
        changed(label=7.0),
    ),
}


def fitted(table):
    encoder = make_column_transformer(
        (OneHotEncoder(drop="first"), ["sky"]), remainder="passthrough"
    )
    weights = {"linearregression__sample_weight": table[WEIGHTS]} if WEIGHTS in table else {}
    return make_pipeline(encoder, LinearRegression()).fit(table[FEATURES], table.label, **weights)


def assert_same(found, expected):
    assert_frame_equal(found.reset_index(drop=True), expected.reset_index(drop=True))


def export(service, model_id, part, **query):
    answer = service.http.get(
        f"/v1/models/{model_id}/{part}", params={"format": "parquet", **query}
    )
    assert answer.status_code == 200, answer.text
    return pd.read_parquet(io.BytesIO(answer.content))


@pytest.mark.parametrize("action", CASES)
@pytest.mark.slow_except("add", "weight", "shift_labels")
def test_an_action_is_recorded_exported_trained_with_carried_and_undone(service, name, action):
    (fields, mended), client = CASES[action], service.client

    def register(table):
        weights = {"weight_column": WEIGHTS} if WEIGHTS in table else {}
        return service.register(fitted(table), table, name=name, id_column="who", **weights)

    def corrected(model_id):
        return export(service, model_id, "training-data", corrected=True)

    repair = client.repair(first := register(TABLE), where=WHERE, **fields)
    assert repair.rows == 20
    assert_same(corrected(first), mended)
    assert set(export(service, first, "corrections").training_id) == set(TABLE.who[MET])

    refit = client.refit(first)
    model = joblib.load(io.BytesIO(service.http.get(f"/v1/models/{refit.id}/file").content))
    np.testing.assert_allclose(model[-1].coef_, fitted(mended)[-1].coef_)
    assert_same(export(service, refit.id, "training-data"), mended)
    assert refit.weight_column == (WEIGHTS if WEIGHTS in mended else None)
    with pytest.raises(ServiceError, match=r"already|None of the rows"):
        client.repair(refit.id, where=WHERE, **fields)

    faulty, right = register(TABLE[::-1]), register(mended)
    assert client.model(faulty).result.carried == Carried(20, 0, 0, 0, 0)
    assert_same(corrected(faulty), mended[::-1])
    assert client.model(right).result.carried == Carried(0, 20, 0, 0, 0)
    assert_same(corrected(right), mended)

    client.undo_repair(first, repair.id)
    assert_same(corrected(first), TABLE)


def test_shifted_labels_outlast_their_version_and_the_rows_that_they_came_from(tmp_path):
    office = Office(tmp_path)
    office.repair(first := office.register(fitted(TABLE), TABLE), where=WHERE, shift_labels=1)
    office.refit(first)
    delete_version(office.backend, first, "ana")
    later = office.register(fitted(TABLE[10:]), TABLE[10:])
    assert_same(office.corrected(later), changed(label=TABLE.label[MET].shift(1))[10:])


def test_a_weight_multiplies_the_table_s_own(tmp_path):
    office, table = Office(tmp_path), TABLE.assign(**{WEIGHTS: 2})
    model_id = office.register(
        fitted(table), table.rename(columns={WEIGHTS: "w"}), weight_column="w"
    )
    office.repair(model_id, where=WHERE, weight=1.25)
    assert_same(office.corrected(office.refit(model_id)), TABLE.assign(w=np.where(MET, 2.5, 2)))


def test_a_model_that_takes_no_weights_refuses_them(tmp_path):
    office, model = Office(tmp_path), KNeighborsRegressor().fit(TABLE[["heat"]], TABLE.label)
    with pytest.raises(InputError, match="cannot be trained with any"):
        office.repair(office.register(model, TABLE), where=WHERE, weight=2.0)


def test_gaps_are_refused_only_where_the_model_cannot_be_trained_with_them(tmp_path):
    office = Office(tmp_path)
    model_id = office.register(fitted(TABLE), TABLE)
    with pytest.raises(InputError, match="leave gaps in 'wind'"):
        office.repair(model_id, where=WHERE, fill={"wind": None})
    with pytest.raises(InputError, match="leave gaps in 'wind'"):
        Debugger(fitted(TABLE), TABLE, TABLE.label).record(
            repairs={"where": WHERE, "fill": {"wind": None}}
        )
    office.repair(model_id, where=WHERE, fill={"sky": None, "who": None})
    assert list(office.corrected(office.refit(model_id)).sky.isna()) == list(MET)


def test_a_refit_outlasts_bugs_and_holdout_rows_with_a_spelling_that_was_recoded(service, name):
    table, client = changed(sky=TABLE.sky.str.upper()), service.client
    holdout = table.assign(heat=table.heat + 1, feed="G").drop(columns="who")
    first = service.register(fitted(table), table, name=name, holdout=holdout)
    bugs = table[:2].assign(label=99.0)
    client.report_bugs(first, bugs)
    changes = [{"value": sky.upper(), "new_value": sky} for sky in SKIES]
    client.repair(first, where=WHERE, recode={"sky": changes})
    refit = client.refit(first).result
    assert refit.holdout_rows == refit.refit.holdout.rows == refit.refit.holdout_rows_left_out == 20
    assert any("holdout lacks 20 rows" in warning for warning in refit.warnings)
    assert len(refit.refit.bugs) == len(client.bugs(f"{name}:2", "unusable")) == 1

    debugger = Debugger(fitted(table), table.drop(columns="label"), table.label)
    debugger.record(repairs={"where": WHERE, "recode": {"sky": changes}})
    outcome = debugger.judge(debugger.refit(), bugs, bugs.label)
    assert (len(outcome.bugs), outcome.bugs_omitted, outcome.bugs_newly_wrong) == (1, 1, 0)
