"""Every fault is named with its column and rows, and its repair gives back the clean model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from modelblame.diagnosis.faults import FAULTS
from tests.library.diagnosis.parcels import (
    FEED,
    HOLDOUT,
    POUNDS,
    TRAIN,
    debugger_of,
    diagnosed,
    fitted,
    inputs,
    noisy,
    parcels,
    spoiled,
    with_service,
)


@dataclass
class Planted:
    clean: pd.DataFrame
    train: pd.DataFrame
    holdout: pd.DataFrame
    column: str | None
    actions: set[str]
    #: The faulty rows.
    query: str = FEED
    #: Of the faulty model's squared distance from the clean one, the share that may be left.
    left: float = 0.01


def in_feed(column, change, action, named=True, clean=TRAIN, holdout=HOLDOUT, left=0.01):
    train = spoiled(clean, FEED, column, change)
    return Planted(clean, train, holdout, column if named else None, {action}, left=left)


def shifted():
    labels = TRAIN.label[TRAIN.source == "F"]
    moved = pd.Series(np.roll(labels, -1), labels.index)
    return in_feed("label", lambda label: moved, "shift_labels", named=False)


def immature():
    clean, newest = parcels(1500, 0, 2), "day >= '2026-01-27'"
    train = spoiled(clean, newest, "label", lambda label: 0)
    return Planted(clean, train, parcels(600, 1, 2), None, {"remove"}, newest, 0.05)


def missing():
    clean, holdout = (noisy(parcels(3000, seed)) for seed in (0, 1))
    train = clean[(clean.source != "A") | (clean.label == 0) | (clean.index % 10 == 0)]
    return Planted(clean, train, holdout, None, {"weight"}, "source == 'A' and label == 1", 0.2)


def duplicates():
    """Copies of rows harm a model only if they outweigh the rest."""
    clean = TRAIN[:400]
    train = pd.concat([clean, *[clean.query(FEED)[:15]] * 20], ignore_index=True)
    return Planted(clean, train, HOLDOUT, None, {"deduplicate"})


def swapped():
    train = TRAIN.copy()
    train.loc[train.source == "F", ["weight", "age"]] = TRAIN.query(FEED)[["age", "weight"]].values
    return Planted(TRAIN, train, HOLDOUT, "weight", {"swap"})


def recoded(codes):
    clean, holdout = with_service(TRAIN), with_service(HOLDOUT)
    return in_feed("service", lambda own: own.map(codes), "recode", True, clean, holdout)


CASES = {
    "labels": {
        "shuffled": lambda: in_feed("label", lambda own: own.to_numpy()[::-1], "remove", False),
        "exchanged": lambda: in_feed(
            "label", lambda own: 1 - own, "relabel", False, parcels(1500, 0, 2), parcels(600, 1, 2)
        ),
    },
    "shifted": {"by one": shifted},
    "immature": {"newest days": immature},
    "missing": {"one class": missing},
    "duplicates": {"many copies": duplicates},
    "scaled": {
        "pounds": lambda: Planted(TRAIN, POUNDS, HOLDOUT, "weight", {"scale"}),
        "cents": lambda: in_feed("label", lambda label: label * 100, "scale"),
    },
    "offset": {
        "label": lambda: in_feed("label", lambda label: label + 20, "add"),
        "feature": lambda: in_feed("age", lambda age: age + 10, "add"),
    },
    "swapped": {"two amounts": swapped},
    "recoded": {
        "upper case": lambda: recoded(str.upper),
        "exchanged": lambda: recoded({"slow": "fast", "usual": "usual", "fast": "slow"}),
    },
    "stuck": {"zero": lambda: in_feed("weight", lambda weight: 0.0, "remove")},
}


def test_every_fault_has_a_case():
    assert {fault for fault, cases in CASES.items() if cases} == {
        f for f, kind in FAULTS.items() if kind.in_training
    }


def distance(model, other, rows):
    method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
    ours, theirs = (getattr(own, method)(inputs(rows)) for own in (model, other))
    return np.mean((ours - theirs) ** 2)


@pytest.mark.parametrize(("fault", "case"), [(f, case) for f in CASES for case in CASES[f]])
@pytest.mark.slow_except(
    "labels-exchanged",
    "shifted-by one",
    "immature-newest days",
    "missing-one class",
    "duplicates-many copies",
    "scaled-pounds",
    "offset-feature",
    "swapped-two amounts",
    "recoded-upper case",
    "stuck-zero",
)
def test_a_planted_fault_is_named_proven_and_repaired(fault, case):
    planted = CASES[fault][case]()
    train = planted.train.reset_index(drop=True)
    debugger = debugger_of(train, planted.holdout)
    [cause] = diagnosed(debugger).causes
    action = cause.repair.model_dump()
    assert (cause.fault, cause.side, cause.proven) == (fault, "training", True)
    assert planted.column in action.get("swap", [cause.column])
    assert set(action) - {"where"} == planted.actions

    removal = {"where": action["where"], "remove": True}
    assert len(debugger.corrected(repairs=[removal]).merge(train.query(planted.query))) == 0
    assert cause.rows == train.eval(planted.query).sum()

    clean, repaired = fitted(planted.clean), debugger.refit(repairs=[cause.repair])
    before, after = (distance(own, clean, planted.holdout) for own in (fitted(train), repaired))
    assert after < planted.left * before
