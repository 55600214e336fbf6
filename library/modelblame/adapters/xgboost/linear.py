"""The learning rate and penalties of a linear booster, which XGBoost forgets once it is trained.

Training is deterministic, so they are found as the settings that give the model's coefficients
again on the model's own table.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from modelblame.arrays import Floats

_DEFAULTS = {"reg_lambda": 0.0, "reg_alpha": 0.0, "learning_rate": 0.5}
# Coefficients agree when they differ by less than this share of the largest.
_ROUNDING = 1e-6


def recover_linear(booster: Any, train: Callable[[dict[str, float]], Any]) -> dict[str, float]:
    """The plainest settings with which `train` gives this booster back, or else the nearest."""
    wanted = _coefficients(booster)

    def errors(settings: dict[str, float]) -> Floats:
        return np.asarray((_coefficients(train(settings)) - wanted) / (np.abs(wanted).max() or 1))

    def fits(settings: dict[str, float]) -> bool:
        return bool(np.abs(errors(settings)).max() <= _ROUNDING)

    found: dict[str, float] = {}
    if fits(found):
        return found
    # Free one more setting each time, so that those which were left alone keep their defaults.
    for name, default in _DEFAULTS.items():
        found = _nearest(errors, found | {name: default})
        for decimals in range(1, 8):
            if fits(rounded := {name: round(value, decimals) for name, value in found.items()}):
                return rounded
    return found


def _nearest(
    errors: Callable[[dict[str, float]], Floats], start: dict[str, float]
) -> dict[str, float]:
    """The search runs on each setting plus 1, since its finite differences are relative steps."""

    def settings(point: Floats) -> dict[str, float]:
        return dict(zip(start, (point - 1).tolist(), strict=True))

    first = np.array([*start.values()]) + 1.01
    solved = least_squares(
        lambda point: errors(settings(point)), first, bounds=(1, np.inf), diff_step=1e-4, gtol=1e-14
    )
    return settings(solved.x)


def _coefficients(booster: Any) -> Floats:
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    return np.array(model["weights"], dtype=np.float64)
