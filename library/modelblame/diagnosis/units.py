"""The factor by which a group's amounts are off."""

import numpy as np

from modelblame.arrays import Floats, Mask

# Pounds, miles, inches, feet, square feet, gallons, ounces; then counts of time and of pieces.
_CONVERSIONS = (2.20462, 1.609344, 2.54, 3.28084, 10.7639, 3.78541, 28.3495, 7, 12, 24, 60, 3600)
_USUAL = np.array([*_CONVERSIONS, 2])
_LOG_USUAL = np.log(np.concatenate([_USUAL, 1 / _USUAL]))
# An honest difference between sources biases the estimate by about this share of itself.
_BIAS = 0.03


def _offset(values: Floats, predictor: Floats, inside: Mask, outside: Mask) -> tuple[float, float]:
    """How far the group's (rows,) values lie above what a predictor implies, with its error.

    The relation is a parabola, fitted to the rows outside. NaN values are left out.
    """
    inside, outside = inside & np.isfinite(values), outside & np.isfinite(values)
    if min(inside.sum(), outside.sum()) < 5:
        return 0.0, np.inf
    design = np.vander(predictor.clip(predictor[outside].min(), predictor[outside].max()), 3)
    errors = (
        values[inside]
        - design[inside] @ np.linalg.lstsq(design[outside], values[outside], rcond=None)[0]
    )
    return float(errors.mean()), float(errors.std() / np.sqrt(len(errors)))


def repairing_factor(values: Floats, predictor: Floats, inside: Mask, outside: Mask) -> float:
    """What to multiply the group by: a usual conversion if one fits, else three digits."""
    with np.errstate(divide="ignore"):
        excess, error = _offset(np.log(np.abs(values)), predictor, inside, outside)
    allowed = 2.5 * error + _BIAS * max(abs(excess), 1)
    nearest = np.log(10) * round(-excess / np.log(10))  # Powers of ten are the commonest slips.
    if not nearest or abs(nearest + excess) > allowed:
        nearest = _LOG_USUAL[np.abs(_LOG_USUAL + excess).argmin()]
    usual = abs(nearest + excess) < allowed < np.inf
    signs = [
        np.sign(values[rows & np.isfinite(values) & (values != 0)]) for rows in (inside, outside)
    ]
    opposed = all(map(len, signs)) and signs[0].mean() * signs[1].mean() < -0.8
    size = float(f"{np.exp(nearest):.6g}" if usual else f"{np.exp(-excess):.3g}")
    return -size if opposed else size


def scales_the_spread(
    factor: float, values: Floats, predictor: Floats, inside: Mask, outside: Mask
) -> bool:
    """Whether the factor also brings the group's spread nearer the others'. A shift leaves it.

    Each side's spread is taken around its own line on the (rows,) predictor.
    """
    spreads = []
    for rows in (inside, outside):
        design = np.vander(predictor[rows], 2)
        errors = values[rows] - design @ np.linalg.lstsq(design, values[rows], rcond=None)[0]
        spreads.append(max(np.abs(errors).mean(), 1e-300))
    excess = np.log(spreads[0]) - np.log(spreads[1])
    return bool(abs(excess + np.log(abs(factor))) <= abs(excess))
