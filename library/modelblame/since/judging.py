"""One version as the judge of another's labels. It has not learned the other's mistakes."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from modelblame.arrays import Array, Floats, Ints, Mask, spaced
from modelblame.contract.spelling import find_value
from modelblame.data.tables.facets import build_facets
from modelblame.doubt.beliefs import Beliefs, with_prior
from modelblame.doubt.class_noise import rarity
from modelblame.errors import InputError
from modelblame.since.edited_values import edits_of
from modelblame.since.mixture import chances_of_fault
from modelblame.since.versions import OTHER_ROWS, Version, Versions

# No judge is surer than this, as a share of a class's own prior.
_LEAST_CHANCE = 0.02
_LEAST_SUSPICION = 1e-4
_CALIBRATION_ROWS, _MOST_CLASSES = 5000, 12
_LARGEST_LOG_RATIO = 5.0


def opinion(judge: Version, owner: Version, rows: Ints) -> Floats:
    """(rows, classes or 1): what the judge makes of the owner's rows, in the owner's classes."""
    outputs = _outputs(judge, judge.take(owner.index.training.subset(rows), owner).inputs())
    return _in_classes_of(owner, judge, outputs, rows)


def beliefs_with(version: Version, rows: Ints, outputs: Floats) -> Beliefs:
    """A version's beliefs, with others' for some rows."""
    own = version.index.beliefs
    merged = np.array(own.outputs)
    merged[rows] = outputs
    targets = version.index.training.targets
    if own.noise is not None:
        return replace(own, outputs=np.clip(merged, targets.min(), targets.max()))
    return Beliefs.of_classes(merged, targets, np.asarray(own.prior))


def judge_changes(versions: Versions, corrected: Mask) -> tuple[Beliefs, Floats, list[str]]:
    """The new version's beliefs, each of its rows' (n,) suspicion, and warnings.

    `corrected` rows are not suspected.
    """
    old, new, difference = versions.old, versions.new, versions.difference
    suspicion = (difference.changed & ~corrected).astype(float)
    if not len(rows := np.flatnonzero(suspicion)):
        return new.index.beliefs, suspicion, []
    try:
        outputs = opinion(old, new, rows)
    except InputError as reason:
        said = (
            "The earlier version cannot take the changed rows, so this one judges their labels, "
            f"though it may have learned their mistakes. {reason}"
        )
        return new.index.beliefs, suspicion, [said]
    # The earlier model was trained on a relabelled row's old label, and its belief was not.
    same = difference.relabelled[rows]
    believed = old.index.beliefs.outputs[difference.earlier[rows[same]]]
    outputs[same] = _in_classes_of(new, old, believed, rows[same])
    if corrected.any():  # It has learned the mistake, and would doubt new rows for lacking it.
        added = difference.added[rows]
        outputs[added] = new.index.beliefs.outputs[rows[added]]
    ratios = _ratios(versions, rows, outputs)
    columns, rarer = edits_of(versions, rows)
    # One more kind of fault: an edit that has also made the row's values unlikely.
    rarer = np.exp(rarer.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))
    ratios = np.column_stack([ratios, ratios[:, 0] * rarer])
    kinds = pd.DataFrame({"change": versions.kinds[rows], "columns": columns})
    facets = build_facets(kinds, set())
    if (schema := new.index.schema) is not None:
        facets += build_facets(new.index.training.table.iloc[rows], set(schema.dtypes))
    chances = chances_of_fault(ratios, facets)
    # A row that was there before is at fault only as far as its change made it less likely.
    matched = ~difference.added[rows]
    chances[matched] *= 1 - 1 / ratios[matched].max(axis=1)
    suspicion[rows] = np.maximum(chances, _LEAST_SUSPICION)
    noise = (new if corrected.any() else old).index.beliefs.noise
    beliefs = replace(beliefs_with(new, rows, outputs), noise=noise)
    return beliefs, suspicion, []


def _outputs(judge: Version, inputs: object) -> Floats:
    """Its predictions, rid of whatever tilts them toward a rare class."""
    model, training, prior = judge.index.model, judge.index.training, judge.index.beliefs.prior
    outputs = model.predict(inputs, OTHER_ROWS).outputs
    if prior is None or not rarity(prior).any():
        return outputs
    sample = model.outputs(training.inputs(spaced(len(training), _CALIBRATION_ROWS)))
    return with_prior(outputs, sample, prior)


def _in_classes_of(owner: Version, judge: Version, outputs: Floats, rows: Ints) -> Floats:
    """A class that the judge lacks keeps the owner's own belief, and the judge divides the rest."""
    ours, theirs = owner.index.signature.classes, judge.index.signature.classes
    if ours is None or theirs is None or ours == theirs or not len(rows):
        return outputs if len(rows) else owner.index.beliefs.outputs[rows]
    places = [find_value(label, theirs) for label in ours]
    known = np.array([place is not None for place in places])
    merged = np.array(owner.index.beliefs.outputs[rows])
    shared = normalize(outputs[:, [place for place in places if place is not None]] + 1e-12, "l1")
    merged[:, known] = shared * merged[:, known].sum(axis=1, keepdims=True)
    return merged


def _ratios(versions: Versions, rows: Ints, outputs: Floats) -> Floats:
    """(rows, kinds of fault): how much likelier each row is if it is faulty than if it is honest.

    An added row's faults are to have any other label, or to be given one class whatever its own.
    For any other row, the fault is that its earlier form was the right one.
    """
    old, new, difference = versions.old, versions.new, versions.difference
    targets = new.index.training.targets[rows]
    logs, prior = -_fit(versions, outputs, targets), new.index.beliefs.prior
    ratios = np.exp(np.minimum(logs, _LARGEST_LOG_RATIO if prior is None else np.inf))[:, None]
    if prior is not None:
        given = targets[:, None] == np.argsort(-prior)[:_MOST_CLASSES]
        ratios = np.hstack([(ratios - 1) / (len(prior) - 1), ratios * given])
    if len(matched := np.flatnonzero(~difference.added[rows])):
        before = old.index.training.subset(difference.earlier[rows[matched]])
        then, edited = outputs[matched], np.flatnonzero(difference.edited[rows[matched]])
        if len(edited):
            found = _outputs(old, before.inputs(edited))
            then[edited] = _in_classes_of(new, old, found, rows[matched[edited]])
        labels = before.targets if prior is None else versions.pairing.recoded(before.targets)
        change = logs[matched] + _fit(versions, then, labels)
        if prior is not None:
            change[labels < 0] = 0  # A class that is gone left no choice but to relabel.
        ratios[matched] = np.exp(change.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))[:, None]
    return ratios


def _fit(versions: Versions, outputs: Floats, targets: Array) -> Floats:
    """(rows,): each label's log likelihood. For a value, it is relative to a wrong one's."""
    if (noise := versions.old.index.beliefs.noise) is not None:
        return -noise.log_odds(outputs[:, 0], targets)
    prior = np.asarray(versions.new.index.beliefs.prior)
    chances = outputs[np.arange(len(targets)), targets]
    return np.asarray(np.log((1 - _LEAST_CHANCE) * chances + _LEAST_CHANCE * prior[targets]))
