"""Which edits and new labels put an old mistake right, as when a feed's unit is mended upstream.

Neither version can tell, since each has learned its own form of the rows, and the holdout may still
have the mistake. So the judge is a small model of the unchanged rows from other sources.
"""

import numpy as np

from modelblame.adapters.embedders import embeds
from modelblame.adapters.networks import Network
from modelblame.arrays import Floats, Ints, Mask, spaced
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.facets import Facet
from modelblame.diagnosis.case import CLEAR
from modelblame.diagnosis.examiner import Examiner
from modelblame.diagnosis.expectations.columns import ColumnModel
from modelblame.diagnosis.expectations.reference import Reference
from modelblame.errors import InputError
from modelblame.index.parts import Index
from modelblame.since.edited_values import edits_of
from modelblame.since.versions import Versions

_FEWEST_ROWS, _MOST_ROWS, _MOST_GROUPS = 10, 500, 8
_FEWEST_UNCHANGED, _MOST_UNCHANGED = 100, 3000
# Sources name the changed rows if they hold this share of them, and at most this of the table.
_COVERED, _LARGEST_SOURCES = 0.95, 0.8
# In nats for a row: how much odder than the unchanged rows the earlier forms must have been.
_LEAST_EXCESS = 0.2


def find_corrections(versions: Versions) -> Mask:
    """(n,): the new version's rows that were odd, and that their change has made ordinary."""
    difference, index = versions.difference, versions.new.index
    corrected = np.zeros(len(index.training), dtype=bool)
    rows = np.flatnonzero(difference.relabelled | difference.edited)
    # The judge would have to embed thousands of rows again.
    slow = embeds(index.model.fitted) or isinstance(index.model.fitted, Network)
    if len(rows) < _FEWEST_ROWS or index.schema is None or slow:
        return corrected
    sources = _sources(index.facets, rows)
    others = ~difference.changed & (sources == 0) & (index.training.sample_weights() > 0)
    keys = np.column_stack([sources[rows], edits_of(versions, rows)[0]])
    _, places, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]
    groups = [rows[places.ravel() == own] for own in largest if sizes[own] >= _FEWEST_ROWS]
    # Rows that no source names may have been picked by their labels, which misleads the judge.
    groups = [own for own in groups if sources[own[0]] or _were_doubted(versions, own)]
    if not groups or others.sum() < _FEWEST_UNCHANGED:
        return corrected
    tried = [own[spaced(len(own), _MOST_ROWS)] for own in groups]
    try:
        before, after, usual = _losses(versions, np.concatenate(tried), np.flatnonzero(others))
    except InputError:  # This version cannot take the earlier forms.
        return corrected
    places = np.repeat(np.arange(len(tried)), [*map(len, tried)])
    for place, own in enumerate(groups):
        corrected[own] = _is_mended(before[places == place], after[places == place], usual)
    return corrected


def _sources(facets: list[Facet], rows: Ints) -> Ints:
    """(n,): codes for the values of one column that hold these rows most narrowly, and else 0."""
    best = np.zeros(len(facets[0].codes) if facets else rows.max() + 1, np.intp)
    least = _LARGEST_SOURCES * len(best)
    for facet in (own for own in facets if own.ranges is None):
        counts = np.bincount(facet.codes[rows], minlength=len(facet.counts))
        chosen = (counts >= _FEWEST_ROWS) & (np.arange(len(counts)) > 0)
        named = chosen.sum() <= _MOST_GROUPS and counts[chosen].sum() >= _COVERED * len(rows)
        if named and (size := facet.counts[chosen].sum()) < least:
            best, least = np.where(chosen[facet.codes], facet.codes, 0), size
    return best


def _were_doubted(versions: Versions, rows: Ints) -> bool:
    """Whether the earlier version doubted their labels twice as much as this one does."""
    old, new = versions.old.index, versions.new.index
    before = _disbelief(old, versions.difference.earlier[rows])
    return before > 2 * _disbelief(new, rows)


def _disbelief(index: Index, rows: Ints) -> float:
    """Their labels' mean doubt. For classes, that is without the table's own rate of mistakes."""
    beliefs, targets = index.beliefs, index.training.targets
    if beliefs.noise is not None:
        return float(beliefs.doubt(rows, targets).mean())
    return float(1 - beliefs.outputs[rows, targets[rows]].mean())


def _losses(versions: Versions, rows: Ints, others: Ints) -> tuple[Floats, Floats, Floats]:
    """(rows, 2) losses of labels and features: the earlier forms', the present ones', and usual."""
    old, new = versions.old, versions.new
    training = new.index.training
    earlier = new.take(old.index.training.subset(versions.difference.earlier[rows]), old)
    if new.index.signature.classes is not None and (earlier.targets < 0).any():
        raise InputError("A class is gone, which left no choice but to relabel.", "since")
    unchanged = training.subset(others[spaced(len(others), _MOST_UNCHANGED)])
    examiner = Examiner(new.index, new.columns, Decisions(), None)
    sample = examiner.sample(unchanged, earlier, training.subset(rows))
    is_peer = np.arange(len(sample)) % 4 == 0
    teachers, peers = sample[sample.training & ~is_peer], sample[sample.training & is_peer]
    reference = Reference(sample.layout, teachers).calibrated_on(peers)
    columns = ColumnModel(sample.layout, teachers.table)

    def losses(own: Dataset) -> Floats:
        cells = np.minimum(np.nan_to_num(columns.residuals(own.table)) ** 2 / 2, 8).sum(axis=1)
        cells += sum(3.0 * columns.is_unknown(name, own.table[name]) for name in columns.names)
        return np.column_stack([reference.fit_of(own).misfit, cells])

    return losses(sample[sample.holdout]), losses(sample[sample.bugs]), losses(peers)


def _is_mended(before: Floats, after: Floats, usual: Floats) -> bool:
    """Whether the labels or the features have lost most of their oddness, and neither got worse."""
    gains, excess = before - after, before.mean(axis=0) - usual.mean(axis=0)
    z = gains.mean(axis=0) / (gains.std(axis=0) / np.sqrt(len(gains)) + 1e-9)
    mended = (z > CLEAR) & (excess > _LEAST_EXCESS) & (gains.mean(axis=0) > excess / 2)
    return bool(mended.any() and (z > -CLEAR).all())
