"""Decide whether a holdout can judge a model, and on which of its rows.

A holdout row *repeats* a training row if it has the same features and label. That alone is no
fault: with a few categorical features, nearly every fresh row repeats one. So repeats count as
*copies* only when there are far more of them than chance explains. Chance is estimated by the share
of a table's rows that repeat another of its own (Good 1953).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binom

from modelblame.arrays import Ints, Mask, blocks
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError
from modelblame.pieces import batches
from modelblame.reporting.wording import count

FEWEST_ROWS = 10
_FIELD = "holdout_data"
_REMEDY = "Send labelled rows that the model was not trained on."
#: How many training rows are looked up to estimate the chance of a repeat.
_SAMPLED = 10_000
_SIGNIFICANCE = 1e-6


@dataclass(frozen=True)
class Screened:
    """A holdout as it was given, and which of its rows are copies of training rows."""

    given: Dataset
    copies: Mask

    @property
    def is_copy(self) -> bool:
        """Whether most of its rows are copies, so that it can judge nothing."""
        return bool(2 * self.copies.sum() > len(self.copies))

    @property
    def warnings(self) -> list[str]:
        if not self.copies.any():
            return []
        return [f"{self._counted} They are left out of every figure."]

    @property
    def _counted(self) -> str:
        return (
            f"{self.copies.sum():,} of {len(self.given):,} holdout rows repeat a training row's "
            "features and label, which is more than chance explains."
        )

    def unseen(self) -> Dataset:
        """The rows that judge the model. Raises `InputError` if the holdout is a copy."""
        if self.is_copy:
            raise InputError(
                f"The holdout is taken from the training table. {self._counted} {_REMEDY}", _FIELD
            )
        return self.given.subset(np.flatnonzero(~self.copies)) if self.copies.any() else self.given

    def require_usable(self) -> None:
        """Refuse a new holdout that is a copy, or too small."""
        if len(rows := self.unseen()) < FEWEST_ROWS:
            raise InputError(
                f"A holdout of {count(len(rows), 'unseen row')} is too small to judge a model by. "
                f"Send at least {FEWEST_ROWS}, and better some hundreds.",
                _FIELD,
            )
        if len(np.unique(rows.example_keys()[0])) == 1:
            raise InputError(
                f"The holdout is one row, {len(rows):,} times over, which is too small to judge "
                f"a model by. Send at least {FEWEST_ROWS} rows of their own.",
                _FIELD,
            )


def screen(training: Dataset, holdout: Dataset) -> Screened:
    """Find the holdout's copies. The training table is read a batch at a time."""
    if not len(holdout):
        return Screened(holdout, np.zeros(0, bool))
    [own] = holdout.example_keys()
    drawn = np.random.default_rng(0).choice(len(training), min(len(training), _SAMPLED), False)
    sample = training.subset(np.sort(drawn))
    in_training, sample_in_training = _occurrences([holdout, sample], training)
    _, places, counts = np.unique(own, return_inverse=True, return_counts=True)
    repeats = in_training > 0
    if len(holdout) == len(training) and np.array_equal(counts[places], in_training):
        copied = not _is_lookup_table(holdout, len(counts))
    else:
        # The holdout's own rate matters where the training table was deduplicated.
        chance = max(_share(sample_in_training > 1), float(np.mean(counts[places] > 1)))
        copied = _beyond_chance(repeats, chance)
    if (queries := holdout.queries) is not None:  # A query is a copy if most of its rows are.
        repeats = (2 * np.bincount(queries, repeats) > np.bincount(queries))[queries]
    return Screened(holdout, repeats & copied)


def _is_lookup_table(rows: Dataset, distinct: int) -> bool:
    """Whether a few inputs, each with one label, recur throughout. Fresh rows would be the same."""
    return distinct <= len(rows) / 10 and distinct == len(np.unique(rows.content_keys()[0]))


def _beyond_chance(repeats: Mask, chance: float) -> bool:
    """Whether repeats are twice as common as chance gives, or new rows ten times as rare.

    The margins allow for an honest holdout from a later time or another mix of sources.
    """
    share = repeats.mean()
    marked = share > 2 * chance or (chance < 0.9 and 1 - share < (1 - chance) / 10)
    return bool(marked and binom.sf(repeats.sum() - 1, len(repeats), chance) < _SIGNIFICANCE)


def _share(flags: Mask) -> float:
    """Never 0, since a small table may have no repeat by luck."""
    return float((flags.sum() + 1) / (len(flags) + 1))


def _occurrences(wanted: list[Dataset], table: Dataset) -> list[Ints]:
    """For each row of each of the `wanted`: how many of the table's have its features and label."""
    counts: list[Ints] = [np.zeros(len(rows), np.intp) for rows in wanted]
    # The wanted rows are compared anew with each batch, so a batch is never smaller than they are.
    size = max(batches(len(table), table.width)[0].stop, sum(map(len, wanted)))
    for batch in blocks(len(table), size):
        own, *others = table.subset(np.arange(batch.start, batch.stop)).example_keys(*wanted)
        found = pd.Series(own).value_counts(sort=False)
        for total, keys in zip(counts, others, strict=True):
            total += found.reindex(keys, fill_value=0).to_numpy()
    return counts
