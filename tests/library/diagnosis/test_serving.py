"""A fault in what the model is served is told as that, and the training table is left alone."""

import numpy as np
import pytest

from tests.library.diagnosis.parcels import (
    HOLDOUT,
    TRAIN,
    debugger_of,
    diagnosed,
    fitted,
    inputs,
    parcels,
    with_service,
)

# The slow service is priced about right under any spelling, so no bug has it.
UNDONE = [{"value": own.upper(), "new_value": own} for own in ("fast", "usual")]


@pytest.mark.parametrize(
    ("fault", "spoil", "action"),
    [
        (
            "scaled",
            lambda rows: rows.assign(weight=rows.weight * 100),
            {"scale": {"weight": 0.01}},
        ),
        (
            "scaled",
            lambda rows: rows.assign(weight=rows.weight * 1000),
            {"scale": {"weight": 0.001}},
        ),
        (
            "swapped",
            lambda rows: rows.assign(height=rows.age, age=rows.height),
            {"swap": ["age", "height"]},
        ),
        (
            "recoded",
            lambda rows: rows.assign(service=rows.service.str.upper()),
            {"recode": {"service": UNDONE}},
        ),
    ],
    ids=["unit", "grams", "swap", "recoding"],
)
@pytest.mark.slow_except("unit", "swap")
def test_bugs_that_were_served_wrongly_get_a_correction_and_no_repair(fault, spoil, action):
    train, served = with_service(TRAIN), spoil(with_service(parcels(300, 2)))
    bugs = served.loc[
        np.abs(fitted(train).predict(inputs(served)) - served.label).nlargest(150).index
    ]
    result = diagnosed(debugger_of(train, with_service(HOLDOUT)), inputs(bugs), bugs.label)
    [cause] = result.causes
    assert (cause.side, cause.fault, cause.proven) == ("serving", fault, True)
    assert (cause.repair, result.refits) == (None, 0)
    assert cause.explains > 0.8

    correction = cause.correction.model_dump()
    correction.get("swap", []).sort()
    for changes in correction.get("recode", {}).values():
        changes.sort(key=lambda change: change["value"])
    assert correction == {"where": {}, **action}


def test_a_holdout_from_production_shows_it_without_bugs():
    [cause] = diagnosed(debugger_of(TRAIN, HOLDOUT.assign(weight=HOLDOUT.weight * 1000))).causes
    assert (cause.side, cause.column, cause.proven) == ("serving", "weight", True)
